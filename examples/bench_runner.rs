//! Our side of `bench/run.py`: the built-in steps, and as many of a user's as each peer has.

use std::time::{Duration, Instant};

use haibun::prelude::*;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: haibun::Allocator = haibun::Allocator;

/// The peers define `set`, `variable is` and `pause`, which are built in here, and `spin`.
const USED: usize = 4;

/// A longer gap is time without a core. To count it would let more threads than cores seem to do more work.
const DESCHEDULED: Duration = Duration::from_micros(200);

struct Shelves;

#[async_trait(?Send)]
impl Stepper for Shelves {
    const NAME: &str = "Shelves";

    fn steps(steps: &mut Steps<Self>) {
        steps.step("spin for {n} ms", |milliseconds: u64| {
            let (mut spent, mut last) = (Duration::ZERO, Instant::now());
            while spent < Duration::from_millis(milliseconds) {
                let lap = std::mem::replace(&mut last, Instant::now());
                spent += Some(last - lap).filter(|lap| *lap < DESCHEDULED).unwrap_or_default();
            }
        });
        let total = std::env::var("BENCH_DEFINITIONS").map_or(50, |total| total.parse().expect("a whole number"));
        for number in USED..total {
            let stock = |cx: Context, count: u32, item: String| cx.set(item, count.to_string());
            steps.expression(&format!("shelf {number} holds {{int}} of {{string}}"), stock);
        }
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

fn main() -> ExitCode {
    Runner::new().stepper::<Shelves>().main()
}

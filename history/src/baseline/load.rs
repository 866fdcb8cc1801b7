//! How busy the machine is. It is measured, since a load average in a container is that of the host.

use std::time::{Duration, Instant};

const PROBE: Duration = Duration::from_millis(100);
/// A longer gap between two readings of the clock was another thread's turn.
const GAP: Duration = Duration::from_micros(100);
const VALID_FOR: Duration = Duration::from_secs(1);
const MOST: f64 = 20.0;

#[derive(Default)]
pub(super) struct Load(Option<(Instant, f64)>);

impl Load {
    /// How many times as long work takes now as with a core to itself.
    pub(super) fn stretch(&mut self) -> f64 {
        self.0.take_if(|(measured, _)| measured.elapsed() > VALID_FOR);
        self.0.get_or_insert_with(probe).1
    }
}

fn probe() -> (Instant, f64) {
    let start = Instant::now();
    let (mut last, mut own) = (start, GAP);
    while last - start < PROBE {
        let now = Instant::now();
        own += GAP.min(now - last);
        last = now;
    }
    (last, (last - start).div_duration_f64(own).clamp(1.0, MOST))
}

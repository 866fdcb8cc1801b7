//! A test runner with one stepper of its own.

use std::collections::BTreeSet;
use std::time::Duration;

use haibun::prelude::*;

const BERTHS: Setting<usize> = Setting::new("BERTHS", "3", "How many boats the harbour holds");

struct Harbour {
    berths: usize,
    gate_is_open: bool,
    moored: BTreeSet<String>,
}

#[async_trait(?Send)]
impl Stepper for Harbour {
    const NAME: &str = "Harbour";

    fn steps(steps: &mut Steps<Self>) {
        steps.setting(BERTHS);
        steps.step("open the gate", Self::open_gate);
        steps.step("the gate is open", Self::gate_is_open);
        steps.step("moor {boat}", Self::moor);
        steps.step("the harbour has {boat}", Self::has);
    }

    async fn start(cx: &Context) -> Result<Self> {
        Ok(Self { berths: cx.setting(BERTHS)?, gate_is_open: false, moored: BTreeSet::new() })
    }
}

impl Harbour {
    async fn open_gate(&mut self) {
        tokio::time::sleep(Duration::from_millis(12)).await;
        self.gate_is_open = true;
    }

    fn gate_is_open(&mut self) -> Result {
        check!(self.gate_is_open, "the gate is shut");
        Ok(())
    }

    async fn moor(&mut self, cx: Context, boat: String) -> Result {
        tokio::time::sleep(Duration::from_millis(5)).await;
        check!(self.moored.len() < self.berths, "no berth is free for the {boat}");
        cx.info(format!("the {boat} takes berth {}", self.moored.len() + 1));
        self.moored.insert(boat);
        Ok(())
    }

    fn has(&mut self, boat: String) -> Result {
        check!(self.moored.contains(&boat), "the {boat} is not here");
        Ok(())
    }
}

fn main() -> ExitCode {
    Runner::new().stepper::<Harbour>().main()
}

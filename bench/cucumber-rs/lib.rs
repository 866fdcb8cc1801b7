//! The benchmark's steps on cucumber-rs, and the cheapest output that still shows what ran.

mod steps;

use cucumber::event::{self, Cucumber, Feature, Scenario, Step};
use cucumber::{Event, World, Writer, cli, parser, writer};
pub use steps::Variables;

include!(concat!(env!("OUT_DIR"), "/up_to_50.rs"));

/// Prints only how many steps passed.
#[derive(Default)]
pub struct Count(usize);

impl Writer<Variables> for Count {
    type Cli = cli::Empty;

    async fn handle_event(&mut self, event: parser::Result<Event<Cucumber<Variables>>>, _: &cli::Empty) {
        match event.expect("the suite parses").value {
            Cucumber::Feature(_, Feature::Scenario(_, event::RetryableScenario { event, .. })) => {
                self.0 += usize::from(matches!(event, Scenario::Step(_, Step::Passed(..))));
            }
            Cucumber::Finished => println!("{} steps passed", self.0),
            _ => {}
        }
    }
}

impl writer::Normalized for Count {}

/// Runs `./features`.
pub async fn run(writer: impl Writer<Variables> + writer::Normalized) {
    Variables::cucumber().with_writer(writer).run("features").await;
}

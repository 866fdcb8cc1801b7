//! The suite's `main`. On cucumber-rs it differs in one word: `Branch::cucumber()`.

mod steps;

use std::path::Path;
use std::rc::Rc;

use futures::FutureExt;
use haibun_cucumber::WorldExt;
use lending::Catalogue;
use steps::Branch;

#[tokio::main]
async fn main() {
    // nextest starts a process for each scenario, and those of one run share the database.
    let run = std::env::var("NEXTEST_RUN_ID").unwrap_or_else(|_| std::process::id().to_string());
    let database = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("lending-{run}.db"));
    let catalogue = Rc::new(Catalogue::open(&database).unwrap());

    Branch::haibun()
        .before(move |_, _, scenario, branch| branch.open(catalogue.clone(), scenario).boxed_local())
        .after(|_, _, _, _, branch| Branch::close(branch).boxed_local())
        .filter_run_and_exit("tests/features", |_, _, scenario| !scenario.tags.contains(&"wip".into()))
        .await;
}

//! Runs features against a depot with four planted faults, for diagnostic reruns to explain.

mod depot;

use std::process::ExitCode;
use std::sync::OnceLock;

use haibun::{Context, Result, Runner, Stepper, Steps, async_trait};
use tokio::net::TcpListener;

#[derive(Default)]
struct Address(OnceLock<String>);

/// Serves the depot on a free port, and gives each scenario its address as `{depot}`.
struct Depot;

#[async_trait(?Send)]
impl Stepper for Depot {
    const NAME: &str = "Depot";

    fn steps(steps: &mut Steps<Self>) {
        steps.before_run(open_depot).before_scenario(set_address);
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

async fn open_depot(cx: Context) -> Result {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    cx.shared::<Address>().0.set(format!("http://{}", listener.local_addr()?))?;
    tokio::spawn(axum::serve(listener, depot::routes()).into_future());
    Ok(())
}

async fn set_address(cx: Context) -> Result {
    let address = cx.shared::<Address>().0.get().cloned().ok_or("the depot is not open")?;
    cx.debug(format!("the depot is at {address}"));
    cx.set("depot", address)
}

fn main() -> ExitCode {
    Runner::new().stepper::<Depot>().main()
}

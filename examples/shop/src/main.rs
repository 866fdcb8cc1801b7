//! A shop with a JSON API, two pages and a SQLite database, which traces its requests and queries.

mod api;
mod pages;
mod store;
mod telemetry;

use std::env::var;
use std::error::Error;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let has_n_plus_one = match var("SHOP_FAULT").as_deref() {
        Ok("n+1") => true,
        Ok("") | Err(_) => false,
        Ok(other) => return Err(format!("SHOP_FAULT is `{other}`, and the only fault is `n+1`").into()),
    };
    let store = store::Store::open(var("SHOP_DATABASE").as_deref().unwrap_or(":memory:"), has_n_plus_one)?;
    let traces = telemetry::start();
    let routes = api::routes().merge(pages::routes()).route_layer(axum::middleware::from_fn(telemetry::trace_request));

    let mut stop = signal(SignalKind::terminate())?;
    let listener = TcpListener::bind(("127.0.0.1", var("PORT").map_or(Ok(0), |port| port.parse())?)).await?;
    println!("listening on http://{}", listener.local_addr()?);
    tokio::select! {
        served = axum::serve(listener, routes.with_state(Arc::new(store))) => served?,
        _ = stop.recv() => {}
    }
    Ok(tokio::task::spawn_blocking(move || traces.shutdown()).await??)
}

//! A shop with a JSON API, two pages and a SQLite database, which traces its requests and queries.

mod api;
mod pages;
mod store;
mod telemetry;

use std::env::var;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::middleware::{from_fn, map_request};
use store::Fault;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let fault = match var("SHOP_FAULT").as_deref() {
        Ok("n+1") => Some(Fault::NPlusOne),
        Ok("stock") => Some(Fault::Stock),
        Ok("") | Err(_) => None,
        Ok(other) => return Err(format!("SHOP_FAULT is `{other}`, and the faults are `n+1` and `stock`").into()),
    };
    let delay = Duration::from_millis(var("SHOP_DELAY_MS").map_or(Ok(0), |delay| delay.parse())?);
    let dawdle = map_request(move |request: Request| async move {
        tokio::time::sleep(delay).await;
        request
    });
    let store = store::Store::open(var("SHOP_DATABASE").as_deref().unwrap_or(":memory:"), fault)?;
    let traces = telemetry::start();
    let routes =
        api::routes().merge(pages::routes()).route_layer(dawdle).route_layer(from_fn(telemetry::trace_request));

    let mut stop = signal(SignalKind::terminate())?;
    let listener = TcpListener::bind(("127.0.0.1", var("PORT").map_or(Ok(0), |port| port.parse())?)).await?;
    println!("listening on http://{}", listener.local_addr()?);
    tokio::select! {
        served = axum::serve(listener, routes.with_state(Arc::new(store))) => served?,
        _ = stop.recv() => {}
    }
    Ok(tokio::task::spawn_blocking(move || traces.shutdown()).await??)
}

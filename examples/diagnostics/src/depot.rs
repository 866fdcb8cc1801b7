//! The system under test: a tea depot with four planted faults.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::time::sleep;

#[derive(Default)]
struct Depot {
    stock_is_up: AtomicBool,
    carrier_is_awake: AtomicBool,
    basket: Mutex<Value>,
}

pub fn routes() -> Router {
    Router::new()
        .route("/price/{tins}", get(price))
        .route("/stock", get(stock))
        .route("/quote", get(quote))
        .route("/basket", put(fill_basket))
        .route("/parcels", post(pack))
        .with_state(Arc::default())
}

/// The discount is meant to start at ten tins.
async fn price(Path(tins): Path<u32>) -> Json<Value> {
    Json(json!({ "total": tins.saturating_mul(if tins > 10 { 3 } else { 4 }) }))
}

/// The first request finds the stock service restarting.
async fn stock(State(depot): State<Arc<Depot>>) -> (StatusCode, Json<Value>) {
    match depot.stock_is_up.swap(true, Ordering::Relaxed) {
        true => (StatusCode::OK, Json(json!({ "tins": 120 }))),
        false => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({ "error": "restarting" }))),
    }
}

/// The carrier is slow to wake, and the depot then falls back on a flat rate.
async fn quote(State(depot): State<Arc<Depot>>) -> Json<Value> {
    if depot.carrier_is_awake.swap(true, Ordering::Relaxed) {
        return Json(json!({ "postage": 5 }));
    }
    sleep(Duration::from_millis(1500)).await;
    Json(json!({ "postage": 9 }))
}

/// All customers share one basket.
async fn fill_basket(State(depot): State<Arc<Depot>>, Json(contents): Json<Value>) -> StatusCode {
    *depot.basket.lock().unwrap() = contents;
    StatusCode::NO_CONTENT
}

async fn pack(State(depot): State<Arc<Depot>>) -> Json<Value> {
    sleep(Duration::from_millis(1500)).await;
    Json(depot.basket.lock().unwrap().clone())
}

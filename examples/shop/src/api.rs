//! The JSON API.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::store::{Basket, Order, Product, Refusal, Store};

pub type Shop = State<Arc<Store>>;

#[derive(Deserialize)]
pub struct Login {
    pub user: String,
    pub password: String,
}

pub fn routes() -> Router<Arc<Store>> {
    Router::new()
        .route("/api/products", get(products))
        .route("/api/sessions", post(log_in))
        .route("/api/orders", get(orders).post(place_order))
}

async fn products(shop: Shop) -> Result<Json<Vec<Product>>, Refusal> {
    shop.products().map(Json)
}

async fn log_in(shop: Shop, login: Json<Login>) -> Result<(StatusCode, Json<Value>), Refusal> {
    Ok((StatusCode::CREATED, Json(json!({ "token": shop.log_in(&login.user, &login.password)? }))))
}

async fn orders(shop: Shop, headers: HeaderMap) -> Result<Json<Vec<Order>>, Refusal> {
    shop.orders(&shop.customer(bearer(&headers))?).map(Json)
}

async fn place_order(
    shop: Shop,
    headers: HeaderMap,
    basket: Json<Basket>,
) -> Result<(StatusCode, Json<Order>), Refusal> {
    Ok((StatusCode::CREATED, Json(shop.place_order(&shop.customer(bearer(&headers))?, basket.0)?)))
}

fn bearer(headers: &HeaderMap) -> &str {
    headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "))
        .unwrap_or_default()
}

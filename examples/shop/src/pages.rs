//! The login and checkout pages.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Form, Router};

use crate::api::{Login, Shop};
use crate::store::{Basket, Product, Refusal, Store};

pub fn routes() -> Router<Arc<Store>> {
    Router::new()
        .route("/", get(Redirect::to("/checkout")))
        .route("/login", get(login_page(StatusCode::OK, "")).post(log_in))
        .route("/checkout", get(checkout).post(place_order))
}

async fn log_in(shop: Shop, login: Form<Login>) -> Response {
    match shop.log_in(&login.user, &login.password) {
        Ok(token) => {
            let cookie = [(header::SET_COOKIE, format!("session={token}; Path=/; HttpOnly; SameSite=Lax"))];
            (cookie, Redirect::to("/checkout")).into_response()
        }
        Err(Refusal(status, reason)) => login_page(status, &reason).into_response(),
    }
}

async fn checkout(shop: Shop, headers: HeaderMap) -> axum::response::Result<Page> {
    Ok(checkout_page(&shop, &customer(&shop, &headers)?, StatusCode::OK, "")?)
}

async fn place_order(shop: Shop, headers: HeaderMap, basket: Form<Basket>) -> axum::response::Result<Page> {
    let customer = customer(&shop, &headers)?;
    Ok(match shop.place_order(&customer, basket.0) {
        Ok(order) => {
            page(StatusCode::OK, "Thank you", "", &format!("<p>Order {} comes to {}.</p>", order.id, order.total))
        }
        Err(Refusal(status, reason)) => checkout_page(&shop, &customer, status, &reason)?,
    })
}

fn customer(shop: &Store, headers: &HeaderMap) -> Result<String, Redirect> {
    let cookies = headers.get(header::COOKIE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let token = cookies.split("; ").find_map(|cookie| cookie.strip_prefix("session="));
    token.and_then(|token| shop.customer(token).ok()).ok_or(Redirect::to("/login"))
}

type Page = (StatusCode, Html<String>);

fn login_page(status: StatusCode, alert: &str) -> Page {
    let form = r#"<form method="post" action="/login">
<p><label for="user">User name</label> <input id="user" name="user" autocomplete="username"></p>
<p><label for="password">Password</label> <input id="password" name="password" type="password"></p>
<button>Log in</button></form>"#;
    page(status, "Your account", alert, form)
}

fn checkout_page(shop: &Store, customer: &str, status: StatusCode, alert: &str) -> Result<Page, Refusal> {
    let field = |Product { name, price, .. }: &Product| {
        let name = escape(name);
        let input = format!(r#"<input id="{name}" name="{name}" type="number" min="0" value="0" required>"#);
        format!(r#"<p><label for="{name}">{name}</label> {input} at {price} each</p>"#)
    };
    let fields: String = shop.products()?.iter().map(field).collect();
    let form = format!(r#"<form method="post" action="/checkout">{fields}<button>Place order</button></form>"#);
    Ok(page(status, "Checkout", alert, &format!("<p>Welcome, {}</p>{form}", escape(customer))))
}

fn page(status: StatusCode, title: &str, alert: &str, content: &str) -> Page {
    let alert = if alert.is_empty() { String::new() } else { format!(r#"<p role="alert">{}</p>"#, escape(alert)) };
    let html = format!(
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>{title} - Shop</title>
<style>body {{ font: 1rem system-ui; max-width: 30rem; margin: 3rem auto }} label {{ display: block }} input, button {{ font: inherit; padding: .4rem }}</style>
<main><h1>{title}</h1>{alert}{content}</main></html>"#
    );
    (status, Html(html))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

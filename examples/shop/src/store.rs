//! The database.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rusqlite::{Connection, ErrorCode, Params, Row};
use serde::Serialize;

use crate::telemetry::trace_query;

/// The one account, which is all that an example needs.
const ACCOUNT: (&str, &str) = ("ada", "lovelace-1815");

pub struct Store {
    database: Mutex<Connection>,
    fault: Option<Fault>,
}

/// A planted fault, which changes no response that the features check.
#[derive(PartialEq)]
pub enum Fault {
    /// One query for each order, instead of one for all.
    NPlusOne,
    /// An order takes twice its quantity out of stock.
    Stock,
}

#[derive(Serialize)]
pub struct Product {
    pub name: String,
    pub price: u32,
    pub stock: u32,
}

/// The quantity of each product.
pub type Basket = BTreeMap<String, u32>;

#[derive(Serialize)]
pub struct Order {
    pub id: u32,
    pub items: Basket,
    pub total: u32,
}

/// Why a request was not met.
pub struct Refusal(pub StatusCode, pub String);

impl Store {
    pub fn open(path: &str, fault: Option<Fault>) -> rusqlite::Result<Self> {
        let database = Connection::open(path)?;
        database.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF;")?;
        database.execute_batch(include_str!("schema.sql"))?;
        Ok(Self { database: Mutex::new(database), fault })
    }

    fn database(&self) -> MutexGuard<'_, Connection> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The token of a new session.
    pub fn log_in(&self, user: &str, password: &str) -> Result<String, Refusal> {
        if (user, password) != ACCOUNT {
            return Err(Refusal(StatusCode::UNAUTHORIZED, "Wrong user name or password".into()));
        }
        let sql = "INSERT INTO sessions VALUES (hex(randomblob(16)), ?) RETURNING token";
        Ok(query(&self.database(), "INSERT sessions", sql, [user], |row| row.get(0))?.remove(0))
    }

    pub fn customer(&self, token: &str) -> Result<String, Refusal> {
        let sql = "SELECT customer FROM sessions WHERE token = ?";
        let found = query(&self.database(), "SELECT sessions", sql, [token], |row| row.get(0))?.pop();
        found.ok_or(Refusal(StatusCode::UNAUTHORIZED, "Log in first".into()))
    }

    pub fn products(&self) -> Result<Vec<Product>, Refusal> {
        let read = |row: &Row| Ok(Product { name: row.get(0)?, price: row.get(1)?, stock: row.get(2)? });
        Ok(query(&self.database(), "SELECT products", "SELECT name, price, stock FROM products", [], read)?)
    }

    pub fn orders(&self, customer: &str) -> Result<Vec<Order>, Refusal> {
        let database = self.database();
        let sql = "SELECT id FROM orders WHERE customer = ? ORDER BY id";
        let ids: Vec<u32> = query(&database, "SELECT orders", sql, [customer], |row| row.get(0))?;
        let at_once = if self.fault == Some(Fault::NPlusOne) { 1 } else { ids.len().max(1) };
        let batches = ids.chunks(at_once).map(|ids| load_orders(&database, ids));
        Ok(batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    pub fn place_order(&self, customer: &str, mut basket: Basket) -> Result<Order, Refusal> {
        basket.retain(|_, quantity| *quantity > 0);
        if basket.is_empty() {
            return Err(Refusal(StatusCode::UNPROCESSABLE_ENTITY, "The basket is empty".into()));
        }
        let mut database = self.database();
        let change = database.transaction()?;
        let sql = "INSERT INTO orders (customer) VALUES (?) RETURNING id";
        let id: u32 = query(&change, "INSERT orders", sql, [customer], |row| row.get(0))?.remove(0);
        for (product, quantity) in &basket {
            let refusal = |error: rusqlite::Error| match error.sqlite_error_code() {
                Some(ErrorCode::ConstraintViolation) => Refusal(StatusCode::CONFLICT, format!("Not enough {product}")),
                _ => error.into(),
            };
            let sql = "UPDATE products SET stock = stock - ? WHERE name = ?";
            let taken = if self.fault == Some(Fault::Stock) { quantity.saturating_mul(2) } else { *quantity };
            query(&change, "UPDATE products", sql, (taken, product), |_| Ok(())).map_err(refusal)?;
            let sql = "INSERT INTO order_lines VALUES (?, ?, ?)";
            query(&change, "INSERT order_lines", sql, (id, product, quantity), |_| Ok(())).map_err(refusal)?;
        }
        let order = load_orders(&change, &[id])?.remove(0);
        change.commit()?;
        Ok(order)
    }
}

fn load_orders(database: &Connection, ids: &[u32]) -> rusqlite::Result<Vec<Order>> {
    let sql = "SELECT order_id, product, quantity, price FROM order_lines JOIN products ON name = product \
               WHERE order_id IN (SELECT value FROM json_each(?))";
    let read = |row: &Row| <(u32, String, u32, u32)>::try_from(row);
    let mut orders = BTreeMap::new();
    for (id, product, quantity, price) in query(database, "SELECT order_lines", sql, [format!("{ids:?}")], read)? {
        let order = orders.entry(id).or_insert(Order { id, items: Basket::new(), total: 0 });
        order.items.insert(product, quantity);
        order.total += quantity * price;
    }
    Ok(orders.into_values().collect())
}

fn query<T>(
    database: &Connection,
    name: &'static str,
    sql: &str,
    values: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    trace_query(name, sql, || database.prepare(sql)?.query_map(values, read)?.collect())
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}

//! Runs the shop's features. Each scenario's shop gets a database of its own, which checkpoints and reruns record.

use haibun::prelude::*;
use haibun::serde_json::{self, Map, Value};
use haibun_systems::process::ProcessStepper;
use rusqlite::Connection;
use tempfile::NamedTempFile;

const TABLES: [(&str, &str); 3] = [
    ("stock", "SELECT json_group_object(name, stock) FROM products"),
    ("orders", "SELECT json_group_object(id, customer) FROM orders"),
    ("order_lines", "SELECT json_group_object(order_id || ' ' || product, quantity) FROM order_lines"),
];

struct Database(NamedTempFile);

#[async_trait(?Send)]
impl Stepper for Database {
    const NAME: &str = "Database";

    fn steps(steps: &mut Steps<Self>) {
        steps.start_with_every_test();
    }

    async fn start(cx: &Context) -> Result<Self> {
        let file = NamedTempFile::new()?;
        cx.stepper::<ProcessStepper>().await?.set_environment("SHOP_DATABASE", &file.path().to_string_lossy());
        cx.set("SHOP", env!("CARGO_BIN_EXE_shop"))?;
        Ok(Self(file))
    }

    async fn snapshot(&mut self, _: &Context) -> Result<Option<Value>> {
        let database = Connection::open(self.0.path())?;
        if !database.table_exists(None, "products")? {
            return Ok(None);
        }
        let mut tables = Map::new();
        for (name, sql) in TABLES {
            let rows: String = database.query_one(sql, [], |row| row.get(0))?;
            tables.insert(name.into(), serde_json::from_str(&rows)?);
        }
        Ok(Some(tables.into()))
    }
}

fn main() -> ExitCode {
    Runner::new().stepper::<Database>().path(env!("CARGO_MANIFEST_DIR")).main()
}

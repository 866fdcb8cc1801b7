//! 50 definitions and cucumber-rs's JSON report.

use std::fs::File;
use std::io::BufWriter;

use cucumber::{WriterExt, writer};
use cucumber_rs_peer::{Count, Variables};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let report = writer::Json::new(BufWriter::new(File::create("report.json")?));
    cucumber_rs_peer::run(Count::default().tee::<Variables, _>(report)).await;
    Ok(())
}

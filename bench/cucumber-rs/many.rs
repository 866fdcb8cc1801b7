//! 1,000 definitions.

use cucumber_rs_peer::{Count, Variables};

include!(concat!(env!("OUT_DIR"), "/up_to_1000.rs"));

#[tokio::main]
async fn main() {
    cucumber_rs_peer::run(Count::default()).await;
}

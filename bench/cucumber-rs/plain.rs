//! 50 definitions.

#[tokio::main]
async fn main() {
    cucumber_rs_peer::run(cucumber_rs_peer::Count::default()).await;
}

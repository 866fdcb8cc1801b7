//! Drives a test's connections on the test's own thread. On the shared runtime, handing each request and response from
//! thread to thread takes longer than a nearby server does.

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::{block_in_place, yield_now};

/// The longest that the step is deaf to its timeout and to signals.
const TURN: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(super) struct Reactor(Option<Runtime>);

impl Reactor {
    /// Runs `work`, and the connections that it opens or reuses.
    pub(super) async fn drive<T>(&mut self, work: impl Future<Output = T>) -> io::Result<T> {
        let runtime = self.0.take().map_or_else(|| Builder::new_current_thread().enable_all().build(), Ok)?;
        let runtime = self.0.insert(runtime);
        let mut work = pin!(async {
            // One turn to learn which connections were closed while nothing drove them, and one for them to end.
            yield_now().await;
            yield_now().await;
            work.await
        });
        loop {
            match block_in_place(|| runtime.block_on(async { tokio::time::timeout(TURN, &mut work).await })) {
                Ok(done) => return Ok(done),
                Err(_) => yield_now().await,
            }
        }
    }
}

impl Drop for Reactor {
    /// A name lookup may hang, and must not be waited for.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

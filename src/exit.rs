//! Ways in which a process can end before its run does: signals, and a step that calls `exit`.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use haibun_core::Cleanup;
use haibun_core::run::Interrupt;

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// While it lives, a call of `exit` cannot make the process succeed.
pub(crate) struct ExitGuard(());

impl ExitGuard {
    #[expect(unsafe_code, reason = "std has no way to run code at exit")]
    pub(crate) fn new() -> Self {
        extern "C" fn at_exit() {
            if IS_RUNNING.load(Ordering::SeqCst) {
                crate::commands::complain("error: a step ended the process, so the run is unfinished and has failed\n");
                end_now(1);
            }
        }
        static ONCE: Once = Once::new();
        // SAFETY: the handler is a plain function, which does not call `exit` again.
        ONCE.call_once(|| _ = unsafe { libc::atexit(at_exit) });
        IS_RUNNING.store(true, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        IS_RUNNING.store(false, Ordering::SeqCst);
    }
}

#[expect(unsafe_code, reason = "`exit` must not be called twice, nor its handlers run")]
fn end_now(code: u8) -> ! {
    Cleanup::run_all();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code.into()) }
}

/// The first SIGINT or SIGTERM interrupts the run. The second ends the process.
pub(crate) fn watch_signals(runtime: &tokio::runtime::Handle, interrupt: Interrupt) -> std::io::Result<()> {
    let _in_runtime = runtime.enter();
    let mut next = signals()?;
    runtime.spawn(async move {
        interrupt.raise(next.receive().await);
        crate::commands::complain("\nstopping; signal again to exit at once\n");
        end_now(next.receive().await);
    });
    Ok(())
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
fn signals() -> std::io::Result<Signals> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok(Signals([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
}

#[cfg(windows)]
struct Signals((tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak));

#[cfg(windows)]
fn signals() -> std::io::Result<Signals> {
    Ok(Signals((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?)))
}

impl Signals {
    /// The exit code for the next signal.
    async fn receive(&mut self) -> u8 {
        #[cfg(unix)]
        let [interrupt, terminate] = &mut self.0;
        #[cfg(windows)]
        let (interrupt, terminate) = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => 130,
            _ = terminate.recv() => 143,
        }
    }
}

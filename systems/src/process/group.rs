//! A child and all that it starts, which end together and never outlive the runner.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use haibun_core::Cleanup;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

/// The process group that a child leads. It is killed when its last clone is dropped, and when the runner exits.
#[derive(Clone)]
pub struct ProcessGroup {
    id: Pid,
    /// Empty once the group is killed, after which its id may be another's.
    killer: Arc<Mutex<Option<Cleanup>>>,
}

impl ProcessGroup {
    /// Starts `command` as the leader of a new group.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let id = child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw);
        let id = id.ok_or_else(|| io::Error::other("the child has no process id"))?;
        Keeper::update(|groups| groups.push(id));
        let killer = Cleanup::new(move || {
            // An error means that no member is left.
            let _ = killpg(id, Signal::SIGKILL);
            Keeper::update(|groups| groups.retain(|group| *group != id));
        });
        Ok((child, Self { id, killer: Arc::new(Mutex::new(Some(killer))) }))
    }

    /// Asks every member to end, with `SIGTERM`.
    pub fn terminate(&self) {
        if let Some(_alive) = &*lock(&self.killer) {
            let _ = killpg(self.id, Signal::SIGTERM);
        }
    }

    /// Ends every member, with `SIGKILL`.
    pub fn kill(&self) {
        lock(&self.killer).take();
    }
}

/// A process that kills the living groups when its input closes, as it does however the runner dies.
struct Keeper {
    process: Option<std::process::Child>,
    groups: Vec<Pid>,
}

impl Keeper {
    const SCRIPT: &str = r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;

    fn update(change: impl FnOnce(&mut Vec<Pid>)) {
        static KEEPER: Mutex<Keeper> = Mutex::new(Keeper { process: None, groups: Vec::new() });
        let Self { process, groups } = &mut *lock(&KEEPER);
        change(groups);
        if process.is_none() {
            let mut shell = std::process::Command::new("/bin/sh");
            shell.args(["-c", Self::SCRIPT]).env_clear().current_dir("/").process_group(0);
            *process = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        }
        // Without a keeper, every end but `kill -9` is still covered.
        if let Some(input) = process.as_mut().and_then(|process| process.stdin.as_mut()) {
            let line: String = groups.iter().map(|group| format!("-{group} ")).chain(["\n".into()]).collect();
            let _ = input.write_all(line.as_bytes());
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! One run of GNU parallel, which gives each piece to the next free worker. Its job slots are the workers.
//!
//! Its `--env` would put values on a command line, and its `--retries` cannot tell a lost host from a failed test. So
//! neither is used: what a lost host leaves undone is the work of the next round.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use haibun_core::Diagnostic;

use super::Pool;
use super::lease::Lease;
use super::ledger::{Ledger, Stint};
use super::messages::Message;
use super::progress::Progress;
use crate::distribute::piece::Piece;

/// A piece whose file is gone is withdrawn. The last `echo` ends a line that a lost worker left open.
const JOB: &str = concat!(
    r#"[ -e "$POOL_FOLDER"/piece-{} ] || exit 0; echo '"Handed"'; "#,
    r#"(printenv POOL_ORDER; cat "$POOL_FOLDER"/piece-{}) | sh "$POOL_FOLDER"/worker-{%}; echo; echo >&2"#,
);
const TICK: Duration = Duration::from_millis(50);

pub(super) struct Round<'a> {
    pool: &'a mut Pool,
    workers: Vec<&'a mut Lease>,
    /// What has come of each piece.
    stints: Vec<Stint>,
    ledger: &'a mut Ledger,
    progress: &'a Progress,
    is_withdrawn: bool,
}

pub(super) fn find_parallel() -> Result<(), Diagnostic> {
    let answer = Command::new("parallel").args(["--plain", "--version"]).stdin(Stdio::null()).output();
    if answer.is_ok_and(|answer| answer.stdout.starts_with(b"GNU parallel")) {
        return Ok(());
    }
    Err(Diagnostic::new("a pool needs GNU parallel, and there is none on PATH")
        .help("install the `parallel` package on this machine; the workers need none"))
}

impl<'a> Round<'a> {
    pub(super) fn new(
        pool: &'a mut Pool,
        workers: Vec<&'a mut Lease>,
        pieces: &[Vec<usize>],
        ledger: &'a mut Ledger,
        progress: &'a Progress,
    ) -> Self {
        let stints = pieces.iter().map(|units| Stint { units: units.clone(), ..Stint::default() }).collect();
        Self { pool, workers, stints, ledger, progress, is_withdrawn: false }
    }

    pub(super) fn run(mut self) -> Result<(), Diagnostic> {
        let failed = |error| Diagnostic::new(format!("cannot run GNU parallel: {error}"));
        let mut parallel = self.start().map_err(failed)?;
        let (sender, lines) = sync_channel(64);
        read_lines(parallel.stdout.take().expect("it is piped"), true, sender.clone());
        read_lines(parallel.stderr.take().expect("it is piped"), false, sender);
        loop {
            match lines.recv_timeout(TICK) {
                Ok((is_output, line)) => self.hear(is_output, &line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.watch();
        }
        let status = parallel.wait().map_err(failed)?;
        let is_cut_short = !self.is_withdrawn && self.stints.iter().any(|stint| stint.worker.is_none());
        for (slot, worker) in self.workers.iter_mut().enumerate() {
            let lost: Vec<_> =
                self.stints.extract_if(.., |stint| stint.worker == Some(slot) && !stint.is_over).collect();
            if !lost.is_empty() {
                worker.dismiss();
                self.ledger.lose(worker.name(), lost, self.pool);
            }
        }
        self.progress.set(self.ledger.tests_settled(&self.pool.plan));
        if is_cut_short { Err(failed(io::Error::other(format!("it ended early, with {status}")))) } else { Ok(()) }
    }

    fn file(&self, kind: &str, number: usize) -> PathBuf {
        self.pool.scratch.join(format!("{kind}-{number}"))
    }

    fn start(&self) -> io::Result<Child> {
        for (slot, worker) in (1..).zip(&self.workers) {
            let script = format!("unset POOL_ORDER POOL_FOLDER\nexec {}\n", worker.job());
            std::fs::write(self.file("worker", slot), script)?;
        }
        for (number, stint) in self.stints.iter().enumerate() {
            let piece = serde_json::to_string(&Piece::of(&self.pool.plan, &stint.units))?;
            std::fs::write(self.file("piece", number), piece + "\n")?;
        }
        let mut command = Command::new("parallel");
        command.args([
            "--plain",
            "--line-buffer",
            "--tagstring",
            "{%} {}",
            "--jobs",
            &self.workers.len().to_string(),
            JOB,
        ]);
        command.env("POOL_ORDER", serde_json::to_string(&self.pool.order)?).env("POOL_FOLDER", &self.pool.scratch);
        // In a group of its own it outlives Ctrl-C, and brings back what the workers say as they stop.
        command.env("PARALLEL_SHELL", "/bin/sh").process_group(0);
        let mut parallel = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let numbers: String = (0..self.stints.len()).map(|number| format!("{number}\n")).collect();
        let mut input = parallel.stdin.take().expect("it is piped");
        std::thread::spawn(move || input.write_all(numbers.as_bytes()));
        Ok(parallel)
    }

    /// Takes in a line of a job, which parallel has tagged with the slot and the piece.
    fn hear(&mut self, is_output: bool, line: &str) {
        let tagged = line.split_once('\t').and_then(|(tag, text)| {
            let (slot, piece) = tag.split_once(' ')?;
            let slot = slot.parse::<usize>().ok()?.checked_sub(1).filter(|&slot| slot < self.workers.len())?;
            Some((slot, self.stints.get_mut(piece.parse::<usize>().ok()?)?, text))
        });
        let Some((slot, stint, text)) = tagged else { return self.progress.relay("parallel", line) };
        let worker = &mut self.workers[slot];
        match serde_json::from_str(text).ok().filter(|_| is_output) {
            // The start of a message from a worker that is lost, or SSH's complaint for each piece after that.
            None if is_output && text.starts_with("{\"") || !stint.is_started && worker.is_lost() => {}
            None => self.progress.relay(worker.name(), text),
            Some(Message::Handed) => stint.worker = Some(slot),
            Some(Message::Started) => stint.is_started = true,
            Some(Message::Test(mut test)) => {
                test.host = worker.host.clone();
                self.progress.test(worker.name(), &test);
                self.ledger.hear_of(&test);
                stint.tests.push(*test);
            }
            Some(Message::Telemetry(text)) => self.pool.trace.add_telemetry(&text),
            Some(Message::Undelivered { name, text }) => self.pool.trace.keep_undelivered(&name, &text),
            // A worker that someone else stops is as good as lost.
            Some(Message::Finished(record))
                if record.ending.exit_code > 2 && self.pool.options.interrupt.raised().is_none() => {}
            Some(Message::Finished(mut record)) => {
                record.run.host = worker.host.clone().or(record.run.host);
                self.progress.piece(worker.name(), stint.tests.len());
                self.ledger.finish(stint, *record);
            }
            Some(Message::Crashed(how)) => self.ledger.crash(worker.name(), stint, &how),
        }
    }

    /// Withdraws work from lost workers, and from all once the run is to stop.
    fn watch(&mut self) {
        if !self.is_withdrawn && self.ledger.is_halted(&self.pool.options) {
            (0..self.stints.len()).for_each(|number| _ = std::fs::remove_file(self.file("piece", number)));
            self.is_withdrawn = true;
        }
        if self.pool.options.interrupt.raised().is_some() {
            self.workers.iter_mut().for_each(|worker| worker.dismiss());
        }
        for slot in 0..self.workers.len() {
            if self.workers[slot].is_lost() {
                // Else each of its pieces would wait for a new connection.
                _ = std::fs::remove_file(self.file("worker", slot + 1));
            }
        }
    }
}

fn read_lines(from: impl Read + Send + 'static, is_output: bool, to: SyncSender<(bool, String)>) {
    let mut lines = BufReader::new(from).split(b'\n').map_while(Result::ok);
    std::thread::spawn(move || lines.try_for_each(|line| to.send((is_output, String::from_utf8_lossy(&line).into()))));
}

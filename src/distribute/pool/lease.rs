//! A worker for the length of a run: a connection, which all its pieces share, and a folder that ends with it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use haibun_core::run::Interrupt;

use super::ledger::Ledger;
use super::quoted;
use super::shipment::Shipment;
use crate::distribute::hosts::{Host, Login};

/// In a worker's folder: the file without which its tests stop, the shipped files, and the shipped program.
pub(super) const ALIVE: &str = "alive";
pub(super) const MIRROR: &str = "mirror";
pub(super) const PROGRAM: &str = "haibun";

/// Makes the folder and names it. A line of input stops the tests, and the end of input removes the folder: so that
/// happens even if the pool is killed or the connection breaks.
const HOLD: &str = concat!(
    r#"trap "" HUP INT TERM PIPE; folder=$(mktemp -d "${TMPDIR:-/tmp}/haibun-worker.XXXXXXXXXX") || exit; "#,
    r#": >"$folder/alive"; echo; echo "haibun-lease|$(uname -sm)|$(cd "$folder" && pwd -P)"; "#,
    r#"read -r line; rm -f "$folder/alive"; read -r line; chmod -R u+w "$folder"; rm -rf "$folder""#,
);
/// They follow an entry's own options, which therefore win. Without the first two, a silent host would hang the run.
const SSH_OPTIONS: [&str; 4] = ["ConnectTimeout=20", "ServerAliveInterval=10", "ControlPersist=no", "RequestTTY=no"];
const TICK: Duration = Duration::from_millis(10);

pub(super) struct Lease {
    /// The host's name, unless it is this machine.
    pub(super) host: Option<String>,
    /// The SSH client with its options, and the destination.
    route: Option<(Vec<String>, String)>,
    holder: Child,
    folder: String,
    program: String,
    is_dismissed: bool,
}

impl Lease {
    /// Sets up every worker at once. Those that cannot be set up are noted and left out.
    pub(super) fn take_all(
        hosts: &[Host],
        shipment: &Shipment,
        scratch: &Path,
        interrupt: &Interrupt,
        ledger: &mut Ledger,
    ) -> Vec<Self> {
        let logins = hosts.iter().flat_map(|host| std::iter::repeat_n(host.login.as_ref(), host.workers));
        let connecting = Mutex::new(Vec::new());
        let taken: Vec<_> = std::thread::scope(|scope| {
            let threads = logins.enumerate().map(|(number, login)| {
                let (socket, connecting) = (scratch.join(format!("ssh-{number}")), &connecting);
                (login, scope.spawn(move || Self::take(login, &socket, shipment, connecting)))
            });
            let threads: Vec<_> = threads.collect();
            while !threads.iter().all(|(_, thread)| thread.is_finished()) {
                if interrupt.raised().is_some() {
                    connecting.lock().unwrap_or_else(PoisonError::into_inner).drain(..).for_each(terminate);
                }
                std::thread::sleep(TICK);
            }
            threads.into_iter().map(|(login, thread)| (login, thread.join().expect("set-up does not panic"))).collect()
        });
        let usable = |(login, lease): (Option<&Login>, io::Result<Self>)| {
            let name = login.map_or("this machine".into(), Login::name);
            lease.inspect_err(|why| ledger.warn(format!("{name} is left out of the pool: {why}"))).ok()
        };
        taken.into_iter().filter_map(usable).collect()
    }

    /// While it sets up, its connection's process is in `connecting`.
    fn take(
        login: Option<&Login>,
        socket: &Path,
        shipment: &Shipment,
        connecting: &Mutex<Vec<u32>>,
    ) -> io::Result<Self> {
        let route = login.map(|login| (client(login, socket), login.destination.clone()));
        // It stays in the terminal's process group, so that SSH can ask questions; but Ctrl-C must not end it.
        let mut command = Command::new("sh");
        command.args(["-c", r#"trap "" INT; exec "$@""#, "sh"]).args(words(&route, &["ControlMaster=yes"], HOLD));
        let holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (id, program) = (holder.id(), shipment.own_program.to_string_lossy().into());
        let mut lease =
            Self { host: login.map(Login::name), route, holder, folder: String::new(), program, is_dismissed: false };
        connecting.lock().unwrap_or_else(PoisonError::into_inner).push(id);
        let prepared = lease.prepare(shipment);
        connecting.lock().unwrap_or_else(PoisonError::into_inner).retain(|&other| other != id);
        match prepared {
            Ok(()) => Ok(lease),
            Err(error) => {
                Err(io::Error::other([error.to_string()].into_iter().chain(lease.end()).collect::<Vec<_>>().join("; ")))
            }
        }
    }

    fn prepare(&mut self, shipment: &Shipment) -> io::Result<()> {
        let mut lines =
            BufReader::new(self.holder.stdout.take().expect("it is piped")).split(b'\n').map_while(Result::ok);
        let greeting = lines.find_map(|line| {
            let (platform, folder) = str::from_utf8(&line).ok()?.strip_prefix("haibun-lease|")?.split_once('|')?;
            Some((platform.to_owned(), folder.to_owned())).filter(|_| folder.starts_with('/'))
        });
        let mut complaints = self.holder.stderr.take().expect("it is piped");
        let Some((platform, folder)) = greeting else {
            let mut said = Vec::new();
            complaints.read_to_end(&mut said)?;
            return Err(explained("the connection closed", &said));
        };
        std::thread::spawn(move || io::copy(&mut complaints, &mut io::sink()));
        self.folder = folder;
        if self.route.is_none() {
            return Ok(());
        }

        let own_platform = Command::new("uname").arg("-sm").output()?.stdout;
        let ships_program = shipment.installed_program.is_none() && own_platform.trim_ascii() == platform.as_bytes();
        let mut unpack =
            self.command(&format!("tar -x -m -f - -C {}", quoted(&self.folder))).stdin(Stdio::piped()).spawn()?;
        let input = unpack.stdin.take().expect("it is piped");
        let (written, unpacked) = std::thread::scope(|scope| {
            let output = scope.spawn(|| unpack.wait_with_output());
            (shipment.write(input, ships_program), output.join().expect("waiting does not panic"))
        });
        let unpacked = unpacked?;
        if !unpacked.status.success() {
            return Err(explained("the project could not be unpacked", &unpacked.stderr));
        }
        written?;

        // A copy may still not run there, for want of a library.
        let shipped = ships_program.then(|| format!("{}/{PROGRAM}", self.folder));
        let installed = shipment.installed_program.clone().unwrap_or(PROGRAM.into());
        let (wanted, mut said) = (concat!("haibun ", env!("CARGO_PKG_VERSION")), Vec::new());
        for program in shipped.into_iter().chain([installed]) {
            let answer = self.command(&format!("{} --version", quoted(&program))).output()?;
            if answer.stdout.trim_ascii().ends_with(wanted.as_bytes()) {
                self.program = program;
                return Ok(());
            }
            said.extend([answer.stdout, answer.stderr].concat());
        }
        let why = format!("it is {platform} and runs no {wanted}; install one, on PATH or as `pool.program`");
        Err(explained(&why, &said))
    }

    /// The command line that runs `script` on the worker, over the shared connection.
    fn words(&self, script: &str) -> Vec<String> {
        words(&self.route, &["ControlMaster=no", "BatchMode=yes", "ClearAllForwardings=yes"], script)
    }

    fn command(&self, script: &str) -> Command {
        let words = self.words(script);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The shell command that runs the piece on its standard input.
    pub(super) fn job(&self) -> String {
        let host = self.host.as_ref().map_or(String::new(), |host| format!(" --host {}", quoted(host)));
        let script = format!("exec {} pool-worker {}{host}", quoted(&self.program), quoted(&self.folder));
        self.words(&script).iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn name(&self) -> &str {
        self.host.as_deref().unwrap_or("this machine")
    }

    /// Whether it takes no more work.
    pub(super) fn is_lost(&mut self) -> bool {
        self.is_dismissed || !matches!(self.holder.try_wait(), Ok(None))
    }

    /// Stops its tests, as a signal would, and gives it no more.
    pub(super) fn dismiss(&mut self) {
        if let (false, Some(input)) = (std::mem::replace(&mut self.is_dismissed, true), &mut self.holder.stdin) {
            _ = input.write_all(b"\n");
        }
    }

    pub(super) fn end_all(leases: Vec<Self>, ledger: &mut Ledger) {
        let threads: Vec<_> = leases.into_iter().map(|lease| std::thread::spawn(|| lease.end())).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()?).for_each(|warning| ledger.warn(warning));
    }

    /// Removes the folder, or warns that it may be left.
    fn end(mut self) -> Option<String> {
        let removal = format!("rm -rf {}", quoted(&self.folder));
        let is_removed = self.holder.wait().is_ok_and(|status| status.success())
            || self.folder.is_empty()
            || self.command(&removal).output().is_ok_and(|ended| ended.status.success());
        (!is_removed).then(|| format!("{} cannot be reached, so {} may be left there", self.name(), self.folder))
    }
}

/// The SSH client with the options that all of a worker's commands share.
fn client(login: &Login, socket: &Path) -> Vec<String> {
    let chosen = || shlex::split(&std::env::var("PARALLEL_SSH").ok()?).filter(|words| !words.is_empty());
    let mut words =
        Some(login.client.clone()).filter(|own| !own.is_empty()).or_else(chosen).unwrap_or(vec!["ssh".into()]);
    words.extend(login.port.iter().flat_map(|port| ["-p".into(), port.to_string()]));
    let options = SSH_OPTIONS.map(String::from).into_iter().chain([format!("ControlPath={}", socket.display())]);
    words.extend(options.flat_map(|option| ["-o".into(), option]));
    words
}

fn words(route: &Option<(Vec<String>, String)>, options: &[&str], script: &str) -> Vec<String> {
    let Some((client, destination)) = route else { return vec!["sh".into(), "-c".into(), script.into()] };
    let options = options.iter().flat_map(|option| ["-o", option]).map(String::from);
    client.iter().cloned().chain(options).chain([destination.clone(), format!("sh -c {}", quoted(script))]).collect()
}

/// An error with the last that a command said.
fn explained(what: &str, said: &[u8]) -> io::Error {
    let said = String::from_utf8_lossy(said);
    let lines: Vec<_> = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let last = lines[lines.len().saturating_sub(3)..].join(" ");
    io::Error::other(if last.is_empty() { what.into() } else { format!("{what}: {last}") })
}

#[expect(unsafe_code, reason = "std can signal a child only through the thread that owns it")]
fn terminate(process: u32) {
    // SAFETY: `kill` has no preconditions. The process is a child that has not been waited for.
    unsafe { libc::kill(process as libc::pid_t, libc::SIGTERM) };
}

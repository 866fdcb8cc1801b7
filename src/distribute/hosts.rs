//! The entries of `--hosts`, which are written as GNU parallel's are.

use std::str::FromStr;

/// The most workers that one entry may ask for. Each has a connection and a copy of the project.
const MOST: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Host {
    /// How many workers it has.
    pub(super) workers: usize,
    /// The way to it, unless it is this machine.
    pub(super) login: Option<Login>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Login {
    /// The SSH client and its options, if the entry names one.
    pub(super) client: Vec<String>,
    pub(super) port: Option<u16>,
    /// `HOST` or `USER@HOST`.
    pub(super) destination: String,
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let counted = text.trim().split_once('/').and_then(|(count, rest)| Some((count.parse().ok()?, rest)));
        let (workers, rest) = counted.unwrap_or((1, text.trim()));
        if !(1..=MOST).contains(&workers) {
            return Err(format!("a host has from 1 to {MOST} workers"));
        }
        if rest == ":" {
            return Ok(Self { workers, login: None });
        }
        let mut client = shlex::split(rest).ok_or("a quote is not closed")?;
        let last = client.pop().unwrap_or_default();
        // More than one colon is an IPv6 address.
        let (destination, port) = match last.split_once(':').filter(|(_, port)| !port.contains(':')) {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| format!("`{port}` is not a port"))?)),
            None => (&*last, None),
        };
        let is_plain = |c: char| c.is_alphanumeric() || "-_.@:%+".contains(c);
        if destination.is_empty() || destination.starts_with('-') || !destination.chars().all(is_plain) {
            return Err("write [N/][ssh OPTIONS ][USER@]HOST[:PORT], or : for this machine".into());
        }
        Ok(Self { workers, login: Some(Login { client, port, destination: destination.into() }) })
    }
}

impl Login {
    /// The host's name in reports and traces. A port is part of it, since two ports may lead to two machines.
    pub(super) fn name(&self) -> String {
        let host = self.destination.rsplit('@').next().unwrap_or_default();
        let as_option = || self.client.iter().skip_while(|word| *word != "-p").nth(1)?.parse().ok();
        self.port.or_else(as_option).map_or(host.into(), |port| format!("{host}:{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Host;

    #[test]
    fn an_entry_gives_its_workers_and_its_name() {
        for (entry, workers, name) in [
            (":", 1, None),
            ("4/:", 4, None),
            (" ci@build-1 ", 1, Some("build-1")),
            ("2/build:2222", 2, Some("build:2222")),
            ("/usr/bin/ssh -i 'my key' -p 2201 me@build", 1, Some("build:2201")),
            ("fd00::1", 1, Some("fd00::1")),
        ] {
            let host: Host = entry.parse().unwrap();
            assert_eq!((host.workers, host.login.map(|login| login.name()).as_deref()), (workers, name), "{entry}");
        }
    }
}

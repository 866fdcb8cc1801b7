//! Ports on this machine.

use std::collections::HashSet;
use std::fs::read_to_string;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::sync::Mutex;
use std::time::Duration;

use tokio::net::TcpStream;

use super::group::lock;

/// The ports that the run has handed out. The system may offer one again before its command has taken it.
#[derive(Default)]
pub(super) struct Ports(Mutex<HashSet<u16>>);

impl Ports {
    pub(super) fn free(&self) -> io::Result<u16> {
        const TRIES: usize = 100;
        let (mut given, mut port) = (lock(&self.0), 0);
        for _ in 0..TRIES {
            port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            if given.insert(port) {
                return Ok(port);
            }
        }
        // So many have been handed out that the early ones are long taken or done with.
        *given = HashSet::from([port]);
        Ok(port)
    }
}

/// The ports on which something listens, where the system lists them.
pub(super) fn listening() -> Option<HashSet<u16>> {
    const LISTEN: &str = "0A";
    let port = |row: &str| match row.split_whitespace().take(4).collect::<Vec<_>>()[..] {
        [_, local, _, LISTEN] => u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok(),
        _ => None,
    };
    let tables = read_to_string("/proc/net/tcp").ok()? + &read_to_string("/proc/net/tcp6").unwrap_or_default();
    Some(tables.lines().filter_map(port).collect())
}

pub(super) async fn is_open(port: u16) -> bool {
    for address in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
        if let Ok(Ok(stream)) = tokio::time::timeout(Duration::from_secs(1), TcpStream::connect((address, port))).await
        {
            // With nothing listening, TCP can connect a socket to itself.
            if stream.local_addr().is_ok_and(|local| local.port() != port) {
                return true;
            }
        }
    }
    false
}

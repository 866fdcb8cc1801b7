//! Runs on more than one machine: shards, and pools of hosts.
#![cfg_attr(not(unix), allow(dead_code, reason = "pools need Unix, and their options are still read"))]

mod balance;
mod groups;
mod hosts;
mod options;
mod piece;
#[cfg(unix)]
mod pool;
mod shards;

pub(crate) use options::{PoolArgs, PoolConfig, WorkerArgs};
#[cfg(unix)]
pub(crate) use pool::{pool, work};
pub(crate) use shards::{ShardArgs, shard};
#[cfg(not(unix))]
pub(crate) use {unsupported as pool, unsupported as work};

#[cfg(not(unix))]
pub(crate) fn unsupported<A>(_: A, _: crate::Runner) -> Result<u8, crate::project::Errors> {
    Err(haibun_core::Diagnostic::new("a pool needs Unix").help("use `--shard` and `haibun merge`").into())
}

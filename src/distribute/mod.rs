//! Runs on more than one machine: shards, and pools of hosts.

mod balance;
mod groups;
mod hosts;
mod options;
mod piece;
#[cfg(all(unix, feature = "pool"))]
mod pool;
mod shards;

pub(crate) use options::{PoolArgs, PoolConfig, WorkerArgs};
#[cfg(all(unix, feature = "pool"))]
pub(crate) use pool::{pool, work};
pub(crate) use shards::{ShardArgs, shard};
#[cfg(not(all(unix, feature = "pool")))]
pub(crate) use {unsupported as pool, unsupported as work};

#[cfg(not(all(unix, feature = "pool")))]
pub(crate) fn unsupported<A>(_: A, _: crate::Runner) -> Result<u8, crate::project::Errors> {
    let error = haibun_core::Diagnostic::new("a pool needs Unix, and the `haibun` crate's feature `pool`");
    Err(error.help("`--shard` and `haibun merge` need neither").into())
}

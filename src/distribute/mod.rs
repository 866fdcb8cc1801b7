//! Runs on more than one machine: shards, and pools of hosts.

mod balance;
mod groups;
#[allow(dead_code)]
mod piece;
mod shards;

pub(crate) use shards::{ShardArgs, shard};

use crate::Runner;
use crate::project::Errors;

#[derive(clap::Args)]
pub(crate) struct PoolArgs {}

/// How `haibun pool` reaches and sets up its workers.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct PoolConfig {}

pub(crate) fn pool(_: PoolArgs, _: Runner) -> Result<u8, Errors> {
    Ok(2)
}

//! Choosing tests by tag, name and past result, and ordering them.

use std::str::FromStr;

use haibun_core::Diagnostic;
use haibun_core::plan::{Plan, Test};

use crate::cli::SelectArgs;
use crate::last_failed::LastFailed;

/// The order in which units start.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Defined,
    Reverse,
    Random(Option<u64>),
}

impl FromStr for Order {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "defined" => Ok(Self::Defined),
            "reverse" => Ok(Self::Reverse),
            "random" => Ok(Self::Random(None)),
            other => {
                (other.strip_prefix("random:").and_then(|seed| seed.parse().ok()).map(|seed| Self::Random(Some(seed))))
                    .ok_or("use defined, reverse, random, or random:SEED with a whole number")
            }
        }
    }
}

/// Narrows `plan` by each flag in turn. One that leaves nothing is an error.
pub(crate) fn select(plan: &mut Plan, args: &SelectArgs, last_failed: &LastFailed) -> Result<(), Diagnostic> {
    for name in &args.name {
        if !plan.tests().any(|test| name.is_match(test.title.name.expose())) {
            return Err(nothing_for(format_args!("--name \"{name}\"")));
        }
    }
    if !args.name.is_empty() {
        plan.select(|test| args.name.iter().any(|name| name.is_match(test.title.name.expose())));
    }
    for tags in &args.tags {
        let known: std::collections::BTreeSet<_> =
            plan.tests().flat_map(|test| &test.tags).map(|tag| tag.to_string()).collect();
        let known: Vec<_> = known.into_iter().take(30).collect();
        narrow(plan, format_args!("--tags \"{tags}\""), |test| tags.matches(&test.tags))
            .map_err(|error| error.help(format!("the tags are: [{}]", known.join(", "))))?;
    }
    if args.failed {
        let failed = last_failed.read()?;
        narrow(plan, "--failed", |test| failed.contains(&test.id))
            .map_err(|error| error.help("none of them failed last time; each `--profile` has a list of its own"))?;
    }
    match args.order.unwrap_or(Order::Defined) {
        Order::Defined => {}
        Order::Reverse => plan.units.reverse(),
        Order::Random(seed) => {
            let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
            fastrand::Rng::with_seed(seed).shuffle(&mut plan.units);
            plan.notes.push(format!("the order was random; repeat it with `--order random:{seed}`").into());
        }
    }
    Ok(())
}

pub(crate) fn narrow(
    plan: &mut Plan,
    by: impl std::fmt::Display,
    wanted: impl FnMut(&Test) -> bool,
) -> Result<(), Diagnostic> {
    plan.select(wanted);
    if plan.units.is_empty() { Err(nothing_for(by)) } else { Ok(()) }
}

fn nothing_for(filter: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("{filter} selects no test, so nothing would be checked"))
}

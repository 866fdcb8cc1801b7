//! `haibun check`: every fault that can be found without running a step.

use std::collections::{BTreeSet, HashSet};

use haibun_core::printable;
use haibun_core::stepper::Origin;

use super::{complain, print, show_errors};
use crate::Runner;
use crate::cli::RunArgs;
use crate::last_failed::LastFailed;
use crate::project::{Errors, Loaded, Project};

pub(super) fn check(args: &RunArgs, runner: Runner) -> Result<u8, Errors> {
    let mut project =
        Project::open(if args.paths.is_empty() { &runner.default_paths } else { &args.paths }, &args.project)?;
    // No step will read them, and an editor or a lint job has no secrets.
    (project.config.env, project.config.secrets) = Default::default();
    let Loaded { mut plan, syntax_errors, .. } = project.load(project.registry(runner.steppers)?, &args.select)?;
    if syntax_errors.is_empty() {
        crate::select::select(
            &mut plan,
            &args.select,
            &LastFailed::new(&project.state_dir, project.profile.as_deref()),
        )?;
    }

    let (mut used, mut seen, mut unmatched) = (HashSet::new(), HashSet::new(), Vec::new());
    for statement in plan.statements() {
        used.extend(statement.definitions().iter().map(|definition| definition.index));
        let is_new = |_: &&_| seen.insert((statement.place.path(), statement.place.line, statement.place.column));
        unmatched.extend(statement.unmatched().filter(is_new).map(|failure| (&statement.place, failure)));
    }
    unmatched.sort_by_key(|(place, _)| (place.path(), place.line));
    let (syntax_count, snippets) = (syntax_errors.len(), unmatched.iter().filter_map(|(_, failure)| failure.snippet()));
    let snippets: BTreeSet<_> = snippets.map(ToString::to_string).collect();
    show_errors(syntax_errors.into_iter().chain(unmatched.iter().map(|(_, failure)| failure.diagnostic())));
    if !snippets.is_empty() {
        complain(format!(
            "To define them, add to a stepper's `fn steps`:\n\n{}\n\n",
            printable(&Vec::from_iter(snippets).join("\n"))
        ));
    }

    let mut lines: Vec<_> = plan.notes.iter().map(|note| format!("note: {note}")).collect();
    // A file that did not parse may well use them.
    let definitions = plan.registry.definitions.iter().filter(|_| syntax_count == 0);
    let unused =
        definitions.filter(|definition| definition.origin == Origin::User && !used.contains(&definition.index));
    lines.extend(
        unused
            .map(|unused| format!("unused: `{}` at {}:{}", unused.pattern.text, unused.location.0, unused.location.1)),
    );
    let (files, tests) = (plan.files.len(), plan.tests().count());
    lines.push(format!(
        "{files} file(s), {tests} test(s): {syntax_count} syntax error(s), {} unmatched step(s)\n",
        unmatched.len()
    ));
    let printed = print(printable(&lines.join("\n")));
    Ok(printed.max(if syntax_count > 0 { 2 } else { u8::from(!unmatched.is_empty()) }))
}

//! Setting and checking variables, and defining domains.

use std::cmp::Ordering;
use std::collections::HashSet;

use haibun_core::{Arg, Context, Domain, Failure, Name, Result, Steps, Text, Value, Word, check};

#[derive(Default)]
pub(crate) struct VariablesStepper;
crate::stepper!(VariablesStepper, steps);

#[rustfmt::skip]
fn steps(steps: &mut Steps<VariablesStepper>) {
    steps.step("set {what} to {value}", set).about("Sets a variable, which keeps its domain if it has one.");
    steps.step("set {what} as {domain} to {value}", set_as).action("setAs").about("Sets a variable in a domain. `read-only` before the domain keeps it from being set again.");
    steps.step("set {what} to {length} random characters", set_random).action("setRandom").about("Sets a variable to 1 to 100 letters and digits.");
    steps.step("set empty {what} to {value}", |cx: Context, name: Name, value: Arg| if_unset(cx, name, |cx, name| set(cx, name, value)))
        .action("set").about("Sets a variable unless it is set.");
    steps.step("set empty {what} as {domain} to {value}", |cx: Context, name: Name, domain: Name, value: Arg| if_unset(cx, name, |cx, name| set_as(cx, name, domain, value)))
        .action("setAs").about("Sets a variable in a domain unless it is set.");
    steps.step("set empty {what} to {length} random characters", |cx: Context, name: Name, length: Value| if_unset(cx, name, |cx, name| set_random(cx, name, length)))
        .action("setRandom").about("Sets a variable to random characters unless it is set.");
    steps.step("unset {what}", |cx: Context, name: Name| cx.unset(&name)).action("unset").about("Removes a variable.");
    steps.step("compose {what} with {template}", compose).about("Sets a variable to a text in which each `{name}` is filled in.");
    steps.step("compose {what} as {domain} with {template}", compose_as).action("composeAs").about("Composes a variable in a domain.");
    steps.step("increment {what}", increment).about("Adds 1, or moves to the next member of an ordered set.");
    steps.step("variable {what} is {value}", is).about("Checks that a variable equals a value, read in the variable's domain.");
    steps.step("variable {what} is less than {value}", |cx: Context, name: Name, other: Arg| is_ordered(cx, name, other, Ordering::Less))
        .action("isLessThan").about("Compares numbers, dates or members of an ordered set.");
    steps.step("variable {what} is more than {value}", |cx: Context, name: Name, other: Arg| is_ordered(cx, name, other, Ordering::Greater))
        .action("isMoreThan").about("Compares numbers, dates or members of an ordered set.");
    steps.step("variable {what} exists", exists).about("Checks that a variable or environment entry is set.");
    steps.step("{value} is in {domain}", is_in).action("isIn").about("Checks that a value is a member of a domain.");
    steps.step("matches {value} with {pattern}", matches).about("Checks a whole value against a pattern in which `*` is any text.");
    steps.step("set of {domain} is {values}", define_closed).action("defineValuesSet").about("Defines a domain by its members.");
    steps.step("ordered set of {domain} is {values}", define_ordered).action("defineOrderedSet").about("Defines a domain whose members compare by their order.");
    steps.step("set of {domain} as {superdomains}", define_union).action("defineOpenSet").about("Defines a domain as the union of others.");
    steps.step("show vars", |cx: Context| show(&cx, cx.variables().iter())).action("showVars").about("Logs every variable.");
    steps.step("show var {what}", show_variable).action("showVar").about("Logs a variable.");
    steps.step("show env", |cx: Context| show(&cx, cx.environment().iter())).action("showEnv").about("Logs the environment entries.");
    steps.step("show domains", show_domains).action("showDomains").about("Logs every domain.");
    steps.step("show domain {name}", show_domain).action("showDomain").about("Logs a domain's members.");
}

fn if_unset(cx: Context, name: Name, set: impl FnOnce(Context, Name) -> Result) -> Result {
    if cx.get(&name).is_some() { Ok(()) } else { set(cx, name) }
}

fn set(cx: Context, name: Name, value: Arg) -> Result {
    let text = value.value()?.text().clone();
    let value = cx.get(&name).map_or_else(|| Ok(text.clone().into()), |old| old.domain().value(text.clone()));
    assign(&cx, name, value)
}

fn set_as(cx: Context, name: Name, domain: Name, value: Arg) -> Result {
    assign_in(&cx, name, &domain, || Ok(value.value()?.text().clone()))
}

fn set_random(cx: Context, name: Name, length: Value) -> Result {
    let count = length.parse().ok().filter(|count| (1..=100).contains(count));
    let count: usize = count.ok_or_else(|| Failure::new(format!("the length must be from 1 to 100, not {length}")))?;
    assign(&cx, name, Ok((0..count).map(|_| fastrand::digit(36)).collect::<String>().into()))
}

fn compose(cx: Context, name: Name, template: Arg) -> Result {
    assign(&cx, name, cx.interpolate(&template.unquoted()).map(Value::from))
}

fn compose_as(cx: Context, name: Name, domain: Name, template: Arg) -> Result {
    assign_in(&cx, name, &domain, || cx.interpolate(&template.unquoted()))
}

fn assign_in(cx: &Context, name: Name, domain: &str, text: impl FnOnce() -> Result<Text>) -> Result {
    let Some(domain) = domain.strip_prefix("read-only").map(|rest| rest.trim_matches([' ', '"'])) else {
        return assign(cx, name, cx.domain(domain)?.value(text()?));
    };
    let domain = cx.domain(if domain.is_empty() { "string" } else { domain })?;
    cx.set_read_only(name.0, domain.value(text()?)?)
}

fn assign(cx: &Context, name: Name, value: Result<Value>) -> Result {
    // A name that was filled in, such as `{page} seen`, may have any character.
    if name.contains('.') && cx.statement().is_some_and(|step| step.text.expose().contains(&*name)) {
        return Err(Failure::new(format!("`{name}` cannot be set")).help("names with a dot are reserved for steppers"));
    }
    cx.set(name.0, value?)
}

fn increment(cx: Context, name: Name) -> Result {
    let next = cx.get(&name).ok_or_else(|| cx.unset_failure(&name))?.successor()?;
    cx.set(name.0, next)
}

/// A waypoint's argument can be checked like a variable. But in `variable user is {user}` the name must mean the
/// variable, or the check could never fail.
fn subject(cx: &Context, name: &str, other: &Arg) -> Result<Value> {
    let argument = cx.argument(name).filter(|_| other.as_written().trim_matches(['"', '{', '}']) != name);
    argument.or_else(|| cx.get(name)).ok_or_else(|| cx.unset_failure(name))
}

fn is(cx: Context, name: Name, expected: Arg) -> Result {
    equals(&cx, &name, &expected).map_err(|failure| match expected.as_written().strip_prefix("not ") {
        Some(value) => {
            let value = if haibun_core::secret::is_secret_name(&name) { "..." } else { value };
            failure.help(format!("here `not` is part of the value; write `not variable {name} is {value}`"))
        }
        None => failure,
    })
}

fn equals(cx: &Context, name: &Name, expected: &Arg) -> Result {
    let (actual, expected) = (subject(cx, name, expected)?, expected.value()?);
    if actual.equals(expected.text()) {
        return Ok(());
    }
    // A wrong guess at a secret is often another secret.
    if haibun_core::secret::is_secret_name(name) {
        cx.mark_secret(&expected);
    }
    Err(Failure::new(format!("`{name}` has another value")).comparing(expected.text().clone(), actual.text().clone()))
}

fn is_ordered(cx: Context, name: Name, other: Arg, wanted: Ordering) -> Result {
    let (actual, other) = (subject(&cx, &name, &other)?, other.value()?);
    if actual.compare(other.text())? == wanted {
        return Ok(());
    }
    let relation = if wanted == Ordering::Less { "less" } else { "more" };
    let failure = Failure::new(format!("`{name}` is not {relation} than {other}"));
    Err(failure.comparing(format!("{relation} than {other}"), actual.text().clone()))
}

fn exists(cx: Context, name: Name) -> Result {
    cx.get(&name).map(drop).ok_or_else(|| cx.unset_failure(&name))
}

fn is_in(cx: Context, value: Word, domain: Name) -> Result {
    let members = cx.members(&cx.domain(&domain)?);
    let value = cx.domain(&domain)?.value(value.0.clone()).map_or(value.0, |value| value.text().clone());
    if members.contains(&value) {
        return Ok(());
    }
    Err(Failure::new(format!("\"{value}\" is not in {domain}"))
        .comparing(format!("one of {}", listed(&members)), value))
}

fn matches(cx: Context, value: Arg, pattern: Arg) -> Result {
    let (mut text, pattern) = (value.template()?, pattern.template()?);
    // What is filled in may spell a variable's name, as `{request}/status` does.
    if value.as_written().contains('{') || !value.is_quoted() {
        text = cx.get(&text).map_or(text, |named| named.text().clone());
    }
    if haibun_core::pattern::matches_wildcard(&pattern, &text) {
        return Ok(());
    }
    Err(Failure::new("the value does not match the pattern").comparing(pattern, text))
}

fn members(values: &Arg, least: usize) -> Result<Vec<Text>> {
    let (members, mut seen) = (values.list()?, HashSet::new());
    check!(members.len() >= least, "this set needs at least {least} member(s)");
    match members.iter().find(|member| !seen.insert(*member)) {
        Some(twice) => Err(Failure::new(format!("\"{twice}\" is listed twice"))),
        None => Ok(members),
    }
}

fn define_closed(cx: Context, name: Name, values: Arg) -> Result {
    cx.define_domain(Domain::closed(name.0, members(&values, 1)?))
}

fn define_ordered(cx: Context, name: Name, values: Arg) -> Result {
    cx.define_domain(Domain::ordered(name.0, members(&values, 2)?))
}

fn define_union(cx: Context, name: Name, parents: Arg) -> Result {
    let names = if parents.as_written().starts_with('[') { members(&parents, 1)? } else { vec![parents.name()?] };
    cx.define_domain(Domain::union(name.0, names.iter().map(|name| cx.domain(name)).collect::<Result<_>>()?))
}

fn listed(members: &[Text]) -> String {
    let shown: Vec<_> = members.iter().take(50).map(Text::as_str).collect();
    format!("[{}{}]", shown.join(", "), if members.len() > shown.len() { ", ..." } else { "" })
}

fn show<'a>(cx: &Context, entries: impl Iterator<Item = (&'a Text, impl std::fmt::Display)>) {
    entries.for_each(|(name, value)| cx.info(format!("{name} = {value}")));
}

fn show_variable(cx: Context, name: Name) {
    cx.info(cx.value(&name).map_or_else(|_| format!("{name} is not set"), |value| format!("{name} = {value}")));
}

fn show_domains(cx: Context) {
    cx.info(listed(&cx.domains().iter().map(|domain| domain.name().clone()).collect::<Vec<_>>()));
}

fn show_domain(cx: Context, name: Name) -> Result {
    cx.info(format!("{name} = {}", listed(&cx.members(&cx.domain(&name)?))));
    Ok(())
}

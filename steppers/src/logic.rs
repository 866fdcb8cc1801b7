//! Negation, conditions and quantifiers.

use haibun_core::{Arg, Context, Failure, FailureKind, Name, Observation, Result, Statement, Steps, limits};

#[derive(Default)]
pub(crate) struct LogicStepper;
crate::stepper!(LogicStepper, steps);

/// The most reasons that a failed `some` or `any of` gives.
const REASONS: usize = 5;

#[rustfmt::skip]
fn steps(steps: &mut Steps<LogicStepper>) {
    steps.compound("not {statement}", not).about("Passes if the statement is false.");
    steps.compound("maybe {statement}", maybe).about("Runs the statement, and passes even if it is false.");
    steps.compound("where {condition}, {action}", r#where).action("where").about("Runs the action if the condition holds.");
    steps.compound("whenever {condition}, {action}", whenever).about("Runs the action for as long as the condition holds.");
    steps.compound("any of {statements}", any_of).action("anyOf").about("Passes at the first of its statements that does. Commas part them.");
    steps.compound("some {x} in {domain} is {statement}", async |cx: Context, x: Name, domain: Arg, statement: Statement| {
        some(x, members(&cx, &domain)?, statement).await
    }).action("some").about("Passes at the first member for which the statement does.");
    steps.compound("some {x} observed in {source} is {statement}", async |cx: Context, x: Name, source: Name, statement: Statement| {
        some(x, cx.observe(&source).await?, statement).await
    }).action("some").about("Passes at the first observation for which the statement does.");
    steps.compound("every {x} in {domain} is {statement}", async |cx: Context, x: Name, domain: Arg, statement: Statement| {
        every(&cx, x, members(&cx, &domain)?, statement).await
    }).action("every").about("Runs the statement for each member.");
    steps.compound("every {x} observed in {source} is {statement}", async |cx: Context, x: Name, source: Name, statement: Statement| {
        every(&cx, x, cx.observe(&source).await?, statement).await
    }).action("every").about("Runs the statement for each observation.");
}

/// A condition that gives no answer fails the step that asked.
async fn holds(cx: &Context, condition: &Statement) -> Result<bool> {
    match condition.speculate().await {
        Ok(()) => Ok(true),
        Err(failure) if failure.is_false() => {
            if let Some(advice) = failure.quoting_advice() {
                cx.note(format_args!("{}, so nothing was compared: {advice}", failure.message().expose()));
            }
            Ok(false)
        }
        Err(failure) if failure.is_recoverable() => Err(failure.restated()),
        Err(failure) => Err(failure),
    }
}

async fn not(cx: Context, statement: Statement) -> Result {
    if holds(&cx, &statement).await? {
        Err(Failure::new(format!("`{}` holds, and should not", statement.text())))
    } else {
        Ok(())
    }
}

async fn maybe(statement: Statement) -> Result {
    statement.speculate().await.or_else(|failure| if failure.is_recoverable() { Ok(()) } else { Err(failure) })
}

async fn r#where(cx: Context, condition: Statement, action: Statement) -> Result {
    if holds(&cx, &condition).await? { action.run().await } else { Ok(()) }
}

async fn whenever(cx: Context, condition: Statement, action: Statement) -> Result {
    for round in 0.. {
        if !holds(&cx, &condition).await? {
            break;
        }
        if round == limits::ROUNDS {
            return Err(Failure::error(format!("the condition still holds after {round} rounds"))
                .help("does the action ever make it false?"));
        }
        action.run().await?;
    }
    Ok(())
}

async fn any_of(statements: Vec<Statement>) -> Result {
    let candidates = statements.iter().map(|statement| Ok((statement.text().to_string(), statement.clone())));
    first_that_passes(candidates, "none of these holds".into()).await
}

async fn some(name: Name, items: Vec<Observation>, statement: Statement) -> Result {
    let message = match items.len() {
        0 => format!("there is no {name} to try"),
        count => format!("none of the {count} value(s) of {name} makes this hold"),
    };
    let candidates =
        items.iter().map(|seen| Ok((format!("{name}={}", seen.item), statement.with_item(&name.0, seen)?)));
    first_that_passes(candidates, message).await
}

/// If one gave no answer and none passed, the whole has no answer either.
async fn first_that_passes(
    candidates: impl Iterator<Item = Result<(String, Statement)>>,
    mut message: String,
) -> Result {
    let (mut kind, mut tried) = (FailureKind::False, 0);
    for candidate in candidates {
        let (label, statement) = candidate?;
        let failure = match statement.speculate().await {
            Err(failure) if failure.is_recoverable() => failure,
            other => return other,
        };
        tried += 1;
        if tried <= REASONS || (kind == FailureKind::False && !failure.is_false()) {
            message += &format!("\n  {label}: {}", failure.message().expose());
            message.extend(failure.comparison().map(|(_, actual)| format!(" ({})", actual.expose())));
        }
        if !failure.is_false() {
            kind = FailureKind::NoAnswer;
        }
    }
    Err(Failure::of(kind, message))
}

async fn every(cx: &Context, name: Name, items: Vec<Observation>, statement: Statement) -> Result {
    if items.is_empty() && !cx.is_polling() {
        cx.note(format_args!("`every {name}` had no items, so it checked nothing"));
    }
    for item in &items {
        statement.with_item(&name.0, item)?.run().await?;
    }
    Ok(())
}

/// The members of a domain, or of a list that is written in its place.
fn members(cx: &Context, domain: &Arg) -> Result<Vec<Observation>> {
    let is_list = domain.as_written().starts_with('[');
    let items = if is_list { domain.list()? } else { cx.members(&cx.domain(&domain.name()?)?) };
    Ok(items.into_iter().map(|item| Observation { item, facts: Vec::new() }).collect())
}

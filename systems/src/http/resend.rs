//! Sends the last request again until a check holds.

use std::time::Duration;

use haibun_core::{Context, Failure, Result, Statement, Steps};

use super::{Http, Interval, nothing_sent};

const USUAL_INTERVAL: Duration = Duration::from_millis(200);
/// A request that is sent just before the deadline still gets a fair chance.
const LEAST_TIME: Duration = Duration::from_secs(1);

#[rustfmt::skip]
pub(super) fn steps(steps: &mut Steps<Http>) {
    steps.compound("resend the HTTP request until {check}", async |cx: Context, check: Statement| {
        resend(&cx, USUAL_INTERVAL, cx.until_timeout(), check, None).await
    }).action("resendUntil").about("Sends the last request again every 200 ms until the check holds, for 30 s by default.");
    steps.compound("resend the HTTP request until {check}, giving up if {condition}", async |cx: Context, check: Statement, hopeless: Statement| {
        resend(&cx, USUAL_INTERVAL, cx.until_timeout(), check, Some(hopeless)).await
    }).action("resendUntil").about("Resends, and fails at once when the condition holds.");
    steps.compound("resend the HTTP request every {interval} for {time} until {check}", async |cx: Context, interval: Interval, time: Interval, check: Statement| {
        resend(&cx, interval.0, time.0, check, None).await
    }).action("resendUntil").about("Resends at an interval and up to a deadline, such as `every 1s for 2m`.");
    steps.compound("resend the HTTP request every {interval} for {time} until {check}, giving up if {condition}",
        async |cx: Context, interval: Interval, time: Interval, check: Statement, hopeless: Statement| {
            resend(&cx, interval.0, time.0, check, Some(hopeless)).await
        },
    ).action("resendUntil").about("Resends at an interval and up to a deadline, and fails at once when the condition holds.");
}

/// The response that is there already counts as the first.
async fn resend(
    cx: &Context,
    interval: Duration,
    limit: Duration,
    check: Statement,
    hopeless: Option<Statement>,
) -> Result {
    let mut request = cx.stepper::<Http>().await?.request.clone().ok_or_else(nothing_sent)?;
    let began = cx.clock();
    let left = || limit.saturating_sub(cx.clock().saturating_sub(began));
    loop {
        let Some(failure) = not_yet(check.poll().await)? else { return Ok(()) };
        let (failure, sent) = (failure.restated(), request.resends + 1);
        if let Some(condition) = &hopeless
            && not_yet(condition.poll().await)?.is_none()
        {
            return Err(failure.context(format_args!("gave up after {sent} request(s), as `{}`", condition.text())));
        }
        if left().is_zero() {
            return Err(failure.context(format_args!("gave up after {limit:?} and {sent} request(s)")));
        }
        cx.untimed(tokio::time::sleep(interval.min(left()))).await;
        (request.resends, request.time_left) = (sent, Some(left().max(LEAST_TIME)));
        // A request that gets no answer leaves that for the check to find.
        not_yet(cx.stepper::<Http>().await?.client.send(cx, request.clone()).await)?;
    }
}

fn not_yet(result: Result) -> Result<Option<Failure>> {
    match result {
        Err(failure) if !failure.is_recoverable() => Err(failure),
        other => Ok(other.err()),
    }
}

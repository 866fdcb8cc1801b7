//! `once per run`: one test does the work, and all get its result.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use haibun_core::event::SpanId;
use haibun_core::{Context, Failure, Result, Statement, Text, Value};
use tokio::sync::watch;

type Answer = Option<Result<Vec<(Text, Value)>>>;

/// The step that runs a statement, the number of its attempt, and the result to come.
#[derive(Clone)]
struct Claim {
    owner: SpanId,
    attempt: u32,
    answer: watch::Sender<Answer>,
}

#[derive(Default)]
struct Claims(Mutex<HashMap<Text, Claim>>);

impl Claims {
    /// The claim that stands for `key`. A failure stands only until a later attempt, which would learn nothing from it.
    fn settle(&self, key: Text, owner: SpanId, attempt: u32) -> Claim {
        let new = || Claim { owner, attempt, answer: watch::Sender::new(None) };
        let mut claims = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let claim = claims.entry(key).or_insert_with(new);
        if claim.attempt < attempt && matches!(*claim.answer.borrow(), Some(Err(_))) {
            *claim = new();
        }
        claim.clone()
    }
}

pub(crate) async fn once_per_run(cx: Context, statement: Statement) -> Result {
    // `log in as {user}` is one piece of work for each user.
    let key = cx.interpolate(statement.text()).unwrap_or_else(|_| statement.text().clone());
    let (own, attempt) = (cx.node().id, cx.node().attempt().map_or(1, |attempt| attempt.number));
    let Claim { owner, answer, .. } = cx.shared::<Claims>().settle(key, own, attempt);
    if owner == own {
        let unanswered = answer.clone();
        let _release_the_others = cx.clean_up(move || {
            unanswered.send_modify(|answer| _ = answer.get_or_insert(Err(Failure::error("it did not finish"))));
        });
        let result = statement.run_for_all().await;
        answer.send_replace(Some(result.clone()));
        return result.map(drop);
    }
    if cx.node().ancestry().any(|node| node.id == owner) {
        return Err(Failure::error("this statement waits for itself"));
    }
    let answer = cx.untimed(answer.subscribe().wait_for(Option::is_some)).await?.clone();
    let variables =
        answer.transpose().map_err(|failure| failure.restated().context("when it ran for the whole run"))?;
    variables.into_iter().flatten().try_for_each(|(name, value)| {
        cx.unset(&name);
        cx.set(name, value)
    })
}

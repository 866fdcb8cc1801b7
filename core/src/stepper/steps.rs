//! The list to which a stepper adds all that it offers.

use std::any::type_name;
use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use super::definition::caller;
use super::handler::Erased;
use super::registry::{Draft, RegistryBuilder};
use super::{Action, Handler, Hook, HookPoint, LocalFuture, Observation, ParameterType, Setting, Stateless, Stepper};
use crate::pattern::Syntax;
use crate::syntax::KeywordType;
use crate::{Context, Domain, Result};

/// Collects the steps, hooks, settings, domains and observation sources of the stepper `S`.
///
/// [`action`](Self::action), [`about`](Self::about), [`named`](Self::named) and [`tagged`](Self::tagged) apply to the
/// step or hook that was added last.
pub struct Steps<S> {
    pub(super) registry: RegistryBuilder,
    pub(super) stepper: PhantomData<fn(S)>,
}

macro_rules! hooks {
    ($($(#[$doc:meta])* $name:ident: $point:ident, $marker:ty;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name<M: 'static>(&mut self, handler: impl Handler<S, $marker>) -> &mut Self {
            self.hook(HookPoint::$point, handler)
        }
    )*};
}

impl<S: Stepper> Steps<S> {
    /// Adds a step that matches a phrase such as `add {count} of {item}`, in any letter case.
    ///
    /// Each placeholder takes a quoted text, a number or a variable. `{{` and `}}` stand for braces.
    #[track_caller]
    pub fn step<M: 'static>(&mut self, phrase: &str, handler: impl Handler<S, M>) -> &mut Self {
        self.define(Syntax::Phrase, phrase, handler)
    }

    /// Adds a step that runs other steps, which it takes as [`Statement`](crate::Statement)s. It holds no `&mut self`,
    /// since its statements may need that; [`Context::stepper`] lends it in between.
    #[track_caller]
    pub fn compound<M: 'static>(&mut self, phrase: &str, handler: impl Handler<S, (Stateless, M)>) -> &mut Self {
        self.define(Syntax::Phrase, phrase, handler)
    }

    /// Adds a step that matches a Cucumber Expression such as `I have {int} cucumber(s)`.
    #[track_caller]
    pub fn expression<M: 'static>(&mut self, expression: &str, handler: impl Handler<S, M>) -> &mut Self {
        self.define(Syntax::Expression, expression, handler)
    }

    /// Adds a step that matches a regular expression. Each outermost group is an argument.
    #[track_caller]
    pub fn regex<M: 'static>(&mut self, regex: &str, handler: impl Handler<S, M>) -> &mut Self {
        self.define(Syntax::Regex, regex, handler)
    }

    /// Adds `{name}` to Cucumber Expressions. A step takes what it matches as any type that can parse it.
    #[track_caller]
    pub fn parameter_type(&mut self, name: &str, regex: &str) -> &mut Self {
        self.registry.parameter_types.push(ParameterType {
            name: name.into(),
            regex: regex.into(),
            location: caller(),
        });
        self
    }

    hooks! {
        /// Adds a hook that runs once, before any test. [`Context::shared`] keeps what it sets up.
        before_run: BeforeRun, (Stateless, M);
        /// Adds a hook that runs once, after all tests, whatever their results.
        after_run: AfterRun, (Stateless, M);
        /// Adds a hook that runs before the first test of each file.
        before_feature: BeforeFeature, (Stateless, M);
        /// Adds a hook that runs after the last test of each file, whatever their results.
        after_feature: AfterFeature, (Stateless, M);
        /// Adds a hook that runs before each scenario.
        before_scenario: BeforeScenario, M;
        /// Adds a hook that runs after each scenario, whatever its result. After-hooks run last first.
        after_scenario: AfterScenario, M;
        /// Adds a hook that runs before each top-level step.
        before_step: BeforeStep, M;
        /// Adds a hook that runs after each top-level step that ran, whatever its result.
        after_step: AfterStep, M;
    }

    /// Starts the stepper before each test's hooks and steps, whether they use it or not. It then ends last.
    pub fn start_with_every_test(&mut self) -> &mut Self {
        self.registry.starters.push(Box::new(Erased(|_: &mut S| (), PhantomData::<fn(S, _)>)));
        self
    }

    /// Declares a setting, so that its value is checked before the run and `haibun steps` lists it.
    pub fn setting<T>(&mut self, setting: Setting<T>) -> &mut Self {
        self.registry.current().settings.push(setting.info);
        self
    }

    /// Adds a domain that variables can be declared in.
    pub fn domain(&mut self, domain: Domain) -> &mut Self {
        self.registry.domains.push(Arc::new(domain));
        self
    }

    /// Adds a source for `every x observed in NAME is ...`. Sources with the same name are read in turn.
    pub fn observation_source<F>(&mut self, name: &'static str, observe: F) -> &mut Self
    where
        F: AsyncFn(&mut S, Context) -> Result<Vec<Observation>> + Send + Sync + 'static,
    {
        self.registry.sources.push((name, Box::new(Source(observe, PhantomData))));
        self
    }

    /// Names the last step's action, in place of its function's name.
    pub fn action(&mut self, name: impl Into<Cow<'static, str>>) -> &mut Self {
        self.last_step("action", |draft| draft.action = Some(name.into()))
    }

    /// Describes the last step, for `haibun steps`.
    pub fn about(&mut self, text: &'static str) -> &mut Self {
        self.last_step("about", |draft| draft.about = text)
    }

    /// Lets the last step match only after one type of keyword, or after none.
    pub fn only_after(&mut self, keyword_type: KeywordType) -> &mut Self {
        self.last_step("only_after", |draft| draft.keyword_type = Some(keyword_type))
    }

    /// Says where the last step is defined, if that is not where it is registered.
    pub fn defined_at(&mut self, file: &'static str, line: u32) -> &mut Self {
        self.last_step("defined_at", |draft| draft.location = (file, line))
    }

    /// Names the last hook.
    pub fn named(&mut self, name: impl Into<Cow<'static, str>>) -> &mut Self {
        self.last_hook("named", |hook| {
            hook.name = Some(name.into());
            Ok(())
        })
    }

    /// Runs the last hook only where a tag expression such as `@db and not @readonly` holds.
    pub fn tagged(&mut self, expression: &str) -> &mut Self {
        self.last_hook("tagged", |hook| {
            let condition = expression.parse().map_err(|error: crate::Diagnostic| error.to_string())?;
            hook.tags = Some((expression.into(), condition));
            Ok(())
        })
    }

    #[track_caller]
    fn define<H: Handler<S, M>, M: 'static>(&mut self, syntax: Syntax, pattern: &str, handler: H) -> &mut Self {
        let draft = Draft {
            turn: self.registry.turn(),
            stepper: S::NAME,
            origin: self.registry.current().origin,
            syntax,
            pattern: pattern.into(),
            action: function_name(type_name::<H>()).map(Cow::Borrowed),
            about: "",
            location: caller(),
            keyword_type: None,
            params: H::PARAMS,
            holds_state: H::HOLDS_STATE,
            run: Box::new(Erased(handler, PhantomData)),
        };
        self.registry.drafts.push(draft);
        self
    }

    #[track_caller]
    fn hook<H: Handler<S, M>, M: 'static>(&mut self, point: HookPoint, handler: H) -> &mut Self {
        if H::PARAMS.iter().any(|kind| *kind != super::ParamKind::Context) {
            self.registry.fault(caller(), "a hook can take only `&mut self`, a `Context` and an `Outcome`");
        }
        let (turn, function, run) =
            (self.registry.turn(), function_name(type_name::<H>()), Erased(handler, PhantomData));
        let (stepper, location) = (S::NAME, caller());
        self.registry.hooks.push(Hook {
            turn,
            point,
            stepper,
            name: None,
            function,
            tags: None,
            location,
            run: Some(Box::new(run)),
        });
        self
    }

    fn last_step(&mut self, method: &str, change: impl FnOnce(&mut Draft)) -> &mut Self {
        let turn = self.registry.turn();
        match self.registry.drafts.last_mut().filter(|draft| draft.turn + 1 == turn) {
            Some(draft) => change(draft),
            None => self.registry.fault((S::NAME, 0), format!("`{method}` must follow a step")),
        }
        self
    }

    fn last_hook(&mut self, method: &str, change: impl FnOnce(&mut Hook) -> Result<(), String>) -> &mut Self {
        let turn = self.registry.turn();
        let changed = match self.registry.hooks.last_mut().filter(|hook| hook.turn + 1 == turn) {
            Some(hook) => change(hook).map_err(|fault| (hook.location, fault)),
            None => Err(((S::NAME, 0), format!("`{method}` must follow a hook"))),
        };
        if let Err((location, fault)) = changed {
            self.registry.fault(location, fault);
        }
        self
    }
}

fn function_name(type_name: &'static str) -> Option<&'static str> {
    type_name.rsplit("::").next().filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

struct Source<F, S>(F, PhantomData<fn(S)>);

impl<F, S: Stepper> Action<Vec<Observation>> for Source<F, S>
where
    F: AsyncFn(&mut S, Context) -> Result<Vec<Observation>> + Send + Sync,
{
    fn run<'a>(&'a self, cx: &'a Context) -> LocalFuture<'a, Vec<Observation>> {
        Box::pin(async move { self.0(&mut *cx.stepper::<S>().await?, cx.clone()).await })
    }
}

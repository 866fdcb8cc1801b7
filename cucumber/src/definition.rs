//! The `#[given]`, `#[when]` and `#[then]` functions of a `World`.

use cucumber::codegen::{Regex, StepConstructor, WorldInventory, inventory};
use cucumber::step::{self, CaptureName, Location};
use gherkin::StepType;
use haibun_core::stepper::Handler;
use haibun_core::syntax::{KeywordType, strip_stop_word};
use haibun_core::{Context, Failure, Result, Stepper, Steps};

use crate::tree;

pub(crate) struct Definition<W> {
    pub(crate) kind: StepType,
    pub(crate) regex: Regex,
    pub(crate) location: Location,
    pub(crate) function: cucumber::Step<W>,
}

impl<W: WorldInventory> Definition<W> {
    /// In the order of the source, which the linker does not keep.
    pub(crate) fn all() -> Vec<Self> {
        let mut all: Vec<_> = Self::collected::<W::Given>(StepType::Given)
            .chain(Self::collected::<W::When>(StepType::When))
            .chain(Self::collected::<W::Then>(StepType::Then))
            .collect();
        all.sort_by_key(|definition| definition.location);
        all
    }

    fn collected<C: inventory::Collect + StepConstructor<W>>(kind: StepType) -> impl Iterator<Item = Self> {
        inventory::iter::<C>.into_iter().map(move |constructor| {
            let (location, regex, function) = constructor.inner();
            Self { kind, regex: regex(), location, function }
        })
    }
}

impl<W> Definition<W> {
    fn keyword_type(&self) -> KeywordType {
        match self.kind {
            StepType::Given => KeywordType::Context,
            StepType::When => KeywordType::Action,
            StepType::Then => KeywordType::Outcome,
        }
    }

    pub(crate) fn declare<S: Stepper, M: 'static>(&self, steps: &mut Steps<S>, handler: impl Handler<S, M>) {
        let Location { path, line, .. } = self.location;
        steps.regex(self.regex.as_str(), handler).only_after(self.keyword_type()).defined_at(path, line);
    }

    pub(crate) fn is_declared_as(&self, declared: &haibun_core::stepper::Definition) -> bool {
        declared.location == (self.location.path, self.location.line)
            && declared.keyword_type == Some(self.keyword_type())
            && declared.pattern.text == self.regex.as_str()
    }

    /// What the function takes for the running step.
    pub(crate) fn arguments(&self, cx: &Context) -> Result<step::Context> {
        let statement = cx.statement().expect("a definition runs in a step");
        let text = cx.fill_slots_and_items(statement.text.expose());
        let mut readings = std::iter::successors(Some(text.as_str()), |text| strip_stop_word(text));
        let Some((value, matches)) = readings.find_map(|text| Some((text, self.matches(text)?))) else {
            return Err(Failure::error(format!("`{text}` does not match `{}`", self.regex))
                .help("a `{name}` is filled in from a waypoint's argument or a quantifier's item, which must fit"));
        };
        let position = tree::position(statement.place.line, statement.place.column);
        let fill = |text: &_| cx.fill_slots_and_items(text);
        let step = tree::step(statement.keyword, self.kind, value, position, statement.argument(), fill);
        Ok(step::Context { step, matches })
    }

    /// Every group, nested ones too, since the code that cucumber-rs generates counts them.
    fn matches(&self, text: &str) -> Option<Vec<(CaptureName, String)>> {
        let found = self.regex.captures(text)?;
        let texts = found.iter().map(|group| group.map_or("", |group| group.as_str()).to_owned());
        Some(self.regex.capture_names().map(|name| name.map(str::to_owned)).zip(texts).collect())
    }
}

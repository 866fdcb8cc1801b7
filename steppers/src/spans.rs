//! Custom spans from a feature file.

use haibun_core::event::{AttributeValue, SpanId};
use haibun_core::{Arg, Context, Failure, Name, Reporter, Result, Span, Steps};

#[derive(Default)]
pub(crate) struct SpanStepper {
    /// Outermost first.
    open: Vec<(Name, Span)>,
    /// The scenario that they are in, and end with.
    scenario: Option<SpanId>,
}
crate::stepper!(SpanStepper, steps);

#[rustfmt::skip]
fn steps(steps: &mut Steps<SpanStepper>) {
    steps.step("start otel span {name}", SpanStepper::start_span).action("startSpan").about("Starts a span under the last one that is open, or under the scenario.");
    steps.step("end otel span {name}", SpanStepper::end_span).action("endSpan").about("Ends a span.");
    steps.step("set otel attribute {key} to {value}", SpanStepper::set_attribute).action("setAttribute").about("Sets an attribute of the last span that is open, or of the scenario.");
}

impl SpanStepper {
    fn innermost(&mut self, cx: &Context) -> Reporter {
        let scenario = cx.scenario_reporter();
        if self.scenario.replace(scenario.node().id) != Some(scenario.node().id) {
            self.open.clear();
        }
        self.open.last().map_or(scenario, |(_, span)| Reporter::clone(span))
    }

    fn start_span(&mut self, cx: Context, name: Name) {
        let span = self.innermost(&cx).span(name.0.clone()).ending_with_scenario();
        self.open.push((name, span));
    }

    fn end_span(&mut self, cx: Context, name: Name) -> Result {
        self.innermost(&cx);
        let at = self.open.iter().rposition(|(open, _)| **open == *name);
        let at = at.ok_or_else(|| Failure::error(format!("no span named \"{name}\" is open in this scenario")))?;
        self.open.remove(at).1.end();
        Ok(())
    }

    fn set_attribute(&mut self, cx: Context, key: Name, written: Arg) -> Result {
        let value = written.value_or_text()?;
        let is_text =
            written.is_quoted() || haibun_core::secret::is_secret_name(&key) || haibun_core::secret::is_known(&value);
        let typed = match value.parse() {
            Ok(serde_json::Value::Bool(truth)) => Some(truth.into()),
            Ok(serde_json::Value::Number(number)) => {
                number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))
            }
            _ => None,
        };
        let value: AttributeValue = typed.filter(|_| !is_text).unwrap_or_else(|| value.text().clone().into());
        self.innermost(&cx).attribute(key.0, value);
        Ok(())
    }
}

//! How steps are defined. Built-in steppers and users' steppers have this one API.

mod definition;
mod handler;
mod param;
mod registry;
mod setting;
mod steps;
mod table;

use crate::{Context, Result};
pub use definition::{Definition, Hook, HookPoint, Observation, Origin};
pub use handler::{Handler, Stateless};
pub use param::{Arguments, Backgrounds, Captures, Name, Param, ParamKind, Word};
pub use registry::{ParameterType, Registry, RegistryBuilder, StepperInfo};
pub use setting::{Setting, SettingInfo, setting_variable};
pub use steps::Steps;
pub use table::{DocString, Table};

pub(crate) use handler::{Action, LocalFuture};

/// A set of steps and the state that they share.
///
/// A value of the type is made when a test first needs it: once for each Gherkin scenario, and once for each narrative
/// file. It stays on one thread, so it need not be `Send`.
#[async_trait::async_trait(?Send)]
pub trait Stepper: Sized + 'static {
    /// The name in reports and spans, and in the variables `HAIBUN_O_<NAME>_<SETTING>`.
    const NAME: &'static str;

    /// Registers its steps, hooks, settings, domains and observation sources.
    fn steps(steps: &mut Steps<Self>);

    /// Makes the state for one test.
    async fn start(cx: &Context) -> Result<Self>;

    /// Cleans up after the test, whatever its result. An error fails the test.
    async fn end(&mut self, _cx: &Context) -> Result {
        Ok(())
    }

    /// Attaches evidence, such as a screenshot, to a top-level step that has failed.
    async fn on_failure(&mut self, _cx: &Context) -> Result {
        Ok(())
    }

    /// Offers its state to checkpoints and diagnostic reruns.
    async fn snapshot(&mut self, _cx: &Context) -> Result<Option<serde_json::Value>> {
        Ok(None)
    }
}

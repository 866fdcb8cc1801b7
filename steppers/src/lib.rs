//! The steps of the language itself, under Haibun's stepper and action names. They use the public API alone.

mod activities;
mod haibun;
mod logic;
mod once;
mod spans;
mod variables;

use haibun_core::stepper::{Origin, RegistryBuilder};

/// Adds the core steppers, which are always on.
pub fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<variables::VariablesStepper>(Origin::Core)
        .add::<logic::LogicStepper>(Origin::Core)
        .add::<haibun::Haibun>(Origin::Core)
        .add::<activities::ActivitiesStepper>(Origin::Core)
        .add::<activities::FinalizerStepper>(Origin::Core)
        .add::<spans::SpanStepper>(Origin::Core);
}

/// Implements `Stepper` for a type that starts as its default, given its `steps` function.
macro_rules! stepper {
    ($name:ident, $steps:ident) => {
        #[haibun_core::async_trait(?Send)]
        impl haibun_core::Stepper for $name {
            const NAME: &str = stringify!($name);

            fn steps(steps: &mut haibun_core::Steps<Self>) {
                $steps(steps);
            }

            async fn start(_: &haibun_core::Context) -> haibun_core::Result<Self> {
                Ok(Self::default())
            }
        }
    };
}
use stepper;

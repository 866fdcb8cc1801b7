//! Joins the OpenTelemetry monitor to a run, where the build has it.

use haibun_core::run::Options;
use haibun_core::{Diagnostic, Monitor};

use crate::cli::RunArgs;
use crate::project::Project;

/// Sets how the run maps onto traces, and gives the monitor if export is on.
#[cfg(feature = "otel")]
pub(crate) fn configure(
    args: &RunArgs,
    project: &Project,
    captures_tracing: bool,
    options: &mut Options,
) -> Result<Option<Box<dyn Monitor>>, Diagnostic> {
    use haibun_monitor_otel::{Otel, Setup, capture_tracing};

    let otel = Otel::configure(Setup {
        args: args.otel.clone(),
        config: project.config.otel.clone(),
        listed: project.steppers.has("otel"),
        endpoint: options.settings.get(crate::environment::OTEL_ENDPOINT).cloned(),
        service_name: options.settings.get(crate::environment::OTEL_SERVICE_NAME).cloned(),
        files: args.output.otlp_files(),
        state_dir: project.state_dir.clone(),
    })?;
    options.trace = otel.policy();
    options.resources.insert(otel.forwarder());
    if captures_tracing {
        capture_tracing();
    }
    Ok(otel.into_monitor().filter(|_| !options.dry_run))
}

#[cfg(not(feature = "otel"))]
pub(crate) fn configure(
    args: &RunArgs,
    _: &Project,
    _: bool,
    options: &mut Options,
) -> Result<Option<Box<dyn Monitor>>, Diagnostic> {
    if args.output.otlp_files().is_empty() && !options.settings.contains_key(crate::environment::OTEL_ENDPOINT) {
        return Ok(None);
    }
    Err(Diagnostic::new("this build cannot export OpenTelemetry").help("turn on the `haibun` crate's `otel` feature"))
}

//! `haibun steps`: the phrases and settings of every stepper.

use std::fmt::Write;

use haibun_core::stepper::{Definition, Origin, Registry, SettingInfo, StepperInfo};
use haibun_core::{Diagnostic, printable};

use super::print;
use crate::Runner;
use crate::catalog::Chosen;
use crate::cli::ProjectArgs;
use crate::project::{Errors, Project};

/// A stepper, and what of it was asked for.
struct Section<'a> {
    stepper: &'a StepperInfo,
    /// The name that turns it on, if it is off.
    switch: Option<&'static str>,
    steps: Vec<&'a Definition>,
    settings: Vec<&'a SettingInfo>,
}

pub(super) fn list(word: Option<&str>, as_markdown: bool, args: &ProjectArgs, runner: Runner) -> Result<u8, Errors> {
    let mut project = Project::open(&runner.default_paths, args)?;
    if as_markdown {
        project.steppers = Chosen::default();
    }
    let registry = project.registry(runner.steppers)?;
    let word = word.unwrap_or_default().to_lowercase();
    let dormant = registry.dormant().map(|(name, registry)| (Some(name), registry));
    let sections = std::iter::once((None, &registry))
        .chain(dormant)
        .flat_map(|(switch, registry)| sections(registry, switch, &word));
    let text: String = sections.map(|section| if as_markdown { markdown(&section) } else { plain(&section) }).collect();
    if text.is_empty() {
        return Err(Diagnostic::new(format!("no step or setting mentions \"{word}\"")).into());
    }
    let title = if as_markdown { "# Step reference\n\n`haibun steps --markdown` writes this page.\n\n" } else { "" };
    Ok(print(printable(&format!("{title}{}\n", text.trim_end()))))
}

fn sections<'a>(
    registry: &'a Registry,
    switch: Option<&'static str>,
    word: &'a str,
) -> impl Iterator<Item = Section<'a>> {
    let sections = registry.steppers.iter().map(move |stepper| {
        let mentions = |texts: [&str; 2]| {
            texts.iter().chain([&stepper.name]).chain(&switch).any(|text| text.to_lowercase().contains(word))
        };
        let steps = registry
            .definitions
            .iter()
            .filter(|step| step.stepper == stepper.name && mentions([&step.pattern.text, step.about]));
        let settings =
            stepper.settings.iter().filter(|setting| mentions([&setting.variable(stepper.name), setting.about]));
        Section { stepper, switch, steps: steps.map(|step| &**step).collect(), settings: settings.collect() }
    });
    sections.filter(|section| !section.steps.is_empty() || !section.settings.is_empty())
}

fn plain(Section { stepper, switch, steps, settings }: &Section<'_>) -> String {
    let origin = match (switch, stepper.origin) {
        (Some(name), _) => format!(" (built in, and off: turn on `{name}`)"),
        (None, Origin::User) => String::new(),
        (None, _) => " (built in)".into(),
    };
    let mut text = format!("{}{origin}\n", stepper.name);
    for step in steps {
        let place = (step.origin == Origin::User).then(|| format!("{}:{}", step.location.0, step.location.1));
        let details: Vec<_> =
            [step.about.to_owned()].into_iter().chain(place).filter(|detail| !detail.is_empty()).collect();
        _ = writeln!(text, "  {}\n      {}", step.pattern.text, details.join("  "));
    }
    for setting in settings {
        _ = writeln!(
            text,
            "  {}={}\n      {}",
            setting.variable(stepper.name),
            setting.default.unwrap_or_default(),
            setting.about
        );
    }
    text + "\n"
}

fn markdown(Section { stepper, switch, steps, settings }: &Section<'_>) -> String {
    let cell = |text: &str| text.replace('|', "\\|");
    let mut text = format!("## {}\n\n", stepper.name);
    text.extend(switch.map(|name| format!("Turn it on with `{name}`.\n\n")));
    if !steps.is_empty() {
        text += "| Step | Action | What it does |\n|---|---|---|\n";
        text.extend(steps.iter().map(|step| {
            format!("| `{}` | {} | {} |\n", cell(&step.pattern.text), cell(&step.action), cell(step.about))
        }));
        text += "\n";
    }
    if !settings.is_empty() {
        text += "| Setting | Default | What it does |\n|---|---|---|\n";
        for setting in settings {
            let default = setting
                .default
                .filter(|default| !default.is_empty())
                .map_or(String::new(), |default| format!("`{default}`"));
            _ = writeln!(
                text,
                "| `{}` | {} | {} |",
                setting.variable(stepper.name),
                cell(&default),
                cell(setting.about)
            );
        }
        text += "\n";
    }
    text
}

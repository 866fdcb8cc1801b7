//! Checks the current page with axe-core.

use std::borrow::Cow;
use std::path::PathBuf;

use haibun_core::{Context, Failure, Result, Setting, Stepper, Steps, async_trait};
use serde::Deserialize;

use crate::page::Page;
use crate::settings::STORAGE;

/// Unmodified, and under the Mozilla Public License 2.0: see its folder.
const AXE: &str = include_str!("../vendor/axe-core/axe.min.js");
const AUDIT: &str = include_str!("../scripts/audit.js");
const AXE_SCRIPT: Setting<PathBuf> =
    Setting::without_default("AXE_SCRIPT", "An axe.min.js to use in place of the built-in one");
const IMPACTS: [&str; 4] = ["critical", "serious", "moderate", "minor"];

pub(crate) struct A11yStepper;

/// A rule that the page breaks, however often.
#[derive(Deserialize)]
struct Violation {
    rule: String,
    impact: String,
    help: String,
    url: String,
    elements: Vec<String>,
}

#[async_trait(?Send)]
impl Stepper for A11yStepper {
    const NAME: &str = "A11yStepper";

    fn steps(steps: &mut Steps<Self>) {
        steps.setting(AXE_SCRIPT).setting(STORAGE);
        steps
            .step("page is accessible accepting serious {serious} and moderate {moderate}", check)
            .action("checkA11yRuntime");
        steps.about("Counts the axe-core rules that the page breaks. Critical ones count as serious.");
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

async fn check(cx: Context, serious_allowed: usize, moderate_allowed: usize) -> Result {
    let mut violations = audit(&cx).await?;
    violations.sort_by_key(|violation| IMPACTS.iter().position(|impact| *impact == violation.impact));
    let counts = IMPACTS.map(|impact| violations.iter().filter(|violation| violation.impact == impact).count());
    for (impact, count) in IMPACTS.into_iter().zip(counts) {
        cx.attribute(format!("haibun.accessibility.{impact}"), count);
    }
    if !violations.is_empty() {
        cx.attach_text("accessibility violations", "text/plain", violations.iter().map(describe).collect::<String>());
    }
    let [critical, serious, moderate, _] = counts;
    if critical + serious <= serious_allowed && moderate <= moderate_allowed {
        return Ok(());
    }
    let failure = Failure::new(format!(
        "the page breaks {} serious rules ({critical} of them critical) and {moderate} moderate; \
         {serious_allowed} and {moderate_allowed} are accepted",
        critical + serious,
    ));
    let counted = violations.iter().filter(|violation| violation.impact != "minor");
    Err(counted.map(headline).fold(failure, Failure::help))
}

async fn audit(cx: &Context) -> Result<Vec<Violation>> {
    let axe = match cx.setting_if_set(AXE_SCRIPT)? {
        Some(path) => Cow::Owned(
            std::fs::read_to_string(&path)
                .map_err(|error| Failure::error(format!("cannot read {}: {error}", path.display())))?,
        ),
        None => AXE.into(),
    };
    let page = Page::to_watch(cx).await?;
    if page.url() == "about:blank" {
        return Err(Failure::error("no page is open to check").help("first `go to the URL webpage`"));
    }
    let function = format!("function () {{ {AUDIT}\nreturn audit(() => {{ {axe}\n}}); }}");
    // A frame may come or go meanwhile.
    page.keep_trying(async |_| {
        let mut violations = Vec::<Violation>::new();
        for frame in page.frames().await? {
            for found in Vec::<Violation>::deserialize(frame.call_function(&function, Vec::new()).await?)? {
                match violations.iter_mut().find(|known| (&known.rule, &known.impact) == (&found.rule, &found.impact)) {
                    Some(known) => known.elements.extend(found.elements),
                    None => violations.push(found),
                }
            }
        }
        Ok(violations)
    })
    .await
}

fn headline(Violation { rule, impact, help, .. }: &Violation) -> String {
    format!("{impact}: {help} ({rule})")
}

fn describe(violation: &Violation) -> String {
    format!("{}\n  at {}\n  see {}\n", headline(violation), violation.elements.join("\n  at "), violation.url)
}

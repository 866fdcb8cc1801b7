//! The Cucumber Compatibility Kit: with the same steps, each sample must give the kit's messages.

use std::path::Path;

use haibun::{Runner, Steps};

use crate::kit_steps::{Sample, register};
use crate::stream::Stream;
use crate::{Project, conformance, entries, tally};

/// This sample makes the kit's own runner throw, through a flag that only that runner has.
const INAPPLICABLE: &str = "test-run-exception";

/// Runs a user's binary that has these steps, one test at a time.
pub fn run_with_steps(path: &Path, flags: &str, steps: impl FnOnce(&mut Steps<Sample>) + 'static) -> (u8, Stream) {
    let scratch = Project::new(&[]);
    let report = scratch.path("out.ndjson");
    let formats = [format!("message:{}", report.display()), format!("summary:{}", scratch.path("summary").display())];
    let arguments = [path.to_str().unwrap(), "--jobs", "1", "--format", &formats[0], "--format", &formats[1]];
    let exit_code = Runner::new().stepper_with(steps).run(arguments.into_iter().chain(flags.split_whitespace()));
    (exit_code, Stream::of_ours(report))
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn samples_give_the_kits_messages() {
    let check = |folder: &Path| {
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        let flags = std::fs::read_to_string(folder.join(format!("{name}.arguments.txt"))).unwrap_or_default();
        let (official, sample) = (Stream::read(folder.join(format!("{name}.ndjson"))), name.clone());
        // A run keeps its state beside its features, so they are copied.
        let project = Project::new(&[]);
        for feature in
            entries(folder).iter().filter(|path| path.extension().is_some_and(|end| end == "feature" || end == "md"))
        {
            std::fs::copy(feature, project.0.path().join(feature.file_name().unwrap())).unwrap();
        }
        let (_, ours) = run_with_steps(project.0.path(), &flags, move |steps| register(&sample, steps));
        ours.validate().and_then(|()| ours.compare(official)).map_err(|fault| format!("{name}: {fault}"))
    };
    let samples = entries(&conformance("compatibility-kit"));
    let samples = samples.iter().filter(|path| path.is_dir() && !path.ends_with(INAPPLICABLE));
    tally(&format!("Compatibility kit, without {INAPPLICABLE}"), samples.map(|path| check(path)), 45);
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn the_comparison_sees_a_changed_status_reference_or_message() {
    let path = conformance("compatibility-kit/all-statuses/all-statuses.ndjson");
    for (from, to) in [("PENDING", "PASSED"), (r#"Ids":["49"]"#, r#"Ids":["48"]"#), ("whoops", "oops")] {
        let changed = Project::new(&[("changed", &crate::read(&path).replace(from, to))]);
        assert!(Stream::read(changed.path("changed")).compare(Stream::read(&path)).is_err(), "{from}");
    }
}

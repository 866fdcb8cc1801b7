//! What the targets share.

use std::sync::{Arc, LazyLock};

use haibun_core::plan::{Input, Library, Plan};
use haibun_core::stepper::{Registry, RegistryBuilder};
use haibun_core::syntax::{Dialect, DialectChoice};
use haibun_core::{Diagnostic, printable};

const BACKGROUND: &str =
    "Activity: Sign in\nset user to {name}\nwaypoint Known as {name} with variable user is {name}\n";

/// The core steps, one background named `base`, and a folder for the input.
struct Base {
    folder: tempfile::TempDir,
    registry: Arc<Registry>,
    library: Arc<Library>,
}

static BASE: LazyLock<Base> = LazyLock::new(|| {
    let (folder, mut steppers) = (tempfile::tempdir().unwrap(), RegistryBuilder::default());
    haibun_steppers::register(&mut steppers);
    let (registry, background) = (steppers.build().unwrap(), folder.path().join("base.feature"));
    std::fs::write(&background, BACKGROUND).unwrap();
    let library = Library::load(&[background], &registry).unwrap();
    Base { folder, registry: registry.into(), library: library.into() }
});

/// Keeps the secrets of earlier inputs from bearing on this one.
pub fn start_afresh() {
    #[cfg(fuzzing)]
    haibun_core::secret::forget_all();
}

/// Plans `text` as the file `name`, and shows any errors as the console would.
pub fn plan(name: &str, text: &str, forced: Option<Dialect>) -> Plan {
    let path = BASE.folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    let input = Input { path, key: name.into(), number: 1, library: BASE.library.clone() };
    let (plan, errors) = Plan::load(&[input], BASE.registry.clone(), DialectChoice { forced, haibun_project: false });
    errors.iter().take(3).for_each(show);
    plan
}

/// Renders `error`, whose only control characters must be those of its styles.
pub fn show(error: &Diagnostic) {
    let text = error.render().replace("\x1b[", "");
    assert_eq!(printable(&text), text);
}

//! The built-in steppers that are turned on by name: ours, or that of Haibun's module.

use haibun_core::Diagnostic;
use haibun_core::stepper::RegistryBuilder;

const HAIBUN_CORE: [&str; 6] = [
    "haibun",
    "variables-stepper",
    "logic-stepper",
    "activities-stepper",
    "finalizer-stepper",
    "console-monitor-stepper",
];

/// Each short name, and the Haibun packages that stand for it.
const NAMES: [(&str, &[&str]); 8] = [
    ("http", &["web-http"]),
    ("files", &["storage-fs"]),
    ("scratch-files", &["storage-mem"]),
    ("server", &["web-server-express", "web-server-hono"]),
    ("process", &[]),
    ("traces", &[]),
    ("browser", &["web-playwright", "web-accessibility-axe"]),
    ("otel", &["monitor-otel"]),
];

type Register = fn(&mut RegistryBuilder);

/// Those that this build has.
const BUILT: &[(&str, Register)] = &[
    #[cfg(feature = "systems")]
    ("http", haibun_systems::http::register),
    #[cfg(feature = "systems")]
    ("files", haibun_systems::files::register),
    #[cfg(feature = "systems")]
    ("scratch-files", haibun_systems::files::register_scratch),
    #[cfg(feature = "systems")]
    ("server", haibun_systems::server::register),
    #[cfg(feature = "systems")]
    ("process", haibun_systems::process::register),
    #[cfg(feature = "systems")]
    ("traces", haibun_systems::traces::register),
    #[cfg(feature = "browser")]
    ("browser", haibun_browser::register),
    #[cfg(feature = "otel")]
    ("otel", |_| {}),
];

/// What a list of steppers comes to.
#[derive(Default)]
pub(crate) struct Chosen {
    on: Vec<&'static str>,
    /// Whether it has one of Haibun's core steppers, which marks a Haibun project.
    pub(crate) is_haibun_project: bool,
    /// The modules that we do not have.
    pub(crate) missing: Vec<String>,
}

impl Chosen {
    pub(crate) fn from_names<'a>(names: impl Iterator<Item = &'a String>) -> Result<Self, Diagnostic> {
        let mut chosen = Self::default();
        for name in names.map(|name| name.trim()) {
            let package = name.strip_prefix("@haibun/").and_then(|rest| rest.split('/').next());
            let file = name.rsplit('/').next().unwrap_or(name).trim_end_matches(".js");
            let is_it = |(short, packages): &&(&str, &[&str])| {
                short.eq_ignore_ascii_case(name) || packages.contains(&package.unwrap_or(name))
            };
            match NAMES.iter().find(is_it) {
                Some((short, _)) if BUILT.iter().any(|(built, _)| built == short) => chosen.on.push(short),
                Some((short, _)) => {
                    return Err(Diagnostic::new(format!("this build has no `{short}` steps"))
                        .help("turn on the `haibun` crate's default features"));
                }
                None if HAIBUN_CORE.contains(&name) || package == Some("core") && HAIBUN_CORE.contains(&file) => {
                    chosen.is_haibun_project = true;
                }
                None if name.contains('/') || name.ends_with("-stepper") => chosen.missing.push(name.into()),
                None => {
                    let known = NAMES.map(|(short, _)| short);
                    let error = Diagnostic::new(format!("there is no built-in stepper `{name}`")).suggest(name, known);
                    return Err(error.help(format!(
                        "the built-in steppers are: {}; your own are added in Rust, on `Runner`",
                        known.join(", ")
                    )));
                }
            }
        }
        // A page shares its cookies with the REST phrases, as in Haibun.
        chosen.on.extend(chosen.has("browser").then_some("http"));
        Ok(chosen)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.on.contains(&name)
    }

    pub(crate) fn register(&self, registry: &mut RegistryBuilder) {
        for &(name, register) in BUILT {
            match (name, self.has(name)) {
                // These are the phrases of `files` again.
                ("scratch-files", is_on) if !is_on || self.has("files") => {}
                (_, true) => register(registry),
                (_, false) => _ = registry.add_dormant(name, register),
            }
        }
    }
}

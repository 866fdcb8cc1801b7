//! `haibun init`: a project that runs as it is.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use haibun_core::{Diagnostic, printable};

use super::print;

#[derive(clap::Args)]
pub(crate) struct InitArgs {
    /// Where to put it
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Make it a Rust package with a stepper of its own
    #[arg(long)]
    rust: bool,
    /// The Git URL or folder of haibun that the package depends on [default: the folder that this binary was built in]
    #[arg(long, value_name = "URL|DIR", requires = "rust")]
    from: Option<String>,
}

pub(super) fn init(args: &InitArgs) -> Result<u8, Diagnostic> {
    let schema = super::config_schema();
    let mut files = vec![("config.json", include_str!("templates/config.json").into()), ("config.schema.json", schema)];
    if args.rust {
        files.push(("features/cart.feature", include_str!("templates/cart.feature").into()));
        files.push(("src/main.rs", include_str!("templates/main.rs.txt").into()));
        files.push(("Cargo.toml", manifest(args.from.as_deref())));
        files.push((".gitignore", "/target\n".into()));
    } else {
        files.push(("features/welcome.feature", include_str!("templates/welcome.feature").into()));
    }
    let mut report = String::new();
    for (name, content) in files {
        let path = args.folder.join(name);
        let created = std::fs::create_dir_all(path.parent().unwrap_or(&args.folder))
            .and_then(|()| std::fs::File::create_new(&path));
        let done = match created.and_then(|mut file| file.write_all(content.as_bytes())) {
            Ok(()) => "created",
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => "kept   ",
            Err(error) => return Err(Diagnostic::new(format!("cannot write {}: {error}", path.display()))),
        };
        report += &format!("{done} {}\n", path.strip_prefix(".").unwrap_or(&path).display());
    }
    let enter = if args.folder == Path::new(".") { String::new() } else { format!("cd {} && ", args.folder.display()) };
    Ok(print(printable(&format!("{report}\nRun it with: {enter}{}\n", if args.rust { "cargo run" } else { "haibun" }))))
}

fn manifest(from: Option<&str>) -> String {
    let built_in = Some(env!("CARGO_MANIFEST_DIR")).filter(|folder| Path::new(folder).join("core").is_dir());
    let source = match from.or(built_in) {
        Some(url) if url.contains("://") => format!("git = {url:?}"),
        Some(folder) => format!("path = {:?}", std::path::absolute(folder).unwrap_or(folder.into())),
        None => format!("version = {:?}", env!("CARGO_PKG_VERSION")),
    };
    format!(
        "[package]\nname = \"acceptance\"\nedition = \"2024\"\npublish = false\n\n[dependencies]\n\
         # Without `default-features = false`, the built-in HTTP, process and browser steps come too.\n\
         haibun = {{ {source}, default-features = false, features = [\"otel\"] }}\n"
    )
}

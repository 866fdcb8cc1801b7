//! The `files` stepper: Haibun's storage phrases.
//!
//! Its calls block, which stalls only the test's own thread.

mod disk;

use std::fs;
use std::io::{Read, repeat};
use std::path::{Component, Path, PathBuf};

use haibun_core::stepper::{Origin, RegistryBuilder};
use haibun_core::{
    Arg, Context, DocString, Failure, FailureKind, Name, Result, Stepper, Steps, async_trait, check, secret,
};
use tempfile::TempDir;

use crate::excerpt::excerpt;
use crate::filled::{Filled, as_written, fill_set_names};
use disk::{at, same_content};
pub(crate) use disk::{read, write};

/// The largest file that a step makes, in MB of 1,048,576 bytes.
const MEGABYTES: f64 = 1024.0;
/// How much of a file a failure shows.
const SHOWN_BYTES: usize = 4 << 10;

/// Adds the `files` stepper, whose paths start in the working directory.
pub fn register(registry: &mut RegistryBuilder) {
    registry.add::<Storage<false>>(Origin::BuiltIn);
}

/// Adds the same steps over a folder that is empty when a test starts and gone when it ends: Haibun's `StorageMem`.
pub fn register_scratch(registry: &mut RegistryBuilder) {
    registry.add::<Storage<true>>(Origin::BuiltIn);
}

struct Storage<const IS_SCRATCH: bool> {
    /// The folder that stands for the whole file system, if any does.
    root: Option<TempDir>,
    temporary: Vec<TempDir>,
}

#[async_trait(?Send)]
impl<const IS_SCRATCH: bool> Stepper for Storage<IS_SCRATCH> {
    const NAME: &'static str = if IS_SCRATCH { "StorageMem" } else { "StorageFS" };

    #[rustfmt::skip]
    fn steps(steps: &mut Steps<Self>) {
        steps.step("create file at {where} with {what}", |this: &mut Self, file: Arg, text: Filled| write(&this.path(&file)?, text.as_bytes()))
            .action("createFile").about("Writes a file, and the folders above it.");
        steps.step("create file at {where} with:", |this: &mut Self, cx: Context, file: Arg, doc: DocString| {
            write(&this.path(&file)?, fill_set_names(&cx, &as_written(&cx, &doc))?.as_bytes())
        }).action("createFileFromDocString").about("Writes the doc string to a file.");
        steps.step("create {x}MB file at {where} with {what}", Self::create_sized).action("createSizedFile")
            .about("Writes a file of that size by repeating a text.");
        steps.step("create directory at {where}", |this: &mut Self, folder: Arg| at(&this.path(&folder)?, "create", |path| fs::create_dir_all(path)))
            .action("createDirectory").about("Makes a folder, and those above it.");
        steps.step("create temporary directory as {variable}", Self::create_temporary).action("createTemporaryDirectory")
            .about("Sets a variable to an empty folder, which is removed when the test ends.");
        steps.step("remove file {where}", |this: &mut Self, file: Arg| at(&this.path(&file)?, "remove", |path| fs::remove_file(path)))
            .action("removeFile").about("Removes one file.");
        steps.step("directory {where} has {count} files", Self::has_files).action("filesCount").about("Counts the entries of a folder.");
        steps.step("list files from {where}", |this: &mut Self, cx: Context, folder: Arg| this.entries(&folder).map(|names| cx.info(names.join("\n"))))
            .action("listFiles").about("Logs the entries of a folder.");
        steps.step("storage entry {what} exists", Self::exists).action("fileExists").about("Checks that a file or folder is there.");
        steps.step("text at {where} is {what}", Self::text_is).action("testIs").about("Checks the whole text of a file.");
        steps.step("text at {where} contains {what}", |this: &mut Self, file: Arg, text: Filled| this.contains(&file, &text, true))
            .action("testContains").about("Looks for a text in a file.");
        steps.step("text at {where} does not contain {what}", |this: &mut Self, file: Arg, text: Filled| this.contains(&file, &text, false))
            .action("testNotContains").about("Checks that a file is there, and lacks a text.");
        steps.step("{what} is the same as {where}", Self::is_the_same).action("isTheSame").about("Checks that two files have the same bytes.");
        steps.step("read file {where} into {what}", |this: &mut Self, cx: Context, file: Arg, variable: Name| cx.set(variable.0, this.text(&file)?))
            .action("readFileInto").about("Sets a variable to the text of a file.");
        steps.step("file {where} is recent within {minutes} minutes", Self::is_recent).action("fileIsRecent")
            .about("Checks when a file was last changed.");
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self { root: IS_SCRATCH.then(tempfile::tempdir).transpose()?, temporary: Vec::new() })
    }
}

impl<const IS_SCRATCH: bool> Storage<IS_SCRATCH> {
    /// An unset name is an error, or `not storage entry typo exists` would pass.
    fn path(&self, place: &Arg) -> Result<PathBuf> {
        let written = PathBuf::from(place.template().map_err(|unset| unset.as_kind(FailureKind::Error))?.as_str());
        let Some(root) = &self.root else { return Ok(written) };
        let mut inside = PathBuf::new();
        for component in written.components() {
            match component {
                Component::Normal(name) => inside.push(name),
                Component::ParentDir => _ = inside.pop(),
                _ => {}
            }
        }
        Ok(root.path().join(inside))
    }

    fn text(&self, file: &Arg) -> Result<String> {
        let path = self.path(file)?;
        let bytes = read(&path)?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            Failure::no_answer(format!("{} is not UTF-8 text: {error}", path.display()))
                .help("`is the same as` compares any bytes")
        })?;
        secret::learn_from(text);
        Ok(text.into())
    }

    fn entries(&self, folder: &Arg) -> Result<Vec<String>> {
        let names =
            |path: &Path| fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string())).collect();
        let mut names: Vec<_> = at(&self.path(folder)?, "list", names)?;
        names.sort();
        Ok(names)
    }

    fn create_sized(&mut self, megabytes: f64, file: Arg, text: Filled) -> Result {
        if !(0.0..=MEGABYTES).contains(&megabytes) {
            return Err(Failure::error(format!("a file's size must be from 0 to {MEGABYTES}MB")));
        }
        let (path, size) = (self.path(&file)?, (megabytes * f64::from(1 << 20)) as u64);
        match text.len() {
            0 => write(&path, repeat(0).take(size)),
            length => write(&path, disk::Cycle::new(text.repeat((64_usize << 10).div_ceil(length))).take(size)),
        }
    }

    fn create_temporary(&mut self, cx: Context, variable: Name) -> Result {
        let folder = self.root.as_ref().map_or_else(tempfile::tempdir, tempfile::tempdir_in)?;
        let inside = self.root.as_ref().and_then(|root| folder.path().strip_prefix(root).ok());
        cx.set(variable.0, inside.unwrap_or(folder.path()).display().to_string())?;
        self.temporary.push(folder);
        Ok(())
    }

    fn has_files(&mut self, folder: Arg, count: usize) -> Result {
        let names = self.entries(&folder)?;
        let shown = || excerpt(names.join(", ").as_bytes(), 200);
        check!(
            names.len() == count,
            "{} has {} entries, not {count}: {}",
            self.path(&folder)?.display(),
            names.len(),
            shown()
        );
        Ok(())
    }

    fn exists(&mut self, entry: Arg) -> Result {
        let path = self.path(&entry)?;
        check!(at(&path, "look for", Path::try_exists)?, "{} does not exist", path.display());
        Ok(())
    }

    fn text_is(&mut self, file: Arg, expected: Filled) -> Result {
        let text = self.text(&file)?;
        if text == **expected {
            return Ok(());
        }
        let why = if text.trim_end() == expected.trim_end() {
            "differs in white space at its end"
        } else {
            "is not as expected"
        };
        let failure = Failure::new(format!("the text at {} {why}", self.path(&file)?.display()));
        Err(failure.comparing(excerpt(expected.as_bytes(), SHOWN_BYTES), excerpt(text.as_bytes(), SHOWN_BYTES)))
    }

    fn contains(&self, file: &Arg, part: &str, should: bool) -> Result {
        let (text, verb) = (self.text(file)?, if should { "lacks" } else { "contains" });
        let shown = || excerpt(text.as_bytes(), 200);
        check!(
            text.contains(part) == should,
            "the text at {} {verb} \"{part}\": {}",
            self.path(file)?.display(),
            shown()
        );
        Ok(())
    }

    fn is_the_same(&mut self, one: Arg, other: Arg) -> Result {
        let (one, other) = (self.path(&one)?, self.path(&other)?);
        check!(same_content(&one, &other)?, "{} and {} differ", one.display(), other.display());
        Ok(())
    }

    fn is_recent(&mut self, file: Arg, minutes: f64) -> Result {
        let path = self.path(&file)?;
        let age =
            at(&path, "read", |path| path.metadata()?.modified())?.elapsed().unwrap_or_default().as_secs_f64() / 60.0;
        check!(age <= minutes, "{} was changed {age:.1} minutes ago", path.display());
        Ok(())
    }
}

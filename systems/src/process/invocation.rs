//! What a step asks to run: the program, its arguments, its environment and its folder.

use std::path::{Path, PathBuf};

use haibun_core::{Arg, Context, Failure, FailureKind, Result, secret};
use tokio::process::Command;

use super::words::{Piece, Word, quote, split};

/// What a test has said about the commands to come.
#[derive(Clone, Default)]
pub(super) struct Surroundings {
    pub(super) variables: Vec<(String, String)>,
    pub(super) folder: Option<PathBuf>,
}

/// A command line with its variables put in.
pub(super) struct Invocation {
    program: String,
    arguments: Vec<String>,
    surroundings: Surroundings,
    /// The whole line, for people to read.
    pub(super) line: String,
}

impl Invocation {
    pub(super) fn read(cx: &Context, command: &Arg, mut surroundings: Surroundings) -> Result<Self> {
        // A variable that stands for the whole placeholder holds a command line, in which nothing more is filled in.
        let written = command.as_written();
        let is_written_out = command.is_quoted() || written.contains('{') || written.contains("$ ");
        let line =
            if is_written_out { command.unquoted() } else { must_be_set(command.value_or_text())?.text().clone() };
        let words = split(&line, is_written_out).map_err(Failure::error)?;
        if let Some(operator) = words.iter().find(|word| word.is_operator()) {
            cx.note(format_args!(
                "there is no shell, so `{}` is passed on as an argument; for a shell, write sh -c '...'",
                operator.written
            ));
        }
        let (mut filled, mut shown) = (Vec::<String>::new(), Vec::new());
        for word in &words {
            let (text, masked) = fill(cx, word)?;
            learn_secrets(filled.last(), &text);
            shown.push(quote(&masked));
            match word.assigns().filter(|_| filled.is_empty()) {
                Some(name) => surroundings.variables.push((name.into(), text[name.len() + 1..].into())),
                None => filled.push(text),
            }
        }
        let mut filled = filled.into_iter();
        let program = filled.next().ok_or_else(|| Failure::error("the command names no program"))?;
        Ok(Self { program, arguments: filled.collect(), surroundings, line: shown.join(" ") })
    }

    /// The program's name, without its folder.
    pub(super) fn name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    /// What the test sets overrides what `prepare` does.
    pub(super) fn command(&self, prepare: impl FnOnce(&mut Command)) -> Command {
        let Surroundings { variables, folder } = &self.surroundings;
        let in_folder = folder.as_ref().filter(|_| self.program.contains('/')).map(|folder| folder.join(&self.program));
        let mut command = Command::new(in_folder.as_deref().unwrap_or(Path::new(&self.program)));
        prepare(&mut command);
        command.args(&self.arguments).envs(variables.iter().cloned());
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        command
    }

    pub(super) fn cannot_start(&self, error: &std::io::Error) -> Failure {
        let failure = Failure::no_answer(format!("cannot start `{}`: {error}", self.program));
        match error.kind() {
            std::io::ErrorKind::NotFound => failure.help(
                "a program is looked up on PATH, or named by a path such as ./tool; for a shell, write sh -c '...'",
            ),
            _ => failure,
        }
    }
}

/// The word's text, and that text with secret values masked: a short one, glued to an option, would not be found later.
fn fill(cx: &Context, word: &Word) -> Result<(String, String)> {
    let (mut text, mut masked) = (String::new(), String::new());
    for piece in &word.pieces {
        let value = match piece {
            Piece::Text(text) => text.clone(),
            Piece::Reference(name) => must_be_set(cx.arg_from(*name).value())
                .map_err(|unset| unset.help(r"to pass braces on as they are, write \{"))?
                .to_string(),
        };
        masked += &secret::mask(&value);
        text += &value;
    }
    Ok((text, masked))
}

/// Learns the secret in `--password x`, `--token=x` or `API_KEY=x`.
fn learn_secrets(before: Option<&String>, word: &str) {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let option = before.filter(|option| option.starts_with('-') && is_name(option) && !word.starts_with('-'));
    secret::learn_named(option.map_or("", String::as_str), word);
    if let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) {
        secret::learn_named(name, value);
    }
}

/// An unset name is a slip, which `not` must not turn into a pass.
pub(crate) fn must_be_set<T>(value: Result<T>) -> Result<T> {
    value.map_err(|failure| if failure.is_false() { failure.as_kind(FailureKind::Error) } else { failure })
}

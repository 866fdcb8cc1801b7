//! A stepper's options.

use std::fmt::Display;
use std::marker::PhantomData;
use std::str::FromStr;

/// An option of a stepper, which users set with `HAIBUN_O_<STEPPER>_<NAME>` or under `settings` in `config.json`.
pub struct Setting<T> {
    pub(crate) info: SettingInfo,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Setting<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Setting<T> {}

impl<T: FromStr<Err: Display>> Setting<T> {
    /// A setting with a default, which is written as a user would write it.
    pub const fn new(name: &'static str, default: &'static str, about: &'static str) -> Self {
        let mut setting = Self::without_default(name, about);
        setting.info.default = Some(default);
        setting
    }

    /// A setting that has no value unless it is given one.
    pub const fn without_default(name: &'static str, about: &'static str) -> Self {
        let check = |text: &str| text.parse::<T>().map(drop).map_err(|error| error.to_string());
        Self { info: SettingInfo { name, default: None, about, secret: false, check }, value: PhantomData }
    }

    /// Masks its value in all output, whatever its name.
    pub const fn secret(mut self) -> Self {
        self.info.secret = true;
        self
    }
}

/// A [`Setting`] whose type is forgotten.
#[derive(Clone, Copy, Debug)]
pub struct SettingInfo {
    /// Its name, in capitals.
    pub name: &'static str,
    /// Its value unless it is given one.
    pub default: Option<&'static str>,
    /// What it does.
    pub about: &'static str,
    /// Whether its value is masked, whatever its name.
    pub secret: bool,
    /// Says why a value cannot be used.
    pub check: fn(&str) -> Result<(), String>,
}

impl SettingInfo {
    /// The environment variable that sets it for `stepper`.
    pub fn variable(&self, stepper: &str) -> String {
        setting_variable(stepper, self.name)
    }
}

/// The environment variable for a stepper's setting.
pub fn setting_variable(stepper: &str, setting: &str) -> String {
    format!("HAIBUN_O_{stepper}_{setting}").to_uppercase().replace(|c: char| !c.is_alphanumeric(), "_")
}

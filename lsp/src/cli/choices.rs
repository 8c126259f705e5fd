//! Flags that name a target or a pass. They list their values, so that a shell completes them.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use nir_backend::Target;
use nir_passes::{PASSES, Pass};

use crate::features::driver_code;
use crate::targets::{self, TARGETS};

pub(super) fn target() -> impl TypedValueParser<Value = &'static dyn Target> {
    let values = TARGETS.map(|(family, target)| PossibleValue::new(target.name()).help(family));
    PossibleValuesParser::new(values).try_map(|name| targets::find(&name))
}

/// A target, or `None` for the code in the dump.
pub(super) fn target_or_driver() -> impl TypedValueParser<Value = Option<&'static dyn Target>> {
    let driver = PossibleValue::new(driver_code::TARGET).help("The code that the driver printed after the shader");
    let values = TARGETS.into_iter().map(|(family, target)| PossibleValue::new(target.name()).help(family));
    PossibleValuesParser::new(values.chain([driver])).map(|name| targets::find(&name).ok())
}

/// Takes more spellings than it lists.
#[derive(Clone)]
pub(super) struct PassName;

impl TypedValueParser for PassName {
    type Value = &'static Pass;

    fn parse_ref(
        &self,
        command: &clap::Command,
        flag: Option<&clap::Arg>,
        name: &OsStr,
    ) -> clap::error::Result<Self::Value> {
        let find = |name: &str| Pass::find(name.trim()).ok_or("there is no such pass; `nir-lsp opt --list` names them");
        find.parse_ref(command, flag, name)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue>>> {
        Some(Box::new(PASSES.iter().map(|pass| PossibleValue::new(pass.name))))
    }
}

//! Each part of a shader in Mesa's terms. What this Mesa has no name for is refused, and nothing is left out unsaid.

mod function;
mod header;
mod indices;
mod instruction;
mod names;
mod texture;
mod types;
mod variable;

use nir_ir::{Shader, Source};
use nir_passes::Structs;
use rustc_hash::FxHashMap;

pub(crate) use self::indices::{IndexSetting, IndexValue};
pub(crate) use self::instruction::{DerefStep, Operation, refuse};
pub(crate) use self::types::{Argument, GlslType, TypeId};
pub(crate) use self::variable::{Initializer, named_variables, without_suffix};
use crate::Mesa;
use crate::c::{Constant, Record, Setting};

/// Goes on from the name of what cannot be translated, as in "`fadd` needs `nir_op_fadd`, which this Mesa lacks".
type Reason = String;

pub(crate) struct Translator<'a> {
    pub(crate) source: &'a Source,
    /// That of the source, or what `fragment` has made of it.
    pub(crate) shader: &'a Shader,
    pub(crate) mesa: Mesa<'a>,
    structs: Structs,
    /// The types met so far, each after its parts.
    pub(crate) types: Vec<GlslType>,
    type_ids: FxHashMap<GlslType, TypeId>,
    /// By [`Structs::key`]. `None` while its members are being translated.
    struct_ids: FxHashMap<String, Option<TypeId>>,
    /// What the text doesn't say, and was made up. Each is a clause: "the shader is a compute shader".
    pub(crate) assumptions: Vec<String>,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(source: &'a Source, shader: &'a Shader, mesa: Mesa<'a>) -> Self {
        let (types, type_ids, struct_ids, assumptions) = Default::default();
        Self { source, shader, mesa, structs: Structs::of(shader), types, type_ids, struct_ids, assumptions }
    }

    fn assume(&mut self, assumption: String) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// `constant`, if this Mesa has all of its enumerators.
    fn known(&self, constant: Constant) -> Result<Constant, Reason> {
        let is_missing = |name: &&String| self.mesa.headers().is_some_and(|headers| !headers.has_enumerator(name));
        match constant.names.iter().find(is_missing) {
            Some(name) => Err(lacks(name)),
            None => Ok(constant),
        }
    }

    fn named(&self, name: impl Into<String>) -> Result<Constant, Reason> {
        self.known(Constant::named(name))
    }

    fn has_field(&self, record: Record, field: &str) -> bool {
        self.mesa.headers().is_none_or(|headers| headers.has_field(record, field))
    }

    /// Checks the fields and their values. Mesa's structs start as zeros, so those are left out.
    fn settings<F: Into<String>>(
        &self,
        record: Record,
        fields: impl IntoIterator<Item = (F, Constant)>,
    ) -> Result<Vec<Setting>, Reason> {
        let mut settings = Vec::new();
        for (field, value) in fields.into_iter().filter(|(_, value)| !value.is_zero()) {
            let field = field.into();
            if !self.has_field(record, &field) {
                return Err(lacks(&format!("{}::{field}", record.name())));
            }
            settings.push(Setting { field, value: self.known(value)? });
        }
        Ok(settings)
    }
}

fn lacks(name: &str) -> Reason {
    format!("needs `{name}`, which this Mesa lacks. Use the Mesa that printed the shader")
}

fn not_understood(text: impl std::fmt::Display) -> Reason {
    format!("has `{text}`, which is not understood")
}

fn unnamed(what: &str) -> Reason {
    format!("has {what} that Mesa printed without its name. Write the name in")
}

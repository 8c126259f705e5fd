//! A checkout's opcodes, intrinsics and indices, from the importer's JSON.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::SystemTime;

use nir_ir::Swizzle;
use nir_ir::ops::{
    AluInfo, AluOperand, AluSignature, AluType, Components, IndexInfo, IntrinsicInfo, IntrinsicSignature, OpcodeInfo,
    Release, Releases, ResultBits, Tables,
};
use serde::Deserialize;

use super::{Checkout, python};
use crate::features::{brief, markdown};
use crate::lock;

const LONGEST_DESCRIPTION: usize = 1_000;
const NUMERIC_C_TYPES: [&str; 9] =
    ["int", "unsigned", "bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t"];

#[derive(Deserialize, PartialEq)]
struct Imported {
    alu: BTreeMap<String, Alu>,
    intrinsics: BTreeMap<String, Intrinsic>,
    indices: BTreeMap<String, Index>,
}

#[derive(Deserialize, PartialEq)]
struct Alu {
    inputs: Vec<(String, u8)>,
    output: (String, u8),
    commutative: bool,
    associative: bool,
    description: String,
    line: u32,
}

#[derive(Deserialize, PartialEq)]
struct Intrinsic {
    sources: Vec<i8>,
    dest: Option<i8>,
    bit_sizes: Vec<u8>,
    bit_size_of_source: Option<u8>,
    indices: u8,
    index_names: Vec<String>,
    can_eliminate: bool,
    can_reorder: bool,
    subgroup: bool,
    description: String,
    line: u32,
}

#[derive(Deserialize, PartialEq)]
struct Index {
    printed: String,
    c_type: String,
    description: String,
    line: u32,
}

/// Changes when a file does that the tables may depend on.
#[derive(Debug, PartialEq)]
pub(crate) struct Stamp(Vec<(u64, Option<SystemTime>)>);

impl Checkout {
    /// Equal to an earlier result if the files say the same.
    pub(crate) fn tables(&self) -> Result<Tables, String> {
        /// Tables are never freed, so each distinct content is built only once.
        static BUILT: Mutex<Vec<(Release, &Imported, Tables)>> = Mutex::new(Vec::new());
        let imported: Imported = python::import(self, "tables")?;
        let mut built = lock(&BUILT);
        if let Some(&(.., tables)) = built.iter().find(|&&(release, it, _)| release == self.release && *it == imported)
        {
            return Ok(tables);
        }
        let imported = Box::leak(Box::new(imported));
        let tables = Imported::build(imported, Releases { first: self.release, last: Some(self.release) });
        built.push((self.release, imported, tables));
        Ok(tables)
    }

    pub(crate) fn stamp(&self) -> Stamp {
        let files = python::files(self).into_iter().filter_map(|path| path.metadata().ok());
        Stamp(files.map(|file| (file.len(), file.modified().ok())).collect())
    }
}

impl Imported {
    /// An opcode with a type or a size that NIR's text cannot have is left out, and so stays unknown.
    fn build(&'static self, releases: Releases) -> Tables {
        let alu = self.alu.iter().filter_map(|(name, alu)| alu.info(name, releases));
        let intrinsics = self.intrinsics.iter().filter_map(|(name, it)| it.info(name, releases, &self.indices));
        let indices = self.indices.iter().map(|(c_name, index)| IndexInfo {
            name: &index.printed,
            c_name,
            c_type: &index.c_type,
            is_numeric: NUMERIC_C_TYPES.contains(&index.c_type.as_str()),
            description: quoted(&index.description),
            line: index.line,
        });
        Tables::of_checkout(alu.collect(), intrinsics.collect(), indices.collect())
    }
}

impl Alu {
    fn info(&self, name: &'static str, releases: Releases) -> Option<AluInfo> {
        let operand = |(ty, components): &(String, u8)| {
            Some(AluOperand { ty: AluType::from_name(ty)?, components: possible_count(*components)? })
        };
        let inputs = self.inputs.iter().map(operand).collect::<Option<Vec<_>>>()?.leak();
        let (output, commutative, associative) = (operand(&self.output)?, self.commutative, self.associative);
        let signature = AluSignature { releases, inputs, output, commutative, associative };
        Some(info(name, signature, &self.description, self.line))
    }
}

impl Intrinsic {
    fn info(
        &'static self,
        name: &'static str,
        releases: Releases,
        indices: &'static BTreeMap<String, Index>,
    ) -> Option<IntrinsicInfo> {
        let components = |&count: &i8| match count {
            ..0 => Some(Components::Unchecked),
            0 => Some(Components::Variable),
            _ => possible_count(count.unsigned_abs()).map(Components::Fixed),
        };
        let printed = self.index_names.iter().map(|name| indices.get(name).map_or(name, |index| &index.printed));
        let signature = IntrinsicSignature {
            releases,
            sources: self.sources.iter().map(components).collect::<Option<Vec<_>>>()?.leak(),
            result: self.dest.as_ref().map_or(Some(None), |count| components(count).map(Some))?,
            result_bits: match (self.bit_size_of_source, &self.bit_sizes[..]) {
                (Some(position), _) => ResultBits::OfSource(position),
                (None, []) => ResultBits::Any,
                (None, sizes) => ResultBits::OneOf(sizes),
            },
            index_count: self.indices,
            index_names: printed.map(String::as_str).collect::<Vec<_>>().leak(),
            can_eliminate: self.can_eliminate,
            can_reorder: self.can_reorder,
        };
        Some(OpcodeInfo { is_subgroup_operation: self.subgroup, ..info(name, signature, &self.description, self.line) })
    }
}

fn possible_count(components: u8) -> Option<u8> {
    (components <= Swizzle::MAX_LANES).then_some(components)
}

fn info<Op, S>(name: &'static str, signature: S, description: &str, line: u32) -> OpcodeInfo<Op, S> {
    let (signatures, description) = (vec![signature].leak(), quoted(description));
    OpcodeInfo { name, signatures, description, built_in: None, line: Some(line), is_subgroup_operation: false }
}

/// A comment of the checkout, as Markdown that shows it as it is.
fn quoted(comment: &str) -> Option<&'static str> {
    (!comment.is_empty()).then(|| &*markdown::code(&brief::shortened(comment, LONGEST_DESCRIPTION)).leak())
}

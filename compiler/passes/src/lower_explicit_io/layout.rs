//! How many bytes each type takes, and where the members of a struct are.

use std::rc::Rc;

use nir_ir::attribute::Mode;
use nir_ir::{Numeric, Type};
use rustc_hash::FxHashMap;

use crate::pass::Context;
use crate::structs::{MAX_DEPTH, Structs};

const VEC4_BYTES: u32 = 16;
const TOO_LARGE: &str = "is into a type that is too large, or that holds itself";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Packing {
    Std140,
    Std430,
    /// As std430, but three components take the room of four.
    OpenCl,
    /// Everything is aligned as its components are. It is for memory whose layout nobody else sees.
    Tight,
}

impl Packing {
    pub(super) fn of(mode: Mode, is_kernel: bool, has_shared_blocks: bool) -> Self {
        match mode {
            _ if is_kernel => Self::OpenCl,
            Mode::UBO => Self::Std140,
            Mode::SHARED if !has_shared_blocks => Self::Tight,
            _ => Self::Std430,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Std140 => "std140",
            Self::Std430 => "std430",
            Self::OpenCl => "OpenCL's",
            Self::Tight => "tight",
        }
    }
}

/// In bytes.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) size: u32,
    pub(super) alignment: u32,
}

impl Extent {
    /// Puts it at `end` or just after, moves `end` past it, and gives its offset.
    pub(super) fn place(self, end: &mut u32) -> Result<u32, String> {
        let offset = end.checked_next_multiple_of(self.alignment).ok_or(TOO_LARGE)?;
        *end = offset.checked_add(self.size).ok_or(TOO_LARGE)?;
        Ok(offset)
    }
}

struct StructLayout {
    extent: Extent,
    offsets: Vec<u32>,
}

/// The errors go on from the name of a deref.
pub(super) struct Layouts<'a> {
    structs: &'a Structs,
    context: &'a Context<'a>,
    known: FxHashMap<(String, Packing), Rc<StructLayout>>,
    depth: usize,
}

/// A boolean takes a word.
pub(super) fn stored_bits(bits: u8) -> u8 {
    if bits == 1 { 32 } else { bits }
}

pub(super) fn component_bytes(numeric: Numeric) -> u32 {
    u32::from(stored_bits(numeric.base.alu_type().bits) / 8)
}

fn vector_extent(numeric: Numeric, components: u8, packing: Packing) -> Extent {
    let (bytes, components) = (component_bytes(numeric), u32::from(components));
    let (size, padded) = (bytes * components, bytes * components.next_power_of_two());
    match packing {
        Packing::Tight => Extent { size, alignment: bytes },
        Packing::OpenCl => Extent { size: padded, alignment: padded },
        Packing::Std140 | Packing::Std430 => Extent { size, alignment: padded },
    }
}

/// What `extent` takes as an element of an array, or as a whole struct.
fn padded(extent: Extent, packing: Packing) -> Result<Extent, String> {
    let alignment = if packing == Packing::Std140 { extent.alignment.max(VEC4_BYTES) } else { extent.alignment };
    Ok(Extent { size: extent.size.checked_next_multiple_of(alignment).ok_or(TOO_LARGE)?, alignment })
}

pub(super) fn is_row_major(matrix: Numeric) -> bool {
    matrix.layout.is_some_and(|layout| layout.is_row_major)
}

/// One column of a matrix, or one row if it is row-major. A stride that the type gives is obeyed.
pub(super) fn matrix_line(matrix: Numeric, packing: Packing) -> Result<Extent, String> {
    let components = if is_row_major(matrix) { matrix.columns } else { matrix.rows };
    let usual = padded(vector_extent(matrix, components, packing), packing)?;
    Ok(match matrix.layout.map_or(0, |layout| layout.stride) {
        0 => usual,
        stride => Extent { size: stride, alignment: usual.alignment.min(1 << stride.trailing_zeros()) },
    })
}

impl<'a> Layouts<'a> {
    pub(super) fn new(structs: &'a Structs, context: &'a Context<'a>) -> Self {
        Self { structs, context, known: FxHashMap::default(), depth: 0 }
    }

    pub(super) fn assume(&self, assumption: String) {
        self.context.assume(assumption);
    }

    pub(super) fn extent(&mut self, ty: &Type, packing: Packing) -> Result<Extent, String> {
        let (part, count) = match (ty.numeric(), self.structs.element(ty)) {
            (Some(vector), _) if vector.columns == 1 => return Ok(vector_extent(vector, vector.rows, packing)),
            (Some(matrix), _) => {
                (matrix_line(matrix, packing)?, if is_row_major(matrix) { matrix.rows } else { matrix.columns }.into())
            }
            (None, Some((element, length))) => (self.element(&element, packing)?, length),
            (None, None) => return Ok(self.of_struct(ty, packing)?.extent),
        };
        Ok(Extent { size: part.size.checked_mul(count).ok_or(TOO_LARGE)?, ..part })
    }

    /// What a `ty` takes in an array.
    pub(super) fn element(&mut self, ty: &Type, packing: Packing) -> Result<Extent, String> {
        padded(self.extent(ty, packing)?, packing)
    }

    pub(super) fn offset(&mut self, owner: &Type, name: &str, ty: &Type, packing: Packing) -> Result<u32, String> {
        let position = self.structs.position(owner, name, ty);
        let offsets = &self.of_struct(owner, packing)?.offsets;
        position.map(|position| offsets[position]).ok_or_else(|| format!("takes a member that `{owner}` doesn't have"))
    }

    fn of_struct(&mut self, ty: &Type, packing: Packing) -> Result<Rc<StructLayout>, String> {
        let (structs, key) = (self.structs, (self.structs.key(ty).to_owned(), packing));
        match self.known.get(&key) {
            Some(layout) => return Ok(layout.clone()),
            None if ty.struct_name().is_none() => return Err(format!("is into a `{ty}`, whose size is not known")),
            None if self.depth == MAX_DEPTH => return Err(TOO_LARGE.into()),
            None => self.depth += 1,
        }
        let (mut whole, mut offsets, mut places) = (Extent { size: 0, alignment: 1 }, Vec::new(), Vec::new());
        for member in structs.members(ty) {
            let extent = self.extent(&member.ty, packing)?;
            let offset = extent.place(&mut whole.size)?;
            whole.alignment = whole.alignment.max(extent.alignment);
            offsets.push(offset);
            places.push(format!("`{}` at {offset}", member.name));
        }
        self.depth -= 1;
        let layout = Rc::new(StructLayout { extent: padded(whole, packing)?, offsets });
        if packing != Packing::Tight && !places.is_empty() {
            let (name, places) = (structs.key(ty), places.join(", "));
            let extent = if ty.members().is_some() { "" } else { "just " };
            self.assume(format!("`{name}` has {} layout, with {extent}{places}", packing.name()));
        }
        self.known.insert(key, layout.clone());
        Ok(layout)
    }
}

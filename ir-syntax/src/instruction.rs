//! The typed syntax of instructions. Examples give today's spelling first, then that of the `ssa_5` syntax.

use crate::{Divergence, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// Always there for ALU, constants, `undefined`, textures, derefs and phis; never for calls, jumps and parallel
    /// copies.
    pub def: Option<Def>,
    /// `fadd`, `load_ubo` (without `@`), `txl`, `deref_var`, `phi`, `call`, `break`. Empty for a parallel copy.
    pub opcode: Span,
    pub operation: Operation,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// `fadd!.sat %1.x, %2 (1.000000)`
    Alu(Alu),
    /// `load_const (0x3f800000 = 1.000000)` or `load_const (0x0001, 0x000a) = (1, 10)`. The components are those of
    /// the first spelling; the others are derived. The span covers them all.
    Constant { span: Span, components: Box<[Span]> },
    /// `undefined`
    Undefined,
    /// `@load_ubo (%1, %2) (align_mul=4)` or `intrinsic load_ubo (ssa_1, ssa_2) (align_mul=4)`.
    /// `lists` counts the parenthesised lists: up to Mesa 23.3 there are always two, even if empty.
    Intrinsic { sources: Box<[Operand]>, indices: Box<[Index]>, lists: u8 },
    /// `(float32)txl %1 (coord), %2 (lod), 0 (texture), 2D`
    Texture(Texture),
    /// `deref_struct &%4->color (ssbo vec4)  // &((Data *)%3)->color`
    Deref(Box<Deref>),
    /// `phi b1: %4, b2: %7 (0x0)`
    Phi { sources: Box<[PhiSource]> },
    /// `call f (indirect %1) origin %2, %3`, or a `cmat_call_` opcode, whose callee may be empty.
    Call { callee: Span, indirect: Option<Box<Operand>>, arguments: Box<[Argument]> },
    /// `break`, `continue`, `return`, `halt` or `abort`
    Jump,
    /// `goto b3`
    Goto { target: Span },
    /// `goto b3 if %7 else b4`
    GotoIf { target: Span, condition: Operand, else_target: Span },
    /// `32 %5 = %3; *%7 = *%2`
    ParallelCopy(Box<[ParallelMove]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alu {
    /// `!`
    pub exact: bool,
    /// `sat`, `nsw` and `nuw`, without their dots.
    pub suffixes: Box<[Span]>,
    pub sources: Box<[Operand]>,
}

/// What stands left of `=`: `div 32x4 %5.color`, `vec4 32 div ssa_5`, or a register as in `r1[2 + ssa_3].xy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Def {
    pub span: Span,
    pub divergence: Option<Divergence>,
    /// Mesa leaves it out only for a register.
    pub size: Option<Size>,
    pub value: Value,
    /// What follows the dot: a value's debug name, or a register's write mask.
    pub suffix: Option<Span>,
}

/// `32`, `32x4` or `vec4 32`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub span: Span,
    /// Digits alone, like `components`.
    pub bits: Span,
    /// One if absent.
    pub components: Option<Span>,
}

impl Size {
    /// Whether this is spelled `vec4 32`, which marks the `ssa_5` syntax.
    pub fn is_old_syntax(&self) -> bool {
        self.span.start != self.bits.start
    }
}

/// `%5` or `ssa_5`, or a register of the `ssa_5` syntax: `r0`, `r1[2]`, `r1[2 + ssa_3]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    /// `%5`, `ssa_5` or `r1`; see [`Span::number`].
    pub name: Span,
    pub is_register: bool,
    pub element: Option<Box<Element>>,
}

/// `[2 + ssa_3]`
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub offset: Span,
    pub indirect: Option<Value>,
}

/// A source: `%5`, `%5.xy`, `%5.color.xy`, `%5 (0x1, 0x2).yx` or `-abs(ssa_5.x)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub span: Span,
    pub value: Value,
    /// What follows the dot after the value: a debug name, a swizzle, or both. See [`Operand::swizzle`].
    pub suffix: Option<Span>,
    pub constant: Option<Box<RepeatedConstant>>,
    pub negate: bool,
    pub abs: bool,
}

impl Operand {
    /// The letters of the swizzle. Only the def can tell whether `%18.i` has one, so this takes its debug name.
    #[inline]
    pub fn swizzle(&self, content: &str, debug_name: Option<&str>) -> Option<Span> {
        if let Some(swizzle) = self.constant.as_ref().and_then(|constant| constant.swizzle) {
            return Some(swizzle);
        }
        let suffix = self.suffix?;
        match debug_name.and_then(|name| content[suffix].strip_prefix(name)) {
            Some("") => None,
            Some(rest) if rest.starts_with('.') => Some(Span { start: suffix.end + 1 - rest.len() as u32, ..suffix }),
            _ => Some(suffix),
        }
    }
}

/// The `(0x1, 0x2).yx` after an operand whose def is a constant.
#[derive(Clone, Debug, PartialEq)]
pub struct RepeatedConstant {
    /// With the parentheses, without the swizzle.
    pub span: Span,
    pub components: Box<[Span]>,
    pub swizzle: Option<Span>,
}

/// A named attribute of an intrinsic or a cast. The `/*4*/` of the `ssa_5` syntax is no part of it.
///
/// | text | key | value |
/// |---|---|---|
/// | `access=readonly\|reorderable` | `access` | `readonly\|reorderable` |
/// | `io location=VARYING_SLOT_POS slots=1` | `io` | `location=VARYING_SLOT_POS slots=1` |
/// | `xfb2(component=2 buffer=0 offset=8)` | `xfb2` | `(component=2 buffer=0 offset=8)` |
/// | `preserve:sz,inf` | `preserve` | `sz,inf` |
/// | `coopmat<float, 16>` | `coopmat` | `<float, 16>` |
/// | `fp-fast-math` | `fp-fast-math` | empty |
/// | `in bounds` | `in` | `bounds` |
/// | `160`, from before 22.3 | empty | `160` |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Index {
    pub span: Span,
    pub key: Span,
    pub value: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// `float32`
    pub result_type: Span,
    /// Whether `(pre-dispatchable)` follows the opcode.
    pub prefetch: bool,
    pub sources: Box<[TextureSource]>,
    pub attributes: Box<[TextureAttribute]>,
}

/// `%2 (lod)`
#[derive(Clone, Debug, PartialEq)]
pub struct TextureSource {
    pub operand: Operand,
    /// `lod`
    pub label: Span,
}

/// `0 (texture)`, `{ (0, 1), (1, 1), (1, 0), (0, 0) } (offsets)`, or with no label `2D` or `texture non-uniform`.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureAttribute {
    pub span: Span,
    pub value: Span,
    pub label: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deref {
    pub step: DerefStep,
    /// `shared` and `global` in `(shared|global highp vec4)`.
    pub modes: Box<[Span]>,
    pub precision: Option<Span>,
    pub type_name: Span,
    /// A cast's `ptr_stride`, `align_mul` and `align_offset` (a comment in the `ssa_5` syntax), or `in bounds`.
    pub indices: Box<[Index]>,
    /// The derived comment's text after `&`. Unless a cast is its root, it starts with the variable's name.
    pub path: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DerefStep {
    /// `deref_var &color`. The name may be empty.
    Variable { name: Span },
    /// `deref_struct &%4->color`
    Member { parent: Operand, name: Span },
    /// `deref_array &(*%4)[%7]`
    Array { parent: Operand, index: Subscript },
    /// `deref_array &(*%4)[*]`
    Wildcard { parent: Operand },
    /// `deref_ptr_as_array &(*%4)[1]`
    PointerAsArray { parent: Operand, index: Subscript },
    /// `deref_cast (Data *)%3`
    Cast { parent: Operand, type_name: Span },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subscript {
    /// A decimal number, perhaps negative.
    Literal(Span),
    Operand(Operand),
}

/// `b1: %4`
#[derive(Clone, Debug, PartialEq)]
pub struct PhiSource {
    pub block: Span,
    pub operand: Operand,
}

/// `origin %2`
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: Option<Span>,
    pub operand: Operand,
}

/// One copy of several that happen at once. `*%7` is the register that the `@decl_reg` `%7` declares.
#[derive(Clone, Debug, PartialEq)]
pub struct ParallelMove {
    pub destination: MoveDestination,
    pub source: Operand,
    pub source_is_register: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MoveDestination {
    Def(Def),
    Register(Operand),
}

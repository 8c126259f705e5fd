//! AMD's side of the machine IR: its operations and register classes.
//!
//! An operation's operands and results start as in its opcode's signature. Any that follow only tell the allocator
//! about registers that the hardware uses unasked: SCC, `m0`, or the old value of a result.

use std::fmt;

use nir_backend::{BlockId, Class, Constraint, Definition, Flow, Operation, RegisterClass, Shape, Source, Value};
use smallvec::SmallVec;

use crate::isa::{self, Field, Form, Format, Modifiers, Opcode, Part, Role, Trait, Wave};

pub(crate) type Program = nir_backend::Program<Op>;
pub(crate) type Instruction = nir_backend::Instruction<Op>;

pub(crate) const SGPR: Class = Class(0);
pub(crate) const VGPR: Class = Class(1);
/// VGPRs that are written in inactive lanes too, and so live along the wave's flow. They follow the others.
pub(crate) const WHOLE_WAVE: Class = Class(2);
pub(crate) const SCC: Class = Class(3);
/// Spilled SGPRs, in the lanes of further VGPRs.
pub(crate) const SGPR_SLOT: Class = Class(4);
/// Spilled VGPRs, in scratch memory.
pub(crate) const VGPR_SLOT: Class = Class(5);

pub(crate) const VGPR_COUNT: u16 = 256;
/// The last SGPR pair is kept for what is expanded after allocation.
pub(crate) const SPARE_SGPRS: u8 = 104;

pub(crate) fn register_classes() -> Vec<RegisterClass> {
    let class = |name, prefix, flow, count, spills_to| {
        let (widest_move, prefers_swap) = (if prefix == "s" { 2 } else { 1 }, prefix == "v");
        RegisterClass { name, prefix, bits: 32, flow, general: 0..count, widest_move, prefers_swap, spills_to }
    };
    vec![
        class("SGPRs", "s", Flow::Wave, SPARE_SGPRS.into(), Some(SGPR_SLOT)),
        class("VGPRs", "v", Flow::Thread, VGPR_COUNT, Some(VGPR_SLOT)),
        class("whole-wave VGPRs", "w", Flow::Wave, 64, None),
        class("condition codes", "scc", Flow::Wave, 1, None),
        class("spilled SGPRs", "lane", Flow::Wave, 4096, None),
        class("spilled VGPRs", "slot", Flow::Thread, 2048, None),
    ]
}

pub(crate) fn shape(class: Class, size: u8) -> Shape {
    Shape { class, size, alignment: if class == SGPR { size.next_power_of_two().min(4) } else { 1 } }
}

/// An operand that the instruction goes without.
pub(crate) const OFF: Source = Source::Undefined { size: 0 };
pub(crate) const NULL: Source = Source::Special { first: isa::NULL as u16, size: 1 };

pub(crate) const fn constant(word: u32) -> Source {
    Source::Constant { bits: word as u64, size: 1 }
}

pub(crate) fn as_constant(source: Source) -> Option<u64> {
    if let Source::Constant { bits, .. } = source { Some(bits) } else { None }
}

/// Whether `source` can differ between lanes.
pub(crate) fn is_vector(program: &Program, source: Source) -> bool {
    source.register().is_some_and(|value| matches!(program.values[value].class, VGPR | WHOLE_WAVE))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Hardware(Hardware),
    Branch(Opcode, BlockId),
    /// Defines the registers that the shader starts with.
    Arguments,
    /// Marks where the copies for the phis of the thread flow go, before exec changes.
    Leave,
    /// Keeps its operands in their registers up to here.
    KeepAlive,
    /// Stands for a NIR instruction that has no code.
    Gap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hardware {
    pub opcode: Opcode,
    /// Negation and absolute values are on the operands. With [`Field::WritesExec`], exec replaces the first result.
    pub modifiers: Modifiers,
    /// The rounding and the sign of a zero must stay as they are.
    pub exact: bool,
}

impl From<Opcode> for Hardware {
    fn from(opcode: Opcode) -> Self {
        Self { opcode, modifiers: Modifiers::default(), exact: false }
    }
}

impl Hardware {
    pub(crate) fn with(self, field: Field, value: impl Into<u8>) -> Self {
        Self { modifiers: self.modifiers.with(field, value), ..self }
    }

    pub(crate) fn writes_exec(&self) -> bool {
        self.modifiers.has(Field::WritesExec)
    }
}

impl Opcode {
    pub(crate) fn with(self, modifiers: Modifiers) -> Hardware {
        Hardware { modifiers, ..self.into() }
    }

    pub(crate) fn immediate(self, immediate: i32) -> Hardware {
        self.with(Modifiers::immediate(immediate))
    }
}

pub(crate) fn hardware(instruction: &Instruction) -> Option<Hardware> {
    if let Some(Op::Hardware(hardware)) = instruction.operation() { Some(*hardware) } else { None }
}

/// The results of `operation`: `first`, placed as suits the shortest encoding, then new values for a carry or SCC.
pub(crate) fn definitions(
    program: &mut Program,
    operation: Hardware,
    first: Option<Value>,
    wave: Wave,
) -> SmallVec<[Definition; 2]> {
    let opcode = operation.opcode;
    let in_vcc = Constraint::Prefer(isa::VCC.into());
    let constraint = match (opcode, opcode.format(), opcode.role()) {
        (_, Format::Vopc, _) => in_vcc,
        (Opcode::v_fma_f32 | Opcode::v_fma_f16, ..) => Constraint::PreferOperand(2),
        (Opcode::s_fmac_f32 | Opcode::s_fmac_f16, ..) => Constraint::Tied(2),
        (Opcode::v_fma_mixhi_f16, ..) | (_, Format::Mubuf, Role::Atomic(_)) => Constraint::Tied(3),
        (_, Format::Mimg, Role::Atomic(_)) => Constraint::Tied(2),
        _ => Constraint::Any,
    };
    let carry =
        (opcode.results().len() == 2).then(|| program.new_value(shape(SGPR, wave.mask_size())).constrained(in_vcc));
    let scc = opcode.sets_scc().then(|| program.new_value(shape(SCC, 1)).into());
    first.map(|first| first.constrained(constraint)).into_iter().chain(carry).chain(scc).collect()
}

impl Operation for Op {
    fn has_side_effects(&self) -> bool {
        let Op::Hardware(hardware) = self else { return true };
        match hardware.opcode.role() {
            Role::Store | Role::Atomic(_) | Role::Control | Role::SetsExec => true,
            _ if hardware.modifiers.has(Field::Gds) => true,
            // Coherent and volatile loads.
            Role::Load => hardware.modifiers.has(Field::Glc) || hardware.modifiers.has(Field::Scope),
            _ => hardware.writes_exec() || hardware.opcode.has(Trait::Pushes),
        }
    }

    fn leaves(&self, flow: Flow) -> bool {
        matches!(self, Op::Branch(..)) || (*self, flow) == (Op::Leave, Flow::Thread)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Op::Hardware(hardware) => hardware.fmt(f),
            Op::Branch(opcode, target) => write!(f, "{} {target}", opcode.name()),
            Op::Arguments => f.write_str("arguments"),
            Op::Leave => f.write_str("leave"),
            Op::KeepAlive => f.write_str("keep_alive"),
            Op::Gap => f.write_str("gap"),
        }
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let modifiers = &self.modifiers;
        write!(f, "{}{}", if self.writes_exec() { "exec = " } else { "" }, self.opcode.name())?;
        if modifiers.form == Form::Sdwa {
            let parts =
                [Field::ResultPart, Field::Source0Part, Field::Source1Part].map(|part| Part(modifiers[part]).bits());
            write!(f, ".sdwa{parts:?}")?;
        }
        if modifiers.immediate != 0 || modifiers.form == Form::Dpp || self.opcode.format() == Format::Exp {
            write!(f, "{}[{:#x}]", if modifiers.form == Form::Dpp { ".dpp" } else { "" }, modifiers.immediate)?;
        }
        let flags = [(Field::Clamp, ".clamp"), (Field::Scale, ".scaled"), (Field::Glc, ".glc"), (Field::Done, ".done")];
        flags.iter().filter(|(field, _)| modifiers.has(*field)).try_for_each(|(_, name)| f.write_str(name))
    }
}

/// Vector opcodes with the scalar ones that compute the same. The shifts take their sources the other way around.
pub(crate) const SCALAR_TWINS: [(Opcode, Opcode); 24] = {
    use Opcode::*;
    [
        (v_add_nc_u32, s_add_u32),
        (v_sub_nc_u32, s_sub_u32),
        (v_mul_lo_u32, s_mul_i32),
        (v_mul_u32_u24, s_mul_i32),
        (v_mul_hi_u32, s_mul_hi_u32),
        (v_mul_hi_i32, s_mul_hi_i32),
        (v_min_i32, s_min_i32),
        (v_min_u32, s_min_u32),
        (v_max_i32, s_max_i32),
        (v_max_u32, s_max_u32),
        (v_and_b32, s_and_b32),
        (v_or_b32, s_or_b32),
        (v_xor_b32, s_xor_b32),
        (v_not_b32, s_not_b32),
        (v_bfm_b32, s_bfm_b32),
        (v_bfrev_b32, s_brev_b32),
        (v_ffbl_b32, s_ff1_i32_b32),
        (v_ffbh_u32, s_flbit_i32_b32),
        (v_lshlrev_b32, s_lshl_b32),
        (v_lshrrev_b32, s_lshr_b32),
        (v_ashrrev_i32, s_ashr_i32),
        (v_lshlrev_b64, s_lshl_b64),
        (v_lshrrev_b64, s_lshr_b64),
        (v_ashrrev_i64, s_ashr_i64),
    ]
};

pub(crate) fn is_reversed_shift(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, v_lshlrev_b32 | v_lshrrev_b32 | v_ashrrev_i32 | v_lshlrev_b64 | v_lshrrev_b64 | v_ashrrev_i64)
}

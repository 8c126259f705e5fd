//! What an instruction does, apart from its sources and its result.

use nir_ir::attribute::BitSizes;
use nir_ir::ops::Release;
use nir_ir::{AluFlags, Body, Deref, DerefKind, Func, Imported, Instr, Jump, Op, Var};
use nir_passes::Refusal;

use super::{IndexSetting, Reason, Translator, TypeId, names};
use crate::c::{Constant, Record, Setting};

/// From then on, an ALU instruction has a copy of the header's flags for special floats.
const FAST_MATH_BY_INSTRUCTION: Release = Release(24, 1);
/// From then on, being exact is three flags.
const EXACTNESS_IN_PARTS: Release = Release(26, 2);

pub(crate) enum Operation<'a> {
    Alu {
        name: &'a str,
        settings: Vec<Setting>,
    },
    Const(&'a [u64]),
    Undef,
    Intrinsic {
        name: &'a str,
        indices: Vec<IndexSetting>,
    },
    Tex {
        roles: Vec<Constant>,
        settings: Vec<Setting>,
    },
    /// Without a type, it has the one that follows from its step.
    Deref {
        step: DerefStep,
        modes: Constant,
        ty: Option<TypeId>,
        settings: Vec<Setting>,
    },
    Phi,
    Call(Func),
    Jump(Jump, Constant),
}

#[derive(Clone, Copy)]
pub(crate) enum DerefStep {
    Var(Var),
    Array,
    Wildcard,
    PtrAsArray,
    /// The member's position.
    Struct(usize),
    Cast,
}

impl Translator<'_> {
    /// `None` for what is no instruction to Mesa.
    pub(crate) fn instruction<'b>(&mut self, body: &'b Body, instr: Instr) -> Result<Option<Operation<'b>>, Refusal> {
        self.operation(body, instr).map_err(|reason| refuse(body, instr, &reason))
    }

    fn operation<'b>(&mut self, body: &'b Body, instr: Instr) -> Result<Option<Operation<'b>>, Reason> {
        if body[instr].def.is_some_and(|shape| !shape.is_known()) {
            return Err("has no size. Write it before the name, as in `32x4 %1`".into());
        }
        if let Some(input) = body.sources(instr).find(|&value| body.block_of(value).is_none()) {
            return Err(format!("reads {}, which is not defined", body.value_name(input)));
        }
        Ok(Some(match body.op(instr) {
            Op::Alu(op, flags) => self.alu(op.name(), *flags, body, instr)?,
            Op::Const(components) => Operation::Const(components),
            Op::Undef => Operation::Undef,
            Op::Intrinsic(intrinsic, indices) => self.intrinsic(intrinsic.name(), indices)?,
            Op::Tex(tex) => self.texture(body, instr, tex)?,
            Op::Deref(deref) => self.deref(body, instr, deref)?,
            Op::Phi => Operation::Phi,
            &Op::Call { callee, indirect: false } => Operation::Call(callee),
            Op::Call { .. } => return Err("is indirect, which cannot be handed to Mesa yet".into()),
            &Op::Jump(jump) => {
                let name = if matches!(jump, Jump::GotoIf(..)) { "goto_if" } else { jump.name() };
                Operation::Jump(jump, self.named(format!("nir_jump_{name}"))?)
            }
            Op::If | Op::Gap | Op::Input => return Ok(None),
            Op::Opaque(opaque) if opaque.name.is_empty() => return Err("could not be read".into()),
            op @ Op::Opaque(opaque) => match op.imported() {
                Some(Imported::Alu(_, flags)) => self.alu(&opaque.name, *flags, body, instr)?,
                Some(Imported::Intrinsic(_, indices)) => self.intrinsic(&opaque.name, indices)?,
                _ => return Err("is not known. Name the Mesa that has it with --mesa or `nir.mesa`".into()),
            },
        }))
    }

    fn intrinsic<'b>(&mut self, name: &'b str, indices: &nir_ir::Indices) -> Result<Operation<'b>, Reason> {
        self.named(format!("nir_intrinsic_{name}"))?;
        Ok(Operation::Intrinsic { name, indices: self.indices(name, indices)? })
    }

    fn alu<'b>(&self, name: &'b str, flags: AluFlags, body: &Body, instr: Instr) -> Result<Operation<'b>, Reason> {
        self.named(format!("nir_op_{name}"))?;
        let mut fields = vec![
            ("no_signed_wrap", Constant::bool(flags.contains(AluFlags::NO_SIGNED_WRAP))),
            ("no_unsigned_wrap", Constant::bool(flags.contains(AluFlags::NO_UNSIGNED_WRAP))),
        ];
        if self.has_float_controls_by_instruction() {
            fields.push(("fp_math_ctrl", self.fp_math_ctrl(flags)));
        } else {
            fields.push(("exact", Constant::bool(flags.intersects(AluFlags::EXACT))));
            if self.mesa.has(FAST_MATH_BY_INSTRUCTION, |headers| headers.has_field(Record::Alu, "fp_fast_math")) {
                fields.push(("fp_fast_math", self.fp_fast_math(flags, body, instr)));
            }
        }
        Ok(Operation::Alu { name, settings: self.settings(Record::Alu, fields)? })
    }

    pub(super) fn fp_math_ctrl(&self, flags: AluFlags) -> Constant {
        let has_parts = self.mesa.has(EXACTNESS_IN_PARTS, |headers| headers.has_enumerator("nir_fp_no_contract"));
        let is_exact = if has_parts { flags.contains(AluFlags::EXACT) } else { flags.intersects(AluFlags::EXACT) };
        let others = flags - AluFlags::NO_WRAP - if is_exact { AluFlags::EXACT } else { AluFlags::empty() };
        let names = others.iter_names().map(|(name, _)| format!("nir_fp_{}", name.to_lowercase()));
        Constant::flags(is_exact.then(|| "nir_fp_exact".into()).into_iter().chain(names))
    }

    /// These releases don't print the field. Their front ends fill it from the header.
    fn fp_fast_math(&self, flags: AluFlags, body: &Body, instr: Instr) -> Constant {
        let mode = self.shader.header.float_mode().unwrap_or_default();
        let operands = body.sources(instr).chain([instr]);
        let own: BitSizes = operands.filter_map(|value| BitSizes::from_bits(body.shape(value).bits)).collect();
        let preserved = |flag, in_header| if flags.contains(flag) { own } else { own & in_header };
        names::float_controls(&[
            ("SIGNED_ZERO_PRESERVE", preserved(AluFlags::PRESERVE_SIGNED_ZERO, mode.preserves_signed_zero)),
            ("INF_PRESERVE", preserved(AluFlags::PRESERVE_INF, mode.preserves_infinity)),
            ("NAN_PRESERVE", preserved(AluFlags::PRESERVE_NAN, mode.preserves_nan)),
        ])
    }

    fn deref(&mut self, body: &Body, instr: Instr, deref: &Deref) -> Result<Operation<'static>, Reason> {
        let parent = body.sources(instr).next().and_then(|value| body.op(value).deref()).map(|parent| &parent.ty);
        let parent = parent.ok_or("steps from a value that is no deref");
        let element = || parent.map(|ty| ty.element().map(|(element, _)| element));
        let mut fields = Vec::new();
        let (step, implied_type) = match &deref.kind {
            DerefKind::Var(var) => (DerefStep::Var(*var), Some(self.shader.variables[*var].ty.clone())),
            DerefKind::Array => (DerefStep::Array, element()?),
            DerefKind::Wildcard => (DerefStep::Wildcard, element()?),
            DerefKind::PtrAsArray => (DerefStep::PtrAsArray, Some(parent?.clone())),
            DerefKind::Struct(name) => {
                let parent = parent?;
                let position =
                    self.structs.position(parent, name, &deref.ty).filter(|_| parent.struct_name().is_some());
                let position = position.ok_or_else(|| format!("takes a member that `{parent}` doesn't have"))?;
                (DerefStep::Struct(position), Some(deref.ty.clone()))
            }
            DerefKind::Cast(indices) => {
                indices.check_understood().map_err(|error| error.to_string())?;
                let numbers = [indices.ptr_stride(), indices.align_mul(), indices.align_offset()];
                let numbers = numbers.map(|number| Constant::number(number.known().unwrap_or(0)));
                fields.extend(["cast.ptr_stride", "cast.align_mul", "cast.align_offset"].into_iter().zip(numbers));
                (DerefStep::Cast, None)
            }
        };
        let is_in_bounds = body[instr].line.and_then(|line| self.source.line(line)).is_some_and(|it| it.is_in_bounds());
        fields.push(("arr.in_bounds", Constant::bool(is_in_bounds)));
        // Mesa compares types by address, and has more in them than it prints. So it must derive what it can.
        let is_implied = implied_type.is_some_and(|implied| implied.matches(&deref.ty));
        let ty = if is_implied { None } else { Some(self.ty(&deref.ty)?) };
        let modes = self.known(names::written_modes(&deref.modes)?)?;
        Ok(Operation::Deref { step, modes, ty, settings: self.settings(Record::Deref, fields)? })
    }
}

/// A refusal that names the instruction.
pub(crate) fn refuse(body: &Body, instr: Instr, reason: &str) -> Refusal {
    let name = body.op(instr).written_name();
    let subject = if name.is_empty() { "the line".into() } else { format!("`{name}`") };
    Refusal { reason: format!("{subject} {reason}"), line: body[instr].line }
}

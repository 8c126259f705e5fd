//! Intrinsics against their signatures, and the rules that some have besides.

use super::{Checked, Checker, Problem, any_signature, one_of};
use crate::attribute::{Access, AtomicOp, ChannelKind, Decoded, Format, MemorySemantics, Scope, ValueType};
use crate::ops::{Components, Intrinsic, IntrinsicIndex, IntrinsicSignature, Memory, ResultBits};
use crate::{Code, DerefKind, Indices, Instr, Place, Shape, Value, count};

impl Checker<'_> {
    pub(super) fn check_intrinsic(&self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Checked {
        let signatures = indices.info_of(intrinsic).map_or_else(|| intrinsic.signatures(), |info| info.signatures);
        self.check_signatures(instr, signatures, indices)?;
        self.check_offset_shift(instr, indices)?;

        use Intrinsic::*;
        let is_io = matches!(intrinsic.effect().memory(), Some(Memory::Input | Memory::Output));
        let uses_format = || indices.access().known().is_some_and(|access| access.contains(Access::USES_FORMAT_AMD));
        match intrinsic {
            decl_reg => self.check_register_declaration(instr, indices),
            load_reg | load_reg_indirect | store_reg | store_reg_indirect => self.check_register_access(instr),
            load_deref | store_deref => self.check_deref_access(instr),
            copy_deref => self.check_deref_copy(instr),
            load_param => self.check_parameter(instr, indices),
            convert_alu_types => self.check_conversion(instr, indices),
            load_ubo_vec4 => self.check_ubo_vec4(instr, indices),
            load_ubo if indices.range() == Decoded::Known(0) => Err(self.at_index(
                Code::Index,
                instr,
                IntrinsicIndex::range,
                "`range` cannot be 0: an unknown range is -1",
            )),
            load_ubo | load_ssbo | load_shared | load_global | load_global_constant | load_scratch | load_constant => {
                self.check_alignment(instr, indices, false)?;
                self.forbid_boolean(instr, instr)
            }
            store_ssbo | store_shared | store_global | store_scratch => {
                self.check_alignment(instr, indices, false)?;
                self.forbid_boolean(instr, self.body.source(instr, 0))
            }
            load_uniform | load_push_constant => self.forbid_boolean(instr, instr),
            _ if is_io && intrinsic.vendor().is_none() => self.check_io(instr, intrinsic, indices),
            load_barycentric_pixel
            | load_barycentric_centroid
            | load_barycentric_sample
            | load_barycentric_at_offset
            | load_barycentric_at_sample => self.check_barycentrics(instr, indices),
            deref_mode_is | addr_mode_is
                if indices.mem_modes().known().is_some_and(|modes| modes.iter().count() != 1) =>
            {
                Err(self.at_index(
                    Code::Mode,
                    instr,
                    IntrinsicIndex::mem_modes,
                    format!("`@{intrinsic}` tests for exactly one mode"),
                ))
            }
            _ if matches!(intrinsic.on_indexed_image(), image_atomic | image_atomic_swap) => {
                self.check_image_atomic(instr, indices)
            }
            load_buffer_amd if uses_format() => self.expect_result(
                instr,
                self.size_of_type(instr, IntrinsicIndex::dest_type, indices.dest_type())?,
                || "`dest_type` says".into(),
            ),
            store_buffer_amd if uses_format() => self.check_whole_store(instr, indices),
            barrier => self.check_split_barrier(instr, indices),
            _ => Ok(()),
        }
    }

    pub(super) fn check_signatures(&self, instr: Instr, all: &[IntrinsicSignature], indices: &Indices) -> Checked {
        let has_source_count = |signature: &IntrinsicSignature| signature.sources.len() == self.body.srcs(instr).len();
        any_signature(all, has_source_count, |signature| self.check_signature(instr, signature, indices))
    }

    fn check_signature(&self, instr: Instr, signature: &IntrinsicSignature, indices: &Indices) -> Checked {
        self.expect_source_count(instr, signature.sources.len())?;
        let (result, opcode) = (self.body[instr].def, || self.opcode(instr));
        if result.is_some() != signature.result.is_some() {
            let complaint =
                if result.is_some() { "has no result" } else { "has a result, which needs a size and a name" };
            return Err(Problem::new(
                Code::Signature,
                Place::Opcode(self.func, instr),
                format!("{} {complaint}", opcode()),
            ));
        }

        // The operand that settles how many components the variable ones have.
        let mut pattern: Option<(Value, u8)> =
            result.filter(|_| signature.result == Some(Components::Variable)).map(|shape| (instr, shape.components));
        for (src, components) in self.body.srcs(instr).zip(signature.sources) {
            let value = self.body[src].value;
            match (*components, pattern) {
                (Components::Fixed(expected), _) => {
                    self.expect_source(src, Shape::new(0, expected), || format!("this source of {} needs", opcode()))?
                }
                (Components::Variable, Some((first, expected))) if expected != 0 => {
                    self.expect_source(src, Shape::new(0, expected), || {
                        format!("to match {}, {} needs", self.name(first), opcode())
                    })?;
                }
                (Components::Variable, _) => pattern = Some((value, self.shape(value).components)),
                (Components::Unchecked, _) => {}
            }
        }

        let components = if let Some(Components::Fixed(components)) = signature.result { components } else { 0 };
        let bits = match signature.result_bits {
            ResultBits::OfSource(position) => {
                self.body.sources(instr).nth(position.into()).map_or(0, |value| self.shape(value).bits)
            }
            ResultBits::OneOf(&[only]) => only,
            ResultBits::OneOf(allowed)
                if result.is_some_and(|shape| shape.bits != 0 && !allowed.contains(&shape.bits)) =>
            {
                let message = format!(
                    "{} gives {} bits, but {} is {}-bit",
                    opcode(),
                    one_of(allowed),
                    self.name(instr),
                    self.body.shape(instr).bits
                );
                return Err(Problem::new(Code::BitSize, Place::Size(self.func, instr), message));
            }
            ResultBits::OneOf(_) | ResultBits::Any => 0,
        };
        self.expect_result(instr, Shape::new(bits, components), || format!("{} gives", opcode()))?;
        self.check_write_mask(instr, indices, pattern)
    }

    fn check_write_mask(&self, instr: Instr, indices: &Indices, stored: Option<(Value, u8)>) -> Checked {
        let (Some((value, components @ 1..)), Some(mask)) = (stored, indices.wrmask().known()) else { return Ok(()) };
        if u32::from(mask.bits) >> components == 0 {
            return Ok(());
        }
        let message =
            format!("{} has {}, so `{mask}` is no mask of it", self.name(value), count(components.into(), "component"));
        Err(self.with_definition(self.at_index(Code::WriteMask, instr, IntrinsicIndex::wrmask, message), value))
    }

    /// A cast may leave its alignment open, with zeros.
    pub(super) fn check_alignment(&self, instr: Instr, indices: &Indices, may_be_open: bool) -> Checked {
        let Some((multiple, offset)) = alignment(indices) else { return Ok(()) };
        if !(multiple.is_power_of_two() || may_be_open && multiple == 0) {
            Err(self.at_index(
                Code::Alignment,
                instr,
                IntrinsicIndex::align_mul,
                format!("`align_mul` must be a power of two, not {multiple}"),
            ))
        } else if offset >= multiple.max(1) {
            Err(self.at_index(
                Code::Alignment,
                instr,
                IntrinsicIndex::align_offset,
                format!("`align_offset` must be below `align_mul`, which is {multiple}"),
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn forbid_boolean(&self, instr: Instr, value: Value) -> Checked {
        let is_result = value == instr;
        if (if is_result { self.body.shape(value) } else { self.shape(value) }).bits != 1 {
            return Ok(());
        }
        let message = format!("{} moves whole bytes, but {} is 1-bit", self.opcode(instr), self.name(value));
        Err(if is_result {
            Problem::new(Code::BitSize, Place::Size(self.func, instr), message)
        } else {
            self.at_src(Code::BitSize, self.body.src(instr, 0), message)
        })
    }

    /// The size that `src_type` or `dest_type` must give.
    pub(super) fn size_of_type(
        &self,
        instr: Instr,
        key: IntrinsicIndex,
        ty: Decoded<ValueType>,
    ) -> Result<Shape, Problem> {
        match ty.known() {
            Some(ValueType { bits: 0, .. }) => {
                Err(self.at_index(Code::Index, instr, key, format!("`{key}` needs a bit size here")))
            }
            ty => Ok(ty.map_or(Shape::UNKNOWN, |ty| Shape::new(ty.bits, 0))),
        }
    }

    fn check_conversion(&self, instr: Instr, indices: &Indices) -> Checked {
        let source = self.size_of_type(instr, IntrinsicIndex::src_type, indices.src_type())?;
        self.expect_source(self.body.src(instr, 0), source, || "`src_type` says".into())?;
        let result = self.size_of_type(instr, IntrinsicIndex::dest_type, indices.dest_type())?;
        self.expect_result(instr, result, || "`dest_type` says".into())
    }

    fn check_ubo_vec4(&self, instr: Instr, indices: &Indices) -> Checked {
        const VEC4_BYTES: u64 = 16;
        self.forbid_boolean(instr, instr)?;
        let (shape, Ok(first)) = (self.body.shape(instr), indices.component().or_if_absent(0)) else { return Ok(()) };
        let end = (u64::from(first) + u64::from(shape.components)) * u64::from(shape.bits / 8);
        if end <= VEC4_BYTES {
            return Ok(());
        }
        let message = format!("`@load_ubo_vec4` reads within {VEC4_BYTES} bytes, but this ends at byte {end}");
        Err(self.at_index(Code::Index, instr, IntrinsicIndex::component, message))
    }

    fn check_offset_shift(&self, instr: Instr, indices: &Indices) -> Checked {
        if let Some(shift @ (1 | 5..)) = indices.offset_shift_nv().known() {
            let message = format!("`offset_shift_nv` is 0, 2, 3 or 4, not {shift}");
            return Err(self.at_index(Code::Index, instr, IntrinsicIndex::offset_shift_nv, message));
        }
        let Some(shift @ 1..) = indices.offset_shift().known() else { return Ok(()) };
        match alignment(indices).map(|(multiple, offset)| (multiple | offset).trailing_zeros()) {
            Some(zeros) if zeros < shift && zeros < u32::BITS => {
                let message = format!(
                    "an offset that is shifted by {shift} is more aligned than to {}",
                    count(1 << zeros, "byte")
                );
                Err(self.at_index(Code::Alignment, instr, IntrinsicIndex::offset_shift, message))
            }
            _ => Ok(()),
        }
    }

    fn check_split_barrier(&self, instr: Instr, indices: &Indices) -> Checked {
        let (Some(scope), Some(semantics)) = (indices.execution_scope().known(), indices.mem_semantics().known())
        else {
            return Ok(());
        };
        let message = match (semantics.contains(MemorySemantics::ARRIVE), semantics.contains(MemorySemantics::WAIT)) {
            (true, _) | (_, true) if scope == Scope::None => "`ARRIVE` and `WAIT` need an execution scope",
            (true, false) if semantics.contains(MemorySemantics::ACQUIRE) => {
                "a barrier that only arrives cannot acquire"
            }
            (false, true) if semantics.contains(MemorySemantics::RELEASE) => "a barrier that only waits cannot release",
            _ => return Ok(()),
        };
        Err(self.at_index(Code::Index, instr, IntrinsicIndex::mem_semantics, message))
    }

    fn check_image_atomic(&self, instr: Instr, indices: &Indices) -> Checked {
        let (Some(format), Some(op)) = (self.image_format(instr, indices), indices.atomic_op().known()) else {
            return Ok(());
        };
        match format.as_rgba().filter(|&channels| suits_atomic(channels, op)) {
            Some((_, bits, _)) => {
                self.expect_result(instr, Shape::new(bits, 0), || format!("an atomic on `{format}` gives"))
            }
            None => {
                let message = format!("`{op}` doesn't work on an image of format `{format}`");
                Err(self.at_index(Code::Index, instr, IntrinsicIndex::atomic_op, message))
            }
        }
    }

    /// The instruction's own format, or else that of its variable, if the text shows one.
    fn image_format(&self, instr: Instr, indices: &Indices) -> Option<Format> {
        let own = indices.format().known()?;
        if own != Format::NONE {
            return Some(own);
        }
        let mut pointer = self.body.source(instr, 0);
        loop {
            match self.definition(pointer)?.deref()?.kind {
                DerefKind::Var(var) => {
                    return self.shader.variables[var].declaration().ok()?.format.filter(|&it| it != Format::NONE);
                }
                // A garbled text may have a cycle of derefs.
                DerefKind::Array if self.body[self.body.source(pointer, 0)].line < self.body[pointer].line => {
                    pointer = self.body.source(pointer, 0);
                }
                _ => return None,
            }
        }
    }

    fn check_whole_store(&self, instr: Instr, indices: &Indices) -> Checked {
        let components = self.shape(self.body.source(instr, 0)).components;
        if components == 0 || indices.wrmask().known().is_none_or(|mask| mask.bits.count_ones() == components.into()) {
            return Ok(());
        }
        Err(self.at_index(
            Code::WriteMask,
            instr,
            IntrinsicIndex::wrmask,
            "a store with a format writes every component",
        ))
    }

    pub(super) fn at_index(
        &self,
        code: Code,
        instr: Instr,
        key: IntrinsicIndex,
        message: impl Into<String>,
    ) -> Problem {
        Problem::new(code, Place::Index(self.func, instr, key.name()), message)
    }
}

/// `align_mul` and `align_offset`.
fn alignment(indices: &Indices) -> Option<(u32, u32)> {
    Some((indices.align_mul().known()?, indices.align_offset().or_if_absent(0).ok()?))
}

fn suits_atomic(channels: (usize, u8, ChannelKind), op: AtomicOp) -> bool {
    match channels {
        (1, 32, ChannelKind::Float) | (2 | 4, 16, ChannelKind::Float) => op.is_float() || op == AtomicOp::Xchg,
        (1, 16 | 64, ChannelKind::Float) => matches!(op, AtomicOp::Fmin | AtomicOp::Fmax),
        (1, 32 | 64, ChannelKind::Uint | ChannelKind::Sint) => !op.is_float(),
        _ => false,
    }
}

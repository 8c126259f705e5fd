//! Intrinsics against their signatures, and the rules that some have besides.

use super::{Checked, Checker, Problem, any_signature, one_of};
use crate::ops::{AluType, Components, Intrinsic, IntrinsicSignature, ResultBits};
use crate::{Code, Indices, Instr, Place, Shape, Stage, Value, count};

impl Checker<'_> {
    pub(super) fn check_intrinsic(&self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Checked {
        let has_source_count = |signature: &IntrinsicSignature| signature.sources.len() == self.body.srcs(instr).len();
        any_signature(intrinsic.signatures(), has_source_count, |signature| {
            self.check_signature(instr, signature, indices)
        })?;

        use Intrinsic::*;
        match intrinsic {
            decl_reg => self.check_register_declaration(instr, indices),
            load_reg | load_reg_indirect | store_reg | store_reg_indirect => self.check_register_access(instr),
            load_deref | store_deref => self.check_deref_access(instr),
            copy_deref => self.check_deref_copy(instr),
            load_param => self.check_parameter(instr, indices),
            convert_alu_types => self.check_conversion(instr, indices),
            load_ubo_vec4 => self.check_ubo_vec4(instr, indices),
            load_ubo if indices.int("range") == Some(0) => {
                Err(self.at_index(Code::Index, instr, "range", "`range` cannot be 0: an unknown range is -1"))
            }
            load_ubo | load_ssbo | load_shared | load_global | load_global_constant | load_scratch | load_constant => {
                self.check_alignment(instr, indices, false)?;
                self.forbid_boolean(instr, instr)
            }
            store_ssbo | store_shared | store_global | store_scratch => {
                self.check_alignment(instr, indices, false)?;
                self.forbid_boolean(instr, self.body.source(instr, 0))
            }
            load_uniform
            | load_input
            | load_per_vertex_input
            | load_interpolated_input
            | load_output
            | load_per_vertex_output
            | load_per_primitive_output
            | load_push_constant => self.forbid_boolean(instr, instr),
            store_output | store_per_vertex_output => {
                self.forbid_boolean(instr, self.body.source(instr, 0))?;
                self.check_output(instr, indices)
            }
            deref_mode_is | addr_mode_is
                if indices.get("mem_modes").is_some_and(|modes| modes == "0" || modes.contains('|')) =>
            {
                Err(self.at_index(Code::Mode, instr, "mem_modes", format!("`@{intrinsic}` tests for exactly one mode")))
            }
            image_atomic
            | image_atomic_swap
            | image_deref_atomic
            | image_deref_atomic_swap
            | bindless_image_atomic
            | bindless_image_atomic_swap => self.check_image_atomic(instr, indices),
            store_buffer_amd if indices.has_access("uses-format-amd") => self.check_whole_store(instr, indices),
            _ => Ok(()),
        }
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
        let (Some((value, components @ 1..)), Some(letters)) = (stored, indices.get("wrmask")) else { return Ok(()) };
        if indices.write_mask().is_some_and(|mask| u32::from(mask) >> components == 0) {
            return Ok(());
        }
        let message = format!(
            "{} has {}, so `{letters}` is no mask of it",
            self.name(value),
            count(components.into(), "component")
        );
        Err(self.with_definition(self.at_index(Code::WriteMask, instr, "wrmask", message), value))
    }

    /// A cast may leave its alignment open, with zeros.
    pub(super) fn check_alignment(&self, instr: Instr, indices: &Indices, may_be_open: bool) -> Checked {
        // Mesa prints these unsigned numbers as signed ones.
        let (Some(multiple), offset) =
            (indices.int("align_mul").map(|n| n as u32), indices.int("align_offset").unwrap_or(0) as u32)
        else {
            return Ok(());
        };
        if !(multiple.is_power_of_two() || may_be_open && multiple == 0) {
            Err(self.at_index(
                Code::Alignment,
                instr,
                "align_mul",
                format!("`align_mul` must be a power of two, not {multiple}"),
            ))
        } else if offset >= multiple.max(1) {
            Err(self.at_index(
                Code::Alignment,
                instr,
                "align_offset",
                format!("`align_offset` must be below `align_mul`, which is {multiple}"),
            ))
        } else {
            Ok(())
        }
    }

    fn forbid_boolean(&self, instr: Instr, value: Value) -> Checked {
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

    fn check_conversion(&self, instr: Instr, indices: &Indices) -> Checked {
        let size = |key| match indices.get(key).and_then(AluType::from_name) {
            Some(AluType { bits: 0, .. }) => {
                Err(self.at_index(Code::Index, instr, key, format!("`{key}` needs a bit size here")))
            }
            ty => Ok(Shape::new(ty.map_or(0, |ty| ty.bits), 0)),
        };
        self.expect_source(self.body.src(instr, 0), size("src_type")?, || "`src_type` says".into())?;
        self.expect_result(instr, size("dest_type")?, || "`dest_type` says".into())
    }

    fn check_ubo_vec4(&self, instr: Instr, indices: &Indices) -> Checked {
        self.forbid_boolean(instr, instr)?;
        let shape = self.body.shape(instr);
        let end = indices
            .int("component")
            .unwrap_or(0)
            .saturating_add(shape.components.into())
            .saturating_mul((shape.bits / 8).into());
        if end <= 16 {
            return Ok(());
        }
        Err(self.at_index(
            Code::Index,
            instr,
            "component",
            format!("`@load_ubo_vec4` reads within 16 bytes, but this ends at byte {end}"),
        ))
    }

    fn check_output(&self, instr: Instr, indices: &Indices) -> Checked {
        let mut captured = 0u32;
        for key in ["xfb", "xfb2"] {
            let ranges = indices.get(key).into_iter().flat_map(|text| text.split(['(', ' ']));
            for range in ranges.filter_map(|word| word.strip_prefix("component=").or(word.strip_prefix("components=")))
            {
                let (first, last) = range.split_once("..").unwrap_or((range, range));
                let (Ok(first @ 0..16u32), Ok(last @ 0..16u32)) = (first.parse(), last.parse()) else { continue };
                let mask = (first..=last).fold(0, |mask, component| mask | 1 << component);
                if captured & mask != 0 {
                    return Err(self.at_index(
                        Code::Index,
                        instr,
                        key,
                        "transform feedback captures a component twice",
                    ));
                }
                captured |= mask;
            }
        }
        let is_generic = indices.io("location").is_some_and(|location| location.starts_with("VARYING_SLOT_VAR"));
        // A tessellation control shader can read its own outputs.
        let has_only_later_readers = self.shader.header.stage().is_some_and(|stage| stage != Stage::TessControl);
        if is_generic && has_only_later_readers && indices.io("no_varying").is_some() && captured == 0 {
            return Err(self.at_index(
                Code::Index,
                instr,
                "io",
                "nothing can read this output: it has `no_varying` and no transform feedback",
            ));
        }
        Ok(())
    }

    fn check_image_atomic(&self, instr: Instr, indices: &Indices) -> Checked {
        let (Some(format), Some(op)) = (indices.get("format"), indices.get("atomic_op")) else { return Ok(()) };
        let Some((Ok(bits), kind)) =
            format.strip_prefix('r').and_then(|rest| rest.split_once('_')).map(|(bits, kind)| (bits.parse(), kind))
        else {
            return Ok(());
        };
        if op != "xchg" && op.starts_with('f') != (kind == "float") {
            return Err(self.at_index(
                Code::Index,
                instr,
                "atomic_op",
                format!("`{op}` doesn't work on an image of format `{format}`"),
            ));
        }
        self.expect_result(instr, Shape::new(bits, 0), || format!("an atomic on `{format}` gives"))
    }

    fn check_whole_store(&self, instr: Instr, indices: &Indices) -> Checked {
        let components = self.shape(self.body.source(instr, 0)).components;
        if components == 0 || indices.write_mask().is_none_or(|mask| mask.count_ones() == components.into()) {
            return Ok(());
        }
        Err(self.at_index(Code::WriteMask, instr, "wrmask", "a store with a format writes every component"))
    }

    pub(super) fn at_index(&self, code: Code, instr: Instr, key: &'static str, message: impl Into<String>) -> Problem {
        Problem::new(code, Place::Index(self.func, instr, key), message)
    }
}

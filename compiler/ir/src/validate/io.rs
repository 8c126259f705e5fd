//! Lowered inputs and outputs, and their interpolation. Mesa added these rules one by one, so each has its release.

use super::{Checked, Checker, Problem};
use crate::attribute::{InterpMode, IoFlags, IoSemantics, Location, Xfb};
use crate::ops::{Effect, Intrinsic, IntrinsicIndex, Memory, Release, SourceRole};
use crate::{Code, Indices, Instr, Op, Shape, Stage, count};

const INTERPOLATION_IS_CHECKED: Release = Release(24, 1);
const STAGES_OF_FLAGS_ARE_CHECKED: Release = Release(24, 1);
const STORED_TYPE_IS_CHECKED: Release = Release(24, 2);
const SLOTS_ARE_CHECKED: Release = Release(26, 0);

const COMPONENTS_IN_A_SLOT: u32 = 4;

impl Checker<'_> {
    pub(super) fn check_barycentrics(&self, instr: Instr, indices: &Indices) -> Checked {
        match indices.interp_mode().known() {
            Some(mode @ (InterpMode::Flat | InterpMode::Explicit | InterpMode::Color))
                if self.has_rules_of(INTERPOLATION_IS_CHECKED) =>
            {
                let message = format!("{} is for smooth or linear interpolation, not `{mode}`", self.opcode(instr));
                Err(self.at_index(Code::Index, instr, IntrinsicIndex::interp_mode, message))
            }
            _ => Ok(()),
        }
    }

    /// A load or a store of an input or an output, of those that every driver has.
    pub(super) fn check_io(&self, instr: Instr, intrinsic: Intrinsic, indices: &Indices) -> Checked {
        let stored = intrinsic.source_with(SourceRole::Data).map(|data| self.body.source(instr, data));
        if intrinsic != Intrinsic::store_per_primitive_output {
            self.forbid_boolean(instr, stored.unwrap_or(instr))?;
            self.check_stored_type(instr, indices)?;
        }
        let is_captured = self.check_transform_feedback(instr, indices)?;
        let Some(io) = indices.io_semantics().known().filter(|io| !io.flags.contains(IoFlags::NO_VALIDATE)) else {
            return Ok(());
        };
        if stored.is_some() && !is_captured && !self.has_reader(&io) {
            let message = "nothing can read this output: it has `no_varying` and no transform feedback";
            return Err(self.at_index(Code::Index, instr, IntrinsicIndex::io, message));
        }
        if let Some((flag, place)) = self.misplaced_flag(intrinsic, io.flags) {
            return Err(self.at_index(
                Code::Index,
                instr,
                IntrinsicIndex::io,
                format!("only {place} can have `{flag}`"),
            ));
        }
        if self.has_rules_of(SLOTS_ARE_CHECKED) {
            let shape = stored.map_or(self.body.shape(instr), |value| self.shape(value));
            self.check_components(instr, indices, &io, shape)?;
            self.check_slot_offset(instr, intrinsic, &io)?;
        }
        Ok(())
    }

    fn check_stored_type(&self, store: Instr, indices: &Indices) -> Checked {
        if !self.has_rules_of(STORED_TYPE_IS_CHECKED) {
            return Ok(());
        }
        let size = self.size_of_type(store, IntrinsicIndex::src_type, indices.src_type())?;
        self.expect_source(self.body.src(store, 0), size, || "`src_type` says".into())
    }

    /// Whether transform feedback may capture any component.
    fn check_transform_feedback(&self, instr: Instr, indices: &Indices) -> Result<bool, Problem> {
        let mut captured = Vec::new();
        for (key, decoded) in [(IntrinsicIndex::xfb, indices.xfb()), (IntrinsicIndex::xfb2, indices.xfb2())] {
            let Ok(Xfb(outputs)) = decoded.or_if_absent(Xfb::default()) else { return Ok(true) };
            for component in outputs.iter().flat_map(|output| output.first_component..=output.last_component) {
                if captured.contains(&component) {
                    return Err(self.at_index(
                        Code::Index,
                        instr,
                        key,
                        "transform feedback captures a component twice",
                    ));
                }
                captured.push(component);
            }
        }
        Ok(!captured.is_empty())
    }

    /// Whether the next stage, the fixed functions or the shader itself may read an output.
    fn has_reader(&self, io: &IoSemantics) -> bool {
        let is_generic = matches!(io.location, Location::Var(_) | Location::Var16(_) | Location::Patch(_));
        let reaches_hardware = !is_generic && !io.flags.contains(IoFlags::NO_SYSVAL_OUTPUT);
        let may_read_its_own = self.shader.header.stage().is_none_or(|stage| stage == Stage::TessControl);
        !io.flags.contains(IoFlags::NO_VARYING) || reaches_hardware || may_read_its_own
    }

    /// A flag that this instruction cannot have, and what can.
    fn misplaced_flag(&self, intrinsic: Intrinsic, flags: IoFlags) -> Option<(IoFlags, &'static str)> {
        let may_be = |stage| self.shader.header.stage().is_none_or(|own| own == stage);
        let is_input = intrinsic.effect() == Effect::Load(Memory::Input);
        let of_framebuffer = IoFlags::DUAL_SOURCE | IoFlags::FB_FETCH | IoFlags::FB_FETCH_COHERENT;
        let mut rules = Vec::new();
        if self.has_rules_of(STAGES_OF_FLAGS_ARE_CHECKED) {
            let reads_a_vertex = may_be(Stage::Fragment) && intrinsic == Intrinsic::load_input_vertex;
            rules.push((of_framebuffer, may_be(Stage::Fragment), "a fragment shader's output"));
            rules.push((IoFlags::HIGH_DVEC2, may_be(Stage::Vertex) && is_input, "a vertex shader's input"));
            rules.push((IoFlags::EXPLICIT_STRICT, reads_a_vertex, "a fragment shader's `@load_input_vertex`"));
        }
        if self.has_rules_of(SLOTS_ARE_CHECKED) {
            rules.push((of_framebuffer | IoFlags::NO_VARYING | IoFlags::NO_SYSVAL_OUTPUT, !is_input, "an output"));
        }
        let (restricted, _, place) =
            rules.into_iter().find(|&(those, is_allowed, _)| flags.intersects(those) && !is_allowed)?;
        Some(((flags & restricted).iter().next()?, place))
    }

    fn check_components(&self, instr: Instr, indices: &Indices, io: &IoSemantics, shape: Shape) -> Checked {
        let Some(first) = indices.component().known() else { return Ok(()) };
        // RADV counts the high halves of a slot as four more components.
        let available = COMPONENTS_IN_A_SLOT * if io.flags.contains(IoFlags::HIGH_16_BITS) { 2 } else { 1 };
        let components = shape.components.max(1);
        if first.saturating_add(components.into()) <= available {
            return Ok(());
        }
        let accessed = count(components.into(), "component");
        let message = format!("a slot has {available} components, so it has no room for {accessed} from {first} on");
        Err(self.at_index(Code::Index, instr, IntrinsicIndex::component, message))
    }

    fn check_slot_offset(&self, instr: Instr, intrinsic: Intrinsic, io: &IoSemantics) -> Checked {
        let Some(offset) = intrinsic.source_with(SourceRole::Slot).filter(|_| io.slots == 1) else { return Ok(()) };
        let (src, value) = (self.body.src(instr, offset), self.body.source(instr, offset));
        // Mesa lets a phi pass, since it may join two zeros.
        if self.definition(value).is_none_or(|op| matches!(op, Op::Const(_) | Op::Phi)) {
            return Ok(());
        }
        Err(self.at_src(
            Code::Index,
            src,
            format!("with `slots=1` the offset must be a constant, and {} is not", self.name(value)),
        ))
    }
}

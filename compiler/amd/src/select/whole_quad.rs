//! Helper invocations: whole-quad mode, `demote` and `terminate`.
//!
//! A fragment shader that takes derivatives runs whole quads from its start until the first point outside all control
//! flow after the last of them. Meanwhile each side effect is masked to the real invocations, and `demote` only takes
//! lanes out of those. Afterwards there are no helpers, and `demote` is `terminate`. In a shader that only computes and
//! exports, helpers do no harm and run to the end.

use nir_backend::{Error, Operand, Source, Value};
use nir_ir::attribute::Access;
use nir_ir::ops::{Effect, HeaderKey, Intrinsic, Lanes, Memory};
use nir_ir::{Body, Construct, Header, Instr, Stage};

use super::Selector;
use super::memory::loads_to_vgprs;
use crate::abi::header_error;
use crate::builder::Sources;
use crate::isa::Generation;
use crate::isa::Opcode::*;
use crate::machine::{Hardware, Op, SGPR, VGPR};

/// An instruction or a construct that is not within a construct.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Point {
    Instr(Instr),
    Construct(Construct),
}

#[derive(Default)]
pub(super) struct Helpers {
    last_need: Option<Point>,
    run_to_the_end: bool,
    /// The variable for the real invocations, while helpers are running.
    real: Option<Value>,
    has_discarded: bool,
    /// Coordinates that must stay intact in lanes that control flow has masked off.
    coordinates: Vec<Value>,
}

fn reads_attribute(body: &Body, instr: Instr) -> bool {
    use Intrinsic::*;
    matches!(
        body.op(instr).intrinsic(),
        Some(load_input | load_per_primitive_input | load_interpolated_input | load_input_vertex)
    )
}

/// The hardware drops a helper's exports by itself.
fn is_harmless_in_helpers(body: &Body, instr: Instr) -> bool {
    use Intrinsic::*;
    match body.op(instr) {
        nir_ir::Op::Intrinsic(export_amd | store_output, _) => true,
        nir_ir::Op::Intrinsic(load_helper_invocation | is_helper_invocation, _) => false,
        nir_ir::Op::Intrinsic(intrinsic, indices) => {
            let is_pure = intrinsic.lanes() == Lanes::Own && body.can_reorder(instr);
            intrinsic.derivative().is_some() || is_pure && !loads_to_vgprs(*intrinsic, indices)
        }
        op => matches!(
            op,
            nir_ir::Op::Alu(..) | nir_ir::Op::Const(_) | nir_ir::Op::Undef | nir_ir::Op::Phi | nir_ir::Op::If
        ),
    }
}

fn stores_for_helpers(body: &Body, instr: Instr) -> bool {
    let Some((intrinsic, indices)) = body.op(instr).intrinsic().zip(body.op(instr).indices()) else { return false };
    matches!(intrinsic.effect(), Effect::Store(Memory::Ssbo | Memory::Global))
        && indices.promises(Access::INCLUDE_HELPERS)
}

pub(super) fn is_outermost(body: &Body, instr: Instr) -> bool {
    body.block_of(instr).is_some_and(|block| body.enclosing(block).next().is_none())
}

impl Helpers {
    pub(super) fn new(header: &Header, body: &Body, stage: Stage, generation: Generation) -> Result<Self, Error> {
        // This has helpers take part in every subgroup operation.
        let has_full_quads = header.flag(HeaderKey::require_full_quads).or_if_absent(false).map_err(header_error)?;
        let needs_helpers = |&instr: &Instr| match body.op(instr).lanes() {
            // With whole quads, an attribute's terms fit in an ordinary register.
            _ if generation > Generation::Rdna2 && reads_attribute(body, instr) => is_outermost(body, instr),
            Lanes::Own | Lanes::Position => stores_for_helpers(body, instr),
            Lanes::Quad => true,
            Lanes::Active => has_full_quads,
        };
        let needs = body.instrs().filter(|instr| stage == Stage::Fragment && needs_helpers(instr));
        let last_need = needs.last().map(|instr| {
            let outermost = body.block_of(instr).and_then(|block| body.enclosing(block).last());
            outermost.map_or(Point::Instr(instr), Point::Construct)
        });
        let run_to_the_end = last_need.is_some() && body.instrs().all(|instr| is_harmless_in_helpers(body, instr));
        Ok(Self { last_need, run_to_the_end, ..Self::default() })
    }
}

impl Selector<'_> {
    pub(super) fn enter_whole_quad_mode(&mut self) {
        if self.helpers.last_need.is_some() {
            self.helpers.real = (!self.helpers.run_to_the_end).then(|| self.code.copy_to(SGPR, self.code.active.mask));
            let quads = self.code.fresh(self.code.wave.pick(s_wqm_b32, s_wqm_b64), &[self.code.exec()]);
            self.code.activate(quads);
        }
    }

    pub(super) fn leave_whole_quad_mode_after(&mut self, point: Point) {
        let Some(real) = self.helpers.real.take_if(|_| self.helpers.last_need == Some(point)) else { return };
        self.code.program.emit(Op::KeepAlive, [], self.helpers.coordinates.drain(..).map(Operand::from));
        let real = self.code.read(real);
        self.code.activate(real);
        if self.helpers.has_discarded {
            self.skip_rest_if_no_lanes();
        }
    }

    /// A copy of `coordinate` that whole quads have, even in a divergent branch further on.
    pub(super) fn strict_coordinate(&mut self, coordinate: Source) -> Source {
        let kept = self.code.copy_to(VGPR, coordinate);
        self.helpers.coordinates.push(kept);
        kept.into()
    }

    /// Whether each quad is sure to have all of its lanes active at `instr`, or none.
    pub(super) fn runs_whole_quads(&self, instr: Instr) -> bool {
        let has_helpers = self.helpers.real.is_some() || self.helpers.run_to_the_end;
        has_helpers && !self.helpers.has_discarded && is_outermost(self.body, instr)
    }

    pub(super) fn may_have_discarded(&self) -> bool {
        self.helpers.has_discarded
    }

    pub(super) fn is_helper(&mut self) -> Source {
        let real = self.helpers.real.map_or(self.code.boolean(true), |real| self.code.read(real));
        self.code.not(real)
    }

    pub(super) fn make_helpers(&mut self, lanes: Source) {
        self.helpers.has_discarded = true;
        if let Some(real) = self.helpers.real {
            self.code.update(real, |code, real| code.and_not(real, lanes));
        }
    }

    pub(super) fn demote(&mut self, condition: Source) {
        if self.helpers.real.is_none() {
            return self.terminate(condition);
        }
        let lanes = self.code.only_active(condition);
        self.make_helpers(lanes);
    }

    pub(super) fn terminate(&mut self, condition: Source) {
        let lanes = self.code.only_active(condition);
        self.record_termination(lanes);
        let others = self.code.not(condition);
        let others = self.code.only_active(others);
        self.code.activate(others);
        self.skip_rest_if_no_lanes();
    }

    /// Appends an operation that helpers must not perform.
    pub(super) fn emit_effect(&mut self, operation: Hardware, result: Option<Value>, operands: &[Source]) -> Sources {
        let Some(real) = self.helpers.real else { return self.code.emit(operation, result, operands) };
        let real = self.code.read(real);
        let lanes = self.code.only_active(real);
        self.code.write_exec(lanes);
        let results = self.code.emit(operation, result, operands);
        self.code.reactivate(self.code.active);
        results
    }
}

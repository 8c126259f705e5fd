//! Phis, at the blocks where paths merge.

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Flow, Line, Source, Value};
use nir_ir::analysis::Divergence;
use nir_ir::ops::Kind;
use nir_ir::{Block, Body, Instr, Op};

use super::Selector;
use super::float::is_scalar_work;
use super::memory::loads_to_vgprs;
use crate::builder::Sources;
use crate::isa::Generation;
use crate::machine::{Program, SGPR, VGPR};

/// How lanes come to a block where paths merge. This decides whether a phi can be in SGPRs, and how a boolean one is
/// put together.
#[derive(Clone, Copy)]
pub(super) enum Merge {
    /// All by the same edge, which the wave takes too.
    Uniform,
    /// From `then_block` where `condition` holds, and from the other arm elsewhere.
    DivergentIf { condition: Source, then_block: Block },
    /// Some at a time, by the breaks or the continues of a loop.
    DivergentLoop,
}

/// The operand that a phi gets along one edge.
#[derive(Clone, Copy)]
struct Incoming {
    nir_block: Block,
    block: BlockId,
    source: Source,
}

/// One register of a NIR phi, or one lane mask.
#[derive(Clone)]
struct Part {
    /// For a mask at a [`Merge::DivergentLoop`], the variable in which the arriving lanes set their bits.
    value: Value,
    incoming: Vec<Incoming>,
    /// Whether it becomes a phi of the machine IR.
    needs_phi: bool,
}

#[derive(Default)]
pub(super) struct Phis {
    needs_vgprs: SecondaryMap<Instr, bool>,
    merges: SecondaryMap<Block, Option<(BlockId, Merge)>>,
    parts: SecondaryMap<Instr, Vec<Part>>,
    /// By predecessor: each phi, with the value that it gets from there.
    incoming: SecondaryMap<Block, Vec<(Instr, nir_ir::Value)>>,
    /// The phis whose blocks have been started, in that order.
    entered: Vec<(BlockId, Instr, Line)>,
}

impl Phis {
    /// A loop's phi needs its class before its sources have one, so this foresees which uniform values only the
    /// vector unit can make. A wrong guess costs a copy.
    pub(super) fn new(body: &Body, divergence: &Divergence, generation: Generation) -> Self {
        let is_vector_work = |instr| match body.op(instr) {
            Op::Alu(op, _) if is_scalar_work(*op, body.shape(body.source(instr, 0)).bits, generation) => false,
            Op::Alu(op, _) => op
                .signature()
                .inputs
                .iter()
                .chain([&op.signature().output])
                .any(|operand| operand.ty.kind == Kind::Float),
            Op::Intrinsic(intrinsic, indices) => loads_to_vgprs(*intrinsic, indices),
            op => matches!(op, Op::Tex(_)),
        };
        let mut needs_vgprs = SecondaryMap::<Instr, bool>::with_capacity(body.instr_capacity());
        let mut pending: Vec<_> =
            body.instrs().filter(|&instr| divergence.is_divergent(instr) || is_vector_work(instr)).collect();
        while let Some(value) = pending.pop() {
            if !needs_vgprs[value] {
                needs_vgprs[value] = true;
                pending.extend(body.users(value).filter(|&user| matches!(body.op(user), Op::Alu(..) | Op::Phi)));
            }
        }
        Self { needs_vgprs, ..Self::default() }
    }

    pub(super) fn is_at_merge(&self, phi: Instr) -> bool {
        !self.parts[phi].is_empty()
    }

    /// Only at the end, since it moves the instructions that the builder knows by their places.
    pub(super) fn add_to(&self, program: &mut Program) {
        for phis in self.entered.chunk_by(|a, b| a.0 == b.0) {
            let block = phis[0].0;
            let code = std::mem::take(&mut program.blocks[block].instructions);
            for &(_, phi, line) in phis {
                program.line = line;
                for part in self.parts[phi].iter().filter(|part| part.needs_phi) {
                    program.add_phi(block, part.value, part.incoming.iter().map(|edge| (edge.block, edge.source)));
                }
            }
            program.blocks[block].instructions.extend(code);
        }
    }
}

impl Selector<'_> {
    /// Readies the phis of `block`, before any edge leads there. Returns its block in the machine IR.
    pub(super) fn declare_merge(&mut self, block: Block, merge: Merge) -> BlockId {
        for phi in self.body.phis(block) {
            for (from, value) in self.body.incoming(phi) {
                self.phis.incoming[from].push((phi, value));
            }
            let shape = self.body.shape(phi);
            let is_scalar = matches!(merge, Merge::Uniform) && !self.phis.needs_vgprs[phi];
            let mut new_value = || match (shape.bits, merge) {
                (1, Merge::DivergentLoop) => self.code.copy_to(SGPR, self.code.boolean(false)),
                (1, _) => self.code.new_value(SGPR, self.code.wave.mask_size()),
                _ => self.code.new_value(if is_scalar { SGPR } else { VGPR }, 1),
            };
            let count = shape.components * shape.bits.div_ceil(32);
            self.phis.parts[phi] =
                (0..count).map(|_| Part { value: new_value(), incoming: Vec::new(), needs_phi: false }).collect();
        }
        let id = self.code.program.new_block();
        self.phis.merges[block] = Some((id, merge));
        id
    }

    fn merge(&self, block: Block) -> (BlockId, Merge) {
        self.phis.merges[block].expect("a construct declares its merges first")
    }

    /// Sends `lanes`, if there can be any here, along the edge between two blocks. Returns where that leads.
    pub(super) fn add_edge(&mut self, from: Block, to: Block, lanes: Source) -> BlockId {
        let (target, merge) = self.merge(to);
        let incoming = if self.code.has_threads() { self.phis.incoming[from].clone() } else { Vec::new() };
        for (phi, value) in incoming.into_iter().filter(|&(phi, _)| self.body.block_of(phi) == Some(to)) {
            let is_boolean = self.body.shape(phi).bits == 1;
            let mut sources = self.components(value);
            if !is_boolean {
                sources = sources.into_iter().flat_map(|component| self.code.words(component)).collect();
            }
            for (part, mut source) in self.phis.parts[phi].iter_mut().zip(sources) {
                if is_boolean && matches!(merge, Merge::DivergentLoop) {
                    let bits = self.code.and(source, lanes);
                    self.code.update(part.value, |code, others| code.or(others, bits));
                } else if self.code.program.values[part.value].class == SGPR {
                    source = self.code.uniform(source);
                }
                part.incoming.push(Incoming { nir_block: from, block: self.code.program.current_block(), source });
            }
        }
        self.code.edge(Flow::Thread, target);
        target
    }

    /// Starts the block after a construct, which all edges to it have reached.
    pub(super) fn start_merge(&mut self, block: Block) {
        self.start_with_phis(block, false);
    }

    pub(super) fn start_loop_header(&mut self, header: Block) {
        self.start_with_phis(header, true);
    }

    fn start_with_phis(&mut self, block: Block, is_header: bool) {
        let (id, merge) = self.merge(block);
        self.code.start(id);
        let follows_if = self.body.construct_before(block).is_some_and(|before| !self.body[before].is_loop());
        for phi in self.body.phis(block) {
            let (bits, mut parts) = (self.body.shape(phi).bits, std::mem::take(&mut self.phis.parts[phi]));
            let mut results = Sources::new();
            for part in &mut parts {
                let result = match self.only_source(part, bits, follows_if).filter(|_| !is_header) {
                    Some(source) => source,
                    None if bits == 1 => self.boolean_phi(part, merge, is_header),
                    None => part.value.into(),
                };
                results.push(result);
                part.needs_phi = result == part.value.into();
            }
            self.values[phi] = self.code.repack(&results, bits.min(32), bits).into_iter().collect();
            self.phis.parts[phi] = parts;
            self.phis.entered.push((id, phi, self.body[phi].line));
        }
    }

    /// What can stand for a phi after a construct: a constant that all edges agree on, or after an `if`, the value of
    /// the only arm that leads there, or a scalar from one arm if the other's value is undefined.
    fn only_source(&self, part: &Part, bits: u8, follows_if: bool) -> Option<Source> {
        let sources: Sources = part.incoming.iter().map(|edge| edge.source).collect();
        match sources[..] {
            [first @ Source::Constant { .. }, ref others @ ..] if others.iter().all(|&other| other == first) => {
                Some(first)
            }
            _ if !follows_if => None,
            [only] => Some(only),
            [Source::Undefined { .. }, other] | [other, Source::Undefined { .. }] => {
                // What is known of a mask would not hold where the arm was skipped.
                Some(other).filter(|&other| bits > 1 && !self.code.is_vector(other))
            }
            _ => None,
        }
    }

    fn boolean_phi(&mut self, part: &Part, merge: Merge, is_header: bool) -> Source {
        match merge {
            Merge::Uniform => {
                if !is_header && part.incoming.iter().all(|edge| self.code.is_uniform_mask(edge.source)) {
                    self.code.mark_uniform_mask(part.value);
                }
                part.value.into()
            }
            Merge::DivergentIf { condition, then_block } => {
                let [yes, no] = [true, false].map(|is_then| {
                    let incoming = part.incoming.iter().find(|edge| (edge.nir_block == then_block) == is_then);
                    incoming.map_or(self.code.boolean(false), |edge| edge.source)
                });
                self.code.select_mask(condition, yes, no)
            }
            Merge::DivergentLoop => {
                let gathered = self.code.read(part.value);
                if is_header {
                    self.code.program.copy(part.value, self.code.boolean(false));
                }
                gathered
            }
        }
    }
}

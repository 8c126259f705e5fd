//! Phis, at the blocks where paths meet.

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Flow, Line, Source, Value};
use nir_ir::analysis::Divergence;
use nir_ir::ops::Kind;
use nir_ir::{Block, Body, Instr, Op};

use super::Selector;
use super::builder::Sources;
use super::memory::loads_to_vgprs;
use crate::machine::{Program, SGPR, VGPR};

/// How lanes come to a block. This decides whether a phi can be in SGPRs, and how a boolean one is put together.
#[derive(Clone, Copy)]
pub(super) enum Meeting {
    /// All by the same edge, which the wave takes too.
    Together,
    /// From the block `first` where `condition` holds, and from the other arm elsewhere.
    Choice { condition: Source, first: Block },
    /// Some at a time.
    Apart,
}

/// One register of a NIR phi, or one lane mask.
#[derive(Clone)]
struct Part {
    /// For a mask at a meeting that is [`Meeting::Apart`], the variable in which the arriving lanes set their bits.
    value: Value,
    incoming: Vec<(Block, BlockId, Source)>,
    /// Whether it becomes a phi of the machine IR.
    needs_phi: bool,
}

#[derive(Default)]
pub(super) struct Phis {
    needs_vgprs: SecondaryMap<Instr, bool>,
    meetings: SecondaryMap<Block, Option<(BlockId, Meeting)>>,
    parts: SecondaryMap<Instr, Vec<Part>>,
    /// By predecessor: each phi, with the value that it gets from there.
    incoming: SecondaryMap<Block, Vec<(Instr, nir_ir::Value)>>,
    entered: Vec<(BlockId, Instr, Line)>,
}

impl Phis {
    /// A loop's phi needs its class before its sources have one, so this foresees which uniform values only the
    /// vector unit can make. A wrong guess costs a copy.
    pub(super) fn new(body: &Body, divergence: &Divergence) -> Self {
        let is_vector_work = |instr| match body.op(instr) {
            Op::Alu(op, _) => op
                .signature()
                .inputs
                .iter()
                .chain([&op.signature().output])
                .any(|operand| operand.ty.kind == Kind::Float),
            Op::Intrinsic(intrinsic, indices) => loads_to_vgprs(*intrinsic, indices),
            op => matches!(op, Op::Tex(_)),
        };
        let mut needs_vgprs = SecondaryMap::with_capacity(body.instr_capacity());
        let mut pending: Vec<_> =
            body.instrs().filter(|&instr| divergence.is_divergent(instr) || is_vector_work(instr)).collect();
        pending.iter().for_each(|&instr| needs_vgprs[instr] = true);
        while let Some(value) = pending.pop() {
            let followers = body.users(value).filter(|&user| matches!(body.op(user), Op::Alu(..) | Op::Phi));
            pending.extend(followers.filter(|&user| !std::mem::replace(&mut needs_vgprs[user], true)));
        }
        Self { needs_vgprs, ..Self::default() }
    }

    pub(super) fn is_at_meeting(&self, phi: Instr) -> bool {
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
                    program.add_phi(block, part.value, part.incoming.iter().map(|&(_, from, source)| (from, source)));
                }
            }
            program.blocks[block].instructions.extend(code);
        }
    }
}

impl Selector<'_> {
    /// Readies the phis of `block`, before any edge leads there. Returns its block in the machine IR.
    pub(super) fn open_meeting(&mut self, block: Block, meeting: Meeting) -> BlockId {
        for phi in self.body.phis(block) {
            self.body.incoming(phi).for_each(|(from, value)| self.phis.incoming[from].push((phi, value)));
            let shape = self.body.shape(phi);
            let is_scalar = matches!(meeting, Meeting::Together) && !self.phis.needs_vgprs[phi];
            let mut new_value = || match (shape.bits, meeting) {
                (1, Meeting::Apart) => self.code.copy_to(SGPR, self.code.boolean(false)),
                (1, _) => self.code.new_value(SGPR, self.code.wave.mask_size()),
                _ => self.code.new_value(if is_scalar { SGPR } else { VGPR }, 1),
            };
            let count = shape.components * shape.bits.div_ceil(32);
            self.phis.parts[phi] =
                (0..count).map(|_| Part { value: new_value(), incoming: Vec::new(), needs_phi: false }).collect();
        }
        let id = self.code.program.new_block();
        self.phis.meetings[block] = Some((id, meeting));
        id
    }

    fn meeting(&self, block: Block) -> (BlockId, Meeting) {
        self.phis.meetings[block].expect("a construct opens its meetings first")
    }

    /// Sends `lanes`, if there can be any here, along the edge between two blocks. Returns where that leads.
    pub(super) fn arrive(&mut self, from: Block, to: Block, lanes: Source) -> BlockId {
        let (target, meeting) = self.meeting(to);
        let incoming = if self.code.has_threads() { self.phis.incoming[from].clone() } else { Vec::new() };
        for (phi, value) in incoming.into_iter().filter(|&(phi, _)| self.body.block_of(phi) == Some(to)) {
            let is_boolean = self.body.shape(phi).bits == 1;
            let mut sources = self.components(value);
            if !is_boolean {
                sources = sources.into_iter().flat_map(|component| self.code.words(component)).collect();
            }
            for (part, mut source) in self.phis.parts[phi].iter_mut().zip(sources) {
                if is_boolean && matches!(meeting, Meeting::Apart) {
                    let bits = self.code.and(source, lanes);
                    self.code.update(part.value, |code, others| code.or(others, bits));
                } else if self.code.program.values[part.value].class == SGPR {
                    source = self.code.uniform(source);
                }
                part.incoming.push((from, self.code.program.current_block(), source));
            }
        }
        self.code.edge(Flow::Thread, target);
        target
    }

    /// Starts the block after a construct, which all edges to it have reached.
    pub(super) fn enter_meeting(&mut self, block: Block) {
        self.enter(block, false);
    }

    pub(super) fn enter_header(&mut self, header: Block) {
        self.enter(header, true);
    }

    fn enter(&mut self, block: Block, is_header: bool) {
        let (id, meeting) = self.meeting(block);
        self.code.start(id);
        let follows_if = self.body.construct_before(block).is_some_and(|before| !self.body[before].is_loop());
        for phi in self.body.phis(block) {
            let (bits, mut parts) = (self.body.shape(phi).bits, std::mem::take(&mut self.phis.parts[phi]));
            let mut results = Sources::new();
            for part in &mut parts {
                let result = match self.only_source(part, bits, follows_if).filter(|_| !is_header) {
                    Some(source) => source,
                    None if bits == 1 => self.boolean_phi(part, meeting, is_header),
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
        match part.incoming[..] {
            [(.., first @ Source::Constant { .. }), ref others @ ..] if others.iter().all(|other| other.2 == first) => {
                Some(first)
            }
            _ if !follows_if => None,
            [(.., only)] => Some(only),
            [(.., Source::Undefined { .. }), (.., other)] | [(.., other), (.., Source::Undefined { .. })] => {
                // What is known of a mask would not hold where the arm was skipped.
                Some(other).filter(|&other| bits > 1 && !self.code.is_vector(other))
            }
            _ => None,
        }
    }

    fn boolean_phi(&mut self, part: &Part, meeting: Meeting, is_header: bool) -> Source {
        match meeting {
            Meeting::Together => {
                if !is_header && part.incoming.iter().all(|incoming| self.code.is_solid(incoming.2)) {
                    self.code.mark_solid(part.value);
                }
                part.value.into()
            }
            Meeting::Choice { condition, first } => {
                let [yes, no] = [true, false].map(|is_first| {
                    let incoming = part.incoming.iter().find(|incoming| (incoming.0 == first) == is_first);
                    incoming.map_or(self.code.boolean(false), |incoming| incoming.2)
                });
                self.code.select_mask(condition, yes, no)
            }
            Meeting::Apart => {
                let gathered = self.code.read(part.value);
                if is_header {
                    self.code.program.copy(part.value, self.code.boolean(false));
                }
                gathered
            }
        }
    }
}

//! Where instructions stand, and what flows along edges.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Checked, Checker, Problem, bit};
use crate::analysis::{Cfg, Dominance};
use crate::attribute::Mode;
use crate::ops::Release;
use crate::{Block, Body, Code, ConstructKind, Instr, Jump, Op, Place, Shape, Src};

/// The first release that checks the order of the blocks in a function with `goto`.
const SORTS_BLOCKS: Release = Release(24, 1);
/// The first release that is known to allow a loop only one back edge.
const NEEDS_CONTINUE_CONSTRUCT: Release = Release(26, 3);

pub(super) struct Facts {
    cfg: Cfg,
    dominance: Dominance,
    /// Each block's place in the text, from 1. A block outside the tree has 0.
    position: SecondaryMap<Block, u32>,
}

impl Facts {
    pub(super) fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let mut position = SecondaryMap::with_capacity(body.block_capacity());
        body.blocks().zip(1..).for_each(|(block, place)| position[block] = place);
        Self { dominance: Dominance::new(&cfg), cfg, position }
    }

    pub(super) fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominance.dominates(dominator, block)
    }
}

impl Checker<'_> {
    /// Checks an instruction against the block that it is in.
    pub(super) fn check_place(&self, instr: Instr, block: Block) -> Checked {
        match self.body.op(instr) {
            Op::Phi => self.check_phi_edges(instr, block)?,
            Op::Jump(jump) => self.check_jump(instr, *jump, block)?,
            // It may be a phi, for all that we know.
            Op::Opaque(opaque) if opaque.name.is_empty() => return Ok(()),
            _ => {}
        }
        self.body.srcs(instr).try_for_each(|src| self.check_dominance(src, block))
    }

    fn check_dominance(&self, src: Src, block: Block) -> Checked {
        let (body, value, predecessor) = (self.body, self.body[src].value, self.body[src].predecessor());
        let Some(home) = body.block_of(value) else {
            return match body.op(value) {
                Op::Input => Ok(()),
                _ => Err(self.at_src(Code::UndefinedValue, src, format!("{} was removed", self.name(value)))),
            };
        };
        let at = predecessor.unwrap_or(block);
        let Facts { dominance, position, .. } = &self.flow;
        let is_later =
            if home == at { predecessor.is_none() && !self.seen[bit(value)] } else { position[home] > position[at] };
        // Mesa wants a definition earlier in the text even where nothing can reach the use.
        let is_valid = if home == at {
            !is_later
        } else if body.is_fragment() {
            !(is_later && body.is_structured() && predecessor.is_none())
        } else {
            position[at] == 0 || dominance.dominates(home, at) && !(is_later && body.is_structured())
        };
        if is_valid && body[value].def.is_some() {
            return Ok(());
        }
        let spans_a_fragment = body.is_fragment() && home != at;
        let (name, home, at) = (self.name(value), body.block_name(home), body.block_name(at));
        let message = match predecessor {
            _ if is_valid => format!("{} has no result to read", self.opcode(value)),
            Some(_) => format!("{name} is defined in {home}, which doesn't dominate the predecessor {at}"),
            None if value == body.user(src) => format!("{name} is used in its own definition"),
            None if is_later => format!("{name} is used before its definition"),
            None => format!("{name} is defined in {home}, which doesn't dominate this use in {at}"),
        };
        Err(Problem { spans_a_fragment, ..self.at_src(Code::Dominance, src, message) })
    }

    pub(super) fn check_phi_values(&self, phi: Instr) -> Checked {
        self.body.srcs(phi).try_for_each(|src| {
            self.expect_source(src, self.body.shape(phi), || format!("the phi {} needs", self.name(phi)))?;
            match self.definition(self.body[src].value).and_then(Op::deref) {
                Some(deref) if deref.modes.is(Mode::SHADER_IN | Mode::SHADER_OUT | Mode::UNIFORM) => {
                    Err(self.at_src(Code::Deref, src, format!("a `{}` deref cannot go through a phi", deref.modes)))
                }
                _ => Ok(()),
            }
        })
    }

    fn check_phi_edges(&self, phi: Instr, block: Block) -> Checked {
        let body = self.body;
        if let Some(previous) =
            body.previous_instr(phi).filter(|&previous| !body.op(previous).is_phi() && !body.op(previous).is_unknown())
        {
            let message = format!("phis come first in a block, but this one follows {}", self.opcode(previous));
            return Err(Problem::new(Code::PhiPlacement, Place::Opcode(self.func, phi), message));
        }
        // Reading has reported a block that the text lacks.
        let names_no_block = body
            .incoming(phi)
            .any(|(from, _)| self.flow.position[from] == 0 && body[from].line.is_none() && body[from].number.is_some());
        if body.is_fragment() || names_no_block {
            return Ok(());
        }
        let predecessors = self.flow.cfg.predecessors(block);
        let mut has_source = SmallVec::<[bool; 16]>::from_elem(false, predecessors.len());
        for src in body.srcs(phi) {
            let from = body[src].predecessor().unwrap_or(body.end_block());
            let message = match predecessors
                .binary_search_by_key(&self.flow.position[from], |&block| self.flow.position[block])
            {
                Ok(index) if !std::mem::replace(&mut has_source[index], true) => continue,
                Ok(_) => format!("the phi has two sources for {}", body.block_name(from)),
                Err(_) => {
                    const MOST_LISTED: usize = 8;
                    let mut names: Vec<String> =
                        predecessors.iter().take(MOST_LISTED).map(|&block| body.block_name(block)).collect();
                    names.extend((predecessors.len() > MOST_LISTED).then(|| "and more".into()));
                    let actual = if names.is_empty() { "none".into() } else { names.join(", ") };
                    format!(
                        "{} is not a predecessor of {}, which has {actual}",
                        body.block_name(from),
                        body.block_name(block)
                    )
                }
            };
            return Err(Problem::new(Code::PhiSources, Place::Predecessor(self.func, src), message));
        }
        let Some(missing) = has_source.iter().position(|has| !has).map(|index| predecessors[index]) else {
            return Ok(());
        };
        let message = format!("the phi has no source for the predecessor {}", body.block_name(missing));
        let related = vec![(
            Place::Block(self.func, missing),
            format!("{} goes on to {}", body.block_name(missing), body.block_name(block)),
        )];
        Err(Problem { related, ..Problem::new(Code::PhiSources, Place::Opcode(self.func, phi), message) })
    }

    pub(super) fn check_condition(&self, instr: Instr) -> Checked {
        self.body.srcs(instr).try_for_each(|src| {
            self.expect_source(src, Shape::scalar(0), || "a condition needs".into())?;
            match self.definition(self.body[src].value) {
                Some(Op::Deref(_)) => Err(self.at_src(Code::Deref, src, "a deref cannot be a condition".into())),
                _ => Ok(()),
            }
        })
    }

    fn check_jump(&self, instr: Instr, jump: Jump, block: Block) -> Checked {
        let body = self.body;
        let name = jump.name();
        let in_continue_construct = || {
            let arms = std::iter::once(block)
                .chain(body.enclosing(block).map(|construct| body[construct].before()))
                .map(|block| body.region_of(block));
            let mut loops = arms.filter_map(|arm| match body[body.owner(arm)?].kind() {
                ConstructKind::Loop { continuing, .. } => Some(continuing == Some(arm)),
                ConstructKind::If { .. } => None,
            });
            loops.next() == Some(true)
        };
        let lacks_continue_construct =
            || !body.is_fragment() && body.innermost_loop(block).is_some_and(|it| body[it].second_arm().is_none());
        let follower = body.next_instr(instr).filter(|&next| !matches!(body.op(next), Op::If | Op::Gap));
        let message = match (jump, follower) {
            (_, Some(follower)) => format!("`{name}` must end its block, but {} follows it", self.opcode(follower)),
            (Jump::Break | Jump::Continue, _) if body.innermost_loop(block).is_none() && !body.is_fragment() => {
                format!("`{name}` is not in a loop")
            }
            (Jump::Continue | Jump::Return | Jump::Halt | Jump::Abort, _) if in_continue_construct() => {
                format!("a continue construct cannot have `{name}`")
            }
            (Jump::Continue, _) if self.has_rules_of(NEEDS_CONTINUE_CONSTRUCT) && lacks_continue_construct() => {
                "`continue` needs a loop with a continue construct".into()
            }
            (Jump::GotoIf(then, otherwise), _) if then == otherwise => {
                "both ways of this `goto` lead to one block".into()
            }
            (Jump::Goto(target) | Jump::GotoIf(target, _), _) | (Jump::GotoIf(_, target), _)
                if target == body.entry() && !body.is_fragment() =>
            {
                "nothing may jump to a function's first block".into()
            }
            _ => return Ok(()),
        };
        Err(Problem::new(Code::Jump, Place::Opcode(self.func, instr), message))
    }

    pub(super) fn check_block(&self, block: Block) -> Checked {
        let body = self.body;
        let message = match body.construct_after(block) {
            _ if body.is_structured() || body.is_fragment() => return Ok(()),
            Some(_) => "a function with `goto` cannot have an `if` or a `loop`".into(),
            None if body.instrs_of(block).any(|instr| matches!(body.op(instr), Op::Jump(_)))
                || body.region_of(block) != body.root() =>
            {
                return Ok(());
            }
            None => {
                format!("in a function with `goto` every block ends in a jump, but {} has none", body.block_name(block))
            }
        };
        Err(Problem::new(Code::ControlFlow, Place::Block(self.func, block), message))
    }

    /// With `goto`, the blocks stand in the reverse of the order in which a depth-first search leaves them.
    pub(super) fn check_block_order(&self) -> Checked {
        let body = self.body;
        if body.is_structured() || body.is_fragment() || !self.has_rules_of(SORTS_BLOCKS) {
            return Ok(());
        }
        let reachable = body.blocks().filter(|&block| self.flow.dominance.is_reachable(block));
        let sorted = self.flow.cfg.reverse_postorder().into_iter().filter(|&block| block != body.end_block());
        let Some((block, expected)) = reachable.zip(sorted).find(|(block, expected)| block != expected) else {
            return Ok(());
        };
        let (name, expected) = (body.block_name(block), body.block_name(expected));
        let message = format!("with `goto`, blocks are in reverse postorder, so {expected} must come before {name}");
        Err(Problem::new(Code::ControlFlow, Place::Block(self.func, block), message))
    }
}

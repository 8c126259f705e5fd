//! How divergence spreads: through data, through branches and jumps, and out of loops.

use cranelift_entity::SecondaryMap;

use super::intrinsics;
use super::{Fact, Facts, Graph};
use crate::analysis::Cfg;
use crate::ops::{Intrinsic, TexOp, Uniformity};
use crate::{Block, Body, Construct, DerefKind, Instr, Jump, Modes, Op, Shader, Src, Stage, Value, Var};

pub(super) fn graph(shader: &Shader, body: &Body) -> Graph {
    let mut rules = Rules {
        shader,
        body,
        stage: shader.header.stage(),
        graph: Graph { seeds: Default::default(), first: Facts::new(), consequences: Vec::new() },
        places: SecondaryMap::new(),
        variance: SecondaryMap::with_default(u32::MAX),
        locals: SecondaryMap::new(),
    };
    let is_entry = |func| shader.functions[func].body.as_ref().is_some_and(|entry| std::ptr::eq(entry, body));
    if body.is_fragment() || (!shader.entry_point().is_some_and(is_entry) && shader.bodies().nth(1).is_some()) {
        rules.graph.seed(Fact::Masked(body.entry()), None);
    }
    body.inputs().for_each(|input| rules.seed(input));
    if body.is_structured() {
        body.blocks().for_each(|block| rules.structured_flow(block));
    } else {
        rules.unstructured_flow();
    }
    body.instrs().for_each(|instr| rules.instruction(instr));
    rules.graph
}

struct Rules<'a> {
    shader: &'a Shader,
    body: &'a Body,
    stage: Option<Stage>,
    graph: Graph,
    places: SecondaryMap<Block, Place>,
    /// How many of the loops around a value, from the outermost, it can change in. A constant has 0.
    variance: SecondaryMap<Value, u32>,
    /// The local variable that a deref points into.
    locals: SecondaryMap<Value, Option<Var>>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    innermost_loop: Option<Construct>,
    /// In a function with `goto`, 1 if the block may be on a cycle.
    loop_depth: u32,
}

impl Rules<'_> {
    fn seed(&mut self, instr: Instr) {
        self.graph.seed(Fact::Value(instr), Some(instr));
    }

    /// The rules for the construct or the jump that ends `block`.
    fn structured_flow(&mut self, block: Block) {
        let body = self.body;
        self.graph.imply(Fact::Split(block), Fact::Masked(block));
        let owner = body.owner(body.region_of(block));
        let innermost_loop = self.places[block].innermost_loop;
        match (body.jump(block).map(|(_, jump)| jump), owner, innermost_loop) {
            (Some(Jump::Break), _, Some(of)) => self.graph.imply(Fact::Split(block), Fact::Break(of)),
            (Some(Jump::Continue), Some(owner), _) => self.graph.imply(Fact::Split(block), Fact::Continue(owner)),
            (Some(_), Some(owner), _) => self.graph.imply(Fact::Masked(block), Fact::Return(owner)),
            _ => {}
        }
        if body.ends_in_gap(block) {
            let jumps = innermost_loop.map(Fact::Break).into_iter().chain(owner.map(Fact::Continue));
            let next = body.next_block(block).filter(|&next| body.region_of(next) == body.region_of(block));
            jumps.chain(next.map(Fact::Split)).for_each(|fact| self.graph.seed(fact, body.last_instr(block)));
            next.into_iter().for_each(|next| self.places[next] = self.places[block]);
        }
        if let Some(construct) = body.construct_after(block) {
            self.construct(construct, owner);
        }
    }

    fn construct(&mut self, construct: Construct, owner: Option<Construct>) {
        let (body, graph) = (self.body, &mut self.graph);
        let (before, after) = (body[construct].before(), body[construct].after());
        let outside = self.places[before];
        self.places[after] = outside;
        graph.imply(Fact::Split(before), Fact::Split(after));
        graph.imply(Fact::Masked(before), Fact::Masked(after));
        graph.imply(Fact::Return(construct), Fact::Masked(after));
        owner.into_iter().for_each(|owner| graph.imply(Fact::Return(construct), Fact::Return(owner)));
        for first in body[construct].arms().map(|arm| body.first_block(arm)) {
            graph.imply(Fact::Masked(before), Fact::Masked(first));
            if body[construct].is_loop() {
                self.places[first] = Place { innermost_loop: Some(construct), loop_depth: outside.loop_depth + 1 };
                graph.imply(Fact::Break(construct), Fact::Masked(first));
                graph.imply(Fact::Return(construct), Fact::Masked(first));
            } else {
                self.places[first] = outside;
                graph.imply(Fact::Split(before), Fact::Split(first));
                match body.branch(construct) {
                    Some(branch) => graph.imply(Fact::Value(branch), Fact::Split(first)),
                    None => graph.seed(Fact::Split(first), None),
                }
            }
        }
        if !body[construct].is_loop() {
            graph.imply(Fact::Continue(construct), Fact::Split(after));
            owner.into_iter().for_each(|owner| graph.imply(Fact::Continue(construct), Fact::Continue(owner)));
        }
    }

    /// With `goto`, threads that have parted are together again only at a block that no edge passes over in the text.
    fn unstructured_flow(&mut self) {
        let cfg = Cfg::new(self.body);
        let order = self.body.blocks().collect::<Vec<_>>();
        let mut ranks = SecondaryMap::<Block, usize>::with_default(order.len());
        order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let (mut forward_reach, mut backward_reach) = (0, 0);
        for (rank, &block) in order.iter().enumerate() {
            let latest = cfg.predecessors(block).iter().map(|&predecessor| ranks[predecessor] + 1).max();
            backward_reach = backward_reach.max(latest.unwrap_or(0));
            self.places[block].loop_depth = (backward_reach > rank).into();
            self.graph.imply(Fact::Split(block), Fact::Masked(block));
            if forward_reach > rank || backward_reach > rank {
                self.imply_from_edges(cfg.predecessors(block).iter().copied(), Fact::Split(block));
            }
            self.graph.imply(Fact::Masked(self.body.entry()), Fact::Masked(block));
            forward_reach = cfg.successors(block).iter().map(|&next| ranks[next]).fold(forward_reach, usize::max);
        }
    }

    /// `consequence` holds if threads can leave any of `blocks` apart.
    fn imply_from_edges(&mut self, blocks: impl Iterator<Item = Block>, consequence: Fact) {
        for block in blocks {
            self.graph.imply(Fact::Split(block), consequence);
            if let Some((jump, _)) = self.body.jump(block) {
                self.graph.imply(Fact::Value(jump), consequence);
            }
        }
    }

    fn instruction(&mut self, instr: Instr) {
        let body = self.body;
        let Some(block) = body.block_of(instr) else { return };
        let uniformity = self.uniformity(instr);
        if uniformity == Uniformity::Never {
            self.seed(instr);
        }
        let mut variance = 0;
        for src in body.srcs(instr) {
            variance = variance.max(self.carry(src, block));
            if uniformity.follows(body.src_index(src)) {
                self.graph.imply(Fact::Value(body[src].value), Fact::Value(instr));
            }
            if uniformity.follows(body.src_index(src)) && self.is_in_loop(body[src].value) {
                self.graph.imply(Fact::Carried(src), Fact::Value(instr));
            }
            self.access(src, block);
        }
        let is_pure = match body.op(instr) {
            Op::Alu(op, _) => !op.is_derivative(),
            op => matches!(op, Op::Const(_) | Op::Undef | Op::Deref(_)),
        };
        self.variance[instr] = if is_pure { variance } else { self.places[block].loop_depth };
        if body.op(instr).is_phi() {
            self.phi(instr, block);
        }
    }

    fn is_in_loop(&self, value: Value) -> bool {
        self.body.block_of(value).is_some_and(|block| self.places[block].loop_depth > 0)
    }

    fn uniformity(&mut self, instr: Instr) -> Uniformity {
        match self.body.op(instr) {
            Op::Intrinsic(Intrinsic::decl_reg, _) if self.body.is_fragment() => Uniformity::Never,
            Op::Intrinsic(intrinsic, indices) => intrinsics::uniformity(*intrinsic, indices, self.stage),
            Op::Tex(tex) if tex.op == TexOp::txf_ms_fb => Uniformity::Never,
            Op::Deref(deref) => match deref.kind {
                DerefKind::Var(var) if deref.modes == Modes::FUNCTION_TEMP && !self.body.is_fragment() => {
                    self.locals[instr] = Some(var);
                    self.graph.imply(Fact::Variable(var), Fact::Value(instr));
                    Uniformity::WithSources
                }
                DerefKind::Var(var) => match self.shader.variables[var].system_value() {
                    Some(intrinsic) => intrinsics::uniformity(intrinsic, &Default::default(), self.stage),
                    None => intrinsics::uniformity_of_memory(&deref.modes, self.stage),
                },
                DerefKind::Cast(_) => intrinsics::uniformity_of_memory(&deref.modes, self.stage),
                _ => {
                    self.locals[instr] = self.body.sources(instr).next().and_then(|parent| self.locals[parent]);
                    Uniformity::WithSources
                }
            },
            op @ Op::Opaque(_) if op.alu_flags().is_some() => Uniformity::WithSources,
            Op::Call { .. } | Op::Opaque(_) | Op::Gap | Op::Input => Uniformity::Never,
            Op::Alu(..) | Op::Const(_) | Op::Undef | Op::Tex(_) | Op::Phi | Op::Jump(_) | Op::If => {
                Uniformity::WithSources
            }
        }
    }

    /// Adds the rules for the loops that `src` is carried out of, to a user in `block`. Returns its variance there.
    fn carry(&mut self, src: Src, block: Block) -> u32 {
        let (body, value) = (self.body, self.body[src].value);
        let Some(home) = body.block_of(value) else { return 0 };
        let (mut from, mut to) = (self.places[home], self.places[block]);
        let variance = self.variance[value].min(from.loop_depth);
        if !body.is_structured() {
            if variance > 0 && home != block {
                self.graph.imply(Fact::Split(home), Fact::Carried(src));
            }
            return variance;
        }
        while let Some(left) = from.innermost_loop.filter(|&of| Some(of) != to.innermost_loop) {
            match to.innermost_loop.filter(|_| to.loop_depth > from.loop_depth) {
                Some(entered) => to = self.places[body[entered].before()],
                None => {
                    if from.loop_depth <= variance {
                        self.graph.imply(Fact::Break(left), Fact::Carried(src));
                    }
                    from = self.places[body[left].before()];
                }
            }
        }
        variance.min(from.loop_depth)
    }

    /// A register or a local variable is uniform if all threads store the same to it, and nothing else can reach it.
    fn access(&mut self, src: Src, block: Block) {
        use Intrinsic::{copy_deref, decl_reg, load_deref, load_reg, load_reg_indirect, store_deref};
        let (body, pointer, user) = (self.body, self.body[src].value, self.body.user(src));
        let contents = match self.locals[pointer] {
            Some(var) => Fact::Variable(var),
            None if body.op(pointer).intrinsic() == Some(decl_reg) => Fact::Value(pointer),
            None => return,
        };
        match (body.op(user).intrinsic(), body.src_index(src)) {
            (Some(load_deref | load_reg | load_reg_indirect), 0) | (Some(copy_deref), 1) => {}
            (None, 0) if self.locals[user].is_some() => {}
            (Some(store_deref | copy_deref), 0) | (Some(Intrinsic::store_reg | Intrinsic::store_reg_indirect), 1) => {
                self.graph.imply(Fact::Value(user), contents);
                self.graph.imply(Fact::Masked(block), contents);
            }
            _ => self.graph.seed(contents, Some(user)),
        }
    }

    /// A phi is divergent if threads that came different ways can get different values. An undefined source counts as
    /// different: nothing makes the threads that took it see the other's value.
    fn phi(&mut self, phi: Instr, block: Block) {
        let (body, region) = (self.body, self.body.region_of(block));
        let looping = body.owner(region).filter(|&of| body[of].is_loop() && body.first_block(region) == block);
        let merged = body.incoming(phi).filter(|&(from, _)| looping.is_none_or(|of| from != body[of].before()));
        let first = merged.clone().next();
        if merged.clone().all(|(_, value)| first.is_some_and(|(_, first)| first == value)) {
            return;
        }
        let parting = match body.construct_before(block) {
            _ if !body.is_structured() => return self.imply_from_edges(merged.map(|(from, _)| from), Fact::Value(phi)),
            Some(construct) if body[construct].is_loop() => Some(Fact::Break(construct)),
            Some(construct) => body.branch(construct).map(Fact::Value),
            None => looping.map(Fact::Continue),
        };
        match parting {
            Some(parting) => self.graph.imply(parting, Fact::Value(phi)),
            None => self.seed(phi),
        }
    }
}

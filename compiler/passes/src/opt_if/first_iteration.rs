//! A choice at the top of a loop that depends only on the edge that led there is made on the edges instead. This undoes
//! `lower_continue_constructs`, and gives a `for` loop its plain counter.
//!
//! ```text
//! loop {                                     loop {
//!     %1 = phi b0: false, b3: true               %4 = phi b0: %0, b3: %5
//!     %2 = phi b0: %0, b3: %4        =>          …
//!     %3 = iadd %2, 1                            %5 = iadd %4, 1
//!     %4 = bcsel %1, %3, %2                  }
//!     …
//! ```

use nir_ir::ops::AluOp;
use nir_ir::{Block, Body, Builder, Copier, Cursor, Instr, Op, Operand, SrcData, Value};
use rustc_hash::FxHashMap;

use crate::control_flow::{If, Loop};
use crate::motion::can_speculate;
use crate::rewrite::{redefine, replace};

/// The most instructions of the header that are repeated on an edge for one choice, and the most edges.
const MAX_REPEATED: usize = 16;
const MAX_EDGES: usize = 4;

pub(super) fn peel(body: &mut Body, looped: &Loop) -> bool {
    let header = looped.header;
    let edges: Vec<Block> = [body[looped.construct].before()].into_iter().chain(looped.latches.clone()).collect();
    if !(2..=MAX_EDGES).contains(&edges.len()) || edges.contains(&header) {
        return false;
    }
    let selects: Vec<Instr> = body.instrs_of(header).filter(|&it| body.op(it).alu() == Some(AluOp::bcsel)).collect();
    let peeled = selects.into_iter().filter_map(|select| peel_select(body, header, &edges, select)).count();
    peel_if(body, header, &edges).is_some() || peeled > 0
}

/// What a phi of the header is on an edge. If that is undefined, any answer will do.
fn flag_on(body: &Body, header: Block, flag: Value, edge: Block) -> Option<bool> {
    let value = body.incoming_from(flag, edge).filter(|_| body.block_of(flag) == Some(header))?;
    match body.op(value) {
        Op::Const(components) if components.len() == 1 => Some(components[0] != 0),
        Op::Undef => Some(false),
        _ => None,
    }
}

fn peel_select(body: &mut Body, header: Block, edges: &[Block], select: Instr) -> Option<()> {
    let plan = |&edge: &Block| {
        let chosen = body.operand(select, if flag_on(body, header, body.source(select, 0), edge)? { 1 } else { 2 });
        Some((chosen, Replay::new(body, header, edge, [chosen.value])?))
    };
    let plans: Vec<(Operand, Replay)> = edges.iter().map(plan).collect::<Option<_>>()?;
    let mut incoming = Vec::new();
    for (chosen, replay) in plans {
        let edge = replay.edge;
        let value = *replay.run(body).get(&chosen.value).unwrap_or(&chosen.value);
        let value = Builder::at(Cursor::End(edge), body).value_of(Operand { value, ..chosen });
        incoming.push(SrcData::phi(edge, value));
    }
    body.place(select, Cursor::Start(header));
    redefine(body, select, Op::Phi, incoming);
    Some(())
}

/// With one latch, the invocations that reach it are those that start the next iteration, so any code can move there.
fn peel_if(body: &mut Body, header: Block, edges: &[Block]) -> Option<()> {
    let branch = If::after_block(body, header)?;
    let after = body[branch.construct].after();
    let sides =
        [flag_on(body, header, branch.condition, edges[0])?, flag_on(body, header, branch.condition, edges[1])?];
    let is_inert = |instr| matches!(body.op(instr), Op::Phi | Op::If) || can_speculate(body, instr);
    if edges.len() != 2 || sides[0] == sides[1] || !body.instrs_of(header).all(is_inert) {
        return None;
    }
    let results: Vec<Instr> = body.phis(after).collect();
    let plan = |(&edge, side): (&Block, bool)| {
        let arm = branch.arm(side);
        let yielded = results.iter().map(|&phi| body.incoming_from(phi, body.last_block(arm)));
        let yielded: Vec<Value> = yielded.collect::<Option<_>>()?;
        let instrs = body.blocks_in(arm).flat_map(|block| body.instrs_of(block));
        let has_phis = body.phis(body.first_block(arm)).next().is_some();
        if has_phis || body.blocks_in(arm).any(|block| body.jump(block).is_some()) {
            return None;
        }
        let replay = Replay::new(body, header, edge, instrs.flat_map(|it| body.sources(it)).chain(yielded.clone()))?;
        Some((replay, Copier::new(body, arm), yielded))
    };
    let plans: Vec<_> = edges.iter().zip(sides).map(plan).collect::<Option<_>>()?;

    let mut builder = Builder::at(Cursor::Start(header), body);
    let phis: Vec<Value> = results.iter().map(|&result| builder.phi(builder.body.shape(result), [])).collect();
    let mut pieces = Vec::new();
    for (replay, code, yielded) in plans {
        let edge = replay.edge;
        let mut values = replay.run(body);
        pieces.push((code.copy(body, &mut values).0, edge));
        for (&phi, value) in phis.iter().zip(yielded) {
            body.edit_srcs(phi, |srcs| srcs.push(SrcData::phi(edge, *values.get(&value).unwrap_or(&value))));
        }
    }
    pieces.into_iter().for_each(|(piece, edge)| _ = body.paste(piece, Cursor::End(edge)));
    results.into_iter().zip(phis).for_each(|(result, phi)| replace(body, result, phi));
    body.dissolve(branch.construct, None);
    Some(())
}

/// Works out, at the end of a predecessor, what some values of the header are about to be.
struct Replay {
    edge: Block,
    /// What each needed phi takes from the edge.
    values: FxHashMap<Value, Value>,
    /// The other instructions that are needed, each after its sources.
    repeated: Vec<Instr>,
}

impl Replay {
    fn new(body: &Body, header: Block, edge: Block, wanted: impl IntoIterator<Item = Value>) -> Option<Self> {
        let mut replay = Self { edge, values: FxHashMap::default(), repeated: Vec::new() };
        wanted.into_iter().try_for_each(|value| replay.include(body, header, value, 0))?;
        Some(replay)
    }

    fn include(&mut self, body: &Body, header: Block, value: Value, depth: usize) -> Option<()> {
        if body.block_of(value) != Some(header) || self.repeated.contains(&value) {
            return Some(());
        }
        if body.op(value).is_phi() {
            self.values.insert(value, body.incoming_from(value, self.edge)?);
            return Some(());
        }
        if depth + self.repeated.len() >= MAX_REPEATED || !can_speculate(body, value) {
            return None;
        }
        body.sources(value).try_for_each(|source| self.include(body, header, source, depth + 1))?;
        self.repeated.push(value);
        Some(())
    }

    /// Returns what stands for each wanted value of the header.
    fn run(mut self, body: &mut Body) -> FxHashMap<Value, Value> {
        for instr in self.repeated {
            let translate = |src: SrcData| SrcData { value: *self.values.get(&src.value).unwrap_or(&src.value), ..src };
            let srcs: Vec<SrcData> = body.srcs(instr).map(|src| translate(body[src])).collect();
            let (op, def) = (body.op(instr).clone(), body[instr].def);
            self.values.insert(instr, Builder::at(Cursor::End(self.edge), body).push(op, def, srcs));
        }
        self.values
    }
}

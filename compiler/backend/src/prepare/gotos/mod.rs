//! Rebuilds a function that has `goto` with ifs and loops, along its dominator tree.
//!
//! ```text
//! b0: goto b1 if %0 else b2        to_b2 = false
//! b1: …  goto b2              =>   if %0 { …; to_b2 = true } else { to_b2 = true }
//! b2: …                            if to_b2 { … }
//! ```
//!
//! A block with one way in goes in the place of that edge. Any other waits for a flag, which the optimizer mostly finds
//! to be constant. Flags, phis and values that outlive a loop are registers, until a later pass makes them SSA values.

mod nesting;

use nir_ir::attribute::WriteMask;
use nir_ir::ops::Intrinsic::{decl_reg, load_reg, store_reg};
use nir_ir::{Block, Body, Builder, Cursor, Index, Instr, Jump, Shape, SrcData, Value};
use rustc_hash::FxHashMap;

use crate::Error;
use nesting::Nesting;

/// What a register is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Register {
    /// Whether a thread is on its way to that block.
    Flag(Block),
    /// What a phi gets from the edge that was taken last.
    Incoming(Instr),
    /// For the uses after its loop.
    Outliving(Value),
}

struct Rebuilder<'a> {
    old: &'a Body,
    nesting: &'a Nesting,
    builder: Builder<'a>,
    values: FxHashMap<Value, Value>,
    registers: FxHashMap<Register, Value>,
    /// The blocks still to be copied, each with the empty block that it goes in, and whether that is its own loop's.
    pending: Vec<(Block, Block, bool)>,
}

pub(super) fn structured(old: &Body) -> Result<Body, Error> {
    let (nesting, mut new) = (Nesting::new(old)?, Body::default());
    (new.locals, new.preamble) = (old.locals.clone(), old.preamble);
    let pending = vec![(old.entry(), new.entry(), false)];
    let builder = Builder::at(Cursor::End(new.entry()), &mut new);
    let (values, registers) = Default::default();
    let mut rebuilder = Rebuilder { old, nesting: &nesting, builder, values, registers, pending };
    while let Some((block, place, is_in_own_loop)) = rebuilder.pending.pop() {
        rebuilder.builder.cursor = Cursor::End(place);
        if nesting.is_header(block) && !is_in_own_loop {
            rebuilder.add_loop(block);
        } else {
            rebuilder.add_block(block);
        }
    }
    Ok(new)
}

impl Rebuilder<'_> {
    fn add_loop(&mut self, header: Block) {
        let nesting = self.nesting;
        self.builder.line = self.old.first_instr(header).and_then(|first| self.old[first].line);
        nesting.exits[header].iter().chain(&nesting.far_targets[header]).for_each(|&it| self.set_flag(it, false));
        let inside = self.builder.empty_loop();
        self.pending.push((header, inside, true));
        for &target in &nesting.far_targets[header] {
            let flag = self.load(Register::Flag(target));
            self.builder.if_else(flag, |builder, is_set| is_set.then(|| builder.jump(Jump::Break)));
        }
        nesting.exits[header].iter().for_each(|&exit| self.add_behind_flag(exit));
    }

    fn add_block(&mut self, block: Block) {
        let (old, nesting) = (self.old, self.nesting);
        for instr in old.instrs_of(block) {
            self.builder.line = old[instr].line;
            if !old.op(instr).ends_block() {
                self.copy(instr, block);
            }
        }
        nesting.followers[block].iter().for_each(|&follower| self.set_flag(follower, false));
        match old.jump(block) {
            Some((jump, Jump::GotoIf(then, otherwise))) => {
                let condition = self.value(old.source(jump, 0), block);
                let arms = self.builder.if_else(condition, |_, is_true| if is_true { then } else { otherwise });
                let after = self.builder.cursor;
                for (arm, target) in arms {
                    self.add_edge(block, target, arm);
                }
                self.builder.cursor = after;
            }
            Some((_, jump @ (Jump::Halt | Jump::Abort))) => _ = self.builder.jump(jump),
            _ => {
                let here = match self.builder.cursor {
                    Cursor::Start(here) | Cursor::End(here) => Some(here),
                    Cursor::Before(instr) | Cursor::After(instr) => self.builder.body.block_of(instr),
                };
                if let Some((&target, here)) = old.successors(block).first().zip(here) {
                    self.add_edge(block, target, here);
                }
            }
        }
        nesting.followers[block].iter().for_each(|&follower| self.add_behind_flag(follower));
    }

    /// At the end of the new block `place`.
    fn add_edge(&mut self, from: Block, to: Block, place: Block) {
        self.builder.cursor = Cursor::End(place);
        for (phi, incoming) in self.old.phis(to).filter_map(|phi| Some((phi, self.old.incoming_from(phi, from)?))) {
            let value = self.value(incoming, from);
            self.store(Register::Incoming(phi), value);
        }
        if self.nesting.is_inline[to] && !self.nesting.is_back_edge(from, to) {
            return self.pending.push((to, place, false));
        }
        self.set_flag(to, true);
        if self.nesting.leaves_loop(from, to) {
            self.builder.jump(Jump::Break);
        }
    }

    fn add_behind_flag(&mut self, block: Block) {
        let flag = self.load(Register::Flag(block));
        let [(then, ()), _] = self.builder.if_else(flag, |_, _| ());
        self.pending.push((block, then, false));
    }

    fn copy(&mut self, instr: Instr, block: Block) {
        let old = self.old;
        let copy = if old.op(instr).is_phi() {
            self.load(Register::Incoming(instr))
        } else {
            let sources = old.srcs(instr).map(|src| SrcData { value: self.value(old[src].value, block), ..old[src] });
            let sources: Vec<_> = sources.collect();
            self.builder.push(old.op(instr).clone(), old[instr].def, sources)
        };
        self.values.insert(instr, copy);
        if old.uses(instr).filter_map(|src| old.use_block(src)).any(|user| self.nesting.leaves_loop(block, user)) {
            self.store(Register::Outliving(instr), copy);
        }
    }

    /// What a use in the block `user` reads for `value`.
    fn value(&mut self, value: Value, user: Block) -> Value {
        match (self.old.block_of(value), self.values.get(&value)) {
            (Some(block), _) if self.nesting.leaves_loop(block, user) => self.load(Register::Outliving(value)),
            (Some(_), Some(&copy)) => copy,
            // A literal index is in no block.
            _ => self.builder.push(self.old.op(value).clone(), self.old[value].def, []),
        }
    }

    fn set_flag(&mut self, block: Block, is_set: bool) {
        let value = self.builder.bool(is_set);
        self.store(Register::Flag(block), value);
    }

    fn shape(&self, register: Register) -> Shape {
        match register {
            Register::Flag(_) => Shape::BOOL,
            Register::Incoming(value) | Register::Outliving(value) => self.old.shape(value),
        }
    }

    fn declaration(&mut self, register: Register) -> Value {
        let Shape { bits, components } = self.shape(register);
        let body = &mut *self.builder.body;
        *self.registers.entry(register).or_insert_with(|| {
            let indices = [
                Index::num_components(components.into()),
                Index::num_array_elems(0),
                Index::bit_size(bits.into()),
                Index::divergent(true),
            ];
            Builder::at(Cursor::Start(body.entry()), body).push_intrinsic(
                decl_reg,
                Some(Shape::scalar(32)),
                &[],
                indices,
            )
        })
    }

    fn load(&mut self, register: Register) -> Value {
        let declaration = self.declaration(register);
        self.builder.push_intrinsic(load_reg, Some(self.shape(register)), &[declaration], [Index::base(0)])
    }

    fn store(&mut self, register: Register, value: Value) {
        let (declaration, mask) = (self.declaration(register), WriteMask::all(self.shape(register).components));
        self.builder.push_intrinsic(store_reg, None, &[value, declaration], [Index::base(0), Index::wrmask(mask)]);
    }
}

//! Copying a region, as inlining and unrolling do.

use rustc_hash::FxHashMap;

use crate::{Block, Body, ConstructKind, Instr, InstrData, Node, Region, Role, SrcData, Value};

/// A snapshot of a region, from which any number of copies can be made, in the same function or another.
pub struct Copier {
    steps: Vec<Step>,
}

enum Step {
    Block(Block),
    Instr(Instr, InstrData, Vec<SrcData>),
    /// A constant in no block, as a literal array index may be.
    Immediate(Value, InstrData),
    Open(crate::ConstructData),
    SecondArm,
    Close,
}

impl Copier {
    /// `region` is structured.
    pub fn new(body: &Body, region: Region) -> Self {
        let mut steps = Vec::new();
        for block in body.blocks_in(region) {
            steps.push(Step::Block(block));
            let sources = body.instrs_of(block).flat_map(|instr| body.sources(instr));
            let immediates = sources.filter(|&value| body.block_of(value).is_none() && body.constant(value).is_some());
            steps.extend(immediates.map(|value| Step::Immediate(value, body[value].clone())));
            steps.extend(body.instrs_of(block).map(|instr| {
                let data = InstrData { number: None, divergent: None, ..body[instr].clone() };
                Step::Instr(instr, data, body.srcs(instr).map(|src| body[src]).collect())
            }));
            let arm = body.region_of(block);
            match (body.blocks[block].next, body.owner(arm)) {
                (Some(Node::Construct(next)), _) => steps.push(Step::Open(body[next].clone())),
                (None, Some(owner)) if arm != region => {
                    steps.push(if body[owner].arms().next_back() == Some(arm) { Step::Close } else { Step::SecondArm });
                }
                _ => {}
            }
        }
        Self { steps }
    }

    /// Makes a copy in `body`, to be [pasted](Body::paste).
    ///
    /// `values` says what the copy reads in place of a value; an instruction that it already has is not copied, which
    /// is how to replace the phis of a loop's header. Values from outside that it lacks stay as they are. It gains the
    /// copy of each instruction. Returns the copy, and the copy of each block.
    pub fn copy(&self, body: &mut Body, values: &mut FxHashMap<Value, Value>) -> (Region, FxHashMap<Block, Block>) {
        let region = body.new_region();
        let mut block = body.first_block(region);
        let (mut blocks, mut open, mut copies) = (FxHashMap::default(), Vec::new(), Vec::new());
        for step in &self.steps {
            match step {
                Step::Block(original) => drop(blocks.insert(*original, block)),
                Step::Instr(original, data, srcs) => {
                    values.entry(*original).or_insert_with(|| {
                        let copy = body.create(data.clone(), []);
                        body.attach(copy, block, None);
                        copies.push((copy, srcs));
                        copy
                    });
                }
                Step::Immediate(original, data) => {
                    values.entry(*original).or_insert_with(|| body.create(data.clone(), []));
                }
                Step::Open(original) => {
                    let after = body.append_block(block);
                    let copy = match original.kind {
                        ConstructKind::If { .. } => body.put_if_between(block, after),
                        ConstructKind::Loop { .. } => body.put_loop_between(block, after),
                    };
                    body[copy].copy_text_of(original);
                    block = body.first_block(body[copy].first_arm());
                    open.push(copy);
                }
                Step::SecondArm => {
                    let arm = body.ensure_second_arm(*open.last().expect("steps are balanced"));
                    block = body.first_block(arm);
                }
                Step::Close => block = body[open.pop().expect("steps are balanced")].after,
            }
        }
        // Sources come last, since a phi reads values and names blocks that are further down.
        for (copy, srcs) in copies {
            let srcs = srcs.iter().map(|src| SrcData {
                value: *values.get(&src.value).unwrap_or(&src.value),
                role: src.predecessor().map_or(src.role, |block| Role::Phi(*blocks.get(&block).unwrap_or(&block))),
            });
            body.set_srcs(copy, srcs);
        }
        (region, blocks)
    }
}

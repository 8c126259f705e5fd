//! Finds the live range of each register of each value, along the flow of its class, and the copies that matter.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::live_range::{Content, LiveRange, Position, Segment, block_spans, positioned};
use crate::{BlockId, Error, Flow, Instruction, Kind, Part, Program, Source, Value};

const UNDEFINED: Content = 0;

pub(super) struct Liveness {
    first_part: SecondaryMap<Value, usize>,
    /// By part, in order.
    ranges: Vec<SmallVec<[Segment; 2]>>,
    /// In order, without those whose source is undefined or whose result is not needed.
    pub(super) copies: Vec<PartCopy>,
    /// The position after the last.
    pub(super) end: Position,
}

/// A copy of one register.
#[derive(Clone, Copy)]
pub(super) struct PartCopy {
    pub(super) position: Position,
    pub(super) result: Part,
    pub(super) source: Source<Part>,
}

impl Liveness {
    pub(super) fn take_range(&mut self, part: Part) -> LiveRange {
        let index = self.index(part);
        std::mem::take(&mut self.ranges[index]).into_iter().filter(|segment| segment.content != UNDEFINED).collect()
    }

    pub(super) fn into_copies(self) -> Vec<PartCopy> {
        self.copies
    }

    fn index(&self, part: Part) -> usize {
        self.first_part[part.value] + usize::from(part.offset)
    }
}

pub(super) fn analyze<O>(program: &Program<O>) -> Result<Liveness, Error> {
    let mut analysis = Analysis::new(program);
    analysis.find_needed_parts();
    let live_out = analysis.live_out()?;
    for (block, span) in block_spans(program) {
        analysis.trace_block(block, span, &live_out[block]);
    }

    Ok(analysis.liveness)
}

struct Analysis<'a, O> {
    program: &'a Program<O>,
    liveness: Liveness,
    variables: SecondaryMap<Value, bool>,
    /// The parts that reach an operation, perhaps through copies.
    needed: FixedBitSet,
    last_content: Content,
}

impl<'a, O> Analysis<'a, O> {
    fn new(program: &'a Program<O>) -> Self {
        let (mut first_part, mut parts) = (SecondaryMap::with_capacity(program.values.len()), 0);
        for (value, shape) in &program.values {
            first_part[value] = parts;
            parts += usize::from(shape.size);
        }
        let liveness = Liveness { first_part, ranges: vec![SmallVec::new(); parts], copies: Vec::new(), end: 0 };
        let needed = FixedBitSet::with_capacity(parts);
        Self { program, liveness, variables: program.variables(), needed, last_content: UNDEFINED }
    }

    /// One sweep will do, since only a variable is read above its definition.
    fn find_needed_parts(&mut self) {
        for instruction in self.program.instructions().rev() {
            let mut reads = Vec::new();
            self.for_each_read(instruction, |part| reads.push(self.liveness.index(part)));
            self.needed.extend(reads);
        }
    }

    fn is_needed(&self, part: Part) -> bool {
        self.variables[part.value] || self.needed[self.liveness.index(part)]
    }

    fn for_each_read(&self, instruction: &Instruction<O>, read: impl FnMut(Part)) {
        if let Kind::Target(_) = instruction.kind {
            return instruction.uses().flat_map(|value| self.program.parts(value)).for_each(read);
        }
        let copies = self.program.copied_parts(instruction).filter(|&(result, _)| self.is_needed(result));
        copies.filter_map(|(_, source)| source.register()).for_each(read);
    }

    /// Each part with the blocks that write it (`false`) and that read it before any write (`true`), by layout rank.
    fn accesses(&self) -> Vec<(Part, bool, usize)> {
        let mut last_access = vec![usize::MAX; self.liveness.ranges.len()];
        let mut last_write = last_access.clone();
        let mut crosses_blocks = FixedBitSet::with_capacity(last_access.len());
        let mut accesses = Vec::new();
        for (rank, &block) in self.program.layout.iter().enumerate() {
            for instruction in &self.program.blocks[block].instructions {
                self.for_each_read(instruction, |part| {
                    if std::mem::replace(&mut last_access[self.liveness.index(part)], rank) != rank {
                        crosses_blocks.insert(self.liveness.index(part));
                        accesses.push((part, true, rank));
                    }
                });
                for part in instruction.results.iter().flat_map(|result| self.program.parts(result.value)) {
                    last_access[self.liveness.index(part)] = rank;
                    if std::mem::replace(&mut last_write[self.liveness.index(part)], rank) != rank {
                        accesses.push((part, false, rank));
                    }
                }
            }
        }
        accesses.retain(|access| crosses_blocks[self.liveness.index(access.0)]);
        accesses.sort_unstable();
        accesses
    }

    /// Walks back from each read to the writes that reach it.
    fn live_out(&self) -> Result<SecondaryMap<BlockId, Vec<Part>>, Error> {
        let program = self.program;
        let (predecessors, ranks) = (Flow::BOTH.map(|flow| program.predecessors(flow)), program.ranks());
        let mut live_out = SecondaryMap::<_, Vec<Part>>::new();
        let mut writer_of = vec![None; program.layout.len()];
        let mut pending = Vec::new();
        // Giving up where no allocation can exist keeps the cost linear.
        let room: usize = program.classes.iter().map(|class| class.general.len()).sum();
        for accesses in self.accesses().chunk_by(|a, b| a.0 == b.0) {
            let (part, _, first_rank) = accesses[0];
            let earliest = if self.variables[part.value] { 0 } else { first_rank };
            for &(_, is_read, rank) in accesses {
                if is_read { pending.push(program.layout[rank]) } else { writer_of[rank] = Some(part) }
            }
            while let Some(block) = pending.pop() {
                for &from in &predecessors[program.class_of(part.value).flow as usize][block] {
                    if ranks[from] < earliest || live_out[from].last() == Some(&part) {
                        continue;
                    }
                    if live_out[from].len() == room {
                        let line = program.blocks[from].instructions.last().and_then(|last| last.line);
                        return Err(Error::new(
                            line,
                            format!("over {room} registers are live here, too many to spill"),
                        ));
                    }
                    live_out[from].push(part);
                    pending.extend((writer_of[ranks[from]] != Some(part)).then_some(from));
                }
            }
        }
        Ok(live_out)
    }

    fn trace_block(&mut self, block: BlockId, span: Range<Position>, live_out: &[Part]) {
        for (position, instruction) in positioned(self.program, block, span.start) {
            match instruction.kind {
                Kind::Target(_) => self.trace_operation(instruction, span.start, position),
                _ => self.trace_copy(instruction, span.start, position),
            }
        }
        for &part in live_out {
            self.read(part, span.start, span.end - 1);
        }
        self.liveness.end = span.end;
    }

    fn trace_operation(&mut self, instruction: &Instruction<O>, block_start: Position, position: Position) {
        let program = self.program;
        for part in instruction.uses().flat_map(|value| program.parts(value)) {
            self.read(part, block_start, position);
        }
        for part in instruction.results.iter().flat_map(|result| program.parts(result.value)) {
            let content = self.new_content();
            self.write(part, Segment { start: position + 1, end: position + 2, content });
        }
    }

    fn trace_copy(&mut self, instruction: &Instruction<O>, block_start: Position, position: Position) {
        let program = self.program;
        let mut writes = SmallVec::<[_; 8]>::new();
        for (result, source) in program.copied_parts(instruction) {
            if !self.is_needed(result) {
                continue;
            }
            let content = match source {
                Source::Undefined { .. } => UNDEFINED,
                Source::Register(part) => match self.read(part, block_start, position) {
                    UNDEFINED => UNDEFINED,
                    content if program.class_of(part.value).flow == program.class_of(result.value).flow => content,
                    // The wave may change a scalar while a thread that copied it sits out.
                    _ => self.new_content(),
                },
                Source::Constant { .. } | Source::Special { .. } => self.new_content(),
            };
            if content != UNDEFINED {
                self.liveness.copies.push(PartCopy { position, result, source });
            }
            writes.push((result, Segment { start: position + 1, end: position + 2, content }));
        }
        for (part, segment) in writes {
            self.write(part, segment);
        }
    }

    /// Keeps `part` live up to `position`, and tells what it holds there.
    fn read(&mut self, part: Part, block_start: Position, position: Position) -> Content {
        let (index, is_variable) = (self.liveness.index(part), self.variables[part.value]);
        let content = match self.liveness.ranges[index].last_mut() {
            Some(last) if last.end > block_start || (last.end == block_start && !is_variable) => {
                last.end = position + 1;
                return last.content;
            }
            _ if is_variable => self.new_content(),
            last => last.map_or(UNDEFINED, |last| last.content),
        };
        self.write(part, Segment { start: block_start, end: position + 1, content });
        content
    }

    fn write(&mut self, part: Part, segment: Segment) {
        let index = self.liveness.index(part);
        self.liveness.ranges[index].push(segment);
    }

    fn new_content(&mut self) -> Content {
        self.last_content += 1;
        self.last_content
    }
}

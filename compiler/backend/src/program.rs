//! A machine program before register allocation, and how instruction selection builds one.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Class, Definition, Flow, Instruction, Kind, Line, Operand, RegisterClass, Source};

/// A virtual register.
///
/// Most have one definition, which comes before their uses in the layout. On a path that skips it they are undefined.
/// A value with several definitions is a variable, such as the mask of the threads still in a loop, and needs no phis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "b");

/// The registers that a value takes: `size` of them in a row, from a multiple of `alignment`, a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub class: Class,
    pub size: u8,
    pub alignment: u8,
}

#[derive(Clone, Debug)]
pub struct Block<O> {
    pub instructions: Vec<Instruction<O>>,
    successors: [SmallVec<[BlockId; 2]>; 2],
}

impl<O> Block<O> {
    pub fn successors(&self, flow: Flow) -> &[BlockId] {
        &self.successors[flow as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Program<O> {
    pub classes: Vec<RegisterClass>,
    pub values: PrimaryMap<Value, Shape>,
    pub blocks: PrimaryMap<BlockId, Block<O>>,
    /// The blocks in the order of the code, from the entry. Only a loop goes backwards.
    pub layout: Vec<BlockId>,
    /// The line given to instructions as they are appended.
    pub line: Line,
}

impl<O> Program<O> {
    /// A program with an empty entry block.
    pub fn new(classes: Vec<RegisterClass>) -> Self {
        let (values, blocks) = (PrimaryMap::new(), PrimaryMap::new());
        let mut program = Self { classes, values, blocks, layout: Vec::new(), line: None };
        let entry = program.new_block();
        program.start_block(entry);
        program
    }

    pub fn new_value(&mut self, shape: Shape) -> Value {
        self.values.push(shape)
    }

    /// A block that has no place in the layout until it is started.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block { instructions: Vec::new(), successors: Default::default() })
    }

    /// Puts `block` at the end of the layout, where instructions are appended.
    pub fn start_block(&mut self, block: BlockId) {
        self.layout.push(block);
    }

    pub fn current_block(&self) -> BlockId {
        self.layout[self.layout.len() - 1]
    }

    /// Records that control can pass from `from` to `to` along `flow`. Critical edges are fine.
    pub fn add_edge(&mut self, flow: Flow, from: BlockId, to: BlockId) {
        self.blocks[from].successors[flow as usize].push(to);
    }

    /// Appends one of the target's operations.
    pub fn emit(
        &mut self,
        operation: O,
        results: impl IntoIterator<Item = Definition>,
        operands: impl IntoIterator<Item = Operand>,
    ) {
        self.append(Instruction::new(Kind::Target(operation), results, operands, self.line));
    }

    /// Appends a copy of `source` to `result`.
    pub fn copy(&mut self, result: Value, source: impl Into<Source>) {
        self.collect(result, [source.into()]);
    }

    /// Appends a copy of `parts`, laid end to end, to `result`.
    pub fn collect(&mut self, result: Value, parts: impl IntoIterator<Item = Source>) {
        self.append(Instruction::new(Kind::Copy, [result.into()], parts.into_iter().map(Operand::from), self.line));
    }

    /// Appends a copy of `whole` to `parts`, laid end to end. A part that nothing reads costs nothing.
    pub fn split(&mut self, parts: impl IntoIterator<Item = Value>, whole: impl Into<Source>) {
        let parts = parts.into_iter().map(Definition::from);
        self.append(Instruction::new(Kind::Copy, parts, [whole.into().into()], self.line));
    }

    /// Puts a phi at the start of `block`. This can wait until the block is filled and all the sources are known.
    pub fn add_phi(&mut self, block: BlockId, result: Value, incoming: impl IntoIterator<Item = (BlockId, Source)>) {
        let (blocks, operands): (Vec<_>, Vec<_>) =
            incoming.into_iter().map(|(block, source)| (block, Operand::from(source))).unzip();
        let instructions = &mut self.blocks[block].instructions;
        let phis = instructions.partition_point(|instruction| matches!(instruction.kind, Kind::Phi(_)));
        instructions.insert(phis, Instruction::new(Kind::Phi(blocks), [result.into()], operands, self.line));
    }

    fn append(&mut self, instruction: Instruction<O>) {
        let block = self.current_block();
        self.blocks[block].instructions.push(instruction);
    }

    /// Every instruction, in the order of the layout.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction<O>> {
        self.layout.iter().flat_map(|&block| &self.blocks[block].instructions)
    }

    /// How many registers `source` takes.
    pub fn size_of(&self, source: Source) -> u8 {
        match source {
            Source::Register(value) => self.values[value].size,
            Source::Constant { size, .. } | Source::Special { size, .. } | Source::Undefined { size } => size,
        }
    }

    /// How many operands read each value.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.values.len());
        for value in self.instructions().flat_map(Instruction::uses) {
            counts[value] += 1;
        }
        counts
    }

    /// Which values have several definitions.
    pub fn variables(&self) -> SecondaryMap<Value, bool> {
        let mut defined = SecondaryMap::<Value, bool>::with_capacity(self.values.len());
        let mut variables = defined.clone();
        for result in self.instructions().flat_map(|instruction| &instruction.results) {
            variables[result.value] = std::mem::replace(&mut defined[result.value], true);
        }
        variables
    }

    pub(crate) fn predecessors(&self, flow: Flow) -> SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> {
        let mut predecessors = SecondaryMap::<_, SmallVec<_>>::new();
        for &block in &self.layout {
            for &successor in self.blocks[block].successors(flow) {
                predecessors[successor].push(block);
            }
        }
        predecessors
    }

    /// Each block's place in the layout.
    pub(crate) fn ranks(&self) -> SecondaryMap<BlockId, usize> {
        let mut ranks = SecondaryMap::new();
        for (rank, &block) in self.layout.iter().enumerate() {
            ranks[block] = rank;
        }
        ranks
    }

    /// How many loops each block is in. A loop runs from its header to the last block that goes back there.
    pub(crate) fn loop_depths(&self) -> SecondaryMap<BlockId, u32> {
        let ranks = self.ranks();
        let mut loop_ends = vec![None; self.layout.len()];
        for (rank, &block) in self.layout.iter().enumerate() {
            let successors = self.blocks[block].successors.iter().flatten().map(|&successor| ranks[successor]);
            for header in successors.filter(|&header| header <= rank) {
                loop_ends[header] = Some(rank);
            }
        }
        let (mut depths, mut open) = (SecondaryMap::new(), Vec::new());
        for (rank, &block) in self.layout.iter().enumerate() {
            open.extend(loop_ends[rank]);
            depths[block] = open.len() as u32;
            while open.pop_if(|end| *end <= rank).is_some() {}
        }
        depths
    }

    pub(crate) fn class_of(&self, value: Value) -> &RegisterClass {
        &self.classes[self.values[value].class.index()]
    }

    /// The same values, blocks and edges, with no block started.
    pub(crate) fn without_instructions<P>(&self) -> Program<P> {
        let empty = |block: &Block<O>| Block { instructions: Vec::new(), successors: block.successors.clone() };
        let blocks = self.blocks.values().map(empty).collect();
        Program { classes: self.classes.clone(), values: self.values.clone(), blocks, layout: Vec::new(), line: None }
    }
}

/// Appends to the current block.
impl<O> Extend<Instruction<O>> for Program<O> {
    fn extend<I: IntoIterator<Item = Instruction<O>>>(&mut self, instructions: I) {
        for instruction in instructions {
            self.append(instruction);
        }
    }
}

//! Appends machine instructions, reusing what has been computed and remembering what is known of each value.
//! It knows nothing of NIR's control flow, and any operand will do: `legalize` mends those that cannot be encoded.

use cranelift_entity::SecondaryMap;
use nir_backend::{BlockId, Class, Definition, Flow, Operand, Source, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::masks::{Condition, Lanes};
use crate::isa::{Format, M0, Opcode, Type, Wave};
use crate::machine::{self, Hardware, Op, Program, SGPR, VGPR, constant, definitions, shape};

pub(super) type Sources = SmallVec<[Source; 4]>;

/// An operation, or none for a tuple, and its operands.
type Key = (Option<Hardware>, Sources);

#[derive(Clone, Default)]
pub(super) struct Facts {
    definition: Option<(BlockId, u32)>,
    /// How many of its top bits are zero.
    pub leading_zeros: u8,
    /// For a lane mask: the [`Lanes::id`] outside of which it is zero.
    pub zero_outside: u32,
    /// The tuple that it was split from, and its place there.
    part_of: Option<(Value, u8)>,
}

pub(super) struct Builder {
    pub program: Program,
    pub wave: Wave,
    pub facts: SecondaryMap<Value, Facts>,
    /// The lane masks that are all ones or all zeros, with the comparison that tells which.
    pub conditions: FxHashMap<Value, Condition>,
    halves: FxHashMap<Value, [Source; 2]>,
    known: FxHashMap<Key, Source>,
    /// The keys of `known`, oldest first.
    learned: Vec<Key>,
    /// The class of vector results.
    pub vector_class: Class,
    /// Whether float operations are to be marked exact.
    pub exact: bool,
    pub active: Lanes,
    pub exec_writes: u32,
    /// By block and by flow: whether an edge leads there.
    entered: SecondaryMap<BlockId, [bool; 2]>,
    /// By flow: whether control can be at the end of the current block.
    pub reached: [bool; 2],
}

impl Builder {
    pub(super) fn new(wave: Wave) -> Self {
        Self {
            program: Program::new(machine::register_classes()),
            wave,
            facts: SecondaryMap::new(),
            conditions: FxHashMap::default(),
            halves: FxHashMap::default(),
            known: FxHashMap::default(),
            learned: Vec::new(),
            vector_class: VGPR,
            exact: false,
            active: Lanes { mask: Source::Undefined { size: wave.mask_size() }, id: u32::MAX },
            exec_writes: 0,
            entered: SecondaryMap::new(),
            reached: [true; 2],
        }
    }

    pub(super) fn new_value(&mut self, class: Class, size: u8) -> Value {
        self.program.new_value(shape(class, size))
    }

    pub(super) fn is_vector(&self, source: Source) -> bool {
        machine::is_vector(&self.program, source)
    }

    pub(super) fn are_scalar(&self, sources: &[Source]) -> bool {
        !sources.iter().any(|&source| self.is_vector(source))
    }

    pub(super) fn emit_with(
        &mut self,
        operation: impl Into<Hardware>,
        results: impl IntoIterator<Item = Definition>,
        operands: impl IntoIterator<Item = impl Into<Operand>>,
    ) {
        self.program.emit(Op::Hardware(operation.into()), results, operands.into_iter().map(Into::into));
    }

    /// Appends `operation`, with `result` as its first result. Returns them all.
    pub(super) fn emit(
        &mut self,
        operation: impl Into<Hardware>,
        result: Option<Value>,
        operands: &[Source],
    ) -> Sources {
        let (operation, block) = (operation.into(), self.program.current_block());
        if let Some(result) = result {
            self.facts[result].definition = Some((block, self.program.blocks[block].instructions.len() as u32));
        }
        let results = definitions(&mut self.program, operation, result, self.wave);
        let values = results.iter().map(|result| result.value.into()).collect();
        self.emit_with(operation, results, operands.iter().copied());
        values
    }

    /// A value of the class and size that the opcode's signature gives its result.
    pub(super) fn result_for(&mut self, opcode: Opcode) -> Value {
        let (format, result) = (opcode.format(), opcode.results()[0]);
        let reads_lane = matches!(opcode, Opcode::v_readlane_b32 | Opcode::v_readfirstlane_b32);
        if result == Type::Mask {
            let mask = self.new_value(SGPR, self.wave.mask_size());
            self.facts[mask].zero_outside = self.active.id;
            return mask;
        }
        let is_scalar = format.is_scalar_alu() || format == Format::Smem || reads_lane;
        self.new_value(if is_scalar { SGPR } else { self.vector_class }, result.bits().div_ceil(32) as u8)
    }

    /// The result of an operation that depends on more than its operands, such as memory or the active lanes.
    pub(super) fn fresh(&mut self, operation: impl Into<Hardware>, operands: &[Source]) -> Source {
        let operation = operation.into();
        let result = self.result_for(operation.opcode);
        self.emit(operation, Some(result), operands)[0]
    }

    /// The result of an operation that depends only on its operands.
    pub(super) fn pure(&mut self, operation: impl Into<Hardware>, operands: &[Source]) -> Source {
        let mut operation = operation.into();
        operation.exact |= self.exact && operation.opcode.format().is_vector_alu();
        self.cached(Some(operation), operands, |builder| builder.fresh(operation, operands))
    }

    pub(super) fn cached(
        &mut self,
        operation: Option<Hardware>,
        operands: &[Source],
        make: impl FnOnce(&mut Self) -> Source,
    ) -> Source {
        if self.vector_class != VGPR {
            return make(self);
        }
        let key = (operation, Sources::from_slice(operands));
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let made = make(self);
        self.learned.push(key.clone());
        self.known.insert(key, made);
        made
    }

    /// A point to return to with [`Self::forget_since`], on leaving code that doesn't dominate what follows.
    pub(super) fn knowledge(&self) -> usize {
        self.learned.len()
    }

    pub(super) fn forget_since(&mut self, knowledge: usize) {
        for key in self.learned.drain(knowledge..) {
            self.known.remove(&key);
        }
    }

    /// The operation that computes `source`, and its operands.
    pub(super) fn definition(&self, source: Source) -> Option<(Hardware, Sources)> {
        let (block, index) = self.facts[source.register()?].definition?;
        let instruction = &self.program.blocks[block].instructions[index as usize];
        Some((machine::hardware(instruction)?, instruction.operands.iter().map(|operand| operand.source).collect()))
    }

    pub(super) fn copy_to(&mut self, class: Class, source: Source) -> Value {
        let copy = self.new_value(class, self.program.size_of(source));
        self.program.copy(copy, source);
        copy
    }

    /// The registers of `source`, one by one.
    pub(super) fn words(&mut self, source: Source) -> Sources {
        let size = self.program.size_of(source);
        match source {
            _ if size == 1 => smallvec![source],
            Source::Constant { bits, .. } => smallvec![constant(bits as u32), constant((bits >> 32) as u32)],
            Source::Register(whole) if self.halves.contains_key(&whole) => Sources::from_slice(&self.halves[&whole]),
            Source::Register(whole) => {
                let class = self.program.values[whole].class;
                let parts: SmallVec<[Value; 4]> = (0..size).map(|_| self.new_value(class, 1)).collect();
                (0..).zip(&parts).for_each(|(index, &part)| self.facts[part].part_of = Some((whole, index)));
                self.program.split(parts.iter().copied(), whole);
                parts.into_iter().map(Source::from).collect()
            }
            _ => smallvec![Source::Undefined { size: 1 }; size.into()],
        }
    }

    pub(super) fn halves(&mut self, source: Source) -> [Source; 2] {
        let words = self.words(source);
        [words[0], words[1]]
    }

    /// Single registers as one tuple, in VGPRs if any of them is.
    pub(super) fn tuple(&mut self, words: &[Source]) -> Source {
        match *words {
            [word] => word,
            [Source::Constant { bits: low, .. }, Source::Constant { bits: high, .. }] => {
                Source::Constant { bits: high << 32 | low, size: 2 }
            }
            _ => self.tuple_in(if self.are_scalar(words) { SGPR } else { self.vector_class }, words),
        }
    }

    /// The data operand of a memory instruction.
    pub(super) fn data(&mut self, words: &[Source]) -> Source {
        if let [word] = words { *word } else { self.tuple_in(VGPR, words) }
    }

    pub(super) fn tuple_in(&mut self, class: Class, words: &[Source]) -> Source {
        let part_of = |word: &Source| self.facts[word.register()?].part_of;
        if let Some((whole, _)) = part_of(&words[0]) {
            let is_all_of_it = (0..).zip(words).all(|(index, word)| part_of(word) == Some((whole, index)));
            if is_all_of_it && self.program.values[whole] == shape(class, words.len() as u8) {
                return whole.into();
            }
        }
        let collect = |builder: &mut Self| {
            let tuple = builder.new_value(class, words.len() as u8);
            builder.program.collect(tuple, words.iter().copied());
            if let [low, high] = *words {
                builder.halves.insert(tuple, [low, high]);
            }
            tuple.into()
        };
        // Keeping a vector tuple for later would tie up its registers.
        if class == SGPR { self.cached(None, words, collect) } else { collect(self) }
    }

    /// A value that is the same in all active lanes, in scalar registers.
    pub(super) fn uniform(&mut self, source: Source) -> Source {
        if !self.is_vector(source) {
            return source;
        }
        let words = self.words(source);
        self.scalar_tuple(&words)
    }

    /// A tuple of SGPRs, from words that are each the same in all active lanes.
    pub(super) fn scalar_tuple(&mut self, words: &[Source]) -> Source {
        let read = |&word| if self.is_vector(word) { self.fresh(Opcode::v_readfirstlane_b32, &[word]) } else { word };
        let words: Sources = words.iter().map(read).collect();
        self.tuple(&words)
    }

    /// `word` as an operand in `m0`.
    pub(super) fn in_m0(&mut self, word: Source) -> Operand {
        // A value of its own can stay in `m0` for all its uses, which an argument cannot. No load can write there.
        let is_computed = self.definition(word).is_some_and(|(operation, _)| operation.opcode.format().is_scalar_alu());
        let own = if is_computed { word } else { self.pure(Opcode::s_mov_b32, &[word]) };
        Operand { fixed: Some(M0.into()), ..own.into() }
    }

    /// Records an edge from here, if control can be here.
    pub(super) fn edge(&mut self, flow: Flow, to: BlockId) {
        let from = self.program.current_block();
        if self.reached[flow as usize] && !self.program.blocks[from].successors(flow).contains(&to) {
            self.program.add_edge(flow, from, to);
            self.entered[to][flow as usize] = true;
        }
    }

    pub(super) fn branch(&mut self, opcode: Opcode, to: BlockId, scc: Option<Source>) {
        self.edge(Flow::Wave, to);
        self.program.emit(Op::Branch(opcode, to), [], scc.map(Operand::from));
        if opcode == Opcode::s_branch {
            self.reached = [false; 2];
        }
    }

    /// Starts `block`, which the wave falls into. The threads come by the edges recorded for them.
    pub(super) fn start(&mut self, block: BlockId) {
        self.edge(Flow::Wave, block);
        self.program.start_block(block);
        self.reached = self.entered[block];
    }

    /// Starts `block`, which the threads fall into too.
    pub(super) fn continue_in(&mut self, block: BlockId) {
        self.edge(Flow::Thread, block);
        self.start(block);
    }

    pub(super) fn continue_in_new_block(&mut self) {
        let block = self.program.new_block();
        self.continue_in(block);
    }

    pub(super) fn has_threads(&self) -> bool {
        self.reached[Flow::Thread as usize]
    }
}

//! Appends machine instructions, reusing what has been computed and remembering what is known of each value.
//! It knows no NIR instruction, and any operand will do: `legalize` mends those that cannot be encoded.

mod address;
mod blocks;
mod caches;
mod exec;
mod floats;
mod lanes;
mod masks;
mod permute;
mod reuse;
mod tuples;
mod whole_wave;
mod words;

use cranelift_entity::SecondaryMap;
use nir_backend::{Available, BlockId, Class, Definition, Operand, Source, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::isa::{Format, Generation, M0, Opcode, Role, Trait, Type, Wave};
use crate::machine::{self, Hardware, Op, Program, SGPR, VGPR, definitions, shape};
pub(crate) use address::{Address, Space};
pub(crate) use caches::Visibility;
pub(crate) use exec::Lanes;
pub(crate) use masks::Condition;
use reuse::{Computation, Key};

pub(crate) type Sources = SmallVec<[Source; 4]>;

#[derive(Clone, Default)]
struct Facts {
    definition: Option<(BlockId, u32)>,
    /// How many of its top bits are zero.
    leading_zeros: u8,
    /// For a lane mask: the [`Lanes::id`] outside of which it is zero.
    zero_outside: u32,
    /// The tuple that it was split from, and its place there.
    part_of: Option<(Value, u8)>,
}

pub(crate) struct Builder {
    pub program: Program,
    pub generation: Generation,
    pub wave: Wave,
    /// An opcode that has been appended although the generation lacks it. Selection then refuses.
    pub lacking: Option<Opcode>,
    facts: SecondaryMap<Value, Facts>,
    /// The lane masks that are all ones or all zeros, with the comparison that tells which.
    conditions: FxHashMap<Value, Condition>,
    halves: FxHashMap<Value, [Source; 2]>,
    available: Available<Key>,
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
    pub(crate) fn new(generation: Generation, wave: Wave) -> Self {
        Self {
            program: Program::new(machine::register_classes()),
            generation,
            wave,
            lacking: None,
            facts: SecondaryMap::new(),
            conditions: FxHashMap::default(),
            halves: FxHashMap::default(),
            available: Available::default(),
            vector_class: VGPR,
            exact: false,
            active: Lanes { mask: Source::Undefined { size: wave.mask_size() }, id: u32::MAX },
            exec_writes: 0,
            entered: SecondaryMap::new(),
            reached: [true; 2],
        }
    }

    pub(crate) fn new_value(&mut self, class: Class, size: u8) -> Value {
        self.program.new_value(shape(class, size))
    }

    pub(crate) fn is_vector(&self, source: Source) -> bool {
        machine::is_vector(&self.program, source)
    }

    pub(crate) fn are_scalar(&self, sources: &[Source]) -> bool {
        !sources.iter().any(|&source| self.is_vector(source))
    }

    pub(crate) fn emit_with(
        &mut self,
        operation: impl Into<Hardware>,
        results: impl IntoIterator<Item = Definition>,
        operands: impl IntoIterator<Item = impl Into<Operand>>,
    ) {
        let operation = operation.into();
        if !operation.opcode.exists_on(self.generation) {
            self.lacking = Some(operation.opcode);
        }
        self.program.emit(Op::Hardware(operation), results, operands.into_iter().map(Into::into));
    }

    /// Appends `operation`, with `result` as its first result. Returns them all.
    pub(crate) fn emit(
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
    pub(crate) fn result_for(&mut self, opcode: Opcode) -> Value {
        let (format, result) = (opcode.format(), opcode.results()[0]);
        if result == Type::Mask {
            let mask = self.new_value(SGPR, self.wave.mask_size());
            self.facts[mask].zero_outside = self.active.id;
            return mask;
        }
        let is_scalar = format.is_scalar_alu() || format == Format::Smem || opcode.has(Trait::ScalarResult);
        self.new_value(if is_scalar { SGPR } else { self.vector_class }, result.bits().div_ceil(32) as u8)
    }

    /// The result of an operation that depends on more than its operands, such as memory or the active lanes.
    pub(crate) fn fresh(&mut self, operation: impl Into<Hardware>, operands: &[Source]) -> Source {
        let operation = operation.into();
        let result = self.result_for(operation.opcode);
        self.emit(operation, Some(result), operands)[0]
    }

    /// The result of an operation that depends only on its operands.
    pub(crate) fn pure(&mut self, operation: impl Into<Hardware>, operands: &[Source]) -> Source {
        let mut operation = operation.into();
        let opcode = operation.opcode;
        operation.exact |= self.exact && (opcode.format().is_vector_alu() || matches!(opcode.role(), Role::Scalar(_)));
        self.reuse_or(Computation::Operation(operation), operands, |builder| builder.fresh(operation, operands))
    }

    /// The operation that computes `source`, and its operands.
    pub(crate) fn definition(&self, source: Source) -> Option<(Hardware, Sources)> {
        let (block, index) = self.facts[source.register()?].definition?;
        let instruction = &self.program.blocks[block].instructions[index as usize];
        Some((machine::hardware(instruction)?, instruction.operands.iter().map(|operand| operand.source).collect()))
    }

    pub(crate) fn copy_to(&mut self, class: Class, source: Source) -> Value {
        let copy = self.new_value(class, self.program.size_of(source));
        self.program.copy(copy, source);
        copy
    }

    /// `word` as an operand in `m0`.
    pub(crate) fn in_m0(&mut self, word: Source) -> Operand {
        // A value of its own can stay in `m0` for all its uses, which an argument cannot. No load can write there.
        let is_computed = self.definition(word).is_some_and(|(operation, _)| operation.opcode.format().is_scalar_alu());
        let own = if is_computed { word } else { self.pure(Opcode::s_mov_b32, &[word]) };
        Operand { fixed: Some(M0.into()), ..own.into() }
    }
}

//! Stores two neighbouring uniforms with one instruction, where their values can be made in neighbouring registers.
//!
//! ```text
//! uniform_store[28] %1
//! uniform_store[30] %2    =>    %3 = copy %1, %2; uniform_store[28] %3
//! ```

use cranelift_entity::SecondaryMap;
use nir_backend::{Kind, Source, Value};

use crate::op::{self, Instruction, Op, Program, machine_operation};

/// How many earlier stores of a block to look through for a neighbour.
const WINDOW: usize = 8;

/// Where the registers of a value are decided.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Placement {
    /// It can go anywhere.
    Free,
    /// It is the part of a vector that starts at this half.
    Part(Value, u8),
    #[default]
    Unknown,
}

#[derive(Clone, Copy)]
struct Store {
    position: usize,
    first: u16,
    data: Source,
}

pub(crate) fn merge_uniform_stores(program: &mut Program) {
    let mut placements = placements(program);
    for block in program.layout.clone() {
        let (mut code, mut earlier) = (Vec::<Option<Instruction>>::new(), Vec::<Store>::new());
        for mut instruction in std::mem::take(&mut program.blocks[block].instructions) {
            if let Some(&Op::StoreUniform(first)) = instruction.operation() {
                let store = Store { position: code.len(), first, data: instruction.operands[0].source };
                // An earlier store must not move past one that overwrites it.
                let end = |store: &Store| store.first + u16::from(program.size_of(store.data));
                earlier.retain(|other| end(other) <= first || end(&store) <= other.first);
                let pair = |other: &Store| {
                    [[*other, store], [store, *other]].into_iter().find(|pair| can_merge(program, &placements, pair))
                };
                let mut recent = earlier.iter().enumerate().rev().take(WINDOW);
                if let Some((index, pair)) = recent.find_map(|(index, other)| Some((index, pair(other)?))) {
                    code[earlier.remove(index).position] = None;
                    for value in pair.iter().filter_map(|store| store.data.register()) {
                        placements[value] = Placement::Unknown;
                    }
                    let (both, line) =
                        (program.new_value(op::shape(2 * program.size_of(store.data))), instruction.line);
                    code.push(Some(Instruction::new(
                        Kind::Copy,
                        [both.into()],
                        pair.map(|store| store.data.into()),
                        line,
                    )));
                    instruction =
                        Instruction::new(Kind::Target(Op::StoreUniform(pair[0].first)), [], [both.into()], line);
                } else {
                    earlier.push(store);
                }
            }
            code.push(Some(instruction));
        }
        program.blocks[block].instructions = code.into_iter().flatten().collect();
    }
}

fn can_merge(program: &Program, placements: &SecondaryMap<Value, Placement>, [low, high]: &[Store; 2]) -> bool {
    let size = program.size_of(low.data);
    let placement = |store: &Store| store.data.register().map_or(Placement::Free, |value| placements[value]);
    let are_neighbours = low.first.is_multiple_of(2) && high.first == low.first + u16::from(size);
    let needs_no_move = match (placement(low), placement(high)) {
        (Placement::Free, Placement::Free) => low.data != high.data || low.data.register().is_none(),
        (Placement::Part(vector, offset), high) => {
            offset % (2 * size) == 0 && high == Placement::Part(vector, offset + size)
        }
        _ => false,
    };
    size <= 2 && size == program.size_of(high.data) && are_neighbours && needs_no_move
}

fn placements(program: &Program) -> SecondaryMap<Value, Placement> {
    let mut placements = SecondaryMap::new();
    for instruction in program.instructions() {
        let results = instruction.results.iter().map(|result| result.value);
        if machine_operation(instruction).is_some() {
            for value in results {
                placements[value] = Placement::Free;
            }
        } else if let (Kind::Copy, [whole]) = (&instruction.kind, &instruction.operands[..])
            && let Some(vector) = whole.register()
        {
            let mut offset = 0;
            for value in results {
                placements[value] = Placement::Part(vector, offset);
                offset += program.values[value].size;
            }
        }
    }
    placements
}

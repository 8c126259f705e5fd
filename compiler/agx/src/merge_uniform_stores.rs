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
enum Home {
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
    let mut homes = homes(program);
    for block in program.layout.clone() {
        let (mut code, mut earlier) = (Vec::<Option<Instruction>>::new(), Vec::<Store>::new());
        for mut instruction in std::mem::take(&mut program.blocks[block].instructions) {
            if let Some(&Op::StoreUniform(first)) = instruction.operation() {
                let store = Store { position: code.len(), first, data: instruction.operands[0].source };
                // An earlier store must not move past one that overwrites it.
                let end = |store: &Store| store.first + u16::from(program.size_of(store.data));
                earlier.retain(|other| end(other) <= first || end(&store) <= other.first);
                let pair = |other: &Store| {
                    [[*other, store], [store, *other]].into_iter().find(|pair| can_merge(program, &homes, pair))
                };
                match earlier
                    .iter()
                    .enumerate()
                    .rev()
                    .take(WINDOW)
                    .find_map(|(index, other)| Some((index, pair(other)?)))
                {
                    Some((index, pair)) => {
                        code[earlier.remove(index).position] = None;
                        pair.iter()
                            .filter_map(|store| store.data.register())
                            .for_each(|value| homes[value] = Home::Unknown);
                        let both = program.new_value(op::shape(2 * program.size_of(store.data)));
                        let line = instruction.line;
                        code.push(Some(Instruction::new(
                            Kind::Copy,
                            [both.into()],
                            pair.map(|store| store.data.into()),
                            line,
                        )));
                        instruction =
                            Instruction::new(Kind::Target(Op::StoreUniform(pair[0].first)), [], [both.into()], line);
                    }
                    None => earlier.push(store),
                }
            }
            code.push(Some(instruction));
        }
        program.blocks[block].instructions = code.into_iter().flatten().collect();
    }
}

fn can_merge(program: &Program, homes: &SecondaryMap<Value, Home>, [low, high]: &[Store; 2]) -> bool {
    let size = program.size_of(low.data);
    let home = |store: &Store| store.data.register().map_or(Home::Free, |value| homes[value]);
    let are_neighbours = low.first.is_multiple_of(2) && high.first == low.first + u16::from(size);
    let needs_no_move = match (home(low), home(high)) {
        (Home::Free, Home::Free) => low.data != high.data || low.data.register().is_none(),
        (Home::Part(vector, offset), high) => offset % (2 * size) == 0 && high == Home::Part(vector, offset + size),
        _ => false,
    };
    size <= 2 && size == program.size_of(high.data) && are_neighbours && needs_no_move
}

fn homes(program: &Program) -> SecondaryMap<Value, Home> {
    let mut homes = SecondaryMap::new();
    for instruction in program.instructions() {
        let results = instruction.results.iter().map(|result| result.value);
        if machine_operation(instruction).is_some() {
            results.for_each(|value| homes[value] = Home::Free);
        } else if let (Kind::Copy, [whole]) = (&instruction.kind, &instruction.operands[..])
            && let Some(vector) = whole.register()
        {
            results.fold(0, |offset, value| {
                homes[value] = Home::Part(vector, offset);
                offset + program.values[value].size
            });
        }
    }
    homes
}

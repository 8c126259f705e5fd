//! Moves whole webs to the class of spill slots, with a reload before each operation that reads one and a store after
//! each that writes one.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::coalesce::{Web, Webs};
use super::isolate::Copies;
use super::pressure::Pressure;
use crate::{Class, Instruction, Program, Registers, Shape, Value};

/// Tuples don't pack perfectly, so each round lowers the pressure by this many registers more than the last did.
const SLACK_PER_ROUND: u32 = 4;
const MOST_ROUNDS: u32 = 16;

pub(super) struct Spiller {
    /// Later values are those of reloads and stores, which must stay in registers.
    spillable_values: usize,
    /// By class.
    rounds: Vec<u32>,
    /// By class of slots: the registers reserved for a move to or from a slot that cannot be made directly.
    temporaries: Vec<Option<Registers>>,
}

impl Spiller {
    pub(super) fn new<O>(program: &Program<O>) -> Self {
        let classes = program.classes.len();
        Self { spillable_values: program.values.len(), rounds: vec![0; classes], temporaries: vec![None; classes] }
    }

    pub(super) fn temporary(&self, slots: Class) -> Option<Registers> {
        self.temporaries[slots.index()]
    }

    /// Lowers the pressure on `class`. Tells whether to try again.
    pub(super) fn spill<O>(
        &mut self,
        program: &mut Program<O>,
        class: Class,
        webs: &Webs,
        pressure: &Pressure,
    ) -> bool {
        let round = &mut self.rounds[class.index()];
        let Some(slots) = program.classes[class.index()].spills_to else { return false };
        let room: usize = [class, slots].iter().map(|class| program.classes[class.index()].general.len()).sum();
        if *round == MOST_ROUNDS || pressure.peak(class) as usize > room {
            return false;
        }
        let description = &mut program.classes[class.index()];
        if *round == 0 {
            let size = description.widest_move;
            description.general.end = (description.general.end / u16::from(size) - 1) * u16::from(size);
            self.temporaries[slots.index()] = Some(Registers { class, first: description.general.end, size });
        }
        let limit = pressure.peak(class).min(description.general.len() as u32).saturating_sub(*round * SLACK_PER_ROUND);
        *round += 1;
        for web in choose(program, webs.of_class(class), pressure.of_class(class).to_vec(), limit) {
            for &(value, _) in web.members.iter().filter(|member| member.0.index() < self.spillable_values) {
                program.values[value].class = slots;
            }
        }
        for block in std::mem::take(&mut program.layout) {
            program.start_block(block);
            for instruction in std::mem::take(&mut program.blocks[block].instructions) {
                append_with_transfers(program, instruction, class, slots);
            }
        }
        true
    }
}

/// The webs that are used least for their length, as many as bring `live` down to `limit`.
fn choose<'a, O>(
    program: &Program<O>,
    webs: impl Iterator<Item = &'a Web>,
    mut live: Vec<u32>,
    limit: u32,
) -> Vec<&'a Web> {
    let costs = access_costs(program);

    let mut webs: Vec<_> = webs.filter(|web| !web.is_fixed()).collect();
    webs.sort_by_cached_key(|web| {
        let cost: u64 = web.members.iter().map(|member| costs[member.0]).sum();
        let length: usize = web.segments().map(|segment| segment.positions().len()).sum();
        (cost << 20) / (length as u64 + 1)
    });
    let mut chosen = Vec::new();
    for web in webs {
        if web.segments().any(|segment| live[segment.positions()].iter().any(|&count| count > limit)) {
            for position in web.segments().flat_map(|segment| segment.positions()) {
                live[position] -= 1;
            }
            chosen.push(web);
        }
    }
    chosen
}

/// How much would be stored and reloaded for each value, counting more in loops.
fn access_costs<O>(program: &Program<O>) -> SecondaryMap<Value, u64> {
    let mut costs = SecondaryMap::new();
    let depths = program.loop_depths();
    for (block, contents) in &program.blocks {
        for instruction in contents.instructions.iter().filter(|instruction| instruction.operation().is_some()) {
            for value in instruction.uses().chain(instruction.results.iter().map(|result| result.value)) {
                costs[value] += u64::from(program.values[value].size) << (2 * depths[block].min(4));
            }
        }
    }
    costs
}

/// A copy can reach a slot itself, but an operation needs registers.
fn append_with_transfers<O>(program: &mut Program<O>, mut instruction: Instruction<O>, class: Class, slots: Class) {
    let (mut reloads, mut stores) = (Copies::default(), Copies::default());
    if instruction.operation().is_some() {
        let mut in_register = |value: Value| {
            let shape = program.values[value];
            (shape.class == slots).then(|| program.new_value(Shape { class, ..shape }))
        };
        for operand in &mut instruction.operands {
            if let Some(temporary) = operand.register().and_then(&mut in_register) {
                reloads.add(temporary, std::mem::replace(&mut operand.source, temporary.into()), instruction.line);
            }
        }
        for result in &mut instruction.results {
            if let Some(temporary) = in_register(result.value) {
                stores.add(std::mem::replace(&mut result.value, temporary), temporary.into(), instruction.line);
            }
        }
    }
    program.extend(reloads.take().into_iter().chain([instruction]).chain(stores.take()));
}

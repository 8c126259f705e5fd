//! The memory that a driver fills for a dispatch, as one more buffer.
//!
//! A descriptor set has 16 bytes a buffer. Which buffer is where follows from the application's layout, which no dump
//! prints. So the buffers of the run stand for that layout.

use std::collections::{BTreeMap, BTreeSet};

use nir_backend::Error;
use nir_eval::Dispatch;
use nir_ir::Shader;
use nir_ir::ops::HeaderKey;

use crate::in_header;

/// The highest number that survives in a descriptor. RADV clears bit 46 of the address for a scalar load.
const LAST_SPARE_NUMBER: u32 = (1 << 14) - 2;
const SETS: u32 = LAST_SPARE_NUMBER / Dispatch::BUFFERS_PER_SET;
/// From here on, numbers are free for the buffers that cannot stay at their own address.
const FIRST_SPARE_NUMBER: u32 = SETS * Dispatch::BUFFERS_PER_SET;
const ALIGNMENT: usize = 64;

/// Where a buffer's descriptor is. The order is that of a layout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    set: u32,
    binding: u32,
    element: u32,
}

impl Slot {
    fn of(number: u32) -> Self {
        let (element, rest) = (number / Dispatch::BUFFERS_PER_ELEMENT, number % Dispatch::BUFFERS_PER_ELEMENT);
        Self { set: rest / Dispatch::BUFFERS_PER_SET, binding: rest % Dispatch::BUFFERS_PER_SET, element }
    }

    fn number(self) -> u32 {
        self.element * Dispatch::BUFFERS_PER_ELEMENT + self.set * Dispatch::BUFFERS_PER_SET + self.binding
    }
}

pub(crate) struct Tables<'a> {
    pub dispatch: &'a mut Dispatch,
    pub assumptions: &'a mut Vec<String>,
    /// The buffers that only the run has.
    added: BTreeMap<u32, Vec<u8>>,
    /// The buffers that have another number in the run.
    moved: BTreeMap<u32, u32>,
}

impl<'a> Tables<'a> {
    pub(crate) fn new(dispatch: &'a mut Dispatch, assumptions: &'a mut Vec<String>) -> Self {
        Self { dispatch, assumptions, added: BTreeMap::new(), moved: BTreeMap::new() }
    }

    pub(crate) fn has(&self, number: u32) -> bool {
        self.dispatch.buffers.contains_key(&number) || self.added.contains_key(&number)
    }

    pub(crate) fn renumber(&mut self, number: u32, number_in_run: u32) {
        self.moved.insert(number, number_in_run);
    }

    pub(crate) fn add_buffer(&mut self, number: u32, bytes: Vec<u8>) {
        self.added.insert(number, bytes);
    }

    /// Adds a table, and gives its address. A load may be widened, so zeros follow it.
    pub(crate) fn add(&mut self, table: &[u8]) -> u64 {
        let bytes = self.added.entry(Dispatch::DRIVER_TABLES).or_insert_with(|| vec![0; ALIGNMENT]);
        let address = Dispatch::address_of(Dispatch::DRIVER_TABLES) + bytes.len() as u64;
        bytes.extend(table);
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT) + ALIGNMENT, 0);
        address
    }

    /// Gives a buffer a number that is free, and low enough for a descriptor.
    pub(crate) fn move_buffer(&mut self, number: u32) -> Result<(), Error> {
        let first = self.moved.values().max().map_or(FIRST_SPARE_NUMBER, |last| last + 1);
        let spare = (first..=LAST_SPARE_NUMBER).find(|&spare| !self.has(spare));
        self.moved.insert(number, spare.ok_or_else(|| Error::new(None, "the run has too many buffers"))?);
        Ok(())
    }

    fn slots(&self) -> BTreeSet<Slot> {
        self.dispatch.buffers.range(..Dispatch::DRIVER_TABLES).map(|(&number, _)| Slot::of(number)).collect()
    }

    /// The sets that the run has buffers of.
    pub(crate) fn sets(&self) -> BTreeSet<u32> {
        self.slots().into_iter().map(|slot| slot.set).collect()
    }

    /// Adds a descriptor set, and gives its address. A descriptor is a buffer's address, its size, and `last_word`.
    /// That of a buffer which the run lacks leads to where it would be, so that using it stops the run.
    pub(crate) fn add_set(&mut self, shader: &Shader, set: u32, last_word: u32) -> Result<u64, Error> {
        if set >= SETS {
            return Err(Error::new(
                None,
                format!("a run has only the first {SETS} descriptor sets, and not set {set}"),
            ));
        }
        let mut table = Vec::new();
        for slot in self.layout(shader, set)? {
            if slot.element > 0 {
                self.move_buffer(slot.number())?;
            }
            let number = *self.moved.get(&slot.number()).unwrap_or(&slot.number());
            let size = self.dispatch.buffers.get(&slot.number()).and_then(|bytes| u32::try_from(bytes.len()).ok());
            table.extend(Dispatch::address_of(number).to_le_bytes());
            table.extend([size.unwrap_or(u32::MAX), last_word].map(u32::to_le_bytes).concat());
        }
        Ok(self.add(&table))
    }

    /// The descriptors of a set, in order. A binding that the layout skips takes no room. So if the run has all the
    /// buffers that the shader declares, a gap is taken for that, and otherwise for a buffer that was left out.
    fn layout(&mut self, shader: &Shader, set: u32) -> Result<BTreeSet<Slot>, Error> {
        let mut slots = self.slots();
        let given = slots.iter().filter(|slot| slot.element == 0).count();
        let mut declared = 0;
        for key in [HeaderKey::num_ssbos, HeaderKey::num_ubos] {
            declared += in_header(shader.header.count(key))?.map_or(0, |count| count as usize);
        }
        slots.retain(|slot| slot.set == set);
        let bindings: BTreeSet<u32> = slots.iter().map(|slot| slot.binding).collect();
        let end = bindings.last().map_or(0, |last| last + 1);
        let skips_gaps = declared > 0 && given >= declared && bindings.len() < end as usize;
        if skips_gaps {
            let list: Vec<_> = bindings.iter().map(u32::to_string).collect();
            self.assume(format!("the layout of set {set} has only the bindings {}", list.join(", ")));
        }
        let absent = if skips_gaps { end } else { 0 }..Dispatch::BUFFERS_PER_SET;
        slots.extend(absent.map(|binding| Slot { set, binding, element: 0 }));
        Ok(slots)
    }

    pub(crate) fn assume(&mut self, assumption: String) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// Lets `execute` work on the run's buffers together with the tables.
    pub(crate) fn lend(self, execute: impl FnOnce(&mut Dispatch) -> Result<(), Error>) -> Result<(), Error> {
        let number_in_run = |number: &u32| *self.moved.get(number).unwrap_or(number);
        let mut run = Dispatch { groups: self.dispatch.groups, buffers: self.added };
        for (number, bytes) in &mut self.dispatch.buffers {
            run.buffers.insert(number_in_run(number), std::mem::take(bytes));
        }
        let outcome = execute(&mut run);
        for (number, bytes) in &mut self.dispatch.buffers {
            *bytes = run.buffers.remove(&number_in_run(number)).unwrap_or_default();
        }
        outcome.map_err(|mut error| {
            for (number, spare) in &self.moved {
                if error.message.contains(&format!("buffer {spare}")) {
                    error.message += &format!(" (buffer {number} runs as buffer {spare})");
                }
            }
            error
        })
    }
}

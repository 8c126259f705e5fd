//! The state of one wave, and checked access to its registers.

use std::ops::Range;

use super::Fault;
use super::float::Mode;
use crate::isa::{Counter, EXEC, NULL, Operand, SCC, Type, VCC, Wait, Wave};

const JUNK: u32 = 0xdead_beef;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Running,
    AtBarrier,
    Ended,
}

/// The units that serve memory operations. Scalar loads return in any order, the others in the order of issue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Scalar,
    DataShare,
    Vector,
}

/// An operation that has been issued and not waited for.
struct InFlight {
    unit: Unit,
    registers: Range<u16>,
    lanes: u64,
}

pub(super) struct Wavefront {
    pub size: Wave,
    pub status: Status,
    pub pc: u64,
    pub scc: bool,
    pub mode: Mode,
    pub scalars: [u32; 128],
    pub vectors: Vec<[u32; 64]>,
    /// Each lane's private memory, grown as it is touched.
    pub scratch: Vec<Vec<u8>>,
    /// Whether each half of the scratch base has been set.
    pub scratch_base_set: [bool; 2],
    pub has_just_written_exec: bool,
    /// Oldest first.
    in_flight: Vec<InFlight>,
}

pub(super) fn lanes_of(mask: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |lane| mask >> lane & 1 != 0)
}

impl Wavefront {
    pub(super) fn new(size: Wave) -> Self {
        Self {
            size,
            status: Status::Running,
            pc: 0,
            scc: false,
            mode: Mode::default(),
            scalars: [JUNK; 128],
            vectors: vec![[JUNK; 64]; 256],
            scratch: vec![Vec::new(); 64],
            scratch_base_set: [false; 2],
            has_just_written_exec: false,
            in_flight: Vec::new(),
        }
    }

    pub(super) fn mask(&self, first: u8) -> u64 {
        self.read(Operand::Scalar(first, self.size.mask_size()), Type::Mask, 0)
    }

    pub(super) fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// One 32-bit register of an operand.
    pub(super) fn word(&self, operand: Operand, index: u8, lane: usize) -> u32 {
        match operand {
            Operand::Scalar(NULL, _) | Operand::Off => 0,
            Operand::Scalar(SCC, _) => self.scc.into(),
            Operand::Scalar(status @ 128.., _) => (self.mask(if status == 251 { VCC } else { EXEC }) == 0).into(),
            Operand::Scalar(first, _) => self.scalars[usize::from(first + index)],
            Operand::Vector(first, _) => self.vectors[usize::from(first + index)][lane],
            constant => constant.constant_value(Type::U32).unwrap_or(0) as u32,
        }
    }

    pub(super) fn set_word(&mut self, operand: Operand, index: u8, lane: usize, word: u32) {
        match operand {
            Operand::Scalar(first @ ..128, _) if first != NULL => self.scalars[usize::from(first + index)] = word,
            Operand::Vector(first, _) => self.vectors[usize::from(first + index)][lane] = word,
            _ => {}
        }
    }

    /// An operand of at most 64 bits.
    pub(super) fn read(&self, operand: Operand, read_as: Type, lane: usize) -> u64 {
        operand.constant_value(read_as).unwrap_or_else(|| {
            let high = if operand.registers().len() > 1 { self.word(operand, 1, lane) } else { 0 };
            u64::from(high) << 32 | u64::from(self.word(operand, 0, lane))
        })
    }

    pub(super) fn write(&mut self, operand: Operand, lane: usize, value: u64) {
        for index in 0..operand.registers().len().min(2) {
            self.set_word(operand, index as u8, lane, (value >> (32 * index)) as u32);
        }
    }

    pub(super) fn set_scalars(&mut self, first: u8, count: u8, value: u64) {
        self.write(Operand::Scalar(first, count), 0, value);
    }

    /// Fails if a load into these lanes of any of `operands` is in flight.
    pub(super) fn require_loaded(&self, operands: &[Operand], lanes: u64) -> Result<(), Fault> {
        self.require_loaded_except(None, operands, lanes)
    }

    fn require_loaded_except(&self, exempt: Option<Unit>, operands: &[Operand], lanes: u64) -> Result<(), Fault> {
        for operand in operands {
            let registers = operand.registers();
            let clashes = |load: &InFlight| {
                let overlaps = load.registers.start < registers.end && registers.start < load.registers.end;
                overlaps && Some(load.unit) != exempt && (load.unit == Unit::Scalar || load.lanes & lanes != 0)
            };
            if self.in_flight.iter().any(clashes) {
                return Err(format!("a load into {operand} has not been waited for"));
            }
        }
        Ok(())
    }

    /// Records an operation that `s_waitcnt` counts. `result` is off for a store.
    pub(super) fn issue(&mut self, unit: Unit, result: Operand) -> Result<(), Fault> {
        let lanes = self.exec();
        self.require_loaded_except(Some(unit).filter(|&unit| unit != Unit::Scalar), &[result], lanes)?;
        // A counter cannot pass its largest value: the wave stalls instead.
        self.retire(unit, Wait::NONE.0[Counter::Vm as usize] - 1);
        let registers = result.registers();
        if unit != Unit::Scalar || !registers.is_empty() {
            self.in_flight.push(InFlight { unit, registers, lanes });
        }
        Ok(())
    }

    pub(super) fn wait(&mut self, wait: Wait) {
        for (counter, limit) in wait.limits() {
            match counter {
                Counter::Vm => self.retire(Unit::Vector, limit),
                Counter::Lgkm if limit == 0 => self.in_flight.retain(|operation| operation.unit == Unit::Vector),
                Counter::Lgkm => self.retire(Unit::DataShare, limit),
                Counter::Export => {}
            }
        }
    }

    /// Completes all but the newest `kept` operations of a unit that works in order.
    fn retire(&mut self, unit: Unit, kept: u8) {
        let issued = self.in_flight.iter().filter(|operation| operation.unit == unit).count();
        let mut excess = if unit == Unit::Scalar { 0 } else { issued.saturating_sub(kept.into()) };
        self.in_flight.retain(|operation| {
            let completes = operation.unit == unit && excess > 0;
            excess -= usize::from(completes);
            !completes
        });
    }
}

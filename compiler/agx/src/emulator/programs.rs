//! A main program and its preamble, and the order in which their SIMD groups run.

use std::cell::OnceCell;
use std::ops::Range;

use super::device::Device;
use super::fault::Fault;
use super::simd_group::SimdGroup;
use super::step::Pause;
use crate::constant_table::ConstantTable;
use crate::isa::{self, Instruction, LANES};

/// Where the code stopped.
pub(crate) struct Stop {
    /// The preamble's follow those of the main program.
    pub offset: usize,
    pub is_in_preamble: bool,
    pub fault: Fault,
}

/// With its length.
type Decoded = (Instruction, usize);

/// A main program and then its preamble, decoded as they are reached.
pub(crate) struct Programs {
    code: Vec<u8>,
    main_length: usize,
    constants: ConstantTable,
    /// Whether the main program may end without a `stop`, as the driver's next shader part follows.
    falls_through: bool,
    decoded: Vec<OnceCell<Option<Box<Decoded>>>>,
}

impl Programs {
    pub(crate) fn new(main: &[u8], preamble: &[u8], falls_through: bool) -> Self {
        let (preamble, constants) = ConstantTable::split_off(preamble).unwrap_or((preamble, ConstantTable::default()));
        let code = [main, preamble].concat();
        Self { decoded: vec![OnceCell::new(); code.len()], code, main_length: main.len(), constants, falls_through }
    }

    fn extent(&self, is_preamble: bool) -> Range<usize> {
        if is_preamble { self.main_length..self.code.len() } else { 0..self.main_length }
    }

    pub(crate) fn instruction(&self, offset: usize) -> Option<&Decoded> {
        let decode = || isa::decode(&self.code[offset..self.extent(offset >= self.main_length).end]).map(Box::new);
        self.decoded.get(offset)?.get_or_init(decode).as_deref()
    }

    /// The offset at which the exported registers are taken. No instruction has it.
    pub(crate) fn hand_over_offset(&self) -> usize {
        self.code.len()
    }

    /// The fault, as a sentence about the instruction at `offset`.
    pub(crate) fn explain(&self, offset: usize, fault: &Fault) -> String {
        match self.instruction(offset).filter(|_| !matches!(fault, Fault::NoStop)) {
            Some((instruction, _)) => format!("`{instruction}` {fault}"),
            None if matches!(fault, Fault::NotWaitedFor { .. }) => format!("the next shader part {fault}"),
            None => fault.to_string(),
        }
    }

    /// Runs the preamble once, and then each workgroup.
    pub(crate) fn run(&self, device: &mut Device, groups: [u32; 3]) -> Result<(), Stop> {
        for (half, bits) in self.constants.uniforms() {
            device.uniforms[half] = Some(bits);
        }
        if !self.extent(true).is_empty() {
            let mut threads = SimdGroup::new(0, 1);
            threads.offset = self.main_length;
            while self.resume(&mut threads, true, device)? == Pause::Barrier {}
        }
        let [width, height, depth] = if groups.contains(&0) { [0; 3] } else { groups };
        let ids = (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
        for (index, id) in (0..).zip(ids) {
            device.group = id;
            self.run_workgroup(index * u64::from(device.threads()), device)?;
        }
        Ok(())
    }

    /// Runs a workgroup's SIMD groups in turn, from barrier to barrier.
    fn run_workgroup(&self, first_thread: u64, device: &mut Device) -> Result<(), Stop> {
        device.host.start_workgroup();
        let (count, mut running) = (device.threads() as usize, Vec::new());
        for first in (0..count).step_by(LANES) {
            let mut threads = SimdGroup::new(first_thread + first as u64, count - first);
            threads.take_inputs(device);
            running.push(threads);
        }
        while !running.is_empty() {
            for mut threads in std::mem::take(&mut running) {
                if self.resume(&mut threads, false, device)? == Pause::Barrier {
                    running.push(threads);
                }
            }
        }
        Ok(())
    }

    /// Runs `threads` up to their next barrier or their end.
    fn resume(&self, threads: &mut SimdGroup, is_in_preamble: bool, device: &mut Device) -> Result<Pause, Stop> {
        let extent = self.extent(is_in_preamble);
        loop {
            if threads.offset == extent.end && self.falls_through && !is_in_preamble {
                let offset = self.hand_over_offset();
                let outcome = threads.hand_over(offset, device);
                return outcome.map(|()| Pause::Finished).map_err(|fault| Stop { offset, is_in_preamble, fault });
            }
            if !extent.contains(&threads.offset) {
                return Err(Stop { offset: threads.offset.max(extent.start), is_in_preamble, fault: Fault::NoStop });
            }
            let offset = threads.offset;
            let step = self.step(threads, device).map_err(|fault| Stop { offset, is_in_preamble, fault })?;
            if let Some(pause) = step {
                return Ok(pause);
            }
        }
    }

    fn step(&self, threads: &mut SimdGroup, device: &mut Device) -> Result<Option<Pause>, Fault> {
        let (instruction, length) = self.instruction(threads.offset).ok_or(Fault::Undecodable)?;
        device.host.step(threads.offset, threads.present)?;
        threads.record_sources(instruction, device);
        let pause = threads.step(instruction, *length, device)?;
        threads.record_result(instruction, device);
        Ok(pause)
    }
}

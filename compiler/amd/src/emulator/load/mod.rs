//! Makes a whole program, the driver's or ours, ready to run in the world of a verification.

mod arguments;
mod compute;
mod driver;
mod merged;
mod own;
mod stand_ins;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use nir_eval::alu::Components;
use nir_eval::machine::{Argument, Call, Code, Fault, Launch, World};
use nir_ir::attribute::InterpMode;
use nir_ir::ops::Intrinsic;

use super::hosted::DRIVER_TABLE;
use super::launch::Position;
use super::wavefront::lanes_of;
use super::{Bindings, Device, Hosted, Program, Wavefront};
use crate::abi;
use crate::abi::compute::{TRAP_WAVE_INDEX_SHIFT, TRAP_Z_SHIFT};
use crate::isa::{EXEC, Generation, Operand, Type};
pub use driver::{Listing, ListingLine, emulate_listing, load_listing};
pub(crate) use merged::load_merged;
pub(crate) use own::load_own;

/// Any word that is neither junk nor a likely result.
const PRIMITIVE_MASK: u32 = 0x0a71_0000;

/// What some registers hold when a wave starts.
#[derive(Clone, Copy)]
enum Content {
    /// What the NIR reads by that number.
    Argument(Argument),
    Constant(u64),
    /// From that component on.
    SystemValue(Intrinsic, u8),
    /// With two words for each component.
    WideSystemValue(Intrinsic),
    Barycentrics(Intrinsic, InterpMode),
    /// `ttmp7`.
    WorkgroupYAndZ,
    /// From that axis on.
    LocalId(u8),
    PackedLocalId,
    /// `tg_size`.
    WaveInfo,
    /// `ttmp8`.
    WaveIndex,
}

struct Loaded {
    program: Program,
    registers: Vec<(Operand, Content)>,
    /// Only our own code has these.
    bindings: Option<Bindings>,
    /// By offset, where the driver has printed the instructions.
    texts: BTreeMap<u32, String>,
    constant_data: Option<Vec<u8>>,
    assumptions: Vec<String>,
}

impl Content {
    /// One of its words, if that depends on nothing outside the workgroup.
    fn word_at(self, index: u8, position: Position) -> Option<u32> {
        Some(match self {
            Self::Constant(value) => value.unbounded_shr(32 * u32::from(index)) as u32,
            Self::LocalId(axis) => *position.local_id().get(usize::from(axis) + usize::from(index))?,
            Self::PackedLocalId => position.packed_id(),
            Self::WaveInfo => position.wave_info(),
            Self::WaveIndex => position.wave_index() << TRAP_WAVE_INDEX_SHIFT,
            _ => return None,
        })
    }

    fn word_in(self, index: u8, thread: u64, world: &mut dyn World) -> Option<u32> {
        let mut value = |intrinsic, component| world.system_value(intrinsic, component, thread) as u32;
        Some(match self {
            Self::Argument(argument) => world.argument(argument, index, thread),
            Self::SystemValue(intrinsic @ Intrinsic::load_front_face, _) => {
                if value(intrinsic, 0) & 1 != 0 { 1f32 } else { -1f32 }.to_bits()
            }
            Self::SystemValue(intrinsic @ Intrinsic::load_pixel_coord, _) => {
                value(intrinsic, 0) & 0xffff | value(intrinsic, 1) << 16
            }
            Self::WorkgroupYAndZ => {
                value(Intrinsic::load_workgroup_id, 1) | value(Intrinsic::load_workgroup_id, 2) << TRAP_Z_SHIFT
            }
            Self::SystemValue(intrinsic, first) => value(intrinsic, first + index),
            Self::WideSystemValue(intrinsic) => {
                (world.system_value(intrinsic, index / 2, thread) >> (32 * (index % 2))) as u32
            }
            Self::Barycentrics(point, mode) => *world.barycentrics(point, mode, thread).get(usize::from(index))?,
            _ => return None,
        })
    }
}

impl Loaded {
    /// Fills in the arguments of the wave that starts with thread `first` of its workgroup. `outer` gives a word of what
    /// comes from outside that, for such a thread.
    fn start(
        &self,
        wave: &mut Wavefront,
        first: u32,
        local_size: [u32; 3],
        mut outer: impl FnMut(Content, u8, u32) -> Option<u32>,
    ) {
        let threads = wave.exec().count_ones();
        for &(registers, content) in &self.registers {
            for index in 0..registers.registers().len() as u8 {
                for lane in 0..if registers.is_vector() { threads } else { 1 } {
                    let position = Position { local_size, size: wave.size, thread: first + lane };
                    if let Some(word) = content.word_at(index, position).or_else(|| outer(content, index, first + lane))
                    {
                        wave.set_word(registers, index, lane as usize, word);
                    }
                }
            }
        }
    }

    /// The driver's listing doesn't say which of its scalar arguments is the primitive mask.
    fn primitive_masks(&self, wave: &Wavefront) -> Vec<u32> {
        if self.bindings.is_some() {
            return vec![PRIMITIVE_MASK];
        }
        let scalars = self.registers.iter().filter(|(registers, _)| !registers.is_vector());
        scalars.map(|&(registers, _)| wave.word(registers, 0, 0)).collect()
    }

    /// The waves of the workgroup that starts with thread `start`, each with its own first thread.
    fn start_workgroup(&self, launch: Launch, start: u64, world: &mut dyn World) -> Vec<(u64, Wavefront)> {
        let mut waves = Vec::new();
        for (first, mut wave) in self.program.waves(launch.threads()) {
            let outer = |content: Content, index, thread| content.word_in(index, start + u64::from(thread), world);
            self.start(&mut wave, first, launch.workgroup_size, outer);
            let first_thread = start + u64::from(first);
            let helpers = lanes_of(wave.exec()).filter(|&lane| world.is_helper(first_thread + lane as u64));
            wave.set_scalars(EXEC, 2, helpers.fold(wave.exec(), |exec, lane| exec & !(1 << lane)));
            waves.push((first_thread, wave));
        }
        waves
    }

    fn run_workgroup(&self, waves: &mut [(u64, Wavefront)], world: &mut dyn World) -> Result<(), Fault> {
        let Some(&(start, ref first)) = waves.first() else { return Ok(()) };
        let table = match self.program.generation {
            Generation::Rdna2 => first.read(Operand::Scalar(abi::DRIVER_TABLE, 2), Type::U64, 0),
            _ => DRIVER_TABLE,
        };
        let bindings = self.bindings.as_ref().map(|bindings| (bindings, table));
        let hosted = Hosted { world, bindings, primitive_masks: self.primitive_masks(first), first_thread: start };
        self.program.run_workgroup(waves, &mut Device::World(hosted))
    }
}

impl Code for Loaded {
    fn run(&self, world: &mut dyn World) -> Result<(), Fault> {
        let launch = world.launch();
        launch
            .workgroups()
            .try_for_each(|(start, _)| self.run_workgroup(&mut self.start_workgroup(launch, start, world), world))
    }

    fn describe(&self, offset: u32) -> Option<String> {
        let decoded = || Some(self.program.at(offset)?.as_ref().ok()?.0.to_string());
        self.texts.get(&offset).cloned().or_else(decoded)
    }

    fn lanes(&self) -> Option<u32> {
        Some(self.program.wave.lanes())
    }

    fn constant_data(&self) -> Option<&[u8]> {
        self.constant_data.as_deref()
    }

    fn assumptions(&self) -> Vec<String> {
        self.assumptions.clone()
    }

    fn stand_in(&self, call: &Call<'_>, world: &mut dyn World) -> Result<Option<Components>, Fault> {
        stand_ins::stand_in(call, world)
    }
}

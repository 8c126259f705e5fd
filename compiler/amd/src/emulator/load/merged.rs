//! Our own code of two merged stages. The halves run in turn, over one data share.

use nir_backend::{Binary, Error};
use nir_eval::alu::Components;
use nir_eval::machine::{Call, Code, Fault, World};
use nir_ir::Shader;

use super::{Loaded, own};
use crate::abi::{Given, Half, Launch};
use crate::isa::Operand;

struct Merged {
    first: Loaded,
    /// Its program has the bytes of the first half before its own, so that an offset names one instruction.
    second: Loaded,
    second_offset: u64,
    /// Each register that the first half leaves an output in, and the one in which the second takes it.
    passed: Vec<(Operand, Operand)>,
}

pub(crate) fn load_merged(halves: [(&Shader, Launch, &Binary); 2]) -> Result<Box<dyn Code>, Error> {
    let [(first, start, start_binary), (second, end, end_binary)] = halves;
    if [start.duties.half, end.duties.half] != [Some(Half::First), Some(Half::Second)] || start.wave != end.wave {
        return Err(Error::new(None, "the two stages have not been lowered to run as one program"));
    }
    let pair = |&(taken, given): &(Operand, Given)| match given {
        Given::Passed(location, channel) => Some((*start.interface.passed.get(&(location, channel))?, taken)),
        _ => None,
    };
    Ok(Box::new(Merged {
        passed: end.interface.arguments.iter().filter_map(pair).collect(),
        first: own::load(first, start, start_binary.code.clone())?,
        second: own::load(second, end, [&start_binary.code[..], &end_binary.code].concat())?,
        second_offset: start_binary.code.len() as u64,
    }))
}

impl Code for Merged {
    fn run(&self, world: &mut dyn World) -> Result<(), Fault> {
        let launch = world.launch();
        for (start, _) in launch.workgroups() {
            let mut ended = self.first.start_workgroup(launch, start, world);
            self.first.run_workgroup(&mut ended, world)?;
            let mut waves = self.second.start_workgroup(launch, start, world);
            for ((_, wave), (_, earlier)) in waves.iter_mut().zip(&ended) {
                wave.pc += self.second_offset;
                for &(left, taken) in &self.passed {
                    (0..launch.lanes as usize)
                        .for_each(|lane| wave.set_word(taken, 0, lane, earlier.word(left, 0, lane)));
                }
            }
            self.second.run_workgroup(&mut waves, world)?;
        }
        Ok(())
    }

    fn describe(&self, offset: u32) -> Option<String> {
        self.second.describe(offset)
    }

    fn lanes(&self) -> Option<u32> {
        self.second.lanes()
    }

    fn stand_in(&self, call: &Call<'_>, world: &mut dyn World) -> Result<Option<Components>, Fault> {
        self.second.stand_in(call, world)
    }
}

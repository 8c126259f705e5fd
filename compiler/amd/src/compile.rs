//! The pipeline.

use nir_backend::{Allocation, Compilation, Error, Prepared, Stages, allocate_loosely, prepare_for, remove_dead_code};
use nir_ir::Shader;

use crate::Chip;
use crate::abi::{FloatMode, Launch, wave_size};
use crate::combine::combine;
use crate::finish::{Frame, finish};
use crate::legalize::legalize;
use crate::literals::share_literals;
use crate::machine::{Op, Program, VGPR, VGPR_COUNT};
use crate::schedule::schedule;
use crate::select::{Rdna, select};

pub(crate) fn compile(chip: &Chip, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
    let nir = prepare(shader, stages)?;
    let (mut program, mut launch) = select(&nir, chip.generation, chip.placement(shader))?;
    let float_mode = FloatMode::new(nir.float_mode)?;
    // Each form of the program is freed once the next is made. Together they would take gigabytes for a huge shader.
    drop(nir);
    launch.notes.splice(1..1, chip.mismatch(shader));
    remove_dead_code(&mut program);
    stages.record("selected", &program);
    combine(&mut program, &launch, float_mode.may_scale_outputs());
    remove_dead_code(&mut program);
    stages.record("combined", &program);
    share_literals(&mut program);
    legalize(&mut program, launch.generation);
    schedule(&mut program);
    stages.record("legalized and scheduled", &program);
    let allocation = allocate_within_file(program, &launch)?;
    stages.record("allocated", &allocation);
    Ok(finish(allocation, &launch, shader.header.stage(), stages))
}

/// How to start what [`compile`] makes of `shader`.
pub(crate) fn launch_of(chip: &Chip, shader: &Shader) -> Result<Launch, Error> {
    Ok(select(&prepare(shader, &mut Stages::default())?, chip.generation, chip.placement(shader))?.1)
}

fn prepare(shader: &Shader, stages: &mut Stages) -> Result<Prepared, Error> {
    prepare_for(shader, &Rdna { wave: wave_size(&shader.header)? }, stages)
}

/// Several classes share the VGPR file. If they overflow it together, the ordinary values make room.
fn allocate_within_file(mut program: Program, launch: &Launch) -> Result<Allocation<Op>, Error> {
    loop {
        let allocation = allocate_loosely(&program, &|class, used| Frame::new(used, launch).room_for(class, used))?;
        match Frame::new(&allocation.registers_used, launch).vgprs.checked_sub(VGPR_COUNT.into()) {
            Some(excess @ 1..) => {
                let used = allocation.registers_used[usize::from(VGPR.0)];
                program.classes[usize::from(VGPR.0)].general.end = (used - excess) as u16;
            }
            _ => return Ok(allocation),
        }
    }
}

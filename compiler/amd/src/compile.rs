//! The pipeline.

use nir_backend::{Allocation, Compilation, Error, Needs, Stages, allocate, prepare, remove_dead_code};
use nir_eval::alu::FloatControls;
use nir_ir::{Header, Shader};

use crate::abi::{FloatMode, Launch};
use crate::combine::combine;
use crate::finish::{Frame, finish};
use crate::legalize::legalize;
use crate::machine::{Op, Program, VGPR, VGPR_COUNT};
use crate::schedule::schedule;
use crate::select::{lacks, select};

const NEEDS: Needs = Needs { driver_suffix: "_amd", abi_passes: &["radv_lower_abi"], lacks };

pub(crate) fn compile(shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
    let nir = prepare(shader, &NEEDS, stages)?;
    let (mut program, launch) = select(&nir)?;
    remove_dead_code(&mut program);
    stages.record("selected", &program);
    combine(&mut program, launch.wave, may_scale_outputs(&shader.header));
    remove_dead_code(&mut program);
    stages.record("combined", &program);
    legalize(&mut program);
    schedule(&mut program);
    stages.record("legalized and scheduled", &program);
    let allocation = allocate_within_file(&mut program, &launch)?;
    stages.record("allocated", &allocation);
    Ok(finish(&allocation, &launch, stages))
}

/// An output scale is ignored where denormals are kept, and loses the sign of a zero.
fn may_scale_outputs(header: &Header) -> bool {
    FloatMode::new(header) == FloatMode::DEFAULT && FloatControls::of(header).demands(32).is_empty()
}

/// Several classes share the VGPR file. If they overflow it together, the ordinary values make room.
fn allocate_within_file(program: &mut Program, launch: &Launch) -> Result<Allocation<Op>, Error> {
    loop {
        let allocation = allocate(program)?;
        match Frame::new(&allocation, launch).vgprs.checked_sub(VGPR_COUNT.into()) {
            Some(excess @ 1..) => {
                let used = allocation.registers_used[usize::from(VGPR.0)];
                program.classes[usize::from(VGPR.0)].general.end = (used - excess) as u16;
            }
            _ => return Ok(allocation),
        }
    }
}

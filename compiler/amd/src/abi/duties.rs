//! What a stage has to do besides its own instructions: find its lanes, wait for the stage before it, hand on its outputs.
//!
//! The hardware runs a vertex or evaluation shader and the control or geometry shader after it as one program. Each half
//! is compiled by itself here, as RADV does for shader objects. No header says how far a shader has been lowered, so its
//! instructions must tell.

use nir_backend::Prepared;
use nir_ir::Stage;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::Vendor;

/// The bytes of `merged_wave_info` that count the lanes of each half.
const FIRST_HALF_SHIFT: u32 = 0;
const SECOND_HALF_SHIFT: u32 = 8;

/// The lanes that run a shader.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StartingLanes {
    /// Those that the wave starts with.
    Launched,
    /// The shader works out by itself which of them have a vertex or a primitive.
    All,
    /// As many as the byte at this bit of `merged_wave_info` says.
    Counted(u32),
}

/// Where `store_output` and its kin leave their values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outlet {
    Exports,
    /// For the second half.
    Registers,
    /// Buffers of our own ABI.
    Rings,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Half {
    First,
    Second,
}

#[derive(Clone, Copy)]
pub(crate) struct Duties {
    /// Which of two merged stages it is, if the driver has made it one.
    pub half: Option<Half>,
    pub lanes: StartingLanes,
    pub outlet: Outlet,
    /// Whether it must wait for what all waves of the first half leave in the data share.
    pub awaits_first_half: bool,
}

impl Duties {
    pub(super) fn of(nir: &Prepared, stage: Stage) -> Self {
        let body = nir.main();
        let intrinsics = || body.instrs().filter_map(|instr| body.op(instr).intrinsic());
        let has = |wanted: &[Intrinsic]| intrinsics().any(|intrinsic| wanted.contains(&intrinsic));
        let alone = |lanes, outlet| Self { half: None, lanes, outlet, awaits_first_half: false };
        if matches!(stage, Stage::Fragment | Stage::Compute | Stage::Kernel) {
            return alone(StartingLanes::Launched, Outlet::Exports);
        }
        let is_from_driver = body.instrs().any(|instr| body.op(instr).vendor() == Some(Vendor::Amd));
        let is_primitive_shader = has(&[export_amd, export_row_amd, export_primitive_amd]);
        let picks_lanes = has(&[is_subgroup_invocation_lt_amd, alloc_vertices_and_primitives_amd]);
        let has_generic_outputs = has(&[store_per_vertex_output, emit_vertex, emit_vertex_with_counter])
            || has(&[store_output]) && !is_primitive_shader;
        match stage {
            Stage::Vertex | Stage::TessEvaluation | Stage::Mesh if picks_lanes || has(&[sendmsg_amd]) => {
                alone(StartingLanes::All, Outlet::Exports)
            }
            Stage::Vertex | Stage::TessEvaluation => {
                let is_merged = match nir.shader.header.next_stage() {
                    _ if has(&[store_shared, store_shared2_amd]) => true,
                    // A control shader with as many outputs as inputs takes its own vertex from registers.
                    Some(Stage::TessControl) => is_from_driver || !has(&[store_output]),
                    Some(Stage::Geometry) => !has(&[store_output]),
                    _ => false,
                };
                if !is_merged {
                    return alone(StartingLanes::Launched, Outlet::Exports);
                }
                Self { half: Some(Half::First), ..alone(StartingLanes::Counted(FIRST_HALF_SHIFT), Outlet::Registers) }
            }
            Stage::TessControl | Stage::Geometry if is_from_driver && !has_generic_outputs => Self {
                half: Some(Half::Second),
                lanes: if picks_lanes { StartingLanes::All } else { StartingLanes::Counted(SECOND_HALF_SHIFT) },
                outlet: Outlet::Exports,
                // With NGG, a geometry shader has that barrier among its instructions.
                awaits_first_half: !is_primitive_shader && has(&[load_shared, load_shared2_amd]),
            },
            _ => alone(StartingLanes::Launched, Outlet::Rings),
        }
    }

    /// What the listing says of it.
    pub(super) fn note(self) -> Option<&'static str> {
        Some(match self.half? {
            Half::First => {
                "This is the first half of a merged program. In the driver's code, the next stage follows it."
            }
            Half::Second => {
                "This is the second half of a merged program. The driver's code starts with the stage before."
            }
        })
    }
}

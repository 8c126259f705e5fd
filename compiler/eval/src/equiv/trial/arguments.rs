//! The values of an AMD shader's numbered arguments. Most are made up, and the others follow from the launch.

use nir_ir::Stage;
use nir_ir::ops::AluType;

use super::state::{Name, Trial};
use crate::equiv::hardware::{Argument, INVOCATION_SHIFT, Meaning, PACKED_ID_BITS, Promise, SECOND_STAGE_SHIFT};
use crate::fingerprint;
use crate::interpreter::{self, Launch, Site};

/// Fields of `merged_wave_info`.
const MERGED_WAVE_INDEX_SHIFT: u32 = 24;
const MERGED_WAVE_COUNT_SHIFT: u32 = 28;
/// Those of `gs_tg_info`.
const VERTEX_COUNT_SHIFT: u32 = 12;
const PRIMITIVE_COUNT_SHIFT: u32 = 22;
/// Where `tg_size` has the wave's index, above the count of waves.
const WAVE_INDEX_SHIFTS: [u32; 2] = [6, 20];
const TRIANGLE_VERTICES: u32 = 3;
/// More than the small integers that are often made up.
const ID_SPACING: u64 = 1021;

impl Trial<'_, '_> {
    pub(super) fn argument(&mut self, site: Site<'_>, argument: Argument) -> u32 {
        let promise = self.hardware().arguments.0.get(&argument).copied().unwrap_or_default();
        let launch = self.machine.launch;
        let index = (site.thread % u64::from(launch.threads())) as u32;
        let (wave, waves) = (index / launch.lanes, launch.threads().div_ceil(launch.lanes));
        let local_id = || interpreter::coordinates(index.into(), self.subject.launch.workgroup_size);
        let value = match promise.meaning {
            Meaning::Unknown => self.made_up_argument(site, argument, promise),
            Meaning::MergedWaveInfo => {
                let [first, second] = self.thread_counts(launch, wave);
                let place = wave << MERGED_WAVE_INDEX_SHIFT | waves << MERGED_WAVE_COUNT_SHIFT;
                first | second << SECOND_STAGE_SHIFT | place
            }
            Meaning::GroupInfo => {
                let [vertices, primitives] = self.thread_counts(launch, 0);
                vertices << VERTEX_COUNT_SHIFT | primitives << PRIMITIVE_COUNT_SHIFT
            }
            Meaning::PatchIds => {
                let invocations = self.subject.program.invocations;
                (index / invocations) | (index % invocations) << INVOCATION_SHIFT
            }
            Meaning::VertexIndices => {
                let ([vertices, _], seed) = (self.thread_counts(launch, 0), self.inputs.seed);
                // A repeated vertex would leave the sign of a triangle's area, and so its culling, to rounding.
                let earlier = self.hardware().arguments.0.range(..argument).map(|(_, promise)| promise);
                let corner: u32 =
                    earlier.filter(|it| it.meaning == Meaning::VertexIndices).map(|it| it.fields.count_ones()).sum();
                let first = fingerprint::of((seed, index)) as u16;
                let starts = (0..u32::BITS).filter(|start| promise.fields >> start & 1 == 1);
                let corners = (u32::from(first) + corner..).zip(starts);
                corners.fold(0, |indices, (vertex, start)| indices | (vertex % vertices) << start)
            }
            Meaning::WaveInfo => WAVE_INDEX_SHIFTS.into_iter().fold(waves, |info, shift| info | wave << shift),
            Meaning::WaveIndex(shift) => wave << shift,
            Meaning::LocalId(axis) => local_id().get(axis + usize::from(site.component)).copied().unwrap_or(0),
            Meaning::PackedLocalId => local_id().into_iter().rfold(0, |packed, id| packed << PACKED_ID_BITS | id),
        };
        let bounded =
            if promise.bound == 0 { value } else { (u64::from(value) % (u64::from(promise.bound) + 1)) as u32 };
        bounded & u32::MAX.unbounded_shl(promise.zero_bits)
    }

    fn made_up_argument(&mut self, site: Site<'_>, argument: Argument, promise: Promise) -> u32 {
        let (kind, number) = match argument {
            Argument::Scalar(number) => ("scalar argument", number),
            Argument::Vector(number) => ("vector argument", number),
            Argument::Trap(number) => ("ttmp register", number),
        };
        let text = || format!("component {} of {kind} {number}", site.component);
        let name = Name(fingerprint::of((argument, site.component)), &text);
        let (ty, is_vector) =
            (AluType { bits: 32, ..self.usage.result(site) }, matches!(argument, Argument::Vector(_)));
        let is_shared = !is_vector || self.hardware().uniformity.arguments.contains(&argument);
        if is_shared && self.hardware().pointers.has(site) {
            self.inputs.make_pointer(name.0);
        }
        // The rasterizer gives no NaN, and nothing huge.
        let is_rasterized = promise.is_barycentric || is_vector && self.stage == Some(Stage::Fragment);
        // Vertices that coincide would leave culling to rounding, so their ids and tessellation coordinates are kept apart.
        let is_culled = !is_shared && self.hardware().culls;
        let value =
            self.with_ordinary_floats(is_rasterized || is_culled, |trial| trial.input(site, name, ty, is_shared));
        let is_id = is_culled && self.stage == Some(Stage::Vertex);
        value.wrapping_add(if is_id { site.thread * ID_SPACING } else { 0 }) as u32
    }

    /// How many threads of a wave have work in each of two merged stages, or have a vertex and a primitive.
    fn thread_counts(&self, launch: Launch, wave: u32) -> [u32; 2] {
        let all = (launch.threads() - wave * launch.lanes).min(launch.lanes);
        // A control shader may take the two counts to be the same, and a mesh shader has all of its threads.
        if matches!(self.stage, Some(Stage::TessControl | Stage::Mesh)) || self.inputs.seed.is_multiple_of(4) {
            return [all; 2];
        }
        let count = |stage| 1 + (fingerprint::of((self.inputs.seed, stage)) % u64::from(all)) as u32;
        [count(0).max(TRIANGLE_VERTICES).min(all), count(1)]
    }
}

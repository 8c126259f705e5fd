//! The numbered arguments of an AMD shader. Most are made up, within what the NIR promises of them. Those that say which
//! threads there are must fit the launch, and are known by how the NIR reads them.

use std::collections::BTreeMap;

use nir_ir::ops::Intrinsic::*;
use nir_ir::ops::{AluOp, AluType, SourceRole};
use nir_ir::{Body, Instr, Shader, Stage};

use super::Argument;
use super::hardware::any_op;
use crate::equiv::trial::{Name, Trial};
use crate::fingerprint;
use crate::interpreter::{self, Launch, Site};

/// RADV's number for the scalar argument `merged_wave_info`, in each stage that has it. `gs_tg_info` is the one before.
pub(super) const MERGED_WAVE_INFO: u32 = 2;

/// The fields of `merged_wave_info`. The first stage's count of threads is at the bottom.
pub(super) const SECOND_STAGE_SHIFT: u32 = 8;
const MERGED_WAVE_INDEX_SHIFT: u32 = 24;
const MERGED_WAVE_COUNT_SHIFT: u32 = 28;
/// Those of `gs_tg_info`.
const VERTEX_COUNT_SHIFT: u32 = 12;
const PRIMITIVE_COUNT_SHIFT: u32 = 22;
/// Where `tg_size` has the wave's index, above the count of waves, and where `ttmp8` has it.
const WAVE_INDEX_SHIFTS: [u32; 2] = [6, 20];
const TRAP_WAVE_INDEX_SHIFT: u32 = 25;
const PACKED_ID_BITS: u32 = 10;
const TRIANGLE_VERTICES: u32 = 3;
/// More than the small integers that are often made up.
const ID_SPACING: u64 = 1021;
const INVOCATION_SHIFT: u32 = 8;
/// The narrowest field that holds the index of a vertex, or of an invocation in a patch.
const LEAST_FIELD_BITS: u64 = 5;

#[derive(Clone, Copy, Default, PartialEq)]
enum Meaning {
    #[default]
    Unknown,
    MergedWaveInfo,
    GroupInfo,
    /// `tg_size`.
    WaveInfo,
    /// The wave's index, shifted.
    WaveIndex(u32),
    /// From that axis on.
    LocalId(usize),
    PackedLocalId,
    /// `tcs_rel_ids`: the patch in the workgroup, and the invocation in the patch.
    PatchIds,
    /// Its fields are the threads that have a primitive's vertices.
    VertexIndices,
}

#[derive(Clone, Copy, Default)]
struct Promise {
    meaning: Meaning,
    /// The largest value, or 0.
    bound: u32,
    zero_bits: u32,
    differs_by_wave: bool,
    is_barycentric: bool,
    /// A bit at the start of each field that the NIR extracts.
    fields: u32,
}

#[derive(Default)]
pub(super) struct Arguments(BTreeMap<Argument, Promise>);

/// The argument that `instr` reads, if it reads one.
pub(super) fn read_by(body: &Body, instr: Instr) -> Option<Argument> {
    let kind = match body.op(instr).intrinsic()? {
        load_scalar_arg_amd | load_scalar_arg_wg_div_amd => Argument::Scalar,
        load_vector_arg_amd => Argument::Vector,
        load_ttmp_register_amd | load_ttmp_register_wg_div_amd => Argument::Trap,
        _ => return None,
    };
    Some(kind(body.op(instr).indices()?.base().known()?.cast_unsigned()))
}

/// The first bit of the field, if `instr` extracts one that can hold an index.
fn field_extracted_by(body: &Body, instr: Instr) -> Option<u64> {
    let constant = |index| body.constant_lanes(body.operands(instr).nth(index)?)?.first().copied();
    match body.op(instr).alu()? {
        AluOp::extract_u8 => Some(constant(1)?.wrapping_mul(8)),
        AluOp::extract_u16 => Some(constant(1)?.wrapping_mul(16)),
        AluOp::ubfe if constant(2)? >= LEAST_FIELD_BITS => constant(1),
        AluOp::iand if u64::from(constant(1)?.trailing_ones()) >= LEAST_FIELD_BITS => Some(0),
        _ => None,
    }
}

/// The number of `merged_wave_info`, if the NIR shows it. radeonsi's is not RADV's.
fn argument_with_thread_counts(shader: &Shader) -> Option<u32> {
    for (_, body) in shader.bodies() {
        for instr in body.instrs().filter(|&instr| body.op(instr).intrinsic() == Some(is_subgroup_invocation_lt_amd)) {
            if let Some(Argument::Scalar(number @ 1..)) = body.sources(instr).next().and_then(|it| read_by(body, it)) {
                return Some(number);
            }
        }
    }
    None
}

impl Arguments {
    pub(super) fn of(shader: &Shader, is_merged: bool) -> Self {
        let mut arguments = Self::default();
        for (_, body) in shader.bodies() {
            body.instrs().for_each(|instr| arguments.note(body, instr));
        }
        match shader.header.stage() {
            Some(Stage::Fragment) => {}
            None | Some(Stage::Compute | Stage::Kernel | Stage::Task) => arguments.explain_compute(shader),
            Some(stage) => arguments.explain_geometry(shader, stage, is_merged),
        }
        arguments
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn note(&mut self, body: &Body, instr: Instr) {
        let (Some(argument), Some(indices)) = (read_by(body, instr), body.op(instr).indices()) else { return };
        let promise = self.0.entry(argument).or_default();
        let bounds = [promise.bound, indices.arg_upper_bound_u32_amd().known().unwrap_or(0)];
        promise.bound = bounds.into_iter().filter(|&bound| bound != 0).min().unwrap_or(0);
        promise.zero_bits = promise.zero_bits.max(indices.arg_num_lsb_zero().known().unwrap_or(0));
        promise.differs_by_wave |=
            matches!(body.op(instr).intrinsic(), Some(load_scalar_arg_wg_div_amd | load_ttmp_register_wg_div_amd));
        let interpolates = |user| body.op(user).intrinsic().and_then(|it| it.source_with(SourceRole::Barycentrics));
        promise.is_barycentric |= body.uses(instr).any(|src| interpolates(body.user(src)) == Some(body.src_index(src)));
        for start in body.users(instr).filter_map(|user| field_extracted_by(body, user)) {
            promise.fields |= 1 << (start % u64::from(u32::BITS));
        }
    }

    /// The only vector arguments are the local ids. Their bounds tell the axes apart.
    fn explain_compute(&mut self, shader: &Shader) {
        let size = shader.header.workgroup_size().unwrap_or([1; 3]);
        let vectors = self.0.keys().filter(|argument| matches!(argument, Argument::Vector(_))).count();
        let mut next_axis = 0;
        for (argument, promise) in &mut self.0 {
            let fits = |&axis: &usize| size[axis] > 1 && (promise.bound == 0 || promise.bound == size[axis] - 1);
            let is_packed = promise.bound >> PACKED_ID_BITS != 0;
            promise.meaning = match argument {
                Argument::Vector(_) if vectors == 1 && is_packed => Meaning::PackedLocalId,
                Argument::Vector(_) => {
                    let axis = (next_axis..size.len()).find(fits).unwrap_or(next_axis);
                    next_axis = axis + 1;
                    Meaning::LocalId(axis)
                }
                Argument::Scalar(_) if promise.differs_by_wave => Meaning::WaveInfo,
                Argument::Trap(_) if promise.differs_by_wave => Meaning::WaveIndex(TRAP_WAVE_INDEX_SHIFT),
                _ => Meaning::Unknown,
            };
        }
    }

    fn explain_geometry(&mut self, shader: &Shader, stage: Stage, is_merged: bool) {
        if stage == Stage::Mesh {
            self.explain_compute(shader);
        }
        for (argument, promise) in &mut self.0 {
            promise.meaning = match (argument, stage) {
                (Argument::Scalar(_), _) if promise.differs_by_wave => Meaning::WaveIndex(0),
                (Argument::Vector(_), Stage::TessControl) if promise.fields >> INVOCATION_SHIFT == 1 => {
                    Meaning::PatchIds
                }
                (Argument::Vector(_), Stage::Vertex | Stage::TessEvaluation | Stage::Geometry)
                    if promise.fields != 0 =>
                {
                    Meaning::VertexIndices
                }
                _ => promise.meaning,
            };
        }
        let counts_threads = any_op(shader, |op| op.intrinsic() == Some(is_subgroup_invocation_lt_amd));
        let wave_info = argument_with_thread_counts(shader).unwrap_or(MERGED_WAVE_INFO);
        let differs = self.0.get(&Argument::Scalar(wave_info)).is_some_and(|it| it.differs_by_wave);
        if !(is_merged || counts_threads || differs) {
            return;
        }
        self.0.entry(Argument::Scalar(wave_info)).or_default().meaning = Meaning::MergedWaveInfo;
        if !matches!(stage, Stage::TessControl | Stage::Mesh) {
            self.0.entry(Argument::Scalar(wave_info - 1)).or_default().meaning = Meaning::GroupInfo;
        }
    }
}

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

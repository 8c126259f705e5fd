//! The numbered arguments of an AMD shader. Most are made up, within what the NIR promises of them. Those that say which
//! threads there are must fit the launch, and are known by how the NIR reads them.

use std::collections::BTreeMap;

use nir_ir::ops::Intrinsic::*;
use nir_ir::ops::{AluOp, SourceRole};
use nir_ir::{Body, Instr, Shader, Stage};

use super::world::Argument;

/// RADV's number for the scalar argument `merged_wave_info`, in each stage that has it. `gs_tg_info` is the one before.
pub(super) const MERGED_WAVE_INFO: u32 = 2;

/// Where `merged_wave_info` counts the second stage's threads. The first stage's count is at the bottom.
pub(in crate::equiv) const SECOND_STAGE_SHIFT: u32 = 8;
/// Where `ttmp8` has the wave's index.
const TRAP_WAVE_INDEX_SHIFT: u32 = 25;
pub(in crate::equiv) const PACKED_ID_BITS: u32 = 10;
pub(in crate::equiv) const INVOCATION_SHIFT: u32 = 8;
/// The narrowest field that holds the index of a vertex, or of an invocation in a patch.
const LEAST_FIELD_BITS: u64 = 5;

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::equiv) enum Meaning {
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
pub(in crate::equiv) struct Promise {
    pub meaning: Meaning,
    /// The largest value, or 0.
    pub bound: u32,
    pub zero_bits: u32,
    differs_by_wave: bool,
    pub is_barycentric: bool,
    /// A bit at the start of each field that the NIR extracts.
    pub fields: u32,
}

#[derive(Default)]
pub(in crate::equiv) struct Arguments(pub BTreeMap<Argument, Promise>);

/// The argument that `instr` reads, if it reads one.
pub(in crate::equiv) fn read_by(body: &Body, instr: Instr) -> Option<Argument> {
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
        let counts_threads = shader.ops().any(|op| op.intrinsic() == Some(is_subgroup_invocation_lt_amd));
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

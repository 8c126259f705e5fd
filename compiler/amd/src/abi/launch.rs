//! What the driver must know to start a shader.

use nir_backend::{Error, Prepared};
use nir_ir::ops::HeaderKey;
use nir_ir::{Header, Stage};

use super::{DATA_SHARE_BYTES, Duties, Interface, Outlet, SCRATCH_BYTES, compute, header_error};
use crate::isa::{Generation, Wave};

pub(super) const MAX_WORKGROUP_SIZE: u32 = 1024;

/// What a launch of the shader must know.
pub(crate) struct Launch {
    pub generation: Generation,
    pub wave: Wave,
    /// Whether a wave starts with 16-bit floats rounding toward zero, although the header doesn't ask for that.
    pub truncates_halves: bool,
    pub duties: Duties,
    /// Whether it starts with the ids of a compute shader.
    pub is_dispatched: bool,
    /// Zeros if the stage has no workgroups of its own, or their size varies.
    pub local_size: [u32; 3],
    pub shared_bytes: u32,
    pub scratch_bytes: u32,
    /// The SGPR with the wave's offset into scratch memory.
    pub scratch_offset: u8,
    /// The listing's opening comments.
    pub notes: Vec<String>,
    pub interface: Interface,
}

impl Launch {
    pub(crate) fn new(nir: &Prepared, generation: Generation) -> Result<(Stage, Self), Error> {
        let (header, refuse) = (&nir.shader.header, |reason: String| Err(Error::new(None, reason)));
        use Stage::*;
        let stage = match header.stage() {
            None => return refuse("the text has no `shader:` line to give the stage".into()),
            Some(Compute) if !header.has(HeaderKey::workgroup_size) => {
                return refuse("the text gives no `workgroup_size`".into());
            }
            Some(stage @ (Vertex | TessControl | TessEvaluation | Geometry | Fragment)) => stage,
            Some(stage @ (Compute | Kernel | Task | Mesh)) => stage,
            Some(other) => return refuse(format!("{} shaders are not supported on this target", other.name())),
        };
        let duties = Duties::of(nir, stage);
        let is_dispatched = matches!(stage, Compute | Kernel | Task) || stage == Mesh && duties.outlet == Outlet::Rings;
        let local_size = match header.workgroup_size().filter(|&size| size != [0; 3]) {
            Some(size) if is_dispatched => workgroup_size(size).map(|_| size)?,
            Some(size) if stage == Mesh => threads_of_lowered_mesh(header, size)?,
            _ => [0; 3],
        };
        let (shared_bytes, scratch_bytes) = (nir.shared_bytes, nir.scratch_bytes);
        for (name, bytes, limit) in
            [("shared", shared_bytes, DATA_SHARE_BYTES), ("scratch", scratch_bytes, SCRATCH_BYTES)]
        {
            if bytes > limit {
                return refuse(format!("the shader needs {bytes} bytes of {name} memory, and the target has {limit}"));
            }
        }
        let wave = wave_size(header)?;
        let mut notes = vec![format!(
            "{}, wave{}, {} shader. Compiled by nir-lsp: this is not ACO's code.",
            generation.name(),
            wave.lanes(),
            stage.name()
        )];
        notes.extend(duties.note().map(String::from));
        notes.extend(nir.assumption_comments());
        let scratch_bytes = scratch_bytes.next_multiple_of(4);
        let (scratch_offset, interface) = (compute::SCRATCH_OFFSET, Interface::default());
        Ok((
            stage,
            Self {
                generation,
                wave,
                duties,
                is_dispatched,
                local_size,
                shared_bytes,
                scratch_bytes,
                scratch_offset,
                truncates_halves: false,
                notes,
                interface,
            },
        ))
    }

    pub(crate) fn waves_per_workgroup(&self) -> Option<u32> {
        Some(self.local_size.iter().product::<u32>().div_ceil(self.wave.lanes())).filter(|&waves| waves > 0)
    }
}

/// A mesh shader that the driver has lowered has a thread for each vertex and primitive too.
fn threads_of_lowered_mesh(header: &Header, size: [u32; 3]) -> Result<[u32; 3], Error> {
    let outputs = [HeaderKey::max_vertices_out, HeaderKey::max_primitives_out].map(|key| header.count(key).known());
    let [Some(vertices), Some(primitives)] = outputs else { return Ok([0; 3]) };
    Ok([workgroup_size(size)?.max(vertices).max(primitives).min(MAX_WORKGROUP_SIZE), 1, 1])
}

/// Wave64, unless the header asks for 32 lanes. Older releases have the size in `subgroup_size`.
pub(crate) fn wave_size(header: &Header) -> Result<Wave, Error> {
    for key in [HeaderKey::max_subgroup_size, HeaderKey::subgroup_size] {
        if header.count(key).optional().map_err(header_error)? == Some(32) {
            return Ok(Wave::W32);
        }
    }
    Ok(Wave::W64)
}

/// The invocations of a workgroup, if the hardware can run that many.
pub(crate) fn workgroup_size([width, height, depth]: [u32; 3]) -> Result<u32, Error> {
    match width.saturating_mul(height).saturating_mul(depth) {
        size @ 1..=MAX_WORKGROUP_SIZE => Ok(size),
        _ => Err(Error::new(
            None,
            format!("a workgroup has 1 to {MAX_WORKGROUP_SIZE} invocations, not {width}x{height}x{depth}"),
        )),
    }
}

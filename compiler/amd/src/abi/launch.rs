//! What the driver must know to start a shader.

use nir_backend::{Error, Prepared};
use nir_ir::ops::HeaderKey;
use nir_ir::{Header, Stage};

use super::{DATA_SHARE_BYTES, Interface, SCRATCH_BYTES, compute, header_error};
use crate::isa::{Generation, Wave};

const MAX_WORKGROUP_SIZE: u32 = 1024;

/// What a launch of the shader must know.
pub(crate) struct Launch {
    pub generation: Generation,
    pub wave: Wave,
    /// Zeros unless it is a compute shader.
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
        let (stage, local_size) = match (header.stage(), header.workgroup_size()) {
            (None, _) => return refuse("the text has no `shader:` line to give the stage".into()),
            (Some(stage @ (Stage::Vertex | Stage::Fragment)), _) => (stage, [0; 3]),
            (Some(Stage::Compute), Some(size)) => (Stage::Compute, workgroup_size(size).map(|_| size)?),
            (Some(Stage::Compute), None) => return refuse("the text gives no fixed `workgroup_size`".into()),
            (Some(other), _) => return refuse(format!("{} shaders are not supported on this target", other.name())),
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
        let notes = vec![format!(
            "{}, wave{}, {} shader. Compiled by nir-lsp: this is not ACO's code.",
            generation.name(),
            wave.lanes(),
            stage.name()
        )];
        let scratch_bytes = scratch_bytes.next_multiple_of(4);
        let (scratch_offset, interface) = (compute::SCRATCH_OFFSET, Interface::default());
        Ok((
            stage,
            Self { generation, wave, local_size, shared_bytes, scratch_bytes, scratch_offset, notes, interface },
        ))
    }

    pub(crate) fn waves_per_workgroup(&self) -> Option<u32> {
        Some(self.local_size.iter().product::<u32>().div_ceil(self.wave.lanes())).filter(|&waves| waves > 0)
    }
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

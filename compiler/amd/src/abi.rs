//! What a shader finds in its registers and in memory when it starts. `docs/amd.md` describes it in full.

use nir_backend::{Error, Prepared};
use nir_eval::alu::FloatControls;
use nir_ir::{Header, Stage};

use crate::isa::Wave;

const MAX_WORKGROUP_SIZE: u32 = 1024;
pub(crate) const DATA_SHARE_BYTES: u32 = 1 << 16;
/// For each invocation.
pub(crate) const SCRATCH_BYTES: u32 = 1 << 17;

/// The high half of every 32-bit address.
pub(crate) const ADDRESS_HIGH: u32 = 0xffff_8000;
pub(crate) const BUFFER_DESCRIPTOR_BYTES: u32 = 16;
/// The last word of the descriptor of a plain buffer, whose bounds are in bytes.
pub(crate) const RAW_BUFFER: u32 = 0x3101_6fac;

/// The SGPR pair that points to the driver's [`table`].
pub(crate) const DRIVER_TABLE: u8 = 0;
/// The SGPR with the 32-bit address of descriptor set 0.
pub(crate) const DESCRIPTOR_SET: u8 = 2;

/// The scalar argument of an NGG shader that counts its waves.
pub(crate) const MERGED_WAVE_INFO: u32 = 2;

pub(crate) const DESCRIPTOR_SET_COUNT: u32 = 32;
/// Where generic NIR finds its images and samplers, and within a binding the sampler.
pub(crate) const IMAGE_SET: u32 = 1;
pub(crate) const IMAGE_BINDING_BYTES: u32 = 64;
pub(crate) const SAMPLER_OFFSET: u32 = 32;
/// Where it finds a buffer descriptor for each vertex attribute.
pub(crate) const VERTEX_BUFFER_SET: u32 = 2;

/// Offsets into the driver's table.
pub(crate) mod table {
    pub(crate) const SCRATCH_BASE: u32 = 0;
    /// The address of what `load_constant` reads. The text does not have those bytes.
    pub(crate) const CONSTANT_DATA: u32 = 8;
    pub(crate) const WORKGROUP_COUNT: u32 = 16;
    /// The 32-bit address of each set.
    pub(crate) const DESCRIPTOR_SETS: u32 = 128;
    pub(crate) const PUSH_CONSTANTS: u32 = 256;
}

/// The SGPRs of a compute shader. Its local id is in the first three VGPRs.
pub(crate) mod compute {
    pub(crate) const WORKGROUP_ID: u8 = 3;
    /// The workgroup's count of waves in the low six bits, and this wave's index in five more.
    pub(crate) const WAVE_INFO: u8 = 6;
    pub(crate) const WAVE_INDEX_SHIFT: u32 = 20;
    pub(crate) const SCRATCH_OFFSET: u8 = 7;

    pub(crate) fn name(is_scalar: bool, register: u8) -> &'static str {
        let names = ["local id x", "local id y", "local id z", "workgroup id x", "workgroup id y", "workgroup id z"];
        names.get(usize::from(register)).filter(|_| is_scalar == (register >= WORKGROUP_ID)).unwrap_or(&"wave info")
    }
}

/// The float modes, as `s_denorm_mode` and `s_round_mode` take them: two bits for 32-bit floats, then two for the rest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FloatMode {
    pub denormals: u8,
    pub rounding: u8,
}

impl FloatMode {
    /// RADV's: round to nearest, and flush only 32-bit denormals.
    pub(crate) const DEFAULT: Self = Self { denormals: 0b1100, rounding: 0 };

    pub(crate) fn new(header: &Header) -> Self {
        let flags = header.number("float_controls_execution_mode").unwrap_or(0);
        // Each control is three flags in a row, for 16, 32 and 64 bits.
        let fields =
            |first: u32| 3 * u8::from(flags >> first & 0b010 != 0) + 12 * u8::from(flags >> first & 0b101 != 0);
        let (preserved, flushed) = (fields(0), fields(3));
        let truncates = |bits| FloatControls::of(header).rounds_toward_zero(bits);
        let truncated = 3 * u8::from(truncates(32)) + 12 * u8::from(truncates(16) || truncates(64));
        Self { denormals: Self::DEFAULT.denormals & !flushed | preserved, rounding: truncated }
    }

    pub(crate) fn keeps_single_denormals(self) -> bool {
        self.denormals & 3 != 0
    }

    pub(crate) fn truncates_halves(self) -> bool {
        self.rounding & 12 != 0
    }
}

/// What a launch of the shader must know.
pub(crate) struct Launch {
    pub wave: Wave,
    /// Zeros unless it is a compute shader.
    pub local_size: [u32; 3],
    pub shared_bytes: u32,
    pub scratch_bytes: u32,
    /// The SGPR with the wave's offset into scratch memory.
    pub scratch_offset: u8,
    /// The listing's opening comments.
    pub notes: Vec<String>,
}

impl Launch {
    pub(crate) fn new(nir: &Prepared) -> Result<(Stage, Self), Error> {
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
        let sizes = ["max_subgroup_size", "subgroup_size"].map(|key| header.number(key));
        let wave = if sizes.contains(&Some(32)) { Wave::W32 } else { Wave::W64 };
        let notes = vec![
            format!(
                "gfx1030, wave{}, {} shader. Compiled by nir-lsp: this is not ACO's code.",
                wave.lanes(),
                stage.name()
            ),
            "The text does not fix the argument registers. This is our assignment:".into(),
        ];
        let scratch_bytes = scratch_bytes.next_multiple_of(4);
        Ok((
            stage,
            Self { wave, local_size, shared_bytes, scratch_bytes, scratch_offset: compute::SCRATCH_OFFSET, notes },
        ))
    }

    pub(crate) fn waves_per_workgroup(&self) -> Option<u32> {
        Some(self.local_size.iter().product::<u32>().div_ceil(self.wave.lanes())).filter(|&waves| waves > 0)
    }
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

//! How many waves of a shader a SIMD holds at once.

use nir_backend::Class;

use super::Frame;
use crate::abi::DATA_SHARE_BYTES;
use crate::isa::Generation;
use crate::machine::{SGPR, SPARE_SGPRS, VGPR, VGPR_COUNT};

const MOST_WAVES: u32 = 16;
/// The VGPR file is shared out in so many equal parts.
const VGPR_GRANULES: u32 = 64;
/// A compute unit has two SIMDs, and shares out its data share in these steps.
const SIMDS: u32 = 2;
const DATA_SHARE_GRANULE: u32 = 1024;

impl Frame<'_> {
    /// The VGPRs of a SIMD, at this wave size.
    fn vgpr_file(&self) -> u32 {
        let in_wave64 = if self.launch.generation == Generation::Rdna2 { 512 } else { 768 };
        in_wave64 * self.launch.wave.pick(2, 1)
    }

    /// The VGPRs that the hardware sets aside for a wave.
    pub(super) fn allocated_vgprs(&self) -> u32 {
        self.vgprs.next_multiple_of(self.vgpr_file() / VGPR_GRANULES)
    }

    /// How many registers of a class can be used without costing a wave, when these are needed.
    pub(crate) fn room_for(&self, class: Class, needed: &[u32]) -> Option<u16> {
        let granule = self.vgpr_file() / VGPR_GRANULES;
        let affordable = (self.vgpr_file() / self.waves_per_simd().max(1) / granule * granule).min(VGPR_COUNT.into());
        match class {
            SGPR => Some(SPARE_SGPRS.into()),
            VGPR => (affordable.checked_sub(self.vgprs)? + needed[usize::from(VGPR.0)]).try_into().ok(),
            _ => None,
        }
    }

    /// Whether an ended wave should hand its VGPRs on at once: they limit the waves, and no scratch memory goes with them.
    pub(super) fn gains_from_freeing_vgprs(&self) -> bool {
        let goes_on = self.launch.duties.half == Some(crate::abi::Half::First);
        let are_scarce = self.vgpr_file() / self.allocated_vgprs() < MOST_WAVES;
        self.launch.generation > Generation::Rdna2 && are_scarce && self.scratch_bytes == 0 && !goes_on
    }

    pub(super) fn waves_per_simd(&self) -> u32 {
        // Only some headers tell how many waves share the data share.
        let (bytes, waves) =
            self.launch.waves_per_workgroup().map_or((0, 1), |waves| (self.launch.shared_bytes, waves));
        let workgroups = DATA_SHARE_BYTES.checked_div(bytes.next_multiple_of(DATA_SHARE_GRANULE));
        let by_data_share = workgroups.map_or(MOST_WAVES, |workgroups| (workgroups * waves).div_ceil(SIMDS));
        (self.vgpr_file() / self.allocated_vgprs()).min(by_data_share).min(MOST_WAVES)
    }
}

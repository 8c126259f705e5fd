//! The system values that the launch doesn't give. Some follow from others, as passes that lower them rely on.

use nir_ir::analysis::Divergence;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{AluType, Kind};
use nir_ir::{Indices, Op, float};

use super::state::{Name, Trial};
use crate::interpreter::Site;
use crate::{alu, fingerprint};

const PIXEL_CENTRE: f64 = 0.5;
const PIXEL: AluType = AluType { kind: Kind::Uint, bits: 16 };

impl Trial<'_, '_> {
    /// What `intrinsic` gives, or a `system` variable that stands for it.
    pub(super) fn system_value(&mut self, site: Site<'_>, intrinsic: Intrinsic, component: u64, ty: AluType) -> u64 {
        match (intrinsic, component) {
            (load_vertex_id, _) => {
                let ty = AluType { kind: Kind::Uint, ..ty };
                let parts = [load_vertex_id_zero_base, load_first_vertex].map(|it| self.system_value(site, it, 0, ty));
                alu::truncate(parts[0].wrapping_add(parts[1]), ty.bits)
            }
            (load_frag_coord, 0 | 1) => {
                let pixel = self.system_value(site, load_pixel_coord, component, PIXEL);
                float::from_f64(ty.bits, pixel as f64 + PIXEL_CENTRE)
            }
            (load_frag_coord, 2) => self.system_value(site, load_frag_coord_z, 0, ty),
            (load_frag_coord, _) => self.system_value(site, load_frag_coord_w, 0, ty),
            _ => {
                let op = Op::Intrinsic(intrinsic, Indices::default());
                let is_shared = !Divergence::is_divergent_by_nature(&op, self.stage);
                let text = || format!("component {component} of `{intrinsic}`");
                self.input(site, Name(fingerprint::of((intrinsic.name(), component)), &text), ty, is_shared)
            }
        }
    }
}

//! How the threads of a trial read and write their stage's inputs and outputs.

use nir_ir::Stage;
use nir_ir::ops::{AluType, Intrinsic};

use super::state::{Name, Trial};
use crate::equiv::location::Location;
use crate::equiv::varyings::{self, Varying, WORD_BITS};
use crate::fingerprint;
use crate::interpreter::{Place, Site};

impl Trial<'_, '_> {
    /// The scalar of an input or output variable that `place` is, if the text says where that is.
    pub(super) fn varying_at(&self, site: Site<'_>, place: &Place<'_>) -> Option<Varying> {
        let layout = self.subject.layouts[place.variable?].as_ref()?;
        let varying = layout.locate(&(place.route)().indices);
        let access = site.body.op(site.instr).intrinsic()?;
        if access == Intrinsic::interp_deref_at_vertex {
            return Some(Varying { vertex: place.argument.first().copied(), ..varying });
        }
        let barycentrics =
            layout.interpolation_by(access).map(|it| varyings::barycentrics(it, place.argument, site.thread));
        Some(Varying { barycentrics, ..varying })
    }

    pub(super) fn read_varying(
        &mut self,
        site: Site<'_>,
        varying: Varying,
        text: &dyn Fn() -> String,
        ty: AluType,
    ) -> u64 {
        if varying.slot.is_output {
            let written = self.written(self.output_at(site, varying));
            return written.unwrap_or_else(|| self.unwritten_output(site, Name(fingerprint::of(varying), text), ty));
        }
        if let Some(value) = self.interpolated_variable(site, varying, ty) {
            return value;
        }
        if let Some(feed) = self.feed.filter(|feed| feed.supplies(varying.slot)) {
            let value = feed.read(self.subject, site.thread, varying, ty.bits, &mut self.choice);
            return value.unwrap_or_else(|| self.choice.undefined());
        }
        self.input_of(Some(self.subject.owner_of(site.thread)), site, Name(fingerprint::of(varying), text), ty)
    }

    pub(super) fn write_varying(
        &mut self,
        site: Site<'_>,
        mut varying: Varying,
        text: &dyn Fn() -> String,
        bits: u8,
        value: u64,
    ) {
        if self.subject.hardware.is_some() {
            varying.slot = varying.slot.on_hardware();
        }
        let (value, bits) = if bits == 1 { (value * u64::from(u32::MAX), WORD_BITS) } else { (value, bits) };
        self.remember(Name(fingerprint::of(varying.slot), text));
        if let Some(outputs) = &mut self.effects.outputs {
            outputs.slots.insert(fingerprint::of(varying.slot), varying.slot);
        }
        self.note(site, self.output_at(site, varying), (value, bits), None);
    }

    fn output_at(&self, site: Site<'_>, varying: Varying) -> Location {
        let emitted = || self.vertices.get(&site.thread).copied().unwrap_or(0);
        let vertex = if self.stage == Some(Stage::Geometry) { emitted() } else { varying.vertex.unwrap_or(0) };
        Location::Output { name: fingerprint::of(varying.slot), thread: self.subject.owner_of(site.thread), vertex }
    }
}

//! Which GPU a shader of a document is compiled for, and what the target is told of the driver's code for it.

use std::hash::BuildHasher;

use nir_amd::{Chip, Generation};
use nir_backend::Target;
use nir_driver::Listing;
use nir_ir::ops::Vendor;
use rustc_hash::FxBuildHasher;

use super::driver_code::{self, DriverCode};
use crate::document::{Document, Shader};
use crate::targets::{self, ANY_AMD};

/// How many shaders away a listing may be and still tell the GPU. A pass log has one after each shader's last copy.
const LISTING_REACH: usize = 1000;

pub(crate) struct Choice {
    named: &'static dyn Target,
    /// The same target, told of the driver's listing.
    informed: Option<Chip>,
    /// What the log has of this shader.
    code: Option<DriverCode>,
    /// Why this generation, unless it was asked for by name.
    pub(crate) reason: Option<String>,
}

impl Choice {
    /// For the shader at that place among [`Document::entries`].
    pub(crate) fn new(document: &Document, index: usize, named: &'static dyn Target) -> Self {
        Self::beside(driver_code::find(document, index), named)
    }

    /// `name` is that of a target, or [`ANY_AMD`] for the dump's own generation and else the `fallback`.
    pub(crate) fn named(
        document: &Document,
        shader: &Shader,
        name: &str,
        fallback: Generation,
    ) -> Result<Self, String> {
        if name != ANY_AMD {
            return Ok(Self::new(document, shader.index, targets::find(name)?));
        }
        let code = driver_code::find(document, shader.index);
        let (generation, reason) = match code.as_ref().and_then(|code| generation_of(&code.listing)) {
            Some(generation) => (generation, "as in the driver's listing of this shader".into()),
            None => infer_generation(document, shader, fallback),
        };
        let reason = Some(format!("The GPU is {}, {reason}.", generation.name()));
        Ok(Self { reason, ..Self::beside(code, targets::find(generation.name())?) })
    }

    fn beside(code: Option<DriverCode>, named: &'static dyn Target) -> Self {
        let listing = code.as_ref().map(|code| &code.listing).filter(|listing| listing.vendor == Vendor::Amd);
        let inform = |generation| Some(Chip::beside(generation, &driver_code::for_amd(listing?).ok()?));
        Self { named, informed: Generation::named(named.name()).and_then(inform), code, reason: None }
    }

    pub(crate) fn target(&self) -> &dyn Target {
        self.informed.as_ref().map_or(self.named, |chip| chip)
    }

    /// Of all that the code depends on besides the shader's own text.
    pub(crate) fn fingerprint(&self) -> u64 {
        let told = self.code.as_ref().filter(|_| self.informed.is_some());
        FxBuildHasher.hash_one((self.named.name(), told.map(|it| (&it.listing.arguments, it.listing.bytes(0)))))
    }

    /// The driver's code, for whichever GPU.
    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.code.as_ref().map(|code| &code.listing)
    }

    /// The driver's code, if it is for this very GPU.
    pub(crate) fn drivers_code(&self) -> Option<&DriverCode> {
        self.code.as_ref().filter(|code| match Generation::named(self.named.name()) {
            Some(generation) => generation_of(&code.listing) == Some(generation),
            None => code.listing.vendor == Vendor::Agx,
        })
    }
}

fn generation_of(listing: &Listing) -> Option<Generation> {
    let lines: Vec<_> = listing.instructions().map(|it| (it.bytes.as_slice(), it.text.as_str())).collect();
    Generation::of(&lines).filter(|_| listing.vendor == Vendor::Amd)
}

/// For a shader that has no listing of its own. A listing nearby never overrules the NIR.
fn infer_generation(document: &Document, shader: &Shader, fallback: Generation) -> (Generation, String) {
    let possible = Generation::lowered_for(shader.ir());
    let (oldest, newest) = (*possible.start(), *possible.end());
    let following = (shader.index + 1..document.entries().len()).take(LISTING_REACH);
    let mut nearby = following.chain((0..shader.index).rev().take(LISTING_REACH));
    let listed = nearby.find(|&index| driver_code::is_listed(document, index));
    let logged = listed.and_then(|index| generation_of(&driver_code::find(document, index)?.listing));
    match logged.filter(|logged| possible.contains(logged)) {
        Some(logged) => (logged, "as in the nearest listing of this log".into()),
        None if oldest == newest => (oldest, "which the NIR was lowered for".into()),
        None if possible.contains(&fallback) => (fallback, "by the setting nir.amdTarget".into()),
        None => {
            let reason = format!("since the NIR was lowered for {} or {}", oldest.name(), newest.name());
            (fallback.clamp(oldest, newest), reason)
        }
    }
}

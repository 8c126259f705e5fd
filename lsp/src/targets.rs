//! The GPUs that a shader can be compiled for.

use nir_backend::Target;

pub(crate) const TARGETS: &[&dyn Target] = &[&nir_amd::Gfx1030, &nir_agx::G13];

/// The target of that name, or else a sentence that lists them.
pub(crate) fn find(name: &str) -> Result<&'static dyn Target, String> {
    TARGETS.iter().copied().find(|target| target.name() == name).ok_or_else(|| {
        let names: Vec<_> = TARGETS.iter().map(|target| target.name()).collect();
        format!("the targets are {}", names.join(" and "))
    })
}

//! The GPUs that a shader can be compiled for.

use nir_backend::Target;

/// Each with what an editor calls it.
pub(crate) const TARGETS: [(&str, &dyn Target); 2] = [("AMD", &nir_amd::Gfx1030), ("AGX", &nir_agx::G13)];

/// The target of that name, or else a sentence that lists them.
pub(crate) fn find(name: &str) -> Result<&'static dyn Target, String> {
    let targets = TARGETS.map(|(_, target)| target);
    let found = targets.into_iter().find(|target| target.name() == name);
    found.ok_or_else(|| format!("the targets are {}", targets.map(|target| target.name()).join(" and ")))
}

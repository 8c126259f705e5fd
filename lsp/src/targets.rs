//! The GPUs that a shader can be compiled for.

use nir_amd::{Chip, Generation};
use nir_backend::Target;

/// Each with what an editor calls it.
pub(crate) const TARGETS: [(&str, &dyn Target); 4] = [
    ("AMD", &Chip::new(Generation::Rdna2)),
    ("AMD RDNA3", &Chip::new(Generation::Rdna3)),
    ("AMD RDNA4", &Chip::new(Generation::Rdna4)),
    ("AGX", &nir_agx::G13),
];

/// The target of that name, or else a sentence that lists them.
pub(crate) fn find(name: &str) -> Result<&'static dyn Target, String> {
    let targets = TARGETS.map(|(_, target)| target);
    let found = targets.into_iter().find(|target| target.name() == name);
    found.ok_or_else(|| format!("the targets are {}", targets.map(|target| target.name()).join(", ")))
}

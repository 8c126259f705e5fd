//! The GPUs that a shader can be compiled for.

use nir_amd::{Chip, Generation};
use nir_backend::Target;

/// What an editor asks for to get the code for a dump's own generation.
pub(crate) const ANY_AMD: &str = "amd";

/// The previews that are offered for every shader: what an editor calls each, and what it asks for.
pub(crate) const OFFERED: [(&str, &str); 2] = [("AMD", ANY_AMD), ("AGX", "g13")];

/// Each with its family.
pub(crate) const TARGETS: [(&str, &dyn Target); 4] = [
    ("AMD RDNA2", &Chip::new(Generation::Rdna2)),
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

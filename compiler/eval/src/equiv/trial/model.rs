//! Which stand-in an instruction gets. That is worked out once a trial.

use nir_ir::analysis::Divergence;
use nir_ir::attribute::{InterpMode, SamplerDim, TexAttributes, TexFlags};
use nir_ir::ops::{AluSignature, Effect, Intrinsic, IntrinsicIndex, IntrinsicSignature, Memory, TexOp};
use nir_ir::{Imported, Indices, Op, Stage, Tex};

use crate::equiv::interface::Marker;
use crate::equiv::varyings::{self, Slot};
use crate::fingerprint;
use crate::interpreter::Atomic;

/// What an instruction's text says about its stand-in. The numbers are fingerprints.
#[derive(Clone, Copy)]
pub(super) enum Model {
    Image(Image),
    Texture(Texture),
    Varying(Intrinsic, Slot),
    Barycentrics(Intrinsic, InterpMode),
    SystemValue(Intrinsic),
    Marker(Marker),
    /// An ALU opcode of a checkout.
    Formula {
        identity: u64,
        signature: &'static AluSignature,
    },
    /// A checkout's intrinsic that reads what its unknown intrinsics with effects may write.
    Load {
        identity: u64,
    },
    Other {
        identity: u64,
        has_effects: bool,
        is_uniform: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub axes: usize,
    pub has_samples: bool,
    pub atomic: Option<Atomic>,
}

impl Model {
    pub(super) fn of(op: &Op, stage: Option<Stage>) -> Self {
        if let Some(imported) = op.imported() {
            return Self::of_imported(imported, op);
        }
        let (intrinsic, indices) = match op {
            Op::Intrinsic(intrinsic, indices) => (intrinsic, indices),
            Op::Tex(tex) => return Self::Texture(Texture::of(tex)),
            _ => {
                let identity = fingerprint::of(op.name());
                return Self::Other { identity, has_effects: !op.can_eliminate(), is_uniform: false };
            }
        };
        if let Some(image) = Image::of(*intrinsic, indices) {
            return Self::Image(image);
        }
        if let Some(slot) = Slot::of_intrinsic(*intrinsic, indices, stage) {
            return Self::Varying(*intrinsic, slot);
        }
        if let Some(mode) = indices.interp_mode().known().filter(|_| varyings::gives_barycentrics(*intrinsic)) {
            return Self::Barycentrics(*intrinsic, mode);
        }
        let is_bare = intrinsic.signature().sources.is_empty() && indices.decoded().next().is_none();
        if is_bare && intrinsic.effect() == Effect::Load(Memory::SystemValue) {
            return Self::SystemValue(*intrinsic);
        }
        let indices = telling(indices, |key| intrinsic.is_hint(key));
        // The text may be from any release, so one that may remove it is enough, or the checkout.
        let is_removable = |signature: &IntrinsicSignature| signature.can_eliminate || op.can_eliminate();
        let is_pure =
            intrinsic.signatures().iter().any(|signature| is_removable(signature) && signature.result.is_some());
        Self::Other {
            identity: fingerprint::of((intrinsic.on_indexed_image().name(), indices)),
            has_effects: !is_pure,
            is_uniform: !Divergence::is_divergent_by_nature(op, stage),
        }
    }

    fn of_imported(imported: &Imported, op: &Op) -> Self {
        match imported {
            Imported::Alu(info, _) => {
                Self::Formula { identity: fingerprint::of(info.name), signature: info.signature() }
            }
            Imported::Intrinsic(info, indices) => {
                let identity = fingerprint::of((info.name, telling(indices, IntrinsicIndex::is_hint)));
                if op.can_eliminate() && !imported.is_function_of_sources() {
                    return Self::Load { identity };
                }
                // With no sources it is a system value, which each thread may have its own of.
                let is_uniform = imported.is_function_of_sources() && !info.signature().sources.is_empty();
                Self::Other { identity, has_effects: !op.can_eliminate(), is_uniform }
            }
        }
    }
}

/// The indices that tell one call from another. Passes may change the hints and the access flags, and the write mask is
/// applied to the arguments.
fn telling(indices: &Indices, is_hint: impl Fn(IntrinsicIndex) -> bool) -> Vec<Result<&nir_ir::Index, &str>> {
    let counts = |key| !is_hint(key) && !matches!(key, IntrinsicIndex::access | IntrinsicIndex::wrmask);
    indices.decoded().filter(|index| index.map_or(true, |index| counts(index.key()))).collect()
}

impl Image {
    fn of(intrinsic: Intrinsic, indices: &Indices) -> Option<Self> {
        let atomic = match intrinsic.on_indexed_image() {
            Intrinsic::image_load | Intrinsic::image_store => None,
            Intrinsic::image_atomic | Intrinsic::image_atomic_swap => {
                Some(Atomic::new(indices.operation_of(intrinsic).known()?)?)
            }
            _ => return None,
        };
        indices.check_understood().ok()?;
        let (dim, is_array) = (indices.image_dim().known()?, indices.image_array().known()?);
        // The third coordinate of a cube holds the layer with the face.
        let axes = usize::from(dim.coordinates()) + usize::from(is_array && dim != SamplerDim::Cube);
        Some(Self { axes, has_samples: dim.is_multisampled(), atomic })
    }
}

/// What an instruction's attributes say about its stand-in.
#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub identity: u64,
    pub gather_offsets: Option<[[i8; 2]; 4]>,
}

impl Texture {
    fn of(tex: &Tex) -> Self {
        let Ok(attributes) = tex.decode() else { return Self { identity: fingerprint::of(tex), gather_offsets: None } };
        // A bias of zero is as good as none, and so is an index of zero.
        let op = if tex.op == TexOp::txb { TexOp::tex } else { tex.op };
        let telling = TexAttributes {
            flags: attributes.flags - TexFlags::NON_UNIFORM - TexFlags::HINTS,
            texture_index: attributes.texture_index.filter(|&index| index != 0),
            sampler_index: attributes.sampler_index.filter(|&index| index != 0),
            gather_offsets: None,
            ..attributes
        };
        Self { identity: fingerprint::of((op.name(), telling)), gather_offsets: attributes.gather_offsets }
    }
}

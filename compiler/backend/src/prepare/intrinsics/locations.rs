//! An input or output names the very slot that it accesses, in the one way that targets know.
//!
//! ```text
//! @store_output (%1, 2) (base=0, io location=32 slots=4)
//!     =>    @store_output (%1, 0) (base=2, io location=VARYING_SLOT_VAR2 slots=1)
//! ```
//!
//! An offset that is not constant stays. A colour output is always a numbered render target.

use nir_ir::attribute::{FragResult, IoFlags, IoSemantics, Location};
use nir_ir::ops::{Intrinsic, Memory, SourceRole};
use nir_ir::{Index, Indices, Op, Shader, Stage};

use crate::Error;
use crate::prepare::rewriter::{Outcome, Refusal, Rewrite, Rewriter, refuse, rewrite_intrinsics};

/// Where the hardware takes the second colour of dual-source blending from.
const SECOND_SOURCE: Location = Location::RenderTarget(1);

pub(super) fn lower(shader: &mut Shader) -> Result<bool, Error> {
    let Some(stage) = shader.header.stage() else { return Ok(false) };
    rewrite_intrinsics(shader, |rewriter, intrinsic, indices| resolve(rewriter, intrinsic, indices, stage))
}

/// Whether the shader stores the second colour of a dual-source blend. [`lower`] makes that a plain render target.
pub(in crate::prepare) fn has_second_source(shader: &Shader) -> bool {
    let is_second = |io: IoSemantics| {
        io.flags.contains(IoFlags::DUAL_SOURCE) || io.location == Location::Result(FragResult::DualSourceBlend)
    };
    shader.header.stage() == Some(Stage::Fragment)
        && shader.ops().any(|op| op.indices().and_then(|indices| indices.io_semantics().known()).is_some_and(is_second))
}

fn resolve(rewriter: &mut Rewriter, intrinsic: Intrinsic, old: &Indices, stage: Stage) -> Outcome {
    let Some(memory @ (Memory::Input | Memory::Output)) = intrinsic.effect().memory() else { return Ok(Rewrite::Keep) };
    let mut indices = old.clone();
    let mut io = old.io_semantics().optional()?;
    if let Some(io) = &mut io {
        io.location = io.location.named(stage, memory == Memory::Output);
    }

    if let Some(index) = intrinsic.source_with(SourceRole::Slot)
        && let Some(&[slots]) = rewriter.body().constant(rewriter.source(index))
        && slots != 0
    {
        let Ok(slots) = u8::try_from(slots) else { return refuse("reaches past the last slot") };
        indices = indices.replacing(Index::base(old.base().or_if_absent(0)?.saturating_add(slots.into())));
        if let Some(io) = &mut io {
            let Some(location) = io.location.plus(slots.into()) else {
                return refuse(format!("has no slot {slots} after `{}`", io.location));
            };
            (io.location, io.slots) = (location, 1);
        }
        let (zero, offset) = (rewriter.builder.int(32, 0), rewriter.body().src(rewriter.instr, index));
        rewriter.builder.body.set_value(offset, zero);
    }

    if let Some(io) = io {
        indices = indices.replacing(Index::io(as_render_target(io)?));
    }
    Ok(if indices == *old { Rewrite::Keep } else { Rewrite::Change(Op::Intrinsic(intrinsic, indices)) })
}

/// The text doesn't say how many render targets there are, so a colour for all of them goes to the first.
fn as_render_target(io: IoSemantics) -> Result<IoSemantics, Refusal> {
    let location = match (io.location, io.flags.contains(IoFlags::DUAL_SOURCE)) {
        (Location::Result(FragResult::Color), false) => Location::RenderTarget(0),
        (Location::Result(FragResult::Color) | Location::RenderTarget(0), true) => SECOND_SOURCE,
        (Location::Result(FragResult::DualSourceBlend), _) => SECOND_SOURCE,
        (location, true) => return refuse(format!("has `dualsrc`, which `{location}` cannot have")),
        (location, false) => location,
    };
    Ok(IoSemantics { location, flags: io.flags - IoFlags::DUAL_SOURCE, ..io })
}

//! Afterwards inputs and outputs are accessed by location and component, and at 32 bits or less. Their variables stay.
//!
//! ```text
//! %1 = deref_var &uv (shader_in vec2)    =>    %3 = @load_barycentric_pixel (interp_mode=INTERP_MODE_NONE)
//! %2 = @load_deref (%1)                        %2 = @load_interpolated_input (%3, 0) (base=1, component=0, …)
//! ```
//!
//! `variables` says where each variable is, `place` where a path into it leads, and `access` replaces loads and stores.

mod access;
mod place;
mod variables;

use std::collections::BTreeSet;

use nir_ir::attribute::{Access, Mode, WriteMask};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{IntrinsicIndex, Release};
use nir_ir::{Body, Builder, Cursor, Deref, DerefKind, Handled, Instr, Op, Shader, Stage};

use self::access::Emitter;
use self::place::Place;
use self::variables::Interfaces;
use crate::derefs::{path, pointee};
use crate::lower_var_copies;
use crate::pass::{Context, Outcome, Refusal};
use crate::rewrite::{remove_unused, take_over};
use crate::structs::Structs;

/// Inputs and outputs are coherent anyway.
const HANDLED: Handled = Handled::new(&[IntrinsicIndex::wrmask]).with_access(Access::COHERENT);
const ACCESSES: [Intrinsic; 6] = [
    load_deref,
    store_deref,
    interp_deref_at_centroid,
    interp_deref_at_sample,
    interp_deref_at_offset,
    interp_deref_at_vertex,
];

fn is_io(deref: &Deref) -> bool {
    deref.modes.is(Mode::SHADER_IN | Mode::SHADER_OUT)
}

/// The instructions that use a pointer to an input or an output, other than to make another. Opaque ones stay.
fn accesses(body: &Body) -> impl Iterator<Item = Instr> {
    let has_pointer = |instr| body.sources(instr).any(|source| body.op(source).deref().is_some_and(is_io));
    body.instrs().filter(move |&instr| !matches!(body.op(instr), Op::Deref(_) | Op::Opaque(_)) && has_pointer(instr))
}

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    let Some((body, first)) = shader.bodies().find_map(|(_, body)| Some((body, accesses(body).next()?))) else {
        return Ok(false);
    };
    let Some(stage) = shader.header.stage() else {
        return Err(Refusal::at(body, first, "depends on the stage, and there is no `shader:` line to give it"));
    };
    let structs = Structs::of(shader);
    lower_var_copies::lower(shader, context, is_io)?;
    let mut used = BTreeSet::new();
    for op in shader.ops() {
        if let Some(&DerefKind::Var(var)) = op.deref().map(|deref| &deref.kind) {
            used.insert(var);
        } else if op.indices().is_some_and(|indices| indices.stream_id().known().is_some_and(|stream| stream != 0)) {
            context.assume("every output variable is of stream 0".into());
        }
    }
    let interfaces = variables::describe(shader, stage, &used, &structs, context);
    let lowering = Lowering { interfaces, structs, stage, release: shader.oldest_release() };
    for body in shader.bodies_mut() {
        for instr in accesses(body).collect::<Vec<_>>() {
            let pointer = body.source(instr, 0);
            match lowering.lower(body, instr).map_err(|why| Refusal::at(body, instr, why))? {
                Some(last) => take_over(body, instr, last),
                None => body.remove(instr),
            }
            remove_unused(body, context, vec![pointer]);
        }
    }
    Ok(true)
}

struct Lowering {
    interfaces: Interfaces,
    structs: Structs,
    stage: Stage,
    release: Release,
}

impl Lowering {
    /// Gives the new instruction that can take the place of `instr`, if one can.
    fn lower(&self, body: &mut Body, instr: Instr) -> Result<Option<Instr>, String> {
        let (access, indices) = match body.op(instr) {
            Op::Intrinsic(access, indices) if ACCESSES.contains(access) => (*access, indices.clone()),
            _ => return Err("is not supported on a pointer to an input or an output".into()),
        };
        indices.account(access, &HANDLED).map_err(|error| error.to_string())?;
        let (pointer, argument) = (body.source(instr, 0), body.sources(instr).nth(1));
        let (var, steps) = path(body, pointer).ok_or("is not supported on this kind of pointer")?;
        let interface = self.interfaces.get(&var).ok_or("needs the variable's declaration")?.as_ref()?;
        let ty = pointee(body, pointer).and_then(|ty| ty.scalar()).ok_or("needs a scalar or a vector")?;
        let emitter = Emitter { interface, stage: self.stage, release: self.release, ty, access, argument };
        let builder = &mut Builder::at(Cursor::Before(instr), body);
        let place = Place::of(builder, interface, &steps, &self.structs)?;
        match argument {
            Some(value) if access == store_deref => {
                let all = WriteMask::all(builder.body.shape(value).components);
                emitter.store(builder, place, value, indices.wrmask().or_if_absent(all).map_err(|it| it.to_string())?)
            }
            _ => emitter.load(builder, place, builder.body.shape(instr)).map(Some),
        }
    }
}

//! Gives each texture, sampler and image a number in one table, which takes the place of its derefs.
//!
//! ```text
//! %2 = tex &maps[%0] (texture_deref), …    =>    %2 = tex %0 (texture_offset), …, 4 (texture)
//! %3 = @image_deref_load (&picture, …)           %3 = @image_load (1, …)
//! ```
//!
//! A variable has the number of its binding. The text doesn't give its set, so one whose binding is taken comes after the
//! others, and so does an array.

use std::collections::{BTreeMap, BTreeSet};

use nir_ir::attribute::{Access, TexAttributes};
use nir_ir::ops::{AluOp, Intrinsic, Memory, SourceRole, TexSource};
use nir_ir::{Body, DerefKind, Index, Indices, Op, Role, Shader, SrcData, Tex, Type, TypeKind, Value, Var};

use super::Indexing;
use super::buffers::UNSIZED_LENGTH;
use crate::Error;
use crate::prepare::Prepared;
use crate::prepare::rewriter::{Outcome, Rewrite, Rewriter, rewrite};

/// A higher binding is moved too, to keep the table small.
const PLAIN_BINDINGS: u32 = 128;
/// More steps than any real path to a texture has.
const MAX_STEPS: usize = 16;

#[derive(Clone, Copy)]
struct Entry {
    number: u32,
    /// The qualifiers of the variable, which OpenGL's accesses don't repeat.
    access: Access,
}

/// An index into an array of `length` elements, each of `stride` descriptors.
#[derive(Clone, Copy)]
struct Step {
    index: Value,
    stride: u32,
    length: u32,
}

type Table = BTreeMap<Var, Entry>;

pub(super) fn descriptor_count(ty: &Type) -> u32 {
    match ty.kind() {
        TypeKind::Array { length: 0, .. } => UNSIZED_LENGTH,
        TypeKind::Array { element, length } => descriptor_count(element).saturating_mul(*length),
        _ => 1,
    }
}

pub(super) fn number(nir: &mut Prepared, indexing: Indexing) -> Result<(), Error> {
    let table = table(&nir.shader);
    if table.is_empty() {
        return Ok(());
    }
    let place = |(&var, entry): (&Var, &Entry)| {
        let (variable, number) = (&nir.shader.variables[var], entry.number);
        match descriptor_count(&variable.ty) {
            1 => format!("`{}` at {number}", variable.name),
            count => format!("`{}` (up to {count} of them) at {number}", variable.name),
        }
    };
    let places: Vec<String> = table.iter().map(place).collect();
    nir.assume(format!("one table has the descriptors of textures and images, with {}", places.join(", ")));
    if table.keys().any(|&var| nir.shader.variables[var].ty.is_array()) {
        indexing.note(nir);
    }
    let takes_image = |op: &Op| op.intrinsic().is_some_and(|it| it.effect().memory() == Some(Memory::Image));
    rewrite(
        &mut nir.shader,
        |op| matches!(op, Op::Tex(_)) || takes_image(op),
        |rewriter| match rewriter.op().clone() {
            Op::Tex(tex) => lower_texture(rewriter, &tex, &table, indexing),
            Op::Intrinsic(intrinsic, indices) => lower_image(rewriter, intrinsic, indices, &table, indexing),
            _ => Ok(Rewrite::Keep),
        },
    )?;
    Ok(())
}

/// Of the variables that have derefs. One with no binding, such as OpenCL's constant sampler, is left for the target.
fn table(shader: &Shader) -> Table {
    let mut used = BTreeSet::new();
    for deref in shader.ops().filter_map(Op::deref) {
        if let (DerefKind::Var(var), Some(_)) = (&deref.kind, deref.ty.without_arrays().resource()) {
            used.insert(*var);
        }
    }
    let (mut table, mut taken, mut moved) = (Table::new(), BTreeSet::new(), Vec::new());
    for var in used {
        let variable = &shader.variables[var];
        let declaration = variable.declaration().ok().filter(|it| !it.flags.contains(nir_ir::VariableFlags::BINDLESS));
        let Some((Some(number), access)) = declaration.map(|it| (it.binding, it.access.unwrap_or_default())) else {
            continue;
        };
        if variable.has_initializer() {
            continue;
        } else if !variable.ty.is_array() && number < PLAIN_BINDINGS && taken.insert(number) {
            table.insert(var, Entry { number, access });
        } else {
            moved.push((descriptor_count(&variable.ty), var, access));
        }
    }
    moved.sort_by_key(|&(count, ..)| count == UNSIZED_LENGTH);
    let mut next = taken.last().map_or(0, |last| last + 1);
    for (count, var, access) in moved {
        table.insert(var, Entry { number: next, access });
        next = next.saturating_add(count);
    }
    table
}

/// The entry that a deref leads to, and each index on the way that is not constant.
fn follow(body: &Body, mut pointer: Value, table: &Table) -> Option<(Entry, Vec<Step>)> {
    let (mut skipped, mut indices) = (0u32, Vec::new());
    for _ in 0..MAX_STEPS {
        let deref = body.op(pointer).deref()?;
        match deref.kind {
            DerefKind::Var(var) => {
                let entry = table.get(&var)?;
                return Some((Entry { number: entry.number.wrapping_add(skipped), ..*entry }, indices));
            }
            DerefKind::Cast(_) => {}
            DerefKind::Array => {
                let (index, stride) = (body.source(pointer, 1), descriptor_count(&deref.ty));
                match body.constant(index) {
                    Some(&[position]) => skipped = skipped.wrapping_add((position as u32).wrapping_mul(stride)),
                    _ => {
                        let length = descriptor_count(&body.op(body.source(pointer, 0)).deref()?.ty) / stride;
                        indices.push(Step { index, stride, length });
                    }
                }
            }
            _ => return None,
        }
        pointer = body.source(pointer, 0);
    }
    None
}

fn sum(rewriter: &mut Rewriter, steps: &[Step], indexing: Indexing) -> Option<Value> {
    let mut sum = None;
    for &Step { index, stride, length } in steps {
        let index = rewriter.resize(index, 32);
        let index = indexing.apply(rewriter, index, length);
        let term = rewriter.alu_immediate(AluOp::imul, index, stride.into());
        sum = Some(sum.map_or(term, |sum| rewriter.alu(AluOp::iadd, [sum, term])));
    }
    sum
}

fn lower_texture(rewriter: &mut Rewriter, tex: &Tex, table: &Table, indexing: Indexing) -> Outcome {
    use TexSource::*;
    let (instr, mut attributes) = (rewriter.instr, tex.decode()?);
    let source = |role| rewriter.body().tex_source(instr, role);
    let Some(texture) = source(texture_deref).filter(|_| source(texture_offset).or(source(sampler_offset)).is_none())
    else {
        return Ok(Rewrite::Keep);
    };
    // One variable may be both a texture and its sampler.
    let sampler = source(sampler_deref).or(source(sampler_handle).is_none().then_some(texture));
    let [Some(image), sampling] = [Some(texture), sampler].map(|it| follow(rewriter.body(), it?, table)) else {
        return Ok(Rewrite::Keep);
    };
    if sampler.is_some() && sampling.is_none() {
        return Ok(Rewrite::Keep);
    }
    let declared = rewriter.body().op(texture).deref().and_then(|deref| deref.ty.resource()?.dim);
    attributes = TexAttributes { dim: attributes.dim.or(declared), texture_index: Some(image.0.number), ..attributes };
    let mut offsets = vec![(texture_offset, sum(rewriter, &image.1, indexing))];
    if let Some((entry, indices)) = sampling {
        attributes.sampler_index = Some(entry.number);
        offsets.push((sampler_offset, sum(rewriter, &indices, indexing)));
    }
    rewriter.builder.body.edit_srcs(instr, |srcs| {
        srcs.retain(|src| !matches!(src.role, Role::Tex(texture_deref | sampler_deref)));
        srcs.extend(
            offsets.into_iter().filter_map(|(role, value)| Some(SrcData { value: value?, role: Role::Tex(role) })),
        );
    });
    Ok(Rewrite::Change(Op::Tex(Tex::new(tex.op, tex.result, &attributes).into())))
}

fn lower_image(
    rewriter: &mut Rewriter,
    intrinsic: Intrinsic,
    mut indices: Indices,
    table: &Table,
    indexing: Indexing,
) -> Outcome {
    let indexed = intrinsic.on_indexed_image();
    let is_lowerable = indexed != intrinsic && intrinsic.source_with(SourceRole::Deref) == Some(0);
    let Some((entry, steps)) = is_lowerable.then(|| follow(rewriter.body(), rewriter.source(0), table)).flatten()
    else {
        return Ok(Rewrite::Keep);
    };
    let number = match sum(rewriter, &steps, indexing) {
        Some(offset) => rewriter.alu_immediate(AluOp::iadd, offset, entry.number.into()),
        None => rewriter.builder.int(32, entry.number.into()),
    };
    let src = rewriter.body().src(rewriter.instr, 0);
    rewriter.builder.body.set_value(src, number);
    let ordering = entry.access & (Access::COHERENT | Access::VOLATILE);
    if !ordering.is_empty() {
        indices = indices.replacing(Index::access(indices.access().or_if_absent(Access::empty())? | ordering));
    }
    Ok(Rewrite::Change(Op::Intrinsic(indexed, indices)))
}

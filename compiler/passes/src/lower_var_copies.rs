//! Afterwards there is no `@copy_deref`. Each is a load and a store for every scalar or vector in it.
//!
//! ```text
//! @copy_deref (&a, &b)    =>    %1 = @load_deref (&b[0])
//!                               @store_deref (&a[0], %1)
//!                               …
//! ```
//!
//! Of a struct that the text doesn't declare, the members that the shader names are copied. No others can matter, unless
//! such structs are copied both into the shader and out of it.

use nir_ir::attribute::{Access, AttributeError, Mode, WriteMask};
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Builder, Cursor, Deref, DerefKind, Index, Indices, Instr, Shader, Type, Value};

use crate::derefs::{Splitter, child, pointee};
use crate::pass::{Context, Outcome, Refusal};
use crate::rewrite::remove_unused_path;
use crate::structs::{MAX_DEPTH, Structs};

/// What no other shader reads or writes.
const PRIVATE: Mode = Mode::TEMPORARY.union(Mode::SHARED);

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    lower(shader, context, |_| true)
}

/// Lowers the copies that have a deref which is `wanted`.
pub(crate) fn lower(shader: &mut Shader, context: &Context, is_wanted: impl Fn(&Deref) -> bool) -> Outcome {
    if shader.bodies().all(|(_, body)| copies(body).next().is_none()) {
        return Ok(false);
    }
    let (structs, mut progress) = (Structs::of(shader), false);
    let mut splitter = Splitter::new(&structs, shader.instruction_count());
    let is_external = |body: &Body, copy, side| {
        let pointer = body.op(body.source(copy, side)).deref();
        pointer.is_some_and(|it| !it.modes.is(PRIVATE) && undeclared(&it.ty).is_some())
    };
    let imports_structs = shader.bodies().any(|(_, body)| copies(body).any(|copy| is_external(body, copy, 1)));
    for body in shader.bodies_mut() {
        let is_wanted = |&copy: &Instr| body.sources(copy).filter_map(|it| body.op(it).deref()).any(&is_wanted);
        for copy in copies(body).filter(is_wanted).collect::<Vec<_>>() {
            let pointers = [body.source(copy, 0), body.source(copy, 1)];
            let exported = pointee(body, pointers[0]).and_then(undeclared);
            if let Some(ty) = exported.filter(|_| imports_structs && is_external(body, copy, 0)) {
                if structs.members(ty).is_empty() {
                    return Err(Refusal::at(body, copy, format!("is of `{ty}`, whose members the text doesn't give")));
                }
                context.assume(format!("`{ty}` has only the members that the shader names"));
            }
            split(body, copy, &mut splitter)?;
            remove_unused_path(body, pointers[0]);
            remove_unused_path(body, pointers[1]);
            progress = true;
        }
    }
    Ok(progress)
}

fn copies(body: &Body) -> impl Iterator<Item = Instr> {
    body.instrs().filter(|&instr| body.op(instr).intrinsic() == Some(Intrinsic::copy_deref))
}

/// The struct that `ty` is, or is an array of, unless the text declares it.
fn undeclared(ty: &Type) -> Option<&Type> {
    Some(ty.without_arrays()).filter(|ty| ty.struct_name().is_some() && ty.members().is_none())
}

/// Replaces one copy. Its derefs stay.
pub(crate) fn split(body: &mut Body, copy: Instr, splitter: &mut Splitter) -> Result<(), Refusal> {
    let access = body.op(copy).indices().map_or(Ok([Access::empty(); 2]), access_of);
    let access = access.map_err(|error| Refusal::at(body, copy, error))?;
    let [to, from] = [0, 1].map(|side| from_first_wildcard(body, body.source(copy, side)));
    let mut copier = Copier { splitter, access };
    let outcome = copier.copy(&mut Builder::at(Cursor::Before(copy), body), [(to.0, &to.1), (from.0, &from.1)]);
    outcome.map_err(|why| Refusal::at(body, copy, why))?;
    body.remove(copy);
    Ok(())
}

/// The flags of the destination and of the source.
fn access_of(indices: &Indices) -> Result<[Access; 2], AttributeError> {
    indices.check_understood()?;
    Ok([indices.dst_access().or_if_absent(Access::empty())?, indices.src_access().or_if_absent(Access::empty())?])
}

/// The array that has the first `[*]`, and the steps from there to `pointer`. Without one, that is `pointer` and none.
fn from_first_wildcard(body: &Body, pointer: Value) -> (Value, Vec<Value>) {
    let kind = |step: Value| body.op(step).deref().map(|deref| &deref.kind);
    let is_step =
        |&step: &Value| matches!(kind(step), Some(DerefKind::Array | DerefKind::Wildcard | DerefKind::Struct(_)));
    let backward = std::iter::successors(Some(pointer), |&step| body.sources(step).next());
    let mut steps: Vec<Value> = backward.take_while(is_step).take(MAX_DEPTH).collect();
    steps.reverse();
    match steps.iter().position(|&step| kind(step) == Some(&DerefKind::Wildcard)) {
        Some(first) => (body.source(steps[first], 0), steps.split_off(first)),
        None => (pointer, Vec::new()),
    }
}

/// A pointer, and the steps that are still to be taken from it. The first is a wildcard.
type Way<'a> = (Value, &'a [Value]);

struct Copier<'a, 'b> {
    splitter: &'a mut Splitter<'b>,
    access: [Access; 2],
}

impl Copier<'_, '_> {
    fn copy(&mut self, builder: &mut Builder, [to, from]: [Way; 2]) -> Result<(), String> {
        let length = |(array, steps): Way| steps.first().and(pointee(builder.body, array)?.element()).map(|it| it.1);
        let length = match [length(to), length(from)] {
            [None, None] => return self.copy_whole(builder, [to.0, from.0]),
            [Some(length), Some(other)] if length == other && length > 0 => length,
            _ => return Err("has wildcards that don't pair up".into()),
        };
        for position in 0..length {
            self.splitter.spend(0)?;
            let ways = [to, from].map(|way| follow(builder, way, position));
            self.copy(builder, ways)?;
        }
        Ok(())
    }

    fn copy_whole(&mut self, builder: &mut Builder, pointers: [Value; 2]) -> Result<(), String> {
        let [store_access, load_access] = self.access;
        self.splitter.each_vector(builder, pointers, 0, &mut |builder, [to, from]| {
            let shape = pointee(builder.body, from).and_then(Type::shape).ok_or("has unlike types")?;
            let value =
                builder.push_intrinsic(Intrinsic::load_deref, Some(shape), &[from], [Index::access(load_access)]);
            let indices = [Index::wrmask(WriteMask::all(shape.components)), Index::access(store_access)];
            builder.push_intrinsic(Intrinsic::store_deref, None, &[to, value], indices);
            Ok(())
        })
    }
}

/// Takes the wildcard as `position`, and goes on to the next one.
fn follow<'a>(builder: &mut Builder, (mut pointer, steps): Way<'a>, position: u32) -> Way<'a> {
    for (taken, &step) in steps.iter().enumerate() {
        let Some(Deref { kind, ty, .. }) = builder.body.op(step).deref().cloned() else { break };
        pointer = match kind {
            DerefKind::Wildcard if taken > 0 => return (pointer, &steps[taken..]),
            DerefKind::Wildcard => child(builder, pointer, DerefKind::Array, ty, Some(position)),
            _ => {
                let sources: Vec<_> = [pointer].into_iter().chain(builder.body.sources(step).skip(1)).collect();
                let (op, shape) = (builder.body.op(step).clone(), builder.body.shape(step));
                builder.push(op, Some(shape), sources.into_iter().map(Into::into))
            }
        };
    }
    (pointer, &[])
}

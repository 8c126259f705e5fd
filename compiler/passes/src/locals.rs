//! Which part of which local variable each `@load_deref` and `@store_deref` touches.
//!
//! A variable counts only if all its accesses can be seen. One that has an initializer, or whose address is passed on,
//! cast to another type or used by any other intrinsic, is left alone.

use cranelift_entity::{EntitySet, PrimaryMap};
use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{
    AluFlags, Body, Builder, Cursor, Deref, DerefKind, Indices, Instr, Modes, Op, Operand, Shape, Swizzle, Value, Var,
    Variable,
};
use rustc_hash::FxHashMap;

use crate::derefs::Splitter;
use crate::lower_var_copies;
use crate::places::written_components;
use crate::rewrite::redefine;
use crate::structs::Structs;

/// No real type nests deeper, and the limit keeps paths cheap to copy.
const MAX_PATH: usize = 32;
/// The most vectors for which a `@copy_deref` becomes loads and stores.
const MAX_COPIED: u32 = 64;

pub(crate) type Variables = PrimaryMap<Var, Variable>;

/// A load or a store of a vector or scalar.
pub(crate) struct LocalAccess {
    pub(crate) instr: Instr,
    /// The same for all accesses whose paths differ only in their indices: `lights[_].color`.
    pub(crate) family: usize,
    /// Each array index with the length of its array, outermost first.
    pub(crate) indices: Vec<(Value, u32)>,
    pub(crate) shape: Shape,
    /// If it touches one component: the pointer to the vector, and the index.
    component: Option<(Value, Value)>,
}

#[derive(Clone, Default)]
struct Path {
    fields: Vec<DerefKind>,
    indices: Vec<(Value, u32)>,
    component: Option<(Value, Value)>,
}

/// The accesses to the variables that count, in the order of the text.
pub(crate) fn accesses(body: &Body, variables: &Variables) -> Vec<LocalAccess> {
    let mut escaped = EntitySet::new();
    let mut families = FxHashMap::default();
    let mut found = FxHashMap::<Instr, (Var, LocalAccess)>::default();
    let mut pointers: Vec<(Value, Var, Path)> = Vec::new();
    for instr in body.instrs() {
        if let Some(&Deref { kind: DerefKind::Var(var), .. }) = body.op(instr).deref()
            && variables[var].mode == Modes::FUNCTION_TEMP
            && !variables[var].has_initializer()
        {
            pointers.push((instr, var, Path::default()));
        }
    }
    while let Some((pointer, var, path)) = pointers.pop() {
        for src in body.uses(pointer) {
            let (instr, is_address) = (body.user(src), body.src_index(src) == 0);
            if is_address && let Some(longer) = path.extended(body, instr) {
                pointers.push((instr, var, longer));
            } else if is_address && let Some(shape) = path.accessed_shape(body, instr) {
                let (key, unused) = ((var, path.fields.clone(), path.indices.len()), families.len());
                let &mut (family, expected) = families.entry(key).or_insert((unused, shape));
                if shape != expected {
                    escaped.insert(var);
                }
                let (indices, component) = (path.indices.clone(), path.component);
                found.insert(instr, (var, LocalAccess { instr, family, indices, shape, component }));
            } else {
                escaped.insert(var);
            }
        }
    }
    let in_order = body.instrs().filter_map(|instr| found.remove(&instr));
    in_order.filter(|&(var, _)| !escaped.contains(var)).map(|(_, access)| access).collect()
}

impl Path {
    /// This path followed by `instr`, if that is a deref that can be followed.
    fn extended(&self, body: &Body, instr: Instr) -> Option<Self> {
        let deref = body.op(instr).deref().filter(|_| self.fields.len() + self.indices.len() < MAX_PATH)?;
        let pointer = body.source(instr, 0);
        let parent = body.op(pointer).deref()?;
        let mut path = self.clone();
        match &deref.kind {
            // Inlining leaves one of these for each parameter.
            DerefKind::Cast(_) if deref.modes == parent.modes && deref.ty.matches(&parent.ty) => {}
            DerefKind::Struct(_) => path.fields.push(deref.kind.clone()),
            DerefKind::Array if parent.ty.shape().is_some() => path.component = Some((pointer, body.source(instr, 1))),
            DerefKind::Array => path.indices.push((body.source(instr, 1), parent.ty.element()?.1)),
            _ => return None,
        }
        Some(path)
    }

    /// The size of the vector at the end of this path, if `instr` is a plain load or store.
    fn accessed_shape(&self, body: &Body, instr: Instr) -> Option<Shape> {
        let shape = match body.op(instr) {
            Op::Intrinsic(_, indices) if indices.may_be_volatile() => return None,
            Op::Intrinsic(Intrinsic::load_deref, _) => body.shape(instr),
            Op::Intrinsic(Intrinsic::store_deref, _) => body.shape(body.source(instr, 1)),
            _ => return None,
        };
        let Some((vector, _)) = self.component else { return Some(shape) };
        Some(Shape::new(shape.bits, body.op(vector).deref()?.ty.shape()?.components))
    }
}

impl LocalAccess {
    /// The value and the write mask of a store.
    pub(crate) fn stored(body: &Body, instr: Instr) -> Option<(Value, u16)> {
        let is_store = body.op(instr).intrinsic() == Some(Intrinsic::store_deref);
        is_store.then(|| (body.source(instr, 1), written_components(body, instr)))
    }

    /// Rewrites an access to one component so that only the whole vector is loaded and stored. Returns the loads and
    /// stores that now stand for the access, in order.
    pub(crate) fn widen(&self, body: &mut Body) -> Vec<Instr> {
        let Some((pointer, index)) = self.component else { return vec![self.instr] };
        let (instr, components) = (self.instr, self.shape.components);
        let known = constant_index(body, index).filter(|&known| known < components.into()).map(|known| known as u8);
        let stored = Self::stored(body, instr);
        let mut builder = Builder::at(Cursor::Before(instr), body);
        let vector = builder.push_intrinsic(Intrinsic::load_deref, Some(self.shape), &[pointer], []);
        let choose = |builder: &mut Builder, component: u8, chosen: Operand, other: Operand| match known {
            Some(known) if known == component => chosen,
            Some(_) => other,
            None => {
                let number = builder.int(builder.body.shape(index).bits, component.into());
                let is_chosen = builder.alu(AluOp::ieq, [index, number]);
                let operands = [Operand::component(is_chosen, 0), chosen, other];
                Operand::component(builder.alu(AluOp::bcsel, operands), 0)
            }
        };
        let old = |component| Operand::component(vector, component);
        let Some((value, _)) = stored else {
            let loaded = (1..components).fold(old(0), |other, each| choose(&mut builder, each, old(each), other));
            redefine(body, instr, Op::Alu(AluOp::mov, AluFlags::empty()), [loaded.into()]);
            return vec![vector];
        };
        let new = Operand { value, swizzle: Swizzle::identity(1) };
        let mixed: Vec<Operand> = (0..components).map(|each| choose(&mut builder, each, new, old(each))).collect();
        let mixed = builder.vec(&mixed);
        redefine(
            body,
            instr,
            Op::Intrinsic(Intrinsic::store_deref, Indices::default()),
            [pointer.into(), mixed.into()],
        );
        vec![vector, instr]
    }
}

pub(crate) fn constant_index(body: &Body, index: Value) -> Option<u64> {
    body.constant(index)?.first().copied()
}

/// Turns each small `@copy_deref` from or to a local into loads and stores. The text doesn't list the fields of a
/// struct, so a copy of one stays. Returns whether there was any.
pub(crate) fn split_copies(body: &mut Body) -> bool {
    let mut progress = false;
    for copy in body.instrs().filter(|&instr| can_split(body, instr)).collect::<Vec<_>>() {
        progress |= lower_var_copies::split(body, copy, &mut Splitter::new(&Structs::default(), 0)).is_ok();
    }
    progress
}

fn can_split(body: &Body, instr: Instr) -> bool {
    let deref = |pointer: Value| body.op(pointer).deref();
    let is_small = |pointer: Value| {
        let (mut ty, mut vectors) = (deref(pointer)?.ty.clone(), 1u32);
        for _ in 0..MAX_PATH {
            if ty.shape().is_some() {
                return Some(());
            }
            let (element, length) = ty.element()?;
            (ty, vectors) = (element, vectors.checked_mul(length).filter(|count| (1..=MAX_COPIED).contains(count))?);
        }
        None
    };
    let has_wildcard = |pointer| {
        let path = std::iter::successors(Some(pointer), |&step| body.sources(step).next()).map_while(deref);
        path.enumerate().any(|(depth, step)| depth == MAX_PATH || step.kind == DerefKind::Wildcard)
    };
    body.op(instr).intrinsic() == Some(Intrinsic::copy_deref)
        && body.sources(instr).all(|pointer| is_small(pointer).is_some() && !has_wildcard(pointer))
        && body.sources(instr).filter_map(deref).any(|pointer| pointer.modes == Modes::FUNCTION_TEMP)
}

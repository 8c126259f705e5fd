//! Following derefs, and making new ones.

use nir_ir::ops::{AluOp, Intrinsic, IntrinsicIndex, Release};
use nir_ir::{Body, Builder, Deref, DerefKind, Index, Instr, Op, Operand, Type, Value, Var};

use crate::structs::{MAX_DEPTH, Structs};

/// How many more parts all copies or initializers may have than the shader has instructions.
const SPARE_PARTS: usize = 1 << 16;

/// The variable that `pointer` is in, and the derefs from there to `pointer`. Casts that change nothing are left out.
pub(crate) fn path(body: &Body, mut pointer: Value) -> Option<(Var, Vec<Value>)> {
    let mut steps = Vec::new();
    for _ in 0..2 * MAX_DEPTH {
        let deref = body.op(pointer).deref()?;
        match deref.kind {
            DerefKind::Var(var) => {
                steps.reverse();
                return Some((var, steps));
            }
            DerefKind::Cast(_) if body.op(body.source(pointer, 0)).deref()?.ty.matches(&deref.ty) => {}
            DerefKind::Cast(_) | DerefKind::PtrAsArray => return None,
            _ => steps.push(pointer),
        }
        pointer = body.source(pointer, 0);
    }
    None
}

/// The type that a deref points to.
pub(crate) fn pointee(body: &Body, pointer: Value) -> Option<&Type> {
    Some(&body.op(pointer).deref()?.ty)
}

/// A deref of type `ty` within `parent`. That of an array needs a `position`.
pub(crate) fn child(builder: &mut Builder, parent: Value, kind: DerefKind, ty: Type, position: Option<u32>) -> Value {
    let modes = builder.body.op(parent).deref().expect("the parent is a deref").modes.clone();
    let shape = builder.body.shape(parent);
    let index = position.map(|position| builder.int(shape.bits, position.into()));
    let sources = [parent].into_iter().chain(index).map(Into::into);
    builder.push(Op::Deref(Deref { kind, modes, ty }.into()), Some(shape), sources)
}

/// Splits aggregates into their scalars and vectors, up to a limit.
pub(crate) struct Splitter<'a> {
    structs: &'a Structs,
    steps_left: usize,
}

impl<'a> Splitter<'a> {
    pub(crate) fn new(structs: &'a Structs, instruction_count: usize) -> Self {
        Self { structs, steps_left: SPARE_PARTS + instruction_count }
    }

    /// Counts one more part. The error goes on from an instruction's name.
    pub(crate) fn spend(&mut self, depth: usize) -> Result<(), String> {
        let left = self.steps_left.checked_sub(1).filter(|_| depth < MAX_DEPTH);
        self.steps_left = left.ok_or("nests too deeply, or would make the shader too large")?;
        Ok(())
    }

    /// Calls `visit` on derefs of each scalar or vector in `pointers`, which are of one type.
    pub(crate) fn each_vector<const N: usize>(
        &mut self,
        builder: &mut Builder,
        pointers: [Value; N],
        depth: usize,
        visit: &mut impl FnMut(&mut Builder, [Value; N]) -> Result<(), String>,
    ) -> Result<(), String> {
        self.spend(depth)?;
        let structs = self.structs;
        let types: Option<Vec<Type>> = pointers.iter().map(|&it| pointee(builder.body, it).cloned()).collect();
        let types = types.ok_or("needs a deref")?;
        let ty = &types[0];
        if ty.shape().is_some() {
            return visit(builder, pointers);
        }
        if ty.struct_name().is_none() {
            let (_, length) = ty.element().filter(|it| it.1 > 0).ok_or_else(|| format!("cannot split a `{ty}`"))?;
            let elements: Option<Vec<_>> = types.iter().map(|ty| structs.element(ty)).collect();
            let elements = elements.ok_or("has unlike types")?;
            for position in 0..length {
                let parts = std::array::from_fn(|side| {
                    child(builder, pointers[side], DerefKind::Array, elements[side].0.clone(), Some(position))
                });
                self.each_vector(builder, parts, depth + 1, visit)?;
            }
            return Ok(());
        }
        if let Some(other) = types.iter().find(|other| !has_same_members(structs, ty, other)) {
            return Err(format!("is between `{ty}` and `{other}`, and the text doesn't pair their members"));
        }
        for position in 0..structs.members(ty).len() {
            let parts = std::array::from_fn(|side| {
                let member = structs.members(&types[side])[position].clone();
                child(builder, pointers[side], DerefKind::Struct(member.name), member.ty, None)
            });
            self.each_vector(builder, parts, depth + 1, visit)?;
        }
        Ok(())
    }
}

fn has_same_members(structs: &Structs, a: &Type, b: &Type) -> bool {
    let are_declared = a.members().is_some() && b.members().is_some();
    (are_declared || structs.key(a) == structs.key(b)) && structs.members(a).len() == structs.members(b).len()
}

/// Whether `index` is `position`.
pub(crate) fn is_at(builder: &mut Builder, index: Value, position: usize) -> Value {
    let position = builder.int(builder.body.shape(index).bits, position as i64);
    builder.alu(AluOp::ieq, [index, position])
}

/// A new instruction that gives the one of `choices` at `index`. There must be at least one.
pub(crate) fn select(builder: &mut Builder, index: Value, choices: &[Operand]) -> Instr {
    let known = builder.body.constant(index).and_then(|it| choices.get(usize::try_from(*it.first()?).ok()?));
    if let (Some(&only), _) | (_, &[only]) = (known, choices) {
        return builder.alu(AluOp::mov, [only]);
    }
    let mut chosen = choices[0];
    for (position, &choice) in choices.iter().enumerate().skip(1) {
        let is_chosen = Operand::component(is_at(builder, index, position), 0);
        let value = builder.alu(AluOp::bcsel, [is_chosen, choice, chosen]);
        chosen = builder.body.whole(value);
    }
    chosen.value
}

/// `index`, if `release` prints it on `intrinsic`. It must be one that says nothing, so that leaving it out is right.
pub(crate) fn if_printed(release: Release, intrinsic: Intrinsic, index: Index) -> Option<Index> {
    let signature = intrinsic.signatures().iter().find(|signature| signature.releases.first <= release)?;
    let mut keys = signature.index_names.iter().map(|name| IntrinsicIndex::from_name(name));
    keys.any(|key| key == Some(index.key())).then_some(index)
}

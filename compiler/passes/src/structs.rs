//! The members of each struct: those of its declaration, or else those that the shader names, in the order of first use.

use nir_ir::{DerefKind, Member, Shader, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// No real type nests deeper. It also ends the walk through two structs that the text doesn't tell apart.
pub(crate) const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Structs {
    named: FxHashMap<String, Vec<Member>>,
    /// The names that stand for unlike structs. Other namesakes are one struct, with and without a layout.
    ambiguous: FxHashSet<String>,
    /// An array's name lacks the `#1` of its element, which a deref of that has.
    elements: FxHashMap<Type, Type>,
}

impl Structs {
    pub fn of(shader: &Shader) -> Self {
        let (mut structs, mut uses) = (Self::default(), Vec::new());
        for (_, body) in shader.bodies() {
            for instr in body.instrs() {
                let Some(deref) = body.op(instr).deref() else { continue };
                let Some(parent) = body.sources(instr).next().and_then(|it| body.op(it).deref()) else { continue };
                match &deref.kind {
                    DerefKind::Struct(name) => {
                        uses.push((&parent.ty, Member { name: name.clone(), ty: deref.ty.clone() }));
                    }
                    DerefKind::Array | DerefKind::Wildcard if has_struct(&deref.ty) => {
                        structs.elements.insert(parent.ty.clone(), deref.ty.clone());
                    }
                    _ => {}
                }
            }
        }
        structs.ambiguous = ambiguous_names(&uses);
        let mut positions = FxHashMap::default();
        for (owner, member) in uses {
            let key = structs.key(owner).to_owned();
            let members = structs.named.entry(key.clone()).or_default();
            let namesakes: &mut Vec<usize> = positions.entry((key, member.name.clone())).or_default();
            match namesakes.iter().find(|&&position| members[position].ty.matches(&member.ty)) {
                Some(&position) if has_layout(&member.ty) => members[position] = member,
                Some(_) => {}
                None => {
                    namesakes.push(members.len());
                    members.push(member);
                }
            }
        }
        for members in structs.named.values_mut() {
            members.sort_by_key(|member| (is_unsized(&member.ty), number_of(member)));
        }
        structs
    }

    /// The same for the types that have the same members.
    pub fn key<'a>(&self, ty: &'a Type) -> &'a str {
        match ty.struct_name() {
            Some(name) if ty.members().is_none() && !self.ambiguous.contains(name.as_str()) => name,
            _ => ty.name(),
        }
    }

    pub fn members<'a>(&'a self, ty: &'a Type) -> &'a [Member] {
        ty.members().or_else(|| self.named.get(self.key(ty)).map(Vec::as_slice)).unwrap_or_default()
    }

    /// Which of the members of `owner` a `deref_struct` takes.
    pub fn position(&self, owner: &Type, name: &str, ty: &Type) -> Option<usize> {
        self.members(owner).iter().position(|member| member.name == name && member.ty.matches(ty))
    }

    /// As [`Type::element`].
    pub fn element(&self, ty: &Type) -> Option<(Type, u32)> {
        let (element, length) = ty.element()?;
        Some((self.elements.get(ty).cloned().unwrap_or(element), length))
    }
}

pub(crate) fn has_struct(ty: &Type) -> bool {
    ty.without_arrays().struct_name().is_some()
}

/// SPIR-V without names gets `field0`, `field1` and so on, which give the true order.
pub(crate) fn number_of(member: &Member) -> Option<u32> {
    member.name.strip_prefix("field")?.parse().ok()
}

fn is_unsized(ty: &Type) -> bool {
    ty.element().is_some_and(|(_, length)| length == 0)
}

fn has_layout(ty: &Type) -> bool {
    ty.without_arrays().numeric().is_some_and(|numeric| numeric.layout.is_some())
}

fn ambiguous_names(uses: &[(&Type, Member)]) -> FxHashSet<String> {
    let (mut ambiguous, mut first_types) = (FxHashSet::default(), FxHashMap::default());
    for (owner, member) in uses {
        let Some(name) = owner.struct_name() else { continue };
        let agrees = first_types.entry((name, &member.name)).or_insert(&member.ty).matches(&member.ty);
        let holds_namesake = member.ty.without_arrays().struct_name() == Some(name);
        if !agrees || holds_namesake || name.is_empty() || number_of(member).is_some() {
            ambiguous.insert(name.to_string());
        }
    }
    ambiguous
}

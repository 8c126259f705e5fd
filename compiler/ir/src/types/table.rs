//! From the names of one shader's types to the types.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{CooperativeMatrix, Member, Numeric, Precision, Resource, Type, TypeKind};

/// What Mesa calls a struct with no name, before a `#1`. An array of one is just `[4]`.
pub(super) const ANONYMOUS: &str = "type";

/// Arrays and structs nest no deeper, so that code may recurse through a type.
const DEEPEST_TYPE: u8 = 64;

type Members = Option<Arc<[Member]>>;

#[derive(Default)]
pub(crate) struct TypeTable {
    decoded: FxHashMap<SmolStr, Type>,
    /// The declared structs, by name and suffix.
    structs: FxHashMap<(SmolStr, Option<u32>), Members>,
    /// An array's name lacks the suffix of its element. So that has members only if all structs of its name agree.
    elements: FxHashMap<SmolStr, Members>,
}

impl TypeTable {
    pub(crate) fn get(&mut self, spelling: &str) -> Type {
        if let Some(ty) = self.decoded.get(spelling) {
            return ty.clone();
        }
        let precision = spelling.split_once(' ').and_then(|(word, name)| Some((Precision::from_name(word)?, name)));
        let (name, suffix) = split_suffix(precision.map_or(spelling, |(_, name)| name));
        let kind = self.decode(name, suffix).unwrap_or(TypeKind::NotUnderstood);
        let ty = Type::from_parts(kind, precision.map(|(precision, _)| precision), suffix, spelling.into());
        self.decoded.insert(spelling.into(), ty.clone());
        ty
    }

    /// Records `struct spelling { ... }`. Mesa declares a struct before all that uses it.
    pub(crate) fn declare_struct(&mut self, spelling: &str, members: Vec<Member>) {
        let (name, suffix) = split_suffix(spelling);
        let name = SmolStr::new(if name == ANONYMOUS && suffix.is_some() { "" } else { name });
        let fits = members.iter().all(|member| member.ty.0.nesting < DEEPEST_TYPE);
        let members: Members = fits.then(|| members.into());
        let shared = self.elements.entry(name.clone()).or_insert_with(|| members.clone());
        if !shared.as_deref().zip(members.as_deref()).is_some_and(|(a, b)| members_match(a, b)) {
            *shared = None;
        }
        self.structs.insert((name, suffix), members);
    }

    fn decode(&self, name: &str, suffix: Option<u32>) -> Option<TypeKind> {
        let name = match name {
            "" => return None,
            ANONYMOUS if suffix.is_some() => "",
            _ => name,
        };
        if let Some(members) = self.structs.get(&(name.into(), suffix)) {
            return Some(TypeKind::Struct { name: name.into(), members: members.clone() });
        }
        match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
            Some((element, lengths)) => self.decode_array(element, lengths),
            None => decode_name(name, None),
        }
    }

    /// `float[4][3]` has the lengths `4][3`.
    fn decode_array(&self, element: &str, lengths: &str) -> Option<TypeKind> {
        let mut kind = decode_name(element, self.elements.get(element).cloned().flatten())?;
        for length in lengths.rsplit("][") {
            if kind.nesting() >= DEEPEST_TYPE {
                return None;
            }
            let length = if length.is_empty() { 0 } else { length.parse().ok()? };
            kind = TypeKind::Array { element: Type::from_kind(kind), length };
        }
        Some(kind)
    }
}

/// A built-in type, or else a struct with these members.
fn decode_name(name: &str, members: Members) -> Option<TypeKind> {
    if let Some(arguments) = name.strip_prefix("coopmat<") {
        return CooperativeMatrix::from_arguments(arguments).map(TypeKind::CooperativeMatrix);
    }
    // Mesa puts an array's length before the first bracket of the element's name, so this may be an array or not.
    if name.contains('[') {
        return None;
    }
    let built_in = match name {
        "atomic_uint" => Some(TypeKind::AtomicUint),
        "void" => Some(TypeKind::Void),
        _ => Numeric::from_name(name).map(TypeKind::Numeric),
    };
    let built_in = built_in.or_else(|| Resource::from_name(name).map(TypeKind::Resource));
    Some(built_in.unwrap_or_else(|| TypeKind::Struct { name: name.into(), members }))
}

/// `Light#1` gives `Light` and 1.
fn split_suffix(spelling: &str) -> (&str, Option<u32>) {
    let split = spelling.rsplit_once('#').and_then(|(name, digits)| Some((name, Some(digits.parse().ok()?))));
    split.unwrap_or((spelling, None))
}

/// Structs among the members must be the very same, since two of one name may differ.
fn members_match(a: &[Member], b: &[Member]) -> bool {
    let same = |(a, b): (&Member, &Member)| {
        let is_struct = a.ty.without_arrays().struct_name().is_some();
        a.name == b.name && if is_struct { a.ty == b.ty } else { a.ty.matches(&b.ty) }
    };
    a.len() == b.len() && a.iter().zip(b).all(same)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declare(table: &mut TypeTable, name: &str, members: &[(&str, &str)]) {
        let members = members.iter().map(|&(ty, name)| Member { name: name.into(), ty: table.get(ty) }).collect();
        table.declare_struct(name, members);
    }

    #[test]
    fn a_declaration_gives_a_struct_its_members() {
        let mut table = TypeTable::default();
        declare(&mut table, "Light", &[("vec3", "color"), ("float[2]", "range")]);
        declare(&mut table, "type#0", &[("Light[4]", "lights"), ("mat2", "turn")]);
        assert_eq!(table.get("type#0").members().unwrap()[1].name, "turn");
        let counts = ["Light", "type#0", "[2]", "Light#1", "Light[]"].map(|name| table.get(name).scalar_count());
        assert_eq!(counts, [Some(5), Some(24), Some(48), None, None]);
    }

    #[test]
    fn an_array_does_not_choose_between_namesakes() {
        let mut table = TypeTable::default();
        declare(&mut table, "S", &[("mat2", "m")]);
        declare(&mut table, "S#0", &[("mat2x16a0B", "m")]);
        assert_eq!(table.get("S[2]").scalar_count(), Some(8));
        declare(&mut table, "S#1", &[("uint", "m")]);
        assert_eq!([table.get("S[3]").scalar_count(), table.get("S#1").scalar_count()], [None, Some(1)]);
    }

    #[test]
    fn a_long_chain_of_structs_stays_cheap() {
        let mut table = TypeTable::default();
        declare(&mut table, "S0", &[("uint", "a")]);
        for level in 1..1000 {
            let inner = format!("S{}", level - 1);
            declare(&mut table, &format!("S{level}"), &[(&inner, "a"), (&inner, "b")]);
        }
        assert_eq!([table.get("S40").scalar_count(), table.get("S999").scalar_count()], [Some(1 << 40), None]);
    }
}

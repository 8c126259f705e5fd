//! What the C headers of one Mesa declare. Names come and go with each release, and with the user's own changes.

mod declarations;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::declarations::{Declarations, Type};
use crate::c::Record;

/// No struct of Mesa's nests deeper. It also ends the walk through a malformed one that holds itself.
const DEEPEST_FIELD: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Headers {
    enumerators: BTreeSet<String>,
    /// Of each [`Record`], the paths to its integers. A subscript is `[]`.
    fields: BTreeMap<String, BTreeSet<String>>,
    /// Of each [`Record`], its own members of any type.
    members: BTreeMap<String, BTreeSet<String>>,
    /// Of each struct that holds an intrinsic's indices, its members in order.
    indices: BTreeMap<String, Vec<String>>,
    /// Of each function of NIR, the names of its parameters.
    functions: BTreeMap<String, Vec<String>>,
    passes: BTreeSet<String>,
}

impl Headers {
    /// The C whose preprocessed text [`Headers::parse`] takes.
    pub const INCLUDES: &str = "#include \"nir.h\"\n#include \"nir_builder.h\"\n";

    pub fn parse(preprocessed: &str) -> Self {
        let declared = Declarations::read(preprocessed);
        let enumerators = declared.enumerators.iter().map(|&name| name.into()).collect();
        let mut headers = Self { enumerators, ..Self::default() };
        for record in Record::ALL {
            let mut paths = BTreeSet::new();
            let ty = declared.typedefs.get(record.name()).cloned().unwrap_or(Type::Tagged(record.name()));
            find_integers(&declared, &ty, "", 0, &mut paths);
            let members = declared.members(&ty).iter().map(|member| member.name.into());
            headers.members.insert(record.name().into(), members.collect());
            headers.fields.insert(record.name().into(), paths);
        }
        for (tag, members) in &declared.structs {
            if let Some(intrinsic) = tag.strip_prefix("_nir_").and_then(|rest| rest.strip_suffix("_indices")) {
                headers.indices.insert(intrinsic.into(), members.iter().map(|member| member.name.into()).collect());
            }
        }
        for function in declared.functions.iter().filter(|it| it.name.trim_start_matches('_').starts_with("nir_")) {
            let names = function.parameters.iter().filter_map(|tokens| Some((*tokens.last()?).into()));
            headers.functions.insert(function.name.into(), names.collect());
            let takes_a_shader = match function.parameters.as_slice() {
                [tokens] => matches!(tokens[..], ["nir_shader", "*", _] | ["struct", "nir_shader", "*", _]),
                _ => false,
            };
            if takes_a_shader && function.gives_bool_or_nothing && !function.is_defined {
                headers.passes.insert(function.name.into());
            }
        }
        headers
    }

    /// The functions of the library that take only the shader, in alphabetical order.
    pub fn passes(&self) -> impl Iterator<Item = &str> {
        self.passes.iter().map(String::as_str)
    }

    /// In the order of `strcmp`.
    pub(crate) fn enumerators(&self) -> impl Iterator<Item = &str> {
        self.enumerators.iter().map(String::as_str)
    }

    pub(crate) fn has_enumerator(&self, name: &str) -> bool {
        self.enumerators.contains(name)
    }

    pub(crate) fn fields(&self, record: Record) -> impl Iterator<Item = &str> {
        self.fields.get(record.name()).into_iter().flatten().map(String::as_str)
    }

    /// `path` may have numbers in its subscripts.
    pub(crate) fn has_field(&self, record: Record, path: &str) -> bool {
        let pieces = path.split('[').map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit()));
        let pattern = pieces.collect::<Vec<_>>().join("[");
        self.fields.get(record.name()).is_some_and(|paths| paths.contains(&pattern))
    }

    pub(crate) fn has_member(&self, record: Record, name: &str) -> bool {
        self.members.get(record.name()).is_some_and(|members| members.contains(name))
    }

    pub(crate) fn indices(&self, intrinsic: &str) -> &[String] {
        self.indices.get(intrinsic).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn parameters(&self, function: &str) -> Option<&[String]> {
        self.functions.get(function).map(Vec::as_slice)
    }

    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }
}

fn find_integers(declared: &Declarations, ty: &Type, path: &str, depth: usize, paths: &mut BTreeSet<String>) {
    match ty {
        _ if depth > DEEPEST_FIELD => {}
        Type::Integer => _ = paths.insert(path.into()),
        Type::Array(element) => find_integers(declared, element, &format!("{path}[]"), depth + 1, paths),
        _ => {
            for member in declared.members(ty) {
                let dot = if path.is_empty() || member.name.is_empty() { "" } else { "." };
                find_integers(declared, &member.ty, &format!("{path}{dot}{}", member.name), depth + 1, paths);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = r#"
        #pragma GCC diagnostic push
        typedef unsigned char byte;
        typedef byte hash[(16 * 2)];
        typedef struct nir_shader nir_shader;
        typedef enum __attribute__((packed)) { RED = (1 << 0), GREEN = pick(1, 2), BLUE, } colour;
        typedef struct {
            const char *name, *label;
            hash source;
            unsigned first : 1, : 3, second : 2;
            const int fixed;
            float ratio;
            void (*callback)(int a, int b);
            union { struct { colour tint; signed char offsets[4][2]; } fs; int bare; };
            _Static_assert(sizeof(int) == 4, "not ; { four");
        } info;
        struct nir_shader { info info; struct nir_shader *next; enum { INNER } kind; };
        struct _nir_load_indices { int _; enum access access; struct io io; };
        static const int table[] = { 1, 2 };
        static inline _Bool nir_inline(nir_shader *shader) { enum { LOCAL }; if ('}') { return 1; } }
        _Bool nir_opt_a(nir_shader *shader);
        extern void nir_opt_b(struct nir_shader *nir) __attribute__((nonnull));
        _Bool nir_opt_c(nir_shader *shader, void (*with)(int, int), unsigned limit);
        _Bool nir_asks(const nir_shader *shader);
        nir_shader *nir_clones(nir_shader *shader);
    "#;

    #[test]
    fn only_assignable_integers_are_fields() {
        let fields = ["info.bare", "info.first", "info.fs.offsets[][]", "info.fs.tint", "info.second", "info.source[]"];
        let headers = Headers::parse(HEADER);
        assert_eq!(headers.fields(Record::Shader).collect::<Vec<_>>(), [&fields[..], &["kind"]].concat());
        assert!(headers.has_field(Record::Shader, "info.fs.offsets[3][1]"));
    }

    #[test]
    fn names_at_file_scope_are_found() {
        let headers = Headers::parse(HEADER);
        assert_eq!(headers.enumerators().collect::<Vec<_>>(), ["BLUE", "GREEN", "INNER", "RED"]);
        assert_eq!(headers.passes().collect::<Vec<_>>(), ["nir_opt_a", "nir_opt_b"]);
        assert_eq!(headers.indices("load"), ["_", "access", "io"]);
        assert_eq!(headers.parameters("nir_opt_c").unwrap().last().unwrap(), "limit");
    }

    #[test]
    fn text_that_stops_anywhere_is_read_as_far_as_it_goes() {
        let counts: Vec<usize> = (0..=HEADER.len()).map(|end| Headers::parse(&HEADER[..end]).passes.len()).collect();
        assert_eq!((counts[0], counts[HEADER.len()]), (0, 2));
    }
}

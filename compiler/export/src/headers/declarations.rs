//! Reads the declarations at file scope of preprocessed C. The compiler has the last word, so this checks nothing.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tokens::{self, is_word, split_group, split_list};

const INTEGER_WORDS: [&str; 8] = ["int", "unsigned", "signed", "char", "short", "long", "_Bool", "bool"];
const IGNORED_WORDS: [&str; 8] =
    ["static", "extern", "inline", "__inline", "__inline__", "volatile", "__extension__", "_Noreturn"];

#[derive(Clone)]
pub(super) enum Type<'a> {
    /// One that can be assigned to. Enums and booleans count.
    Integer,
    Array(Rc<Type<'a>>),
    /// A struct or a union, whose members may be declared later.
    Tagged(&'a str),
    Untagged(Rc<[Member<'a>]>),
    Other,
}

#[derive(Clone)]
pub(super) struct Member<'a> {
    /// Empty for a struct or a union whose members count as its parent's.
    pub(super) name: &'a str,
    pub(super) ty: Type<'a>,
}

pub(super) struct Function<'a> {
    pub(super) name: &'a str,
    /// The tokens of each.
    pub(super) parameters: Vec<Vec<&'a str>>,
    pub(super) gives_bool_or_nothing: bool,
    /// The header has its body.
    pub(super) is_defined: bool,
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub(super) enumerators: Vec<&'a str>,
    pub(super) structs: FxHashMap<&'a str, Vec<Member<'a>>>,
    pub(super) functions: Vec<Function<'a>>,
    pub(super) typedefs: FxHashMap<&'a str, Type<'a>>,
}

/// What comes before the names of a declaration.
#[derive(Default)]
struct Specifiers<'a> {
    ty: Option<Type<'a>>,
    is_typedef: bool,
    is_const: bool,
    is_bool_or_void: bool,
}

impl<'a> Declarations<'a> {
    pub(super) fn read(text: &'a str) -> Self {
        let mut declarations = Self::default();
        declarations.read_all(&tokens::split(text));
        declarations
    }

    pub(super) fn members<'t>(&'t self, ty: &'t Type<'a>) -> &'t [Member<'a>] {
        match ty {
            Type::Tagged(tag) => self.structs.get(tag).map_or(&[], Vec::as_slice),
            Type::Untagged(members) => members,
            _ => &[],
        }
    }

    /// Gives the objects that are declared, which within a struct are its members.
    fn read_all(&mut self, mut tokens: &[&'a str]) -> Vec<Member<'a>> {
        let mut members = Vec::new();
        while !tokens.is_empty() {
            let specifiers = self.read_specifiers(&mut tokens);
            let (declarators, has_body) = take_declarators(&mut tokens);
            let base = specifiers.ty.clone().filter(|_| !specifiers.is_const).unwrap_or(Type::Other);
            if declarators.is_empty() && matches!(base, Type::Untagged(_)) {
                members.push(Member { name: "", ty: base.clone() });
            }
            for declarator in split_list(declarators) {
                let Some(position) = declarator.iter().position(|&it| is_word(it) && it != "const") else { continue };
                let (name, after_name) = (declarator[position], &declarator[position + 1..]);
                let is_pointer = position > 0;
                if after_name.first() == Some(&"(") && !specifiers.is_typedef {
                    let parameters = split_list(split_group(after_name).0).into_iter().map(<[_]>::to_vec).collect();
                    let gives_bool_or_nothing = specifiers.is_bool_or_void && !is_pointer;
                    self.functions.push(Function { name, parameters, gives_bool_or_nothing, is_defined: has_body });
                    continue;
                }
                let ty = if is_pointer { Type::Other } else { with_subscripts(base.clone(), after_name) };
                if specifiers.is_typedef {
                    self.typedefs.insert(name, ty);
                } else {
                    members.push(Member { name, ty });
                }
            }
        }
        members
    }

    fn read_specifiers(&mut self, tokens: &mut &[&'a str]) -> Specifiers<'a> {
        let mut specifiers = Specifiers::default();
        while let [word, rest @ ..] = *tokens {
            specifiers.is_bool_or_void |= matches!(*word, "_Bool" | "bool" | "void");
            match *word {
                "typedef" => specifiers.is_typedef = true,
                "const" => specifiers.is_const = true,
                "struct" | "union" | "enum" => {
                    *tokens = rest;
                    specifiers.ty = Some(self.read_tagged(*word == "enum", tokens));
                    continue;
                }
                "double" => specifiers.ty = Some(Type::Other),
                _ if IGNORED_WORDS.contains(word) => {}
                _ if INTEGER_WORDS.contains(word) => specifiers.ty = Some(Type::Integer),
                _ if is_word(word) && specifiers.ty.is_none() => {
                    specifiers.ty = Some(self.typedefs.get(word).cloned().unwrap_or(Type::Other));
                }
                _ => break,
            }
            *tokens = rest;
        }
        specifiers
    }

    /// Reads what follows `struct`, `union` or `enum`.
    fn read_tagged(&mut self, is_enum: bool, tokens: &mut &[&'a str]) -> Type<'a> {
        let tag = tokens.first().copied().filter(|token| is_word(token));
        *tokens = &tokens[usize::from(tag.is_some())..];
        let mut body = None;
        if tokens.first() == Some(&"{") {
            let (inside, rest) = split_group(tokens);
            (body, *tokens) = (Some(inside), rest);
        }
        if is_enum {
            self.enumerators.extend(split_list(body.unwrap_or_default()).iter().filter_map(|item| item.first()));
            return Type::Integer;
        }
        match (tag, body.map(|body| self.read_all(body))) {
            (Some(tag), members) => {
                self.structs.extend(members.map(|members| (tag, members)));
                Type::Tagged(tag)
            }
            (None, members) => Type::Untagged(members.unwrap_or_default().into()),
        }
    }
}

/// Takes the rest of a declaration. Gives what is before its `;` or its function's body, and whether it was a body.
fn take_declarators<'t, 'a>(tokens: &mut &'t [&'a str]) -> (&'t [&'a str], bool) {
    let (start, mut is_initializer) = (*tokens, false);
    while let Some(&first) = tokens.first() {
        let before = &start[..start.len() - tokens.len()];
        *tokens = split_group(tokens).1;
        match first {
            ";" => return (before, false),
            "{" if !is_initializer => return (before, true),
            "=" => is_initializer = true,
            _ => {}
        }
    }
    (start, false)
}

fn with_subscripts<'a>(mut ty: Type<'a>, mut after_name: &[&str]) -> Type<'a> {
    while after_name.first() == Some(&"[") {
        let (length, rest) = split_group(after_name);
        // Nothing says how far an array without a length may be written.
        ty = if length.is_empty() { Type::Other } else { Type::Array(Rc::new(ty)) };
        after_name = rest;
    }
    ty
}

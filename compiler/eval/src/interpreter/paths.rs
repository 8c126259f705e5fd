//! Pointers as paths: `lights[2].color`. The text has no struct layouts, so variables have no addresses.
//!
//! Each path gets a number when it is first taken. A deref's value is that number with a tag, so it can pass through
//! phis and calls like any other, and be told from an address.

use std::ops::Index;

use nir_ir::attribute::Mode;
use nir_ir::{DerefKind, Modes, Shader, Type, Var, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use crate::fingerprint;

const TAG: u64 = 0xde00_0000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Path(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root {
    /// A variable, and for a local one the depth of the call that owns it.
    Variable(Var, Option<usize>),
    /// A cast of a descriptor or an address, by its fingerprint.
    Cast(u64),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Link {
    Root(Root),
    Element(u64),
    Wildcard,
    Field(SmolStr),
}

pub(super) struct PathData {
    pub root: Root,
    parent: Option<Path>,
    link: Link,
    /// That of the array that `link` leads into, or 0.
    length: u32,
    has_wildcard: bool,
    /// The last link as text, if it is a root.
    label: SmolStr,
    /// The same in any shader that has this path.
    pub fingerprint: u64,
    /// An index on the way that is outside its array, and that array's length.
    pub excess: Option<(u64, u32)>,
    /// Which of the variable's like parts this is, in the order of an initializer. Unknown inside a struct.
    pub position: Option<u64>,
}

/// A path, with its indices set apart. The other numbers are fingerprints.
#[derive(PartialEq, Eq)]
pub(crate) struct Route {
    pub root: u64,
    /// Of the fields and arrays on the way.
    pub member: u64,
    /// The last may be that of a vector's component.
    pub indices: SmallVec<[u64; 4]>,
}

#[derive(Default)]
pub(super) struct Paths {
    paths: Vec<PathData>,
    numbers: FxHashMap<(Option<Path>, Link), Path>,
}

impl Path {
    pub(super) fn to_bits(self) -> u64 {
        TAG + u64::from(self.0)
    }
}

impl Paths {
    pub(super) fn len(&self) -> usize {
        self.paths.len()
    }

    /// The path that a value stands for, if it is one.
    pub(super) fn decode(&self, bits: u64) -> Option<Path> {
        bits.checked_sub(TAG).filter(|&number| number < self.paths.len() as u64).map(|number| Path(number as u32))
    }

    pub(super) fn variable(&mut self, var: Var, variable: &Variable, depth: usize) -> Path {
        let root = Root::Variable(var, (variable.mode == Modes::FUNCTION_TEMP).then_some(depth));
        self.root(root, || {
            let label = if bare_name(variable).is_empty() { variable.ty.name().into() } else { variable.name.clone() };
            (label, fingerprint::of(identity(variable).as_str()))
        })
    }

    pub(super) fn cast(&mut self, source: &[u64], modes: &Modes, ty: &Type) -> Path {
        let fingerprint = fingerprint::of((source, modes));
        let address = source.first().copied().unwrap_or(0);
        self.root(Root::Cast(fingerprint), || (format_smolstr!("({} at {modes} {address})", ty.name()), fingerprint))
    }

    fn root(&mut self, root: Root, describe: impl FnOnce() -> (SmolStr, u64)) -> Path {
        *self.numbers.entry((None, Link::Root(root))).or_insert_with(|| {
            let ((label, fingerprint), link) = (describe(), Link::Root(root));
            self.paths.push(PathData {
                root,
                parent: None,
                link,
                length: 0,
                has_wildcard: false,
                label,
                fingerprint,
                excess: None,
                position: Some(0),
            });
            Path(self.paths.len() as u32 - 1)
        })
    }

    /// `length` is that of an array, or 0 if it has none.
    pub(super) fn child(&mut self, parent: Path, link: Link, length: u32) -> Path {
        *self.numbers.entry((Some(parent), link)).or_insert_with_key(|(_, link)| {
            let PathData { root, fingerprint, mut excess, position, has_wildcard, .. } = self.paths[parent.0 as usize];
            let (fingerprint, position) = match *link {
                Link::Element(index) => {
                    excess = excess.or((length > 0 && index >= length.into()).then_some((index, length)));
                    let position =
                        position.and_then(|position| position.checked_mul(length.into())?.checked_add(index));
                    (fingerprint::of((fingerprint, index)), position)
                }
                _ => (fingerprint::of((fingerprint, link)), None),
            };
            let has_wildcard = has_wildcard || *link == Link::Wildcard;
            let (parent, link, label) = (Some(parent), link.clone(), SmolStr::default());
            self.paths.push(PathData {
                root,
                parent,
                link,
                length,
                has_wildcard,
                label,
                fingerprint,
                excess,
                position,
            });
            Path(self.paths.len() as u32 - 1)
        })
    }

    /// The element that is `distance` after `path` in its array.
    pub(super) fn neighbour(&mut self, path: Path, distance: u64) -> Option<Path> {
        let PathData { parent: Some(parent), link: Link::Element(index), length, .. } = self[path] else { return None };
        Some(self.child(parent, Link::Element(index.wrapping_add(distance)), length))
    }

    /// The length of the array at the first `[*]` on the way to `path`.
    pub(super) fn wildcard_length(&self, path: Path) -> Option<u32> {
        let way = self[path].has_wildcard.then(|| self.way_to(path))?;
        way.into_iter().find(|&step| self[step].has_wildcard).map(|step| self[step].length)
    }

    /// How many paths `path` stands for, with its `[*]` filled in every way.
    pub(super) fn expansions(&self, path: Path) -> u64 {
        let wildcards = self.way_to(path).into_iter().filter(|&step| self[step].link == Link::Wildcard);
        wildcards.fold(1, |count, step| count.saturating_mul(self[step].length.into()))
    }

    /// `path` with `index` in place of its first `[*]`.
    pub(super) fn fill_wildcard(&mut self, path: Path, index: u64) -> Path {
        let mut filled = None;
        for step in self.way_to(path) {
            let PathData { parent, ref link, length, has_wildcard, .. } = self[step];
            filled = match (filled, parent) {
                (Some(filled), _) => Some(self.child(filled, link.clone(), length)),
                (None, Some(parent)) if has_wildcard => Some(self.child(parent, Link::Element(index), length)),
                (None, _) => None,
            };
        }
        filled.unwrap_or(path)
    }

    /// The paths from the root to `path`.
    fn way_to(&self, path: Path) -> Vec<Path> {
        let mut way: Vec<_> = std::iter::successors(Some(path), |&path| self[path].parent).collect();
        way.reverse();
        way
    }

    pub(super) fn route(&self, path: Path) -> Route {
        let mut route = Route { root: 0, member: 0, indices: SmallVec::new() };
        for step in self.way_to(path) {
            match &self[step].link {
                Link::Root(_) => route.root = self[step].fingerprint,
                Link::Element(index) => {
                    route.indices.push(*index);
                    route.member = fingerprint::of(route.member);
                }
                link => route.member = fingerprint::of((route.member, link)),
            }
        }
        route
    }

    pub(super) fn name(&self, path: Path) -> String {
        let text = |path: Path| match &self[path].link {
            Link::Root(_) => self[path].label.to_string(),
            Link::Element(index) => format!("[{}]", *index as i64),
            Link::Wildcard => "[*]".into(),
            Link::Field(name) => format!(".{name}"),
        };
        self.way_to(path).into_iter().map(text).collect()
    }
}

impl Index<Path> for Paths {
    type Output = PathData;

    fn index(&self, path: Path) -> &PathData {
        &self.paths[path.0 as usize]
    }
}

/// What tells a variable from others, in any version of its shader.
pub(crate) fn identity(variable: &Variable) -> SmolStr {
    if let Some(intrinsic) = variable.system_value() {
        return intrinsic.name().into();
    }
    let place = match variable.declaration() {
        Ok(declared) if variable.mode.is(Mode::SHADER_IN | Mode::SHADER_OUT | Mode::SYSTEM_VALUE) => {
            let slot = declared.location.map(|location| location.to_string());
            let slot = slot.or(declared.system_value.map(|value| value.to_string())).unwrap_or_default();
            match declared.components {
                Some(components) if components.start > 0 => format!("{slot}, component {}", components.start),
                _ => slot,
            }
        }
        Ok(declared) => declared.binding.map(|binding| binding.to_string()).unwrap_or_default(),
        Err(error) => error.to_string(),
    };
    format_smolstr!("{} {} {} ({place})", variable.mode, variable.ty.kind(), bare_name(variable))
}

/// Without the `#1` or `@1` of a namesake, which changes as other variables come and go.
fn bare_name(variable: &Variable) -> &str {
    variable
        .name
        .trim_end_matches(|digit: char| digit.is_ascii_digit())
        .strip_suffix(['#', '@'])
        .unwrap_or(&variable.name)
}

/// The fields of each struct, as far as derefs name them. No instruction can tell that the others exist.
#[derive(Default)]
pub(super) struct Fields(FxHashMap<SmolStr, std::collections::BTreeMap<SmolStr, Type>>);

impl Fields {
    pub(super) fn named_in<'a>(shaders: impl Iterator<Item = &'a Shader>) -> Self {
        let mut fields = Self::default();
        for (_, body) in shaders.flat_map(Shader::bodies) {
            for (instr, deref) in body.instrs().filter_map(|instr| Some((instr, body.op(instr).deref()?))) {
                let parent = body.sources(instr).next().and_then(|parent| body.op(parent).deref());
                if let (DerefKind::Struct(name), Some(owner)) = (&deref.kind, parent.and_then(|it| it.ty.struct_name()))
                {
                    fields.0.entry(owner.clone()).or_default().insert(name.clone(), deref.ty.clone());
                }
            }
        }
        fields
    }

    pub(super) fn of(&self, ty: &Type) -> impl Iterator<Item = (&SmolStr, &Type)> {
        ty.struct_name().and_then(|name| self.0.get(name)).into_iter().flatten()
    }
}

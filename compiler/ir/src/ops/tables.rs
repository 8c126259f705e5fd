//! The opcodes of the user's own Mesa, on top of the built-in ones.
//!
//! A dump doesn't name its release, so a checkout only adds: what is valid without it stays valid.

use std::fmt;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::{AluOp, AluOperand, AluSignature, Intrinsic, IntrinsicIndex, IntrinsicSignature};

/// What the tables say of an opcode. `Op` is its built-in kind, and `S` that kind's signature.
#[derive(Clone, Copy, Debug)]
pub struct OpcodeInfo<Op, S: 'static> {
    /// Without `@`.
    pub name: &'static str,
    /// The checkout's first, and then those of the known releases, newest first. Never empty.
    pub signatures: &'static [S],
    /// One line of Markdown.
    pub description: Option<&'static str>,
    /// `None` if only the checkout has it, or has given it other operands, so that its meaning is not known.
    pub built_in: Option<Op>,
    /// Its line in the checkout's Python file, counting from 1. `None` if there is no checkout, or that lacks it.
    pub line: Option<u32>,
    /// Whether the checkout marks it as an operation of a subgroup or a quad.
    pub is_subgroup_operation: bool,
}

pub type AluInfo = OpcodeInfo<AluOp, AluSignature>;
pub type IntrinsicInfo = OpcodeInfo<Intrinsic, IntrinsicSignature>;

/// An index of the checkout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndexInfo {
    /// As printed: `wrmask`.
    pub name: &'static str,
    /// As in Mesa's source: `write_mask`.
    pub c_name: &'static str,
    pub c_type: &'static str,
    /// Its C type has no names for its values.
    pub is_numeric: bool,
    pub description: Option<&'static str>,
    pub line: u32,
}

/// The built-in opcodes, and those of a checkout if there is one.
#[derive(Clone, Copy, Default)]
pub struct Tables(Option<&'static Checkout>);

struct Checkout {
    alu: Rows<AluInfo>,
    intrinsics: Rows<IntrinsicInfo>,
    indices: FxHashMap<&'static str, IndexInfo>,
}

struct Rows<Info: 'static> {
    all: &'static [Info],
    by_name: FxHashMap<&'static str, &'static Info>,
    /// By the position of the built-in opcode of the same name, since reading asks this of every line.
    by_namesake: Vec<Option<&'static Info>>,
}

/// What ALU opcodes and intrinsics have in common.
trait BuiltIn: Copy + 'static {
    type Signature: Copy;
    const ALL: &'static [Self];

    fn info(self) -> OpcodeInfo<Self, Self::Signature>;

    /// Whether code that knows the signature `known` can take all that `new` allows.
    fn covers(known: &Self::Signature, new: &Self::Signature) -> bool;
}

impl<Op, S> OpcodeInfo<Op, S> {
    /// The checkout's, or else the newest.
    pub fn signature(&self) -> &'static S {
        &self.signatures[0]
    }
}

impl IntrinsicInfo {
    /// The printed names of its indices in the checkout, or else the newest known.
    pub fn index_names(&self) -> &'static [&'static str] {
        let mut known = self.signatures.iter().map(|signature| signature.index_names);
        known.find(|names| !names.is_empty() || self.line.is_some()).unwrap_or(&[])
    }

    /// By the checkout's flags, or else in every release.
    pub fn can_eliminate(&self) -> bool {
        self.deciding().iter().all(|signature| signature.can_eliminate)
    }

    /// Likewise.
    pub fn can_reorder(&self) -> bool {
        self.deciding().iter().all(|signature| signature.can_reorder)
    }

    fn deciding(&self) -> &'static [IntrinsicSignature] {
        if self.line.is_some() { &self.signatures[..1] } else { self.signatures }
    }
}

impl Tables {
    /// From a checkout's entries, each with its one signature and its line.
    ///
    /// Instructions refer to these as they do to the built-in tables, so their memory is never given back.
    pub fn of_checkout(alu: Vec<AluInfo>, intrinsics: Vec<IntrinsicInfo>, indices: Vec<IndexInfo>) -> Self {
        let indices = indices.into_iter().map(|index| (index.name, index)).collect();
        Self(Some(Box::leak(Box::new(Checkout { alu: Rows::new(alu), intrinsics: Rows::new(intrinsics), indices }))))
    }

    pub fn alu(self, name: &str) -> Option<AluInfo> {
        self.checkout_alu(name).copied().or_else(|| AluOp::from_name(name).map(BuiltIn::info))
    }

    pub fn intrinsic(self, name: &str) -> Option<IntrinsicInfo> {
        self.checkout_intrinsic(name).copied().or_else(|| Intrinsic::from_name(name).map(BuiltIn::info))
    }

    /// The checkout's index that is printed as `name`.
    pub fn index(self, name: &str) -> Option<&'static IndexInfo> {
        self.0?.indices.get(name)
    }

    /// One line of Markdown on the index that is printed as `name`.
    pub fn describe_index(self, name: &str) -> Option<&'static str> {
        IntrinsicIndex::from_name(name).and_then(IntrinsicIndex::description).or_else(|| self.index(name)?.description)
    }

    pub fn all_alu(self) -> impl Iterator<Item = AluInfo> {
        Rows::with_built_in(self.0.map(|checkout| &checkout.alu))
    }

    pub fn all_intrinsics(self) -> impl Iterator<Item = IntrinsicInfo> {
        Rows::with_built_in(self.0.map(|checkout| &checkout.intrinsics))
    }

    pub(crate) fn checkout_alu(self, name: &str) -> Option<&'static AluInfo> {
        self.0?.alu.by_name.get(name).copied()
    }

    pub(crate) fn checkout_intrinsic(self, name: &str) -> Option<&'static IntrinsicInfo> {
        self.0?.intrinsics.by_name.get(name).copied()
    }

    pub(crate) fn namesake_of(self, intrinsic: Intrinsic) -> Option<&'static IntrinsicInfo> {
        self.0?.intrinsics.by_namesake[intrinsic as usize]
    }

    /// Whether the checkout has given `op` other operands.
    pub(crate) fn redefines(self, op: AluOp) -> bool {
        self.0.and_then(|checkout| checkout.alu.by_namesake[op as usize]).is_some_and(|info| info.built_in.is_none())
    }
}

impl<Op: BuiltIn> Rows<OpcodeInfo<Op, Op::Signature>> {
    fn new(mut all: Vec<OpcodeInfo<Op, Op::Signature>>) -> Self {
        let known: FxHashMap<&str, _> = Op::ALL.iter().map(|op| (op.info().name, op.info())).collect();
        all.retain(|info| !info.signatures.is_empty());
        for info in &mut all {
            let Some(known) = known.get(info.name) else { continue };
            if known.signatures.iter().any(|signature| Op::covers(signature, info.signature())) {
                (info.built_in, info.description) = (known.built_in, known.description.or(info.description));
            }
            info.signatures = [info.signatures, known.signatures].concat().leak();
        }
        let all: &'static [_] = all.leak();
        let by_name: FxHashMap<_, _> = all.iter().map(|info| (info.name, info)).collect();
        let by_namesake = Op::ALL.iter().map(|op| by_name.get(op.info().name).copied()).collect();
        Self { all, by_name, by_namesake }
    }

    /// The checkout's, and then the built-in ones that it lacks.
    fn with_built_in(rows: Option<&'static Self>) -> impl Iterator<Item = OpcodeInfo<Op, Op::Signature>> {
        let is_lacking =
            move |&(position, _): &(usize, _)| rows.is_none_or(|rows| rows.by_namesake[position].is_none());
        let others = Op::ALL.iter().enumerate().filter(is_lacking).map(|(_, op)| op.info());
        rows.into_iter().flat_map(|rows| rows.all).copied().chain(others)
    }
}

fn built_in<Op, S>(
    op: Op,
    name: &'static str,
    signatures: &'static [S],
    description: Option<&'static str>,
) -> OpcodeInfo<Op, S> {
    OpcodeInfo { name, signatures, description, built_in: Some(op), line: None, is_subgroup_operation: false }
}

impl BuiltIn for AluOp {
    type Signature = AluSignature;
    const ALL: &'static [Self] = Self::ALL;

    fn info(self) -> AluInfo {
        built_in(self, self.name(), self.signatures(), self.description())
    }

    fn covers(known: &AluSignature, new: &AluSignature) -> bool {
        let covers = |known: &AluOperand, new: &AluOperand| {
            (known.ty.kind, known.components) == (new.ty.kind, new.components)
                && [0, new.ty.bits].contains(&known.ty.bits)
        };
        let pairs = || known.inputs.iter().zip(new.inputs).chain([(&known.output, &new.output)]);
        // Operands without a size must agree, so they may be given only one.
        let mut sizes = pairs().filter(|(known, _)| known.ty.bits == 0).map(|(_, new)| new.ty.bits);
        let first_size = sizes.next();
        known.inputs.len() == new.inputs.len()
            && pairs().all(|(known, new)| covers(known, new))
            && sizes.all(|size| Some(size) == first_size)
    }
}

impl BuiltIn for Intrinsic {
    type Signature = IntrinsicSignature;
    const ALL: &'static [Self] = Self::ALL;

    fn info(self) -> IntrinsicInfo {
        built_in(self, self.name(), self.signatures(), self.description())
    }

    fn covers(known: &IntrinsicSignature, new: &IntrinsicSignature) -> bool {
        (known.sources, known.result) == (new.sources, new.result)
    }
}

impl<Op, S> PartialEq for OpcodeInfo<Op, S> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<Op, S> Eq for OpcodeInfo<Op, S> {}

impl<Op, S> Hash for OpcodeInfo<Op, S> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Equal only to its copies.
impl PartialEq for Tables {
    fn eq(&self, other: &Self) -> bool {
        self.0.map(std::ptr::from_ref) == other.0.map(std::ptr::from_ref)
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.0.is_some() { "a checkout's tables" } else { "the built-in tables" })
    }
}

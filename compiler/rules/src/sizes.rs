//! Inferring bit sizes. The parts of a rule fall into classes, each of which has one size in any one match.
//!
//! A variable has one size, so do the two sides, and so do all operands of an instruction whose opcode fixes none.

use nir_ir::ops::{AluOp, AluType, Kind};

use crate::opcode::{self, Opcode};
use crate::rule::{Error, Expr, Literal, Term};

/// A set of bit sizes. Each is a power of two, and so its own bit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sizes(u8);

#[derive(Clone, Copy)]
pub(crate) struct Class {
    pub(crate) sizes: Sizes,
    /// Something reads it as a number, which no shader does with one bit.
    pub(crate) is_numeric: bool,
}

pub(crate) struct Classes {
    pub(crate) all: Vec<Class>,
    pub(crate) of_variables: Vec<usize>,
    /// The replacement fits fewer sizes than the pattern, which Mesa's generator does not accept.
    pub(crate) are_narrowed: bool,
}

impl Sizes {
    const ANY: Self = Self(1 | 8 | 16 | 32 | 64);
    const FLOAT: Self = Self(16 | 32 | 64);
    const BOOL: Self = Self(1 | 8 | 16 | 32);

    fn of(ty: AluType) -> Self {
        match (ty.kind, ty.bits) {
            (Kind::Float, 0) => Self::FLOAT,
            (Kind::Bool, 0) => Self::BOOL,
            (_, 0) => Self::ANY,
            (_, bits) => Self(bits),
        }
    }

    pub(crate) fn has(self, bits: u8) -> bool {
        bits.is_power_of_two() && self.0 & bits != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = u8> {
        [1, 8, 16, 32, 64].into_iter().filter(move |&bits| self.has(bits))
    }

    pub(crate) fn only(self) -> Option<u8> {
        self.0.is_power_of_two().then_some(self.0)
    }

    /// "16, 32 or 64 bits"
    fn describe(self) -> String {
        let sizes: Vec<String> = self.iter().map(|bits| bits.to_string()).collect();
        match sizes.split_last() {
            Some((last, others)) if !others.is_empty() => format!("{} or {last} bits", others.join(", ")),
            _ => nir_ir::count(self.0.into(), "bit"),
        }
    }
}

/// Gives each part its class.
pub(crate) fn infer(pattern: &mut Expr, replacement: &mut Expr, variables: usize) -> Result<Classes, Error> {
    let mut forest = Forest { parents: Vec::new(), classes: Vec::new() };
    for _ in 0..variables {
        forest.add();
    }
    for part in replacement.parts() {
        if let (Some(variable), Some(bits)) = (part.variable(), part.bits) {
            forest.restrict(variable, Sizes(bits), part)?;
        }
    }
    forest.visit(pattern)?;
    let (pattern_nodes, open) = (forest.parents.len(), forest.count_open(forest.parents.len()));
    forest.visit(replacement)?;
    forest.join(pattern.class, replacement)?;
    let are_narrowed = forest.count_open(pattern_nodes) < open;

    // A root is the first node of its class, so one beyond the pattern's nodes is tied to nothing that a match finds.
    let is_ambiguous = |root: usize| root >= pattern_nodes && forest.classes[root].sizes.only().is_none();
    if let Some(part) = replacement.parts().find(|part| is_ambiguous(forest.root(part.class))) {
        return Err(Error::new(&part.span, "nothing decides the bit size of this"));
    }
    let roots: Vec<usize> = (0..forest.parents.len()).filter(|&node| forest.root(node) == node).collect();
    let class_of = |node| roots.partition_point(|&root| root < forest.root(node));
    for side in [pattern, replacement] {
        side.visit_mut(&mut |part| part.class = class_of(part.class));
    }
    let all = roots.iter().map(|&root| forest.classes[root]).collect();
    Ok(Classes { all, of_variables: (0..variables).map(class_of).collect(), are_narrowed })
}

/// Union-find. The first nodes are the variables, and until the end a part's `class` is its node.
struct Forest {
    parents: Vec<usize>,
    classes: Vec<Class>,
}

impl Forest {
    fn add(&mut self) -> usize {
        self.parents.push(self.classes.len());
        self.classes.push(Class { sizes: Sizes::ANY, is_numeric: false });
        self.classes.len() - 1
    }

    fn root(&self, mut node: usize) -> usize {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    /// How many classes among the first nodes have a choice of sizes.
    fn count_open(&self, nodes: usize) -> usize {
        (0..nodes).filter(|&node| self.parents[node] == node && self.classes[node].sizes.only().is_none()).count()
    }

    fn class(&mut self, node: usize) -> &mut Class {
        let root = self.root(node);
        &mut self.classes[root]
    }

    fn restrict(&mut self, node: usize, needed: Sizes, part: &Expr) -> Result<(), Error> {
        let sizes = &mut self.class(node).sizes;
        if sizes.0 & needed.0 == 0 {
            let message = format!("this has {}, but must have {} here", sizes.describe(), needed.describe());
            return Err(Error::new(&part.span, message));
        }
        sizes.0 &= needed.0;
        Ok(())
    }

    fn join(&mut self, node: usize, part: &Expr) -> Result<(), Error> {
        let Class { sizes, is_numeric } = *self.class(node);
        self.restrict(part.class, sizes, part)?;
        self.class(part.class).is_numeric |= is_numeric;
        let (a, b) = (self.root(node), self.root(part.class));
        self.classes[a] = self.classes[b];
        self.parents[a.max(b)] = a.min(b);
        Ok(())
    }

    fn visit(&mut self, part: &mut Expr) -> Result<(), Error> {
        part.class = part.variable().unwrap_or_else(|| self.add());
        if let Term::Apply(_, arguments) = &mut part.term {
            arguments.iter_mut().try_for_each(|argument| self.visit(argument))?;
        }
        match part.term {
            Term::Variable(_) | Term::Literal(Literal::Int(-1..=1)) => {}
            Term::Literal(Literal::Int(_)) => self.class(part.class).is_numeric = true,
            Term::Literal(Literal::Float(_)) => self.restrict(part.class, Sizes::FLOAT, part)?,
            Term::Apply(opcode, _) => self.visit_operation(opcode, part)?,
        }
        part.bits.map_or(Ok(()), |bits| self.restrict(part.class, Sizes(bits), part))
    }

    fn visit_operation(&mut self, opcode: Opcode, part: &Expr) -> Result<(), Error> {
        let (signature, op) = (opcode.signature(), opcode.members()[0]);
        let results = opcode.members().iter().fold(0, |sizes, op| sizes | Sizes::of(op.signature().output.ty).0);
        self.restrict(part.class, Sizes(results), part)?;
        let is_numeric = !(opcode::is_logic(op) || opcode::moves(op) || matches!(op, AluOp::ieq | AluOp::ine));
        let mut shared = None;
        for (input, argument) in signature.inputs.iter().zip(part.arguments()) {
            self.restrict(argument.class, Sizes::of(input.ty), argument)?;
            if input.ty.bits == 0 {
                self.class(argument.class).is_numeric |= is_numeric && input.ty.kind != Kind::Bool;
                self.join(*shared.get_or_insert(argument.class), argument)?;
            }
        }
        shared.filter(|_| signature.output.ty.bits == 0).map_or(Ok(()), |shared| self.join(shared, part))
    }
}

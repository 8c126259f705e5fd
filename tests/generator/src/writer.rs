//! The text of one function in the making, and the values that are in scope at its end.

use std::fmt;

use fastrand::Rng;

use crate::Features;

#[derive(Clone, Copy)]
pub(crate) struct Value {
    number: u32,
    pub bits: u8,
    pub components: u8,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.number)
    }
}

/// A local variable of unsigned integers.
#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub bits: u8,
    pub components: u8,
    /// A power of two, if it is an array.
    pub length: Option<u64>,
}

impl Variable {
    pub(crate) fn element_type(&self) -> String {
        match (self.bits, self.components) {
            (32, 1) => "uint".into(),
            (32, components) => format!("uvec{components}"),
            (bits, 1) => format!("uint{bits}_t"),
            (bits, components) => format!("u{bits}vec{components}"),
        }
    }

    pub(crate) fn ty(&self) -> String {
        self.element_type() + &self.length.map_or(String::new(), |length| format!("[{length}]"))
    }
}

pub(crate) struct Writer {
    pub rng: Rng,
    /// How many helpers it may call.
    pub helpers: usize,
    /// The integers that dominate the next instruction, and that it may use.
    pub scope: Vec<Value>,
    /// The variables that statements may use. Loop counters are not among them.
    pub variables: Vec<Variable>,
    pub block: u32,
    pub features: Features,
    /// Whether some lanes may have returned, been terminated, or never called this function.
    pub may_have_lost_lanes: bool,
    head: String,
    body: String,
    indent: usize,
    values: u32,
}

impl Writer {
    pub(crate) fn new(rng: Rng, name: &str, helpers: usize, features: Features) -> Self {
        let (head, body) = (format!("impl {name} {{\n"), "    block b0:\n".into());
        let (scope, variables, may_have_lost_lanes) = Default::default();
        Self {
            rng,
            helpers,
            scope,
            variables,
            block: 0,
            features,
            may_have_lost_lanes,
            head,
            body,
            indent: 1,
            values: 0,
        }
    }

    pub(crate) fn finish(mut self) -> String {
        self.start_block();
        self.head + &self.body + "}\n"
    }

    /// Whether all lanes reach the next instruction together.
    pub(crate) fn is_converged(&self) -> bool {
        self.indent == 1 && !self.may_have_lost_lanes
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(crate) fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    pub(crate) fn line(&mut self, text: impl fmt::Display) {
        self.body += &format!("{}{text}\n", "    ".repeat(self.indent));
    }

    pub(crate) fn define(&mut self, bits: u8, components: u8, text: impl fmt::Display) -> Value {
        let value = Value { number: self.values, bits, components };
        self.values += 1;
        let width = if components > 1 { format!("x{components}") } else { String::new() };
        self.line(format!("{bits}{width} {value} = {text}"));
        value
    }

    pub(crate) fn declare(&mut self, bits: u8, components: u8, length: Option<u64>) -> Variable {
        let variable = Variable { name: format!("v{}", self.head.lines().count()), bits, components, length };
        self.head += &format!("    decl_var  INTERP_MODE_NONE none {} {}\n", variable.ty(), variable.name);
        variable
    }

    /// Writes a line with braces, such as `} else {`, and starts the block that follows it.
    pub(crate) fn braces(&mut self, text: &str) {
        self.indent -= usize::from(text.starts_with('}'));
        self.line(text);
        self.indent += usize::from(text.ends_with('{'));
        self.start_block();
    }

    fn start_block(&mut self) {
        self.block += 1;
        self.line(format!("block b{}:", self.block));
    }
}

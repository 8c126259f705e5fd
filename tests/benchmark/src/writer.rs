//! The text of a function in the making.

use std::fmt::{self, Display};

#[derive(Clone, Copy)]
pub(crate) struct Value(usize);

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// A block, and the value that it gives to a phi.
pub(crate) type Edge = (usize, Value);

/// The phi of a loop's header, which is written once its sources are known.
pub(crate) struct OpenPhi {
    pub value: Value,
    line: usize,
}

// Every function starts with these.
pub(crate) const THREAD: Value = Value(0);
pub(crate) const ZERO: Value = Value(1);
pub(crate) const ONE: Value = Value(2);
const OFFSET: Value = Value(4);

#[derive(Default)]
pub(crate) struct Writer {
    /// How many more instructions the function should have.
    pub room: usize,
    pub block: usize,
    /// The text of the functions that it calls.
    pub callees: String,
    declarations: String,
    lines: Vec<String>,
    values: usize,
}

impl Writer {
    pub(crate) fn new(room: usize) -> Self {
        let mut writer = Self { room, ..Self::default() };
        writer.word("@load_local_invocation_index");
        let [_, _, two] = [0, 1, 2].map(|bits| writer.constant(bits));
        writer.word(format!("ishl {THREAD}, {two}"));
        writer
    }

    pub(crate) fn into_function(self, name: &str, parameters: usize) -> String {
        let (declarations, code, end) = (self.declarations, self.lines.join("\n"), self.block + 1);
        format!(
            "decl_function {name} ({parameters} params)\n\
             impl {name} {{\n{declarations}block b0:\n{code}\nblock b{end}:\n}}\n{}",
            self.callees
        )
    }

    pub(crate) fn into_shader(self) -> String {
        format!("shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1\n{}", self.into_function("main", 0))
    }

    /// Whether a shape should stop. It leaves a margin for its last piece, since passes stop growing at 500,000.
    pub(crate) fn is_full(&self) -> bool {
        self.room < 100
    }

    /// Writes an instruction that has no result.
    pub(crate) fn instruction(&mut self, text: impl Display) {
        self.room = self.room.saturating_sub(1);
        self.lines.push(text.to_string());
    }

    /// Writes an instruction whose result has a `size` such as `32x4`.
    pub(crate) fn define(&mut self, size: &str, text: impl Display) -> Value {
        let value = Value(self.values);
        self.values += 1;
        self.instruction(format!("{size} {value} = {text}"));
        value
    }

    pub(crate) fn word(&mut self, text: impl Display) -> Value {
        self.define("32", text)
    }

    pub(crate) fn constant(&mut self, bits: u32) -> Value {
        self.word(format!("load_const ({bits:#010x})"))
    }

    pub(crate) fn load(&mut self) -> Value {
        self.word(format!("@load_ssbo ({ZERO}, {OFFSET}) (access=readonly, align_mul=4, align_offset=0)"))
    }

    pub(crate) fn store(&mut self, value: Value) {
        let indices = "wrmask=x, access=none, align_mul=4, align_offset=0";
        self.instruction(format!("@store_ssbo ({value}, {ONE}, {OFFSET}) ({indices})"));
    }

    /// Declares a local variable, and points to it.
    pub(crate) fn variable(&mut self, ty: &str) -> Value {
        let name = format!("v{}", self.values);
        self.declarations += &format!("decl_var INTERP_MODE_NONE none {ty} {name}\n");
        self.word(format!("deref_var &{name} (function_temp {ty})"))
    }

    /// A chain of instructions that no identity shortens. Each reads the two before it.
    pub(crate) fn mix(&mut self, mut value: Value, count: usize) -> Value {
        let mut previous = THREAD;
        for op in ["imul", "iadd", "ixor"].iter().cycle().take(count) {
            (previous, value) = (value, self.word(format!("{op} {value}, {previous}")));
        }
        value
    }

    /// Writes a line with braces, such as `} else {`, and starts a block. Gives the block that ended.
    pub(crate) fn braces(&mut self, text: &str) -> usize {
        self.block += 1;
        self.lines.push(format!("{text}\nblock b{}:", self.block));
        self.block - 1
    }

    /// Opens an `if` that each invocation decides for itself.
    pub(crate) fn open_if(&mut self, value: Value) {
        let condition = self.define("1", format!("ult {value}, {OFFSET}"));
        self.braces(&format!("if {condition} {{"));
    }

    /// Closes an `if` with an empty `else`. Gives the last block of each arm.
    pub(crate) fn close_if(&mut self) -> [usize; 2] {
        [self.braces("} else {"), self.braces("}")]
    }

    /// Gives the block that jumps.
    pub(crate) fn jump_if(&mut self, condition: Value, jump: &str) -> usize {
        self.braces(&format!("if {condition} {{"));
        self.instruction(jump);
        self.close_if()[0]
    }

    pub(crate) fn phi(&mut self, size: &str, edges: &[Edge]) -> Value {
        let phi = self.open_phi(size);
        self.close_phi(phi, edges)
    }

    pub(crate) fn open_phi(&mut self, size: &str) -> OpenPhi {
        OpenPhi { line: self.lines.len(), value: self.define(size, "phi ") }
    }

    pub(crate) fn close_phi(&mut self, phi: OpenPhi, edges: &[Edge]) -> Value {
        let sources: Vec<String> = edges.iter().map(|(block, value)| format!("b{block}: {value}")).collect();
        self.lines[phi.line] += &sources.join(", ");
        phi.value
    }
}

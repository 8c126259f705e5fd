//! Random shaders with the control flow that no front end writes: jumps anywhere, unreachable code, constant
//! conditions, continue constructs and loops that never go round. Their state is in registers, and a subgroup sum now
//! and then makes the result depend on which invocations run together.

use fastrand::Rng;

const REGISTERS: usize = 4;
const MAX_DEPTH: usize = 4;

/// Runs like the shaders of `nir_generator`.
pub(crate) fn shader(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), ..Writer::default() };
    writer.label();
    let (label, id) = (std::mem::take(&mut writer.code), writer.define(32, "@load_local_invocation_index () ()"));
    for _ in 0..REGISTERS {
        let register = writer.register();
        let factor = writer.constant(0..9);
        let start = writer.define(32, format!("imul {id}, {factor}"));
        writer.store(&start, &register);
        writer.state.push(register);
    }
    writer.id = id;
    writer.statements(Scope { depth: 0, jumps: &["return"] });
    (0..REGISTERS).for_each(|index| writer.output(index));
    writer.label();
    let Writer { declarations, code, .. } = writer;
    format!("shader: MESA_SHADER_COMPUTE\nworkgroup_size: 8, 1, 1\nimpl main {{\n{label}{declarations}{code}}}\n")
}

#[derive(Clone, Copy)]
struct Scope {
    depth: usize,
    jumps: &'static [&'static str],
}

#[derive(Default)]
struct Writer {
    rng: Rng,
    declarations: String,
    code: String,
    values: usize,
    blocks: usize,
    id: String,
    state: Vec<String>,
    conditions: Vec<String>,
}

impl Writer {
    fn line(&mut self, line: impl std::fmt::Display) {
        self.code += &format!("{line}\n");
    }

    fn label(&mut self) {
        self.line(format!("block b{}:", self.blocks));
        self.blocks += 1;
    }

    fn define(&mut self, bits: u8, operation: impl std::fmt::Display) -> String {
        self.values += 1;
        self.line(format!("{bits} %{} = {operation}", self.values));
        format!("%{}", self.values)
    }

    fn constant(&mut self, range: std::ops::Range<usize>) -> String {
        let value = self.rng.usize(range);
        self.define(32, format!("load_const ({value:#010x})"))
    }

    fn register(&mut self) -> String {
        self.values += 1;
        let indices = "num_components=1, num_array_elems=0, bit_size=32, divergent=1";
        self.declarations += &format!("32 %{} = @decl_reg () ({indices})\n", self.values);
        format!("%{}", self.values)
    }

    fn load(&mut self, register: &str) -> String {
        self.define(32, format!("@load_reg ({register}) (base=0, legacy_fabs=0, legacy_fneg=0)"))
    }

    fn store(&mut self, value: &str, register: &str) {
        self.line(format!("@store_reg ({value}, {register}) (base=0, wrmask=x, legacy_fsat=0)"));
    }

    fn any_register(&mut self) -> String {
        self.state[self.rng.usize(..REGISTERS)].clone()
    }

    fn operand(&mut self) -> String {
        let register = self.any_register();
        if self.rng.u8(..4) == 0 { self.constant(0..5) } else { self.load(&register) }
    }

    fn output(&mut self, index: usize) {
        let value = self.load(&self.state[index].clone());
        let [buffer, stride, part] = [1, 4 * REGISTERS, 4 * index].map(|value| self.constant(value..value + 1));
        let start = self.define(32, format!("imul {}, {stride}", self.id));
        let offset = self.define(32, format!("iadd {start}, {part}"));
        self.line(format!(
            "@store_ssbo ({value}, {buffer}, {offset}) (wrmask=x, access=none, align_mul=4, align_offset=0)"
        ));
    }

    fn statements(&mut self, scope: Scope) {
        let visible_conditions = self.conditions.len();
        for _ in 0..self.rng.usize(..4) + 3 * usize::from(scope.depth == 0) {
            match self.rng.u8(..if scope.depth < MAX_DEPTH { 10 } else { 5 }) {
                0..4 => self.assignment(),
                4 => {
                    let index = self.rng.usize(..REGISTERS);
                    self.output(index);
                }
                5..8 => self.branch(scope),
                _ => self.looped(scope),
            }
        }
        self.conditions.truncate(visible_conditions);
    }

    fn assignment(&mut self) {
        let (a, b, target) = (self.operand(), self.operand(), self.any_register());
        let value = match self.rng.u8(..8) {
            0 => a,
            1 => {
                let other = self.any_register();
                let old = self.load(&target);
                self.store(&old, &other);
                a
            }
            2 => self.define(32, format!("@reduce ({a}) (reduction_op=iadd, cluster_size=0)")),
            kind => self.define(32, format!("{} {a}, {b}", ["iadd", "isub", "ixor"][usize::from(kind % 3)])),
        };
        self.store(&value, &target);
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.operand(), self.operand());
        let condition = match (self.rng.u8(..8), self.conditions.last().cloned()) {
            (0, _) => self.define(1, format!("load_const ({})", self.values.is_multiple_of(2))),
            (1, Some(earlier)) => self.define(1, format!("inot {earlier}")),
            (2 | 3, Some(earlier)) => earlier,
            _ => self.define(1, format!("ult {a}, {b}")),
        };
        self.conditions.push(condition.clone());
        condition
    }

    fn jump_sometimes(&mut self, scope: Scope) {
        if self.rng.u8(..3) == 0
            && let Some(jump) = self.rng.choice(scope.jumps)
        {
            self.line(jump);
        }
    }

    fn arms(&mut self, condition: &str, mut arm: impl FnMut(&mut Self, bool)) {
        for (opening, side) in [(format!("if {condition} {{"), true), ("} else {".into(), false)] {
            self.line(opening);
            self.label();
            arm(self, side);
        }
        self.line("}");
        self.label();
    }

    fn branch(&mut self, scope: Scope) {
        let condition = self.condition();
        for _ in 0..1 + self.rng.u8(..6) / 5 {
            self.arms(&condition, |writer, side| {
                if side || writer.rng.bool() {
                    writer.statements(Scope { depth: scope.depth + 1, ..scope });
                    writer.jump_sometimes(scope);
                }
            });
        }
    }

    fn looped(&mut self, outer: Scope) {
        let may_return = outer.jumps.contains(&"return");
        let jumps: &[&str] =
            if may_return { &["break", "continue", "break", "continue", "return"] } else { &["break", "continue"] };
        let scope = Scope { depth: outer.depth + 1, jumps };
        let (counter, start) = (self.register(), self.constant(0..2));
        self.store(&start, &counter);
        self.line("loop {");
        self.label();
        let kind = self.rng.u8(..5);
        if kind > 1 {
            self.count(&counter);
        }
        self.statements(scope);
        if kind > 1 {
            self.jump_sometimes(scope);
        } else if kind == 0 {
            self.line("break");
        }
        // A `continue` may come past any `break`, so each loop counts somewhere.
        if kind < 3 {
            self.line("} continue {");
            self.label();
            self.statements(Scope { jumps: &[], ..scope });
            if kind < 2 {
                self.count(&counter);
            }
        }
        self.line("}");
        self.label();
    }

    fn count(&mut self, counter: &str) {
        let (count, one, mut limit) = (self.load(counter), self.constant(1..2), self.constant(0..4));
        if self.rng.u8(..3) == 0 {
            let operand = self.operand();
            limit = self.define(32, format!("iand {operand}, {limit}"));
        }
        let next = self.define(32, format!("iadd {count}, {one}"));
        self.store(&next, counter);
        let is_done = self.define(1, format!("uge {count}, {limit}"));
        self.arms(&is_done, |writer, side| writer.code += if side { "break\n" } else { "" });
    }
}

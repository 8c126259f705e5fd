//! Random functions: assignments, stores, calls, and the ifs and loops around them.

use crate::writer::{Value, Variable, Writer};
use crate::{BYTES_PER_THREAD, WORKGROUP_SIZE};

const MAX_DEPTH: u32 = 3;

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    in_loop: bool,
    /// The offset of this thread's part of the output. Its words are the summary, 6 for stores and one for atomics.
    output: Value,
}

impl Writer {
    pub(crate) fn main(mut self) -> String {
        let [local, group] = ["local_invocation", "workgroup"].map(|of| {
            let id = self.define(32, 3, format!("@load_{of}_id"));
            self.define(32, 1, format!("mov {id}.x"))
        });
        let first = self.with_constant("imul", group, WORKGROUP_SIZE.into());
        let thread = self.define(32, 1, format!("iadd {first}, {local}"));
        let output = self.with_constant("imul", thread, BYTES_PER_THREAD.into());
        let input = self.constant(32, &[0]);
        for offset in [output, first] {
            let load = format!("@load_ssbo ({input}, {offset}) (access=readonly, align_mul=4, align_offset=0)");
            let words = self.define(32, 2, load);
            self.scope.push(words);
        }
        self.scope.extend([group, thread]);
        if self.one_in(4) {
            self.trade_with_neighbour(local);
        }
        let summary = self.function_body(output, 10);
        self.store_output(summary, output);
        self.finish()
    }

    /// A function of a pointer to its result, the thread's output offset and a number.
    pub(crate) fn helper(mut self) -> String {
        let [pointer, output, number] =
            [0, 1, 2].map(|index| self.define(32, 1, format!("@load_param (param_idx={index})")));
        let cast =
            format!("deref_cast (uint *){pointer} (function_temp uint)  (ptr_stride=0, align_mul=0, align_offset=0)");
        let result = self.define(32, 1, cast);
        self.scope.push(number);
        self.may_have_lost_lanes = true;
        let summary = self.function_body(output, 4);
        self.store(result, summary, 1);
        self.finish()
    }

    fn trade_with_neighbour(&mut self, local: Value) {
        let (value, own) = (self.expression(32, 1), self.with_constant("imul", local, 4));
        self.line(format!("@store_shared ({value}, {own}) (base=0, wrmask=x, align_mul=4, align_offset=0)"));
        self.line(
            "@barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)",
        );
        let other = self.masked(u64::from(4 * WORKGROUP_SIZE - 4));
        let traded = self.define(32, 1, format!("@load_shared ({other}) (base=0, align_mul=4, align_offset=0)"));
        self.scope.push(traded);
    }

    /// Returns a word that depends on all the variables.
    pub(crate) fn function_body(&mut self, output: Value, statements: u32) -> Value {
        for _ in 0..self.rng.u32(2..6) {
            let ((bits, components), length) = (self.shape(), self.pick(&[None, None, None, None, Some(2), Some(4)]));
            let variable = self.declare(bits, components, length);
            for element in 0..length.unwrap_or(1) {
                let (value, pointer) = (self.operand(bits, components), self.pointer(&variable, Some(element)));
                self.store(pointer, value, u8::MAX);
            }
            self.variables.push(variable);
        }
        self.statements(Context { depth: 0, in_loop: false, output }, statements);
        let mut summary = self.operand(32, 1);
        for variable in self.variables.clone() {
            let mut value = self.load(&variable);
            if value.bits == 64 {
                let (shift, count) = (self.constant(32, &vec![29; value.components.into()]), value.components);
                let high = self.define(64, count, format!("ushr {value}, {shift}"));
                value = self.define(64, count, format!("ixor {value}, {high}"));
            }
            for letter in "xyzw".chars().take(value.components.into()) {
                let op = if value.bits == 32 { "mov" } else { "u2u32" };
                let (word, scaled) =
                    (self.define(32, 1, format!("{op} {value}.{letter}")), self.with_constant("imul", summary, 31));
                summary = self.define(32, 1, format!("iadd {scaled}, {word}"));
            }
        }
        summary
    }

    fn statements(&mut self, context: Context, most: u32) {
        for _ in 0..self.rng.u32(most / 2..=most) {
            let variable = self.pick(&self.variables.clone());
            match self.rng.u32(..16) {
                0..3 if context.depth < MAX_DEPTH => self.branch(context),
                3..5 if context.depth < MAX_DEPTH => self.repeat(context),
                5 if context.depth < 2 && self.helpers > 0 => self.call(context),
                6 if self.features.fragment => self.discard(),
                6 => self.write_output(context),
                7 => {
                    let (bits, components) = self.shape();
                    let value = self.expression(bits, components);
                    self.scope.push(value);
                }
                _ => {
                    let source = self.pick(&self.variables.clone());
                    let loaded = self.load(&source);
                    self.scope.push(loaded);
                    let (value, pointer) =
                        (self.expression(variable.bits, variable.components), self.pointer(&variable, None));
                    let mask = self.rng.u8(1..1 << variable.components);
                    self.store(pointer, value, mask);
                }
            }
        }
    }

    fn branch(&mut self, context: Context) {
        let (condition, outer_scope, (bits, components)) = (self.condition(1), self.scope.len(), self.shape());
        let jumping_arm = self.rng.u32(..if context.in_loop { 4 } else { 12 });
        let mut incoming = Vec::new();
        for (arm, opening) in (0..).zip([&format!("if {condition} {{"), "} else {"]) {
            self.braces(opening);
            let most = self.pick(&[0, 1, 2, 3]);
            self.statements(Context { depth: context.depth + 1, ..context }, most);
            if arm == jumping_arm {
                let jumps = ["return", "break", "break", "break", "continue", "continue", "continue"];
                let jump = if context.in_loop { self.pick(&jumps) } else { "return" };
                self.may_have_lost_lanes |= jump == "return";
                self.line(jump);
            } else {
                let value = self.operand(bits, components);
                incoming.push(format!("b{}: {value}", self.block));
            }
            self.scope.truncate(outer_scope);
        }
        self.braces("}");
        let phi = self.define(bits, components, format!("phi {}", incoming.join(", ")));
        self.scope.push(phi);
    }

    /// A loop that counts its iterations at the top, so that `continue` cannot make it endless.
    fn repeat(&mut self, context: Context) {
        let counter = self.declare(32, 1, None);
        let trips = self.rng.u64(..5);
        let limit = if self.rng.bool() { self.masked(3) } else { self.constant(32, &[trips]) };
        let (zero, pointer) = (self.constant(32, &[0]), self.pointer(&counter, None));
        self.store(pointer, zero, 1);
        self.braces("loop {");
        let count = self.load(&counter);
        self.scope.push(count);
        // These come before every `break`, so they stay in scope after the loop.
        let escaping = self.expression(32, 1);
        self.scope.push(escaping);
        let (outer_scope, done) = (self.scope.len(), self.define(1, 1, format!("uge {count}, {limit}")));
        self.braces(&format!("if {done} {{"));
        self.line("break");
        self.braces("} else {");
        self.braces("}");
        let (next, pointer) = (self.with_constant("iadd", count, 1), self.pointer(&counter, None));
        self.store(pointer, next, 1);
        self.statements(Context { depth: context.depth + 1, in_loop: true, ..context }, 4);
        self.braces("}");
        self.scope.truncate(outer_scope);
    }

    fn call(&mut self, context: Context) {
        let result = self.declare(32, 1, None);
        let (pointer, argument) = (self.pointer(&result, None), self.operand(32, 1));
        self.store(pointer, argument, 1);
        let helper = self.rng.usize(..self.helpers);
        self.line(format!("call helper{helper} {pointer}, {}, {argument}", context.output));
        // The helper may terminate.
        self.may_have_lost_lanes |= self.features.fragment;
        let returned = self.load(&result);
        self.scope.push(returned);
    }

    /// A store to the thread's own words, a load from them, or an atomic on a word that all threads share.
    fn write_output(&mut self, context: Context) {
        let (components, word) = (self.rng.u8(1..=3), self.rng.u64(1..=4));
        let (buffer, offset) = (self.constant(32, &[1]), self.with_constant("iadd", context.output, 4 * word));
        match self.rng.u32(..5) {
            0 => {
                let (value, common) = (self.operand(32, 1), self.constant(32, &[u64::from(BYTES_PER_THREAD) - 4]));
                self.define(32, 1, format!("@ssbo_atomic ({buffer}, {common}, {value}) (access=none, atomic_op=iadd)"));
            }
            1 => {
                let load = format!("@load_ssbo ({buffer}, {offset}) (access=none, align_mul=4, align_offset=0)");
                let loaded = self.define(32, components, load);
                self.scope.push(loaded);
            }
            _ => {
                let value = self.expression(32, components);
                self.store_output(value, offset);
            }
        }
    }

    fn store_output(&mut self, value: Value, offset: Value) {
        let (buffer, mask) = (self.constant(32, &[1]), &"xyzw"[..value.components.into()]);
        self.line(format!(
            "@store_ssbo ({value}, {buffer}, {offset}) (wrmask={mask}, access=none, align_mul=4, align_offset=0)"
        ));
    }

    /// A deref of the variable, or of an element of it: the given one, or else any.
    fn pointer(&mut self, variable: &Variable, element: Option<u64>) -> Value {
        let whole = self.define(32, 1, format!("deref_var &{} (function_temp {})", variable.name, variable.ty()));
        let Some(length) = variable.length else { return whole };
        let index = match element.or(self.rng.bool().then(|| self.rng.u64(..length))) {
            Some(element) => self.constant(32, &[element]),
            None => self.masked(length - 1),
        };
        self.define(32, 1, format!("deref_array &(*{whole})[{index}] (function_temp {})", variable.element_type()))
    }

    fn load(&mut self, variable: &Variable) -> Value {
        let pointer = self.pointer(variable, None);
        self.define(variable.bits, variable.components, format!("@load_deref ({pointer}) (access=none)"))
    }

    fn store(&mut self, pointer: Value, value: Value, mask: u8) {
        let written = (0..value.components).zip("xyzw".chars()).filter(|(component, _)| mask >> component & 1 == 1);
        let letters: String = written.map(|(_, letter)| letter).collect();
        self.line(format!("@store_deref ({pointer}, {value}) (wrmask={letters}, access=none)"));
    }
}

//! Random control flow against the interpreter.

use fastrand::Rng;
use nir_eval::Dispatch;

use super::{Kernel, check, seeds};

#[test]
fn shaders_with_calls_and_variables() {
    for seed in seeds(10) {
        check(
            &nir_generator::shader(seed),
            Dispatch { groups: nir_generator::GROUPS, buffers: nir_generator::buffers(seed) },
        );
    }
}

/// A program over a few registers. Some start uniform and some not, and control flow decides which stay so.
struct Program {
    kernel: Kernel,
    random: Rng,
    words: Vec<String>,
    flags: Vec<String>,
    loop_depth: u32,
}

impl Program {
    fn register(&mut self, bits: u8, start: &str) -> String {
        let register = self
            .kernel
            .define(32, format!("@decl_reg (num_components=1, num_array_elems=0, bit_size={bits}, divergent=1)"));
        self.write(&register, start);
        register
    }

    fn write(&mut self, register: &str, value: &str) {
        self.kernel.add(format!("@store_reg ({value}, {register}) (base=0, wrmask=x)"));
    }

    fn read(&mut self, bits: u8, index: usize) -> String {
        let register = if bits == 1 { &self.flags[index] } else { &self.words[index] };
        self.kernel.define(bits, format!("@load_reg ({register}) (base=0)"))
    }

    fn word(&mut self) -> String {
        let index = self.random.usize(..6);
        if index < 4 { self.read(32, index) } else { self.kernel.input(32, self.random.usize(..16), true) }
    }

    fn condition(&mut self) -> String {
        let instruction = match self.random.u8(..9) {
            flag @ (0 | 1) => return self.read(1, flag.into()),
            2 | 3 => return self.kernel.input(1, self.random.usize(..16), self.random.bool()),
            4 => format!("inot {}", self.condition()),
            5 => format!(
                "{} {}, {}",
                ["iand", "ior", "ixor"][self.random.usize(..3)],
                self.condition(),
                self.condition()
            ),
            6 => format!("ilt {}, {}", self.word(), self.word()),
            7 => format!("@vote_all ({})", self.condition()),
            _ => format!("bitnz {}, %1", self.word()),
        };
        self.kernel.define(1, instruction)
    }

    fn assign(&mut self) {
        let instruction = match self.random.u8(..8) {
            0 | 1 => {
                let (value, flag) = (self.condition(), self.flags[self.random.usize(..2)].clone());
                return self.write(&flag, &value);
            }
            2 => {
                let value = self.word();
                return self.kernel.output(32, &value, self.random.usize(6..16));
            }
            3 => format!("bcsel {}, {}, {}", self.condition(), self.word(), self.word()),
            4 => format!("@reduce ({}) (reduction_op=iadd, cluster_size=0)", self.word()),
            5 => format!("mov {}", self.word()),
            _ => {
                format!("{} {}, {}", ["iadd", "ixor", "imul", "ishl"][self.random.usize(..4)], self.word(), self.word())
            }
        };
        let (value, register) = (self.kernel.define(32, instruction), self.words[self.random.usize(..4)].clone());
        self.write(&register, &value);
    }

    fn statements(&mut self, depth: u32, most: u8) {
        for _ in 0..self.random.u8(most - 2..=most) {
            match self.random.u8(..if depth < 4 { 6 } else { 3 }) {
                ..3 => self.assign(),
                3 => self.repeat(depth + 1),
                _ => self.branch(depth + 1),
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        let (condition, jumping_arm) = (self.condition(), self.random.usize(..3));
        for (arm, line) in [format!("if {condition} {{"), "} else {".into()].into_iter().enumerate() {
            self.kernel.brace(line);
            self.statements(depth, 2);
            match self.random.usize(..9) {
                _ if arm != jumping_arm => {}
                0 => self.kernel.add("halt"),
                jump if self.loop_depth > 0 => self.kernel.add(["break", "continue"][jump % 2]),
                _ => {}
            }
        }
        self.kernel.brace("}");
    }

    fn repeat(&mut self, depth: u32) {
        let (counter, limit, three) = (self.register(32, "%0"), self.word(), self.kernel.number(32, 3));
        let limit = self.kernel.define(32, format!("iand {limit}, {three}"));
        self.kernel.brace("loop {");
        let count = self.kernel.define(32, format!("@load_reg ({counter}) (base=0)"));
        let (is_over, next) = (
            self.kernel.define(1, format!("ult {limit}, {count}")),
            self.kernel.define(32, format!("iadd {count}, %1")),
        );
        self.write(&counter, &next);
        self.kernel.brace(format!("if {is_over} {{"));
        self.kernel.add("break");
        self.kernel.brace("} else {");
        self.kernel.brace("}");
        self.loop_depth += 1;
        self.statements(depth, 3);
        self.loop_depth -= 1;
        self.kernel.brace("}");
    }
}

#[test]
fn nested_ifs_loops_and_jumps() {
    for seed in seeds(60) {
        let kernel = Kernel::new([64, 32][seed as usize % 2], [64, 64, 40][seed as usize % 3]);
        let mut program =
            Program { kernel, random: Rng::with_seed(seed), words: Vec::new(), flags: Vec::new(), loop_depth: 0 };
        for (slot, bits) in [32, 32, 32, 32, 1, 1].into_iter().enumerate() {
            let start = program.kernel.input(bits, slot, slot % 2 == 0);
            let register = program.register(bits, &start);
            if bits == 1 { &mut program.flags } else { &mut program.words }.push(register);
        }
        program.repeat(1);
        program.statements(1, 3);
        for (slot, bits) in [32, 32, 32, 32, 1, 1].into_iter().enumerate() {
            let value = program.read(bits, slot % 4);
            program.kernel.output(bits, &value, slot);
        }
        program.kernel.check(seed);
    }
}

#[test]
fn a_phi_at_the_start_of_an_arm() {
    let mut kernel = Kernel::new(64, 64);
    let (condition, value) = (kernel.input(1, 0, false), kernel.input(32, 1, false));
    kernel.brace(format!("if {condition} {{"));
    let phi = kernel.define(32, format!("phi b0: {value}"));
    kernel.output(32, &phi, 0);
    kernel.brace("} else {");
    kernel.brace("}");
    kernel.check(0);
}

//! Random shaders against the interpreter.

use fastrand::Rng;
use nir_eval::Dispatch;

use super::{Writer, check, edgy_integer, kernel, random_dispatch, statistic};

/// Set `AGX_SEEDS` to search further.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("AGX_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn shaders_as_a_front_end_leaves_them() {
    for seed in seeds(25) {
        check(
            &nir_generator::shader(seed),
            Dispatch { groups: nir_generator::GROUPS, buffers: nir_generator::buffers(seed) },
        );
    }
}

/// Chains of the operations that `combine` fuses.
struct Chains {
    nir: Writer,
    random: Rng,
    integers: Vec<(u8, String)>,
    floats: Vec<(u8, String)>,
}

/// A recent value of that size, so that chains get long.
fn recent(random: &mut Rng, values: &[(u8, String)], bits: u8) -> String {
    let fitting: Vec<_> = values.iter().rev().filter(|value| value.0 == bits).take(3).collect();
    fitting[random.usize(..fitting.len()).min(random.usize(..3))].1.clone()
}

impl Chains {
    fn integer(&mut self, bits: u8) -> String {
        let constant = edgy_integer(&mut self.random, bits);
        if self.random.u8(..3) == 0 {
            self.nir.constant(bits, constant)
        } else {
            recent(&mut self.random, &self.integers, bits)
        }
    }

    fn float(&mut self, bits: u8) -> String {
        let constant = nir_ir::float::from_f64(bits, [0.0, -0.0, 0.5, -3.0, 31.0, 0.3, 100.0][self.random.usize(..7)]);
        if self.random.u8(..4) == 0 {
            self.nir.constant(bits, constant)
        } else {
            recent(&mut self.random, &self.floats, bits)
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn add_integer(&mut self) {
        let (bits, other) = (self.pick(&[8, 16, 16, 32, 32, 32, 32, 64]), self.pick(&[8, 16, 16, 32, 64]));
        let a = recent(&mut self.random, &self.integers, bits);
        let (distance, width) = (self.pick(&[0, 1, 2, 3, 4, 5, 8, 15]), self.random.u64(1..17));
        let (distance, width) = (self.nir.constant(32, distance), self.nir.constant(32, width));
        let (bits, instruction) = match self.random.u8(..12) {
            0..4 => {
                let (op, b) = (
                    self.pick(&["iadd", "iadd", "isub", "imul", "iand", "iand", "ior", "ixor", "umin", "imax"]),
                    self.integer(bits),
                );
                (bits, if self.random.bool() { format!("{op} {a}, {b}") } else { format!("{op} {b}, {a}") })
            }
            4 => (bits, format!("{} {a}, {}", self.pick(&["ishl", "ushr", "ishr"]), self.integer(32))),
            5 | 6 => (bits, format!("{} {a}, {distance}", self.pick(&["ishl", "ishl", "ushr", "ishr"]))),
            7 => (bits, format!("{} {a}", self.pick(&["inot", "ineg"]))),
            8 if bits == 32 => {
                (32, format!("{} {a}, {distance}, {width}", self.pick(&["ubitfield_extract", "ibitfield_extract"])))
            }
            8 | 9 => (other, format!("{}{other} {a}", self.pick(&["u2u", "i2i"]))),
            10 => (bits, format!("bcsel {}, {a}, {}", self.integer(1), self.integer(bits))),
            _ => (1, format!("{} {a}, {}", self.pick(&["ieq", "ine", "ult", "uge", "ilt", "ige"]), self.integer(bits))),
        };
        self.integers.push((bits, self.nir.value(bits, &instruction)));
    }

    fn add_boolean(&mut self) {
        let (bits, condition) = (self.pick(&[16, 32]), self.integer(1));
        let instruction = match self.random.u8(..3) {
            0 => format!("inot {condition}"),
            1 => format!("{} {condition}, {}", self.pick(&["iand", "ior", "ixor"]), self.integer(1)),
            _ => format!(
                "{} {}, {} // exact, preserve:sz,inf,nan",
                self.pick(&["feq", "fneu", "flt", "fge"]),
                self.float(bits),
                self.float(bits)
            ),
        };
        self.integers.push((1, self.nir.value(1, &instruction)));
    }

    fn add_float(&mut self) {
        let (bits, integer_bits) = (self.pick(&[16, 32]), self.pick(&[16, 32]));
        let instruction = match self.random.u8(..8) {
            0 | 1 => format!(
                "{} {}, {}",
                self.pick(&["fadd", "fsub", "fmul", "fmin", "fmax"]),
                self.float(bits),
                self.float(bits)
            ),
            2..5 => format!("{} {}", self.pick(&["fneg", "fneg", "fabs", "fsat", "ffloor"]), self.float(bits)),
            5 => format!("f2f{bits} {}", self.float(48 - bits)),
            6 => format!("{}{bits} {}", self.pick(&["u2f", "i2f"]), self.integer(integer_bits)),
            _ => format!("bcsel {}, {}, {}", self.integer(1), self.float(bits), self.float(bits)),
        };
        self.floats.push((bits, self.nir.value(bits, &format!("{instruction} // exact, preserve:sz,inf,nan"))));
    }

    fn shader(seed: u64) -> String {
        let mut chains =
            Chains { nir: Writer::new(), random: Rng::with_seed(seed), integers: Vec::new(), floats: Vec::new() };
        chains.integers =
            (0..).zip([1, 8, 16, 32, 64]).map(|(slot, bits)| (bits, chains.nir.load(bits, slot))).collect();
        let byte = chains.integers[1].1.clone();
        chains.floats = [16, 32].map(|bits| (bits, chains.nir.value(bits, &format!("i2f{bits} {byte}")))).into();
        chains.nir.skip_optimizer();
        for slot in 0..8 {
            let is_float = slot % 4 == 3;
            for _ in 0..12 {
                match chains.random.u8(..6) {
                    0 => chains.add_boolean(),
                    _ if is_float => chains.add_float(),
                    _ => chains.add_integer(),
                }
            }
            let (bits, mut value) = if is_float { &chains.floats } else { &chains.integers }.last().cloned().unwrap();
            if is_float {
                // NaNs need not keep their bits.
                let (zero, is_number) =
                    (chains.nir.constant(bits, 0), chains.nir.value(1, &format!("feq {value}, {value} // exact")));
                value = chains.nir.value(bits, &format!("bcsel {is_number}, {value}, {zero}"));
            }
            chains.nir.store(bits, &value, slot);
        }
        kernel(&chains.nir.text)
    }
}

#[test]
fn chains_of_arithmetic() {
    for seed in seeds(150) {
        check(&Chains::shader(seed), random_dispatch(seed));
    }
}

/// Nests of ifs and loops, on conditions that are uniform or not, which sum up who passes where.
struct Nest {
    nir: Writer,
    random: Rng,
    sum: String,
    /// The counters of the loops that are open.
    counters: Vec<String>,
}

impl Nest {
    fn register(&mut self) -> String {
        self.nir.value(32, "@decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)")
    }

    fn get(&mut self, register: &str) -> String {
        self.nir.value(32, &format!("@load_reg ({register}) (base=0)"))
    }

    fn set(&mut self, register: &str, value: &str) {
        self.nir.line(&format!("@store_reg ({value}, {register}) (base=0, wrmask=x)"));
    }

    fn condition(&mut self) -> String {
        let word = self.nir.constant(32, 4 * self.random.u64(..64));
        let offset = if self.random.u8(..3) == 0 { self.nir.value(32, &format!("iadd %3, {word}")) } else { word };
        let limit = self.nir.constant(32, 0xffc);
        let offset = self.nir.value(32, &format!("iand {offset}, {limit}"));
        let mut bits = self.nir.value(
            32,
            &format!("@load_ubo (%0, {offset}) (access=none, align_mul=4, align_offset=0, range_base=0, range=-1)"),
        );
        if let Some(counter) = self.counters.last() {
            bits = self.nir.value(32, &format!("ushr {bits}, {counter}"));
        }
        let bit = self.nir.value(32, &format!("iand {bits}, %1"));
        self.nir.value(1, &format!("ieq {bit}, %1"))
    }

    /// Mixes the set of active threads into the sum. A long run makes the code around it worth a jump.
    fn work(&mut self) {
        let (all, sum) = (self.nir.constant(1, 1), self.sum.clone());
        let (active, mut value) = (self.nir.value(32, &format!("@ballot ({all})")), self.get(&sum));
        for _ in 0..[1, 1, 1, 40, 200][self.random.usize(..5)] {
            let factor = self.nir.constant(32, self.random.u64(..128) * 2 + 1);
            value = self.nir.value(32, &format!("imadshl_agx {value}, {factor}, {active}, %0"));
        }
        self.set(&sum, &value);
    }

    fn arm(&mut self, depth: u32, may_leave: bool) -> bool {
        for _ in 0..self.random.u8(..3) {
            match self.random.u8(..if depth < 5 { 5 } else { 1 }) {
                0 => self.work(),
                1 | 2 => self.repeat(depth + 1),
                _ => self.branch(depth + 1),
            }
        }
        let leaves = may_leave && !self.counters.is_empty() && self.random.u8(..3) == 0;
        if leaves {
            self.nir.line(["break", "continue"][self.random.usize(..2)]);
        }
        leaves
    }

    fn branch(&mut self, depth: u32) {
        let condition = self.condition();
        self.nir.control(&format!("if {condition} {{"));
        let leaves = self.arm(depth, true);
        self.nir.control("} else {");
        self.arm(depth, !leaves);
        self.nir.control("}");
    }

    fn repeat(&mut self, depth: u32) {
        let register = self.register();
        self.set(&register, "%0");
        self.nir.control("loop {");
        let (counter, trips) = (self.get(&register), self.nir.constant(32, 2));
        let next = self.nir.value(32, &format!("iadd {counter}, %1"));
        self.set(&register, &next);
        let is_done = self.nir.value(1, &format!("uge {counter}, {trips}"));
        self.nir.control(&format!("if {is_done} {{"));
        self.nir.line("break");
        self.nir.control("} else {");
        self.nir.control("}");
        self.counters.push(counter);
        self.arm(depth, false);
        self.work();
        self.counters.pop();
        self.nir.control("}");
    }

    fn shader(seed: u64) -> String {
        let mut nest =
            Nest { nir: Writer::new(), random: Rng::with_seed(seed), sum: String::new(), counters: Vec::new() };
        let sum = nest.register();
        nest.set(&sum, "%2");
        nest.sum.clone_from(&sum);
        nest.branch(1);
        nest.repeat(1);
        let total = nest.get(&sum);
        nest.nir.store(32, &total, 0);
        // Registers are declared first.
        let (declarations, rest): (Vec<_>, Vec<_>) = nest.nir.text.lines().partition(|line| line.contains("@decl_reg"));
        kernel(&[declarations, rest].concat().join("\n"))
    }
}

#[test]
fn nests_of_ifs_and_loops() {
    let (mut pushed, mut omitted) = (0, 0);
    for seed in seeds(40) {
        let compilation = check(&Nest::shader(seed), random_dispatch(seed));
        pushed += statistic(&compilation, "push_exec");
        omitted += statistic(&compilation, "push_exec omitted by divergence analysis");
    }
    assert!(pushed > 10 && omitted > 10, "{pushed} and {omitted}");
}

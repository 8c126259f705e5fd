//! Times each target on a shader of 2,000 instructions and on one ten times as large: `cargo bench -p nir-benchmark`.
//!
//! The shader is generic NIR, so the time includes optimizing it. Reading the text is left out.

use std::fmt::Write;
use std::time::{Duration, Instant};

use fastrand::Rng;
use nir_backend::{Stages, Target};
use nir_ir::{Shader, Source};

const TARGETS: [&dyn Target; 2] = [&nir_amd::Gfx1030, &nir_agx::G13];
const SIZES: [usize; 2] = [2_000, 20_000];
const RUNS: usize = 15;
/// How many values the shader works on at a time.
const LIVE_VALUES: usize = 24;

fn main() {
    let sources = SIZES.map(|size| Source::parse(&Writer::shader(size)).expect("the text has a shader"));
    for source in &sources {
        assert!(nir_ir::validate(source.shader()).is_empty());
    }
    println!("target   NIR instructions  machine instructions  best of {RUNS}  ratio");
    for target in TARGETS {
        let results = sources.each_ref().map(|source| measure(target, source.shader()));
        for (source, (time, emitted)) in sources.iter().zip(results) {
            let (name, size) = (target.name(), source.shader().instruction_count());
            println!("{name:8} {size:16} {emitted:21} {time:11.1?} {:6.1}", time.div_duration_f64(results[0].0));
        }
    }
}

/// The best time, which other work on the machine disturbs least, and the length of the code.
fn measure(target: &dyn Target, shader: &Shader) -> (Duration, usize) {
    let run = |_| {
        let start = Instant::now();
        let compilation = target.compile(shader, &mut Stages::default()).expect("the shader compiles");
        (start.elapsed(), compilation.listing.lines.iter().filter(|line| line.is_instruction()).count())
    };
    (0..RUNS).map(run).min().expect("there are runs")
}

/// Writes arithmetic, loads and stores, with a divergent `if` or loop every 80 instructions or so. None of it is dead.
struct Writer {
    random: Rng,
    text: String,
    values: usize,
    block: usize,
    live: Vec<usize>,
}

impl Writer {
    /// Value numbers that [`Writer::shader`] defines first.
    const THREAD: usize = 0;
    const ZERO: usize = 1;
    const ONE: usize = 2;

    fn shader(instructions: usize) -> String {
        let text = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1\ndecl_function main (0 params)\n";
        let text = format!("{text}impl main {{\nblock b0:\n");
        let mut writer = Self { random: Rng::with_seed(0), text, values: 0, block: 0, live: Vec::new() };
        writer.define(32, "@load_local_invocation_index".into());
        [0, 1].into_iter().for_each(|constant| _ = writer.constant(constant));
        writer.live = (0..LIVE_VALUES).map(|_| writer.load()).collect();
        while writer.values < instructions {
            writer.branch();
            writer.repeat();
        }
        (0..LIVE_VALUES).for_each(|slot| writer.store(slot));
        writer.next_block("");
        writer.text + "}\n"
    }

    fn define(&mut self, bits: u8, instruction: String) -> usize {
        _ = writeln!(self.text, "{bits} %{} = {instruction}", self.values);
        self.values += 1;
        self.values - 1
    }

    /// Writes `text`, starts a block, and gives the number of the one that ended.
    fn next_block(&mut self, text: &str) -> usize {
        self.block += 1;
        _ = writeln!(self.text, "{text}\nblock b{}:", self.block);
        self.block - 1
    }

    fn constant(&mut self, bits: u32) -> usize {
        self.define(32, format!("load_const ({bits:#010x})"))
    }

    fn address(&mut self) -> usize {
        let (offset, two) = (self.constant(self.values as u32), self.constant(2));
        let index = self.define(32, format!("iadd %{}, %{offset}", Self::THREAD));
        self.define(32, format!("ishl %{index}, %{two}"))
    }

    fn load(&mut self) -> usize {
        let address = self.address();
        self.define(
            32,
            format!("@load_ssbo (%{}, %{address}) (access=readonly, align_mul=4, align_offset=0)", Self::ZERO),
        )
    }

    fn store(&mut self, slot: usize) {
        let (address, value, indices) =
            (self.address(), self.live[slot], "wrmask=x, access=none, align_mul=4, align_offset=0");
        _ = writeln!(self.text, "@store_ssbo (%{value}, %{}, %{address}) ({indices})", Self::ONE);
    }

    /// Updates the first `slots` values, `count` times in all.
    fn arithmetic(&mut self, count: usize, slots: usize) {
        for _ in 0..count {
            let slot = self.random.usize(..slots);
            let other =
                if self.random.u32(..20) == 0 { self.load() } else { self.live[self.random.usize(..LIVE_VALUES)] };
            let op = ["fadd", "fmul", "fadd", "fmul", "fmax", "iadd", "imul", "ixor"][self.random.usize(..8)];
            if other != self.live[slot] {
                self.live[slot] = self.define(32, format!("{op} %{}, %{other}", self.live[slot]));
            }
        }
    }

    fn branch(&mut self) {
        self.arithmetic(40, LIVE_VALUES);
        let condition = self.define(1, format!("flt %{}, %{}", self.live[0], self.live[1]));
        let before = self.live.clone();
        self.next_block(&format!("if %{condition} {{"));
        self.arithmetic(20, 3);
        self.store(0);
        let (then, otherwise) = (self.next_block("} else {"), self.next_block("}"));
        for (slot, old) in before.into_iter().enumerate().take(3) {
            self.live[slot] = self.define(32, format!("phi b{then}: %{}, b{otherwise}: %{old}", self.live[slot]));
        }
    }

    /// A loop that counts up to the thread's number, and works on the first value.
    fn repeat(&mut self) {
        self.arithmetic(50, LIVE_VALUES);
        let entry = self.next_block("loop {");
        let (latch, next_counter, next_value) = (entry + 4, self.values + 3, self.values + 4);
        let counter = self.define(32, format!("phi b{entry}: %{}, b{latch}: %{next_counter}", Self::ZERO));
        self.live[0] = self.define(32, format!("phi b{entry}: %{}, b{latch}: %{next_value}", self.live[0]));
        let is_done = self.define(1, format!("uge %{counter}, %{}", Self::THREAD));
        for text in [&format!("if %{is_done} {{"), "break\n} else {", "}"] {
            self.next_block(text);
        }
        self.define(32, format!("iadd %{counter}, %{}", Self::ONE));
        self.define(32, format!("ffma %{}, %{}, %{}", self.live[0], self.live[1], self.live[2]));
        self.next_block("}");
    }
}

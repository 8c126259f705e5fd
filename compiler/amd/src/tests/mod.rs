//! Whole compilations. The allocator's checker and the emulator's checks of waits see every one that is run.

mod alu;
mod attributes;
mod combining;
mod control_flow;
mod errors;
mod generations;
mod graphics;
mod interface;
mod limits;
mod memory;
mod odd_input;
mod packed;
mod resources;
mod stages;
mod subgroups;

use std::fmt::Display;

use nir_backend::{Compilation, Error, Stages, Target};
use nir_eval::Dispatch;
use nir_ir::{Severity, Shape, Source};

use crate::emulator::check_paths;
use crate::isa::Wave;
use crate::{Chip, Generation};

/// The bytes of each buffer that belong to one invocation.
const STRIDE: usize = 128;

/// NIR in the making. `%0` and `%1` are those numbers, `%2` is the invocation and `%3` the start of its bytes.
struct Kernel {
    wave: u32,
    threads: usize,
    body: String,
    last_number: u32,
}

impl Kernel {
    fn new(wave: u32, threads: usize) -> Self {
        Self { wave, threads, body: String::new(), last_number: 9 }
    }

    fn add(&mut self, line: impl Display) {
        self.body += &format!("{line}\n");
    }

    fn define(&mut self, shape: impl Display, instruction: impl Display) -> String {
        self.last_number += 1;
        self.add(format!("{shape} %{} = {instruction}", self.last_number));
        format!("%{}", self.last_number)
    }

    /// A line with a brace, and the block that follows it.
    fn brace(&mut self, line: impl Display) {
        self.last_number += 1;
        self.add(format!("{line}\nblock b{}:", self.last_number));
    }

    fn number(&mut self, bits: u8, value: u64) -> String {
        match bits {
            1 => self.define(1, format!("load_const ({})", value & 1 != 0)),
            _ => self.define(bits, format!("load_const ({:#x})", value & Shape::scalar(bits).mask())),
        }
    }

    /// The `slot`th eight bytes of this invocation's input, or of the first one's, which makes it uniform.
    fn input(&mut self, bits: u8, slot: usize, is_uniform: bool) -> String {
        let offset = self.offset(slot, is_uniform);
        let access = "access=restrict|readonly|reorderable, align_mul=8, align_offset=0";
        let value = self.define(bits.max(8), format!("@load_ssbo (%0, {offset}) ({access})"));
        if bits == 1 { self.define(1, format!("bitnz {value}, %0")) } else { value }
    }

    fn output(&mut self, bits: u8, value: &str, slot: usize) {
        let value = if bits == 1 { self.define(32, format!("b2i32 {value}")) } else { value.into() };
        let offset = self.offset(slot, false);
        self.add(format!("@store_ssbo ({value}, %1, {offset}) (wrmask=x, access=none, align_mul=8, align_offset=0)"));
    }

    fn offset(&mut self, slot: usize, is_uniform: bool) -> String {
        let within = self.number(32, 8 * slot as u64);
        if is_uniform { within } else { self.define(32, format!("iadd %3, {within}")) }
    }

    /// The `_amd` opcode makes it a driver's shader, which is selected as written and not optimized first.
    fn text(&self) -> String {
        let Self { wave, threads, body, .. } = self;
        let header = format!(
            "workgroup_size: {threads}, 1, 1\nshared_size: 16384\nscratch: {STRIDE}
             api_subgroup_size: {wave}\nmin_subgroup_size: {wave}\nmax_subgroup_size: {wave}"
        );
        let (declarations, rest): (Vec<_>, Vec<_>) = body.lines().partition(|line| line.contains("@decl_reg"));
        let start = format!(
            "32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32 %2 = @load_local_invocation_index
             32 %4 = load_const ({STRIDE:#x})\n32 %5 = imul %2, %4\n32 %3 = alignbyte_amd %0, %5, %0"
        );
        shader("COMPUTE", &header, &[declarations, vec![&start], rest].concat().join("\n"))
    }

    /// Runs it both ways on random input and on each generation, and checks that the results are the same.
    fn check(&self, seed: u64) -> Compilation {
        self.check_on(&Generation::ALL, seed)
    }

    fn check_on(&self, generations: &[Generation], seed: u64) -> Compilation {
        let mut random = fastrand::Rng::with_seed(seed);
        let input = (0..self.threads * STRIDE / 8).flat_map(|_| edge_case(&mut random).to_le_bytes());
        check_on(generations, &self.text(), self.dispatch(input.collect()))
    }

    /// The words in each invocation's output slots, for what the interpreter cannot run.
    fn emulate(&self) -> Vec<Vec<u32>> {
        let [output, others @ ..] = Generation::ALL
            .map(|generation| emulated(generation, &compile_for(generation, &self.text()), self.dispatch(Vec::new())));
        assert!(others.iter().all(|other| *other == output), "the generations disagree on\n{}", self.text());
        let word = |slot: &[u8]| u32::from_le_bytes(slot[..4].try_into().unwrap());
        output.chunks(STRIDE).map(|own| own.chunks(8).map(word).collect()).collect()
    }

    fn dispatch(&self, input: Vec<u8>) -> Dispatch {
        Dispatch { groups: [1; 3], buffers: [(0, input), (1, vec![0; self.threads * STRIDE])].into() }
    }
}

fn edge_case(random: &mut fastrand::Rng) -> u64 {
    let power = 1u64 << [7, 8, 15, 16, 23, 24, 31, 32, 63][random.usize(..9)];
    [random.u64(..), random.u64(..), random.i64(-3..40) as u64, power - random.u64(..2)][random.usize(..4)]
}

/// `AMD_SEEDS` asks for a longer search.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("AMD_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(usual)
}

fn shader(stage: &str, header: &str, body: &str) -> String {
    let main = "decl_function main () (entrypoint)\nimpl main {\nblock b0:";
    format!("shader: MESA_SHADER_{stage}\n{header}\n{main}\n{body}\nblock b9999999:\n}}\n")
}

fn try_parse(text: &str) -> Result<Source, String> {
    let source = Source::parse(text).ok_or("no shader")?;
    let error = source.diagnostics().into_iter().find(|found| found.code.severity() == Severity::Error);
    error.map_or(Ok(source), |error| Err(format!("{error:?} in\n{text}")))
}

/// With `AMD_LISTINGS` set to a folder, each compilation is kept there, for comparing with LLVM's assembler.
fn compile_source(generation: Generation, source: &Source) -> Result<Compilation, Error> {
    let compilation = Chip::new(generation).compile(source.shader(), &mut Stages::default())?;
    let wave = if compilation.binary.wave_size == Some(32) { Wave::W32 } else { Wave::W64 };
    let paths = check_paths(&compilation.binary.code, generation, wave);
    paths.unwrap_or_else(|fault| panic!("{fault} in\n{}", compilation.listing));
    if let Some(folder) = std::env::var_os("AMD_LISTINGS") {
        let name = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (generation, source.text()));
        let path = std::path::Path::new(&folder).join(format!("{name:x}"));
        std::fs::write(path.with_extension("s"), compilation.listing.to_string()).unwrap();
        std::fs::write(path.with_extension("bin"), &compilation.binary.code).unwrap();
    }
    Ok(compilation)
}

fn try_compile(text: &str) -> Result<Compilation, Error> {
    try_compile_for(Generation::Rdna2, text)
}

fn try_compile_for(generation: Generation, text: &str) -> Result<Compilation, Error> {
    compile_source(generation, &try_parse(text).unwrap_or_else(|why| panic!("{why}")))
}

fn compile(text: &str) -> Compilation {
    compile_for(Generation::Rdna2, text)
}

fn compile_for(generation: Generation, text: &str) -> Compilation {
    try_compile_for(generation, text).unwrap_or_else(|error| panic!("{error} at {:?} of\n{text}", error.line))
}

/// The instructions and labels.
fn listing(text: &str) -> String {
    listing_for(Generation::Rdna2, text)
}

fn listing_for(generation: Generation, text: &str) -> String {
    let lines = compile_for(generation, text).listing.lines;
    lines.iter().filter(|line| !line.text.starts_with(';')).map(|line| format!("{}\n", line.text)).collect()
}

fn figure(compilation: &Compilation, name: &str) -> u32 {
    compilation.statistics.iter().find_map(|&(own, value)| (own == name).then_some(value)).unwrap()
}

/// Buffer 1 as the emulator leaves it.
fn emulated(generation: Generation, compilation: &Compilation, mut dispatch: Dispatch) -> Vec<u8> {
    let outcome = Chip::new(generation).emulate(&compilation.binary, &mut dispatch);
    outcome.unwrap_or_else(|error| panic!("{error} in\n{}", compilation.listing));
    dispatch.buffers.remove(&1).unwrap()
}

/// Buffer 1 as the interpreter leaves it.
fn interpreted(text: &str, mut dispatch: Dispatch) -> Vec<u8> {
    nir_eval::run(Source::parse(text).unwrap().shader(), &mut dispatch)
        .unwrap_or_else(|error| panic!("{error} in\n{text}"));
    dispatch.buffers.remove(&1).unwrap()
}

/// Checks the code of each generation, and returns that of the first.
fn check(text: &str, dispatch: Dispatch) -> Compilation {
    check_on(&Generation::ALL, text, dispatch)
}

fn check_on(generations: &[Generation], text: &str, dispatch: Dispatch) -> Compilation {
    let right = interpreted(text, dispatch.clone());
    let checked = generations.iter().map(|&generation| {
        let compilation = compile_for(generation, text);
        let ours = emulated(generation, &compilation, dispatch.clone());
        if let Some(byte) = (0..right.len()).find(|&byte| ours[byte] != right[byte]) {
            panic!("byte {byte} is {}, not {}, in\n{text}\n{}", ours[byte], right[byte], compilation.listing);
        }
        compilation
    });
    checked.reduce(|first, _| first).unwrap()
}

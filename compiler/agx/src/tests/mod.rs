//! Tests go through the whole pipeline, so the allocator's checker and the emulator's rules watch over all of them.

mod alu;
mod asahi;
mod combining;
mod control_flow;
mod emulator;
mod errors;
mod graphics;
mod memory;
mod random;
mod resources;
mod stages;
mod subgroups;
mod verification;

use nir_backend::{Compilation, Error, Stages, Target};
use nir_eval::Dispatch;
use nir_ir::{Diagnostic, Severity, Source};

use crate::G13;

const THREADS: usize = 64;
/// What each thread has to itself in buffers 0 and 1.
const BYTES_PER_THREAD: usize = 64;

/// A shader whose header has `header` and whose main function is `body`.
fn shader(stage: &str, header: &str, body: &str) -> String {
    format!(
        "shader: MESA_SHADER_{stage}\n{header}\ndecl_function main () (entrypoint)\nimpl main {{\nblock b0:\n{body}\nblock b9999:\n}}\n"
    )
}

/// A compute shader in which `%0` and `%1` are 0 and 1, `%2` is the thread, and `%3` is where its bytes start.
fn kernel(body: &str) -> String {
    let header = format!(
        "workgroup_size: {THREADS}, 1, 1\nshared_size: 8192\nscratch: 64\nmin_subgroup_size: 32\nmax_subgroup_size: 32"
    );
    let start = format!(
        "32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32 %2 = @load_local_invocation_index
         32 %4 = load_const ({BYTES_PER_THREAD:#x})\n32 %3 = imul %2, %4"
    );
    shader("COMPUTE", &header, &format!("{start}\n{body}"))
}

fn errors(text: &str) -> (Source, Vec<Diagnostic>) {
    let source = Source::parse(text).expect("a shader");
    let errors = source.diagnostics().into_iter().filter(|found| found.code.severity() == Severity::Error).collect();
    (source, errors)
}

fn read(text: &str) -> Source {
    let (source, errors) = errors(text);
    assert!(errors.is_empty(), "{errors:?} in\n{text}");
    source
}

fn try_compile(text: &str) -> Result<Compilation, Error> {
    G13.compile(read(text).shader(), &mut Stages::default())
}

fn compile(text: &str) -> Compilation {
    try_compile(text).unwrap_or_else(|error| panic!("{error}, line {:?} of\n{text}", error.line))
}

/// The listing without its comments.
fn code(text: &str) -> String {
    let lines = compile(text).listing.lines.into_iter().map(|line| line.text);
    lines.filter(|text| !text.is_empty() && !text.starts_with(';')).map(|text| text + "\n").collect()
}

fn statistic(compilation: &Compilation, name: &str) -> u32 {
    compilation.statistics.iter().find(|figure| figure.0 == name).expect("a statistic of that name").1
}

/// One workgroup, with `input` as buffer 0 and zeros as buffer 1.
fn dispatch(input: Vec<u8>) -> Dispatch {
    Dispatch { groups: [1; 3], buffers: [(0, input), (1, vec![0; THREADS * BYTES_PER_THREAD])].into() }
}

fn random_dispatch(seed: u64) -> Dispatch {
    dispatch(nir_generator::buffers(seed)[&0].clone())
}

/// What the emulator and the interpreter make of `dispatch`.
fn run_both(text: &str, compilation: &Compilation, dispatch: Dispatch) -> [Dispatch; 2] {
    let (mut emulated, mut interpreted) = (dispatch.clone(), dispatch);
    nir_eval::run(read(text).shader(), &mut interpreted).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    G13.emulate(&compilation.binary, &mut emulated)
        .unwrap_or_else(|error| panic!("{error} in\n{text}\n{}", compilation.listing));
    [emulated, interpreted]
}

/// Checks that the machine code does what the interpreter does.
fn check(text: &str, dispatch: Dispatch) -> Compilation {
    let compilation = compile(text);
    let [emulated, interpreted] = run_both(text, &compilation, dispatch);
    for (got, wanted) in emulated.buffers.values().zip(interpreted.buffers.values()) {
        let wrong = got.iter().zip(wanted).position(|(got, wanted)| got != wanted);
        assert_eq!(wrong, None, "the first wrong byte of\n{text}\n{}", compilation.listing);
    }
    compilation
}

/// Writes lines of NIR, and numbers their values and blocks.
struct Writer {
    text: String,
    numbers: std::ops::RangeFrom<u32>,
}

impl Writer {
    fn new() -> Self {
        Writer { text: String::new(), numbers: 10.. }
    }

    fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    fn value(&mut self, shape: impl std::fmt::Display, instruction: &str) -> String {
        let name = format!("%{}", self.numbers.next().unwrap());
        self.line(&format!("{shape} {name} = {instruction}"));
        name
    }

    fn constant(&mut self, bits: u8, value: u64) -> String {
        let value = value & nir_ir::Shape::scalar(bits).mask();
        let literal = if bits == 1 { (value != 0).to_string() } else { format!("{value:#x}") };
        self.value(bits, &format!("load_const ({literal})"))
    }

    /// Uses an opcode of the driver's, so that the code is selected as it is written.
    fn skip_optimizer(&mut self) {
        let value = self.value(32, "imadshl_agx %2, %2, %2, %1");
        self.line(&format!("@store_shared ({value}, %3) (base=0, wrmask=x, align_mul=4, align_offset=0)"));
    }

    /// A line that opens or closes a construct, and the block after it.
    fn control(&mut self, line: &str) {
        let number = self.numbers.next().unwrap();
        self.line(&format!("{line}\nblock b{number}:"));
    }

    /// Where the thread's 8-byte `slot` is.
    fn slot(&mut self, slot: usize) -> String {
        let offset = self.constant(32, 8 * slot as u64);
        self.value(32, &format!("iadd %3, {offset}"))
    }

    fn load(&mut self, bits: u8, slot: usize) -> String {
        let offset = self.slot(slot);
        let loaded =
            self.value(bits.max(8), &format!("@load_ssbo (%0, {offset}) (access=none, align_mul=8, align_offset=0)"));
        if bits > 1 {
            return loaded;
        }
        let one = self.constant(8, 1);
        let low = self.value(8, &format!("iand {loaded}, {one}"));
        self.value(1, &format!("ieq {low}, {one}"))
    }

    fn store(&mut self, bits: u8, value: &str, slot: usize) {
        let value = if bits == 1 { self.value(8, &format!("b2i8 {value}")) } else { value.to_owned() };
        let offset = self.slot(slot);
        self.line(&format!("@store_ssbo ({value}, %1, {offset}) (wrmask=x, access=none, align_mul=8, align_offset=0)"));
    }
}

/// A number that is often at an edge of something.
fn edgy_integer(random: &mut fastrand::Rng, bits: u8) -> u64 {
    let number = match random.u32(..6) {
        0 => random.u64(..5),
        1 => random.u64(..=32),
        2 => (1_u64 << random.u8(..bits)).wrapping_sub(random.u64(..2)),
        3 => random.i64(-300..300) as u64,
        4 => (random.i64(..) >> random.u32(..64)) as u64,
        _ => random.u64(..),
    };
    number & nir_ir::Shape::scalar(bits).mask()
}

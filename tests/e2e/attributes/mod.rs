//! No attribute is dropped unseen. Change any one of an instruction, and each target gives other code and the
//! interpreter another result, or they refuse. The exceptions are the hints of the opcode tables, and `alike.txt`.
//!
//! Each file of cases starts with a shader. Every later paragraph takes the place of its `CASE` in turn, and the
//! paragraph's lines that are not indented are changed.

mod changes;

use std::collections::BTreeSet;

use expect_test::expect;
use fastrand::Rng;
use nir_backend::{Stages, Target};
use nir_eval::{ALWAYS_MET, Dispatch};
use nir_ir::{Shader, Source};

use self::changes::Change;

const CASES: [&str; 3] = [include_str!("compute.txt"), include_str!("fragment.txt"), include_str!("vertex.txt")];

/// What comes of a shader, or `None` if it is refused.
type Consumer = fn(&Shader) -> Option<Vec<u8>>;

fn compile(target: &dyn Target, shader: &Shader) -> Option<Vec<u8>> {
    // The listing's directives have what the driver would put in registers, such as each varying's interpolation.
    Some(target.compile(shader, &mut Stages::default()).ok()?.listing.to_string().into())
}

fn interpret(shader: &Shader) -> Option<Vec<u8>> {
    let mut rng = Rng::with_seed(1);
    let mut noise = || (0..4096).map(|_| rng.u8(..)).collect();
    let buffers = [0, 1, 2, Dispatch::PUSH_CONSTANTS].map(|binding| (binding, noise()));
    let mut dispatch = Dispatch { groups: [1; 3], buffers: buffers.into() };
    nir_eval::run(shader, &mut dispatch).ok()?;
    Some(dispatch.buffers.into_values().flatten().collect())
}

/// Each case as a shader, with the lines to change.
fn cases() -> Vec<(Source, Vec<u32>)> {
    let mut cases = Vec::new();
    for file in CASES {
        let (frame, paragraphs) = file.split_once("}\n\n").unwrap();
        let first_line = frame.lines().position(|line| line == "CASE").unwrap() as u32;
        for paragraph in paragraphs.split("\n\n") {
            let source = Source::parse(&(frame.replace("CASE", paragraph) + "}\n")).unwrap();
            assert_eq!(nir_ir::validate(source.shader()), [], "{paragraph}");
            let lines = (first_line..).zip(paragraph.lines()).filter(|(_, text)| !text.starts_with(' '));
            cases.push((source, lines.map(|(line, _)| line).collect()));
        }
    }
    cases
}

/// A line of `alike.txt`: consumers, opcodes, a key and values, each a list or `*`.
struct Alike<'a>([Vec<&'a str>; 4]);

impl Alike<'_> {
    fn covers(&self, fields: [&str; 4]) -> bool {
        self.0.iter().zip(fields).all(|(list, field)| list == &["*"] || list.contains(&field))
    }
}

fn is_always_met(consumer: &str, key: &str, value: &str) -> bool {
    let is_index = ALWAYS_MET.indices.iter().any(|index| index.name() == key);
    let is_flag = key == "access" && ALWAYS_MET.access.iter().any(|flag| flag.to_string() == value);
    consumer == "interpreter" && (is_index || is_flag)
}

/// Returns how many cases the consumer accepts, and how many changes it noticed.
fn check(name: &str, consume: Consumer) -> String {
    let rows = include_str!("alike.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let alike: Vec<Alike> = rows
        .map(|row| {
            Alike(
                row.split(" | ").map(|list| list.trim().split(", ").collect()).collect::<Vec<_>>().try_into().unwrap(),
            )
        })
        .collect();
    let (mut rng, mut unnoticed) = (Rng::with_seed(11), BTreeSet::new());
    let (mut accepted, mut different, mut refused) = (0, 0, 0);
    for (source, lines) in cases() {
        let Some(original) = consume(source.shader()) else { continue };
        accepted += 1;
        let (func, body) = source.shader().bodies().next().unwrap();
        for instr in body.instrs().filter(|&instr| body[instr].line.is_some_and(|line| lines.contains(&line))) {
            for Change { key, value, is_hint, op } in changes::of(body.op(instr), &mut rng) {
                let opcode = op.name().to_owned();
                if is_hint
                    || is_always_met(name, &key, &value)
                    || alike.iter().any(|row| row.covers([name, &opcode, &key, &value]))
                {
                    continue;
                }
                let mut changed = source.shader().clone();
                changed.functions[func].body.as_mut().unwrap()[instr].op = op;
                match nir_ir::validate(&changed).is_empty().then(|| consume(&changed)).flatten() {
                    None => refused += 1,
                    Some(result) if result != original => different += 1,
                    Some(_) => _ = unnoticed.insert(format!("{name} | {opcode} | {key} | {value}\n")),
                }
            }
        }
    }
    assert!(unnoticed.is_empty(), "these changes made no difference:\n{}", String::from_iter(unnoticed));
    format!("{accepted} cases: {different} changes gave another result, and {refused} were refused")
}

#[test]
fn the_amd_target_notices_every_attribute() {
    expect!["41 cases: 343 changes gave another result, and 445 were refused"]
        .assert_eq(&check("gfx1030", |shader| compile(&nir_amd::Gfx1030, shader)));
}

#[test]
fn the_agx_target_notices_every_attribute() {
    expect!["36 cases: 263 changes gave another result, and 415 were refused"]
        .assert_eq(&check("g13", |shader| compile(&nir_agx::G13, shader)));
}

#[test]
fn the_interpreter_notices_every_attribute() {
    expect!["25 cases: 139 changes gave another result, and 233 were refused"]
        .assert_eq(&check("interpreter", interpret));
}

//! Which registers hold each of the NIR's numbered arguments in ACO's code.
//!
//! `p_startpgm` lists them in the order of their numbers. But it splits a scalar argument that is not aligned into words,
//! and leaves out the vector arguments of a fragment shader that are not enabled.

use std::collections::BTreeMap;

use nir_eval::machine::Argument;
use nir_ir::ops::Intrinsic::*;
use nir_ir::{Body, Instr, Shader};

use crate::emulator::Program;
use crate::isa::Operand;

/// The registers of each vector argument that a fragment shader can have, in the order of `SPI_PS_INPUT_ADDR`.
const FRAGMENT_INPUTS: [u8; 16] = [2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1];
/// The only argument that RADV splits has the counts of workgroups.
const SPLIT_WORDS: usize = 3;

/// How many words the NIR reads of each argument.
pub(super) type Reads = BTreeMap<Argument, u8>;

pub(super) fn instructions<'a>(stages: &[&'a Shader]) -> Vec<(&'a Body, Instr)> {
    let bodies = stages.iter().flat_map(|shader| shader.bodies());
    bodies.flat_map(|(_, body)| body.instrs().map(move |instr| (body, instr))).collect()
}

pub(super) fn reads(stages: &[&Shader]) -> Reads {
    let mut reads = Reads::new();
    for (body, instr) in instructions(stages) {
        let file = match body.op(instr).intrinsic() {
            Some(load_scalar_arg_amd | load_scalar_arg_wg_div_amd) => Argument::Scalar,
            Some(load_vector_arg_amd) => Argument::Vector,
            Some(load_ttmp_register_amd | load_ttmp_register_wg_div_amd) => Argument::Trap,
            _ => continue,
        };
        if let Some(base) = body.op(instr).indices().and_then(|indices| indices.base().known()) {
            let words = reads.entry(file(base.cast_unsigned())).or_default();
            *words = body.shape(instr).components.max(*words);
        }
    }
    reads
}

/// One result of `p_startpgm`, such as `s2: %104:s[0-1]`.
#[derive(Clone, Copy)]
struct Definition {
    temporary: u32,
    registers: Operand,
}

impl Definition {
    fn parse(text: &str) -> Option<Self> {
        let (temporary, registers) = text.trim().split_once('%')?.1.split_once(':')?;
        let (file, range) = registers.strip_suffix(']')?.split_once('[')?;
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (first.parse::<u8>().ok()?, last.parse::<u8>().ok()?);
        let count = last.checked_sub(first)?.checked_add(1)?;
        let registers = match file {
            "s" if last < crate::isa::VCC => Operand::Scalar(first, count),
            "v" => Operand::Vector(first, count),
            _ => return None,
        };
        Some(Self { temporary: temporary.parse().ok()?, registers })
    }
}

fn size(registers: Operand) -> u8 {
    registers.registers().len() as u8
}

/// The registers of each argument, given all that is left of `= p_startpgm`.
pub(super) fn place(
    line: &str,
    reads: &Reads,
    is_fragment: bool,
    program: &Program,
) -> Result<BTreeMap<Argument, Operand>, String> {
    let definitions: Option<Vec<_>> = line.split(',').map(Definition::parse).collect();
    let definitions = definitions.ok_or("the arguments of `p_startpgm` are not understood")?;
    let (mut placed, mut rest) = (BTreeMap::new(), &definitions[..]);
    while let [Definition { registers, .. }, ..] = *rest {
        let number = placed.len() as u32;
        let (argument, registers, taken) = match registers {
            Operand::Scalar(first, 1) => {
                let words = split_words(rest, reads.get(&Argument::Scalar(number)).copied());
                (Argument::Scalar(number), Operand::Scalar(first, words as u8), words)
            }
            Operand::Scalar(..) => (Argument::Scalar(number), registers, 1),
            _ if is_fragment => {
                let vectors: Vec<_> = rest.iter().map(|definition| definition.registers).collect();
                placed.extend(fragment_inputs(number, &vectors, reads, program)?);
                break;
            }
            _ => (Argument::Vector(number), registers, 1),
        };
        placed.insert(argument, registers);
        rest = &rest[taken..];
    }
    for (argument, &words) in reads {
        let (Argument::Scalar(number) | Argument::Vector(number)) = argument else { continue };
        if placed.get(argument).is_none_or(|&registers| size(registers) < words) {
            return Err(format!("`p_startpgm` has no registers that fit argument {number}"));
        }
    }
    Ok(placed)
}

/// How many of the definitions, of which the first is one scalar, make up one argument.
fn split_words(definitions: &[Definition], read: Option<u8>) -> usize {
    let is_row = |count: usize| {
        let first = definitions[0].registers.registers().start as u8;
        definitions
            .get(..count)
            .is_some_and(|row| (first..).zip(row).all(|(at, it)| it.registers == Operand::Scalar(at, 1)))
    };
    // The vector that ACO makes of the words takes the next temporary.
    let is_joined = |count: usize| match definitions.get(count - 1..=count) {
        Some([last, next]) => next.temporary.checked_sub(last.temporary) == Some(2),
        _ => false,
    };
    match read.map(usize::from) {
        Some(words @ 1..) if is_row(words) => words,
        None if is_row(SPLIT_WORDS) && is_joined(SPLIT_WORDS) && !is_joined(SPLIT_WORDS - 1) => SPLIT_WORDS,
        _ => 1,
    }
}

/// Places the inputs that the NIR reads, whose numbers start at `first`. The driver may have enabled more.
fn fragment_inputs(
    first: u32,
    vectors: &[Operand],
    reads: &Reads,
    program: &Program,
) -> Result<Vec<(Argument, Operand)>, String> {
    let argument = |input: usize| Argument::Vector(first + input as u32);
    let read: Vec<usize> = (0..FRAGMENT_INPUTS.len()).filter(|&input| reads.contains_key(&argument(input))).collect();
    let mut placements = Vec::new();
    for enabled in (0..=u16::MAX).filter(|enabled| enabled.count_ones() as usize == vectors.len()) {
        let inputs = (0..FRAGMENT_INPUTS.len()).filter(|input| enabled >> input & 1 != 0).zip(vectors.iter().copied());
        if inputs.clone().all(|(input, registers)| FRAGMENT_INPUTS[input] == size(registers)) {
            let placement: Vec<_> =
                inputs.filter(|(input, _)| read.contains(input)).map(|(input, it)| (argument(input), it)).collect();
            if placement.len() == read.len() && !placements.contains(&placement) {
                placements.push(placement);
            }
        }
    }
    if placements.len() > 1 {
        placements.retain(|placement| placement.iter().all(|&(_, registers)| is_read_first(registers, program)));
    }
    match <[_; 1]>::try_from(placements) {
        Ok([placement]) => Ok(placement),
        Err(_) => Err("`p_startpgm` doesn't tell which of the fragment's inputs are enabled".into()),
    }
}

/// Whether the first instruction that names one of these registers reads it.
pub(super) fn is_read_first(registers: Operand, program: &Program) -> bool {
    registers.registers().any(|register| {
        let is_among = |operands: &[Operand]| operands.iter().any(|operand| operand.registers().contains(&register));
        let mut accesses = program.instructions().map(|it| (is_among(&it.named_reads()), is_among(&it.writes())));
        accesses.find(|&(reads, writes)| reads || writes).is_some_and(|(reads, _)| reads)
    })
}

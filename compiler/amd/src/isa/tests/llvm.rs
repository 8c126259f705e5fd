//! Our text and bytes against LLVM's assembler, for every opcode and for all of the driver's code.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};

use super::{bytes_of, samples};
use crate::corpus;
use crate::isa::Opcode::*;
use crate::isa::{Field, Format, Generation, Instruction, Operand, Trait, Wave, decode};

/// What LLVM makes of each instruction's text, or None if it rejects it.
fn assemble(instructions: &[Instruction], generation: Generation, features: &str) -> Vec<Option<Vec<u8>>> {
    let mut assembler = Command::new("llvm-mc-19");
    assembler.args(["-triple=amdgcn", "-show-encoding", "-mcpu", generation.name(), "-mattr", features]);
    let assembler = assembler.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut assembler = assembler.spawn().expect("llvm-mc-19 is on PATH");
    let text: String = instructions.iter().map(|instruction| format!(".byte 0\n{instruction}\n")).collect();
    assembler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = String::from_utf8(assembler.wait_with_output().unwrap().stdout).unwrap();
    let bytes = |answer: &str| {
        let list = answer.split_once("encoding: [")?.1.split_once(']')?.0;
        list.split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).ok()).collect()
    };
    let answers: Vec<_> = output.split(".byte").skip(1).map(bytes).collect();
    assert_eq!(answers.len(), instructions.len());
    answers
}

/// What LLVM 19 cannot assemble, and later releases print as we do.
fn is_newer_than_llvm_19(instruction: &Instruction) -> bool {
    let (opcode, modifiers) = (instruction.opcode, instruction.modifiers);
    let is_narrow = |types: &[crate::isa::Type]| types.iter().any(|it| it.bits() == 16);
    let has_halves = is_narrow(opcode.results()) || is_narrow(opcode.sources()) || opcode.has(Trait::Mixed);
    let has_wide_literal = instruction.sources.iter().any(|source| matches!(source, Operand::Literal(0x1_0000..)));
    if let Some(partner) = &instruction.partner {
        let shares_a_source = instruction.sources.iter().zip(&partner.sources).any(|(x, y)| x == y && x.is_vector());
        let is_new_on_rdna4 = shares_a_source || partner.opcode == v_dot2c_f32_f16;
        return partner.opcode == v_dot2acc_f32_bf16 || is_new_on_rdna4 && instruction.generation == Generation::Rdna4;
    }
    match opcode {
        _ if opcode.has(Trait::Mixed) && modifiers.form.is_dpp16() && !instruction.source(1).is_vector() => true,
        v_swap_b16 | image_bvh8_intersect_ray | image_bvh_dual_intersect_ray => true,
        ds_bvh_stack_push8_pop1_rtn_b32 | ds_bvh_stack_push8_pop2_rtn_b64 => true,
        ds_bvh_stack_rtn_b32 => instruction.generation == Generation::Rdna4,
        _ => has_halves && (modifiers.has(Field::OpSel) && opcode.format() != Format::Vop3p || has_wide_literal),
    }
}

/// Clears what assemblers choose freely.
fn canonical(mut instruction: Instruction) -> Instruction {
    instruction.filler = Default::default();
    if instruction.opcode.format() == Format::Vop3p {
        instruction.modifiers[Field::OpSelHi] &= (1 << instruction.sources.len()) - 1;
    }
    instruction
}

/// The instructions that LLVM does not assemble to ours. Each must be newer than LLVM.
fn check(instructions: &[Instruction], generation: Generation, wave: Wave, exactly: bool) -> Vec<usize> {
    let plain = format!("+wavefrontsize{}", wave.lanes());
    let answers =
        [plain.clone(), plain + ",+real-true16"].map(|features| assemble(instructions, generation, &features));
    let agrees = |ours: &Instruction, theirs: &[u8]| match decode(theirs, generation, wave) {
        _ if exactly => theirs == bytes_of(ours),
        theirs => theirs.is_ok_and(|(theirs, _)| canonical(theirs) == canonical(ours.clone())),
    };
    let is_confirmed =
        |&index: &usize| answers.iter().flat_map(|all| &all[index]).any(|it| agrees(&instructions[index], it));
    let rest: Vec<_> = (0..instructions.len()).filter(|index| !is_confirmed(index)).collect();
    let wrong = rest.iter().filter(|&&index| !is_newer_than_llvm_19(&instructions[index]));
    let wrong: Vec<_> = wrong
        .map(|&index| {
            format!("{}: {:02x?}, not {:02x?}", instructions[index], answers[0][index], bytes_of(&instructions[index]))
        })
        .collect();
    assert!(wrong.is_empty(), "on {generation:?}, LLVM differs in {}:\n{}", wrong.len(), wrong.join("\n"));
    rest
}

#[test]
#[ignore = "needs LLVM"]
fn every_opcode_has_llvms_encoding() {
    for generation in Generation::ALL {
        check(&samples::all(generation), generation, Wave::W64, true);
        if generation > Generation::Rdna2 {
            check(&samples::duals(generation), generation, Wave::W32, true);
        }
    }
}

/// The mnemonic and the operands, without the choice of halves, and without literals, whose high half LLVM may drop.
fn outline(text: &str) -> String {
    let text = text.replace("/*Invalid immediate*/", "");
    let words = text.split_whitespace().filter(|word| !word.starts_with("op_sel:") && !word.contains("0x"));
    words.collect::<String>().replace(".l", "").replace(".h", "")
}

#[test]
#[ignore = "needs ../shared and LLVM"]
fn the_drivers_code_decodes_and_encodes_again() {
    for generation in Generation::ALL {
        let (mut seen, mut total, mut newer) = (HashSet::new(), 0, 0);
        let mut distinct: [(Vec<Instruction>, Vec<String>); 2] = Default::default();
        for (name, lines) in corpus::driver_listings(generation) {
            let views: Vec<_> = lines.iter().map(|(bytes, text)| (&bytes[..], &text[..])).collect();
            assert_eq!(Generation::of(&views), Some(generation), "{name}");
            let wave = Wave::of(&views, generation).unwrap_or(Wave::W64);
            total += lines.len();
            for (bytes, text) in lines.into_iter().filter(|(bytes, _)| seen.insert((bytes.clone(), wave.lanes()))) {
                let (instruction, _) = decode(&bytes, generation, wave).unwrap_or_else(|_| panic!("{name}: {text}"));
                assert_eq!(bytes_of(&instruction), bytes, "{name}: {text}");
                assert!(text.starts_with(&*instruction.name()), "{name}: {text} is not {instruction}");
                let (instructions, texts) = &mut distinct[wave as usize];
                instructions.push(instruction);
                texts.push(text);
            }
        }
        for (wave, (instructions, texts)) in [Wave::W32, Wave::W64].into_iter().zip(&distinct) {
            // The driver's own text comes from a later LLVM.
            for index in check(instructions, generation, wave, false) {
                assert_eq!(outline(&instructions[index].to_string()), outline(&texts[index]));
                newer += 1;
            }
        }
        println!("{}: {total} instructions, {} distinct, {newer} newer than LLVM 19", generation.name(), seen.len());
    }
}

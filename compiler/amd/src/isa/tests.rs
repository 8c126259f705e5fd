//! The text, the encoder and the decoder against each other, against ACO's bytes and against LLVM's assembler.

use std::io::Write;
use std::process::{Command, Stdio};

use expect_test::expect;

use super::table::OPCODES;
use super::{Field, Format, Instruction, NULL, Opcode, Operand, Role, Type, Wave, decode};
use crate::corpus;

fn bytes_of(instruction: &Instruction) -> Vec<u8> {
    let mut bytes = Vec::new();
    instruction.encode(&mut bytes);
    bytes
}

fn disassemble(mut code: &[u8], wave: Wave) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    while !code.is_empty() {
        let (instruction, length) = decode(code, wave).unwrap_or_else(|| panic!("cannot decode {:02x?}", &code[..4]));
        instructions.push(instruction);
        code = &code[length..];
    }
    instructions
}

/// An instruction with distinct registers, and with an address of one register if it accesses an image.
fn sample(opcode: Opcode) -> Instruction {
    use Opcode::*;
    let format = opcode.format();
    let mut sample = Instruction::new(opcode, &[], &[]);
    let atomic = matches!(opcode.role(), Role::Atomic(_)) && format != Format::Ds;
    sample.modifiers[Field::Glc] = atomic.into();
    sample.modifiers[Field::Offen] = (format == Format::Mubuf && opcode.role() != Role::Control).into();
    sample.modifiers[Field::OpSelHi] = if format == Format::Vop3p && opcode.sources()[0] != Type::F32 { 7 } else { 0 };
    match format {
        Format::Exp => sample.modifiers[Field::Channels] = 0xf,
        Format::Mimg => sample.modifiers[Field::Channels] = if opcode == image_atomic_cmpswap { 3 } else { 1 },
        _ => {}
    }
    let scalar_unit = format.is_scalar_alu() || format == Format::Smem;
    for (index, &source) in opcode.sources().iter().enumerate() {
        let (first, size) = (16 * (index as u8 + 1), sample.size_of(source, Wave::W64));
        sample.sources.push(match (format, index, opcode) {
            _ if source == Type::Absent => Operand::Off,
            _ if source == Type::Mask => Operand::Scalar(super::VCC, 2),
            (Format::Global | Format::Scratch, 1, _) => Operand::Scalar(NULL, 1),
            (Format::Global | Format::Scratch, 0, _) => Operand::Vector(first, 1 + u8::from(format == Format::Global)),
            (_, 2, v_fmaak_f32) | (_, 1, v_fmamk_f32) => Operand::Literal(0x1234_5678),
            (Format::Mubuf, 1 | 2, _) | (Format::Mimg, 0 | 1, _) | (.., v_writelane_b32) => {
                Operand::Scalar(first, size)
            }
            (_, 1.., v_readlane_b32 | v_permlane16_b32 | v_permlanex16_b32) => Operand::Scalar(first, size),
            (.., s_waitcnt_vscnt) => Operand::Scalar(NULL, 1),
            _ if scalar_unit => Operand::Scalar(first, size),
            _ => Operand::Vector(first, size),
        });
    }
    for (index, &result) in opcode.results().iter().enumerate() {
        let size = sample.size_of(result, Wave::W64);
        sample.results[index] = match result {
            Type::Mask => Operand::Scalar(super::VCC, 2),
            _ if atomic && matches!(format, Format::Mubuf | Format::Mimg) => sample.sources[sample.sources.len() - 1],
            _ if scalar_unit || matches!(opcode, v_readlane_b32 | v_readfirstlane_b32) => Operand::Scalar(80, size),
            _ => Operand::Vector(80, size),
        };
    }
    if format == Format::Mimg {
        sample.sources.push(Operand::Vector(1, 1));
    }
    sample
}

/// Checks that LLVM assembles the text of `instructions` to our bytes.
fn check_against_llvm(instructions: &[Instruction], wave: Wave) {
    let mut assembler = Command::new("llvm-mc-19");
    assembler.args([
        "-triple=amdgcn",
        "-mcpu=gfx1030",
        "-show-encoding",
        &format!("-mattr=+wavefrontsize{}", wave.lanes()),
    ]);
    let mut assembler = assembler.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("llvm-mc-19 is on PATH");
    let text: String = instructions.iter().map(|instruction| format!("{instruction}\n")).collect();
    assembler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = assembler.wait_with_output().unwrap();
    assert!(output.status.success());
    let output = String::from_utf8(output.stdout).unwrap();
    let encodings: Vec<_> = output.lines().filter_map(|line| Some(line.split_once("encoding: ")?.1)).collect();
    assert_eq!(encodings.len(), instructions.len());
    for (instruction, theirs) in instructions.iter().zip(encodings) {
        let ours: Vec<_> = bytes_of(instruction).iter().map(|byte| format!("{byte:#04x}")).collect();
        assert_eq!(format!("[{}]", ours.join(",")), theirs, "{instruction}");
    }
}

#[test]
fn every_opcode_decodes_to_what_was_encoded() {
    for instruction in OPCODES.iter().copied().map(sample) {
        assert_eq!(disassemble(&bytes_of(&instruction), Wave::W64), [instruction]);
    }
}

#[test]
fn each_format_has_llvms_spelling() {
    let words = [
        [0x8201_ff01, 0x7fff_0000],
        [0xf408_0401, 0x0800_0070],
        [0xd54b_0014, 0x2c52_1911],
        [0x3408_00f9, 0x0586_068a],
        [0x0600_02fa, 0xffac_5500],
        [0xd838_0201, 0x0009_0a08],
        [0xe0c4_5000, 0x8003_0401],
        [0xdc30_4ff8, 0x0806_0000],
        [0xf800_1c0f, 0x0000_0403],
        [0xbf8c_3f71, 0xc809_0201u32],
    ];
    let code: Vec<_> = words.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let instructions = disassemble(&code, Wave::W64);
    assert_eq!(instructions.iter().flat_map(bytes_of).collect::<Vec<_>>(), code);
    expect![[r#"
        s_addc_u32 s1, s1, 0x7fff0000
        s_load_dwordx4 s[16:19], s[2:3], s4 offset:0x70
        v_fma_f32 v20, -v17, v12, v20 mul:2
        v_lshlrev_b32_sdwa v4, 10, v0 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:WORD_1
        v_add_f32_dpp v0, |v0|, |v1| quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1
        ds_write2_b32 v8, v10, v9 offset0:1 offset1:2
        buffer_atomic_cmpswap v[4:5], v1, s[12:15], 0 offen glc
        scratch_load_dword v8, off, s6 offset:-8
        exp mrt0 v3, v3, v4, v4 done compr vm
        s_waitcnt vmcnt(1)
        v_interp_p2_f32_e32 v2, v1, attr0.z
    "#]]
    .assert_eq(&instructions.iter().map(|instruction| format!("{instruction}\n")).collect::<String>());
}

#[test]
#[ignore = "needs LLVM"]
fn every_opcode_has_llvms_encoding() {
    // The size of an image address depends on the opcode in ways that only instruction selection knows.
    let opcodes = OPCODES.iter().copied().filter(|opcode| opcode.format() != Format::Mimg);
    check_against_llvm(&opcodes.map(sample).collect::<Vec<_>>(), Wave::W64);
}

#[test]
#[ignore = "needs ../shared and LLVM"]
fn acos_code_decodes_and_encodes_again() {
    let mut seen = std::collections::HashSet::new();
    let mut distinct = Vec::new();
    for (_, code) in corpus::aco_listings() {
        let instructions = disassemble(&code, Wave::W32);
        let again: Vec<_> = instructions.iter().flat_map(bytes_of).collect();
        // ACO sets a bit in the slot of an absent operand. We leave it zero, as LLVM does.
        let same = |(theirs, ours): (&u8, &u8)| ours & !theirs == 0 && (theirs ^ ours).count_ones() <= 1;
        assert!(code.len() == again.len() && code.iter().zip(&again).all(same));
        assert_eq!(disassemble(&again, Wave::W32), instructions);
        distinct.extend(instructions.into_iter().filter(|instruction| seen.insert(bytes_of(instruction))));
    }
    assert!(!distinct.is_empty());
    distinct.retain(|instruction| match instruction.opcode.format() {
        // The bytes don't give the size of an image's address.
        Format::Mimg => false,
        // LLVM 19 cannot spell a 32-bit literal here, nor `op_sel` on most 16-bit integer opcodes.
        Format::Vop3p => !instruction.sources.iter().any(|source| matches!(source, Operand::Literal(_))),
        _ => !(instruction.modifiers.has(Field::OpSel) && instruction.opcode.results()[0].bits() == 16),
    });
    check_against_llvm(&distinct, Wave::W32);
}

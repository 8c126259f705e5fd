//! An instruction for each opcode of a generation, and for each way to encode a few.

use crate::isa::Opcode::{self, *};
use crate::isa::Operand::{Literal, Off, Scalar, Vector};
use crate::isa::frame::DUAL;
use crate::isa::{Atomic, EXEC, Field, Form, Format, Generation, Instruction, Modifiers, NULL, Operand};
use crate::isa::{Role, Trait, Type, VCC, Wave, dpp};

pub(super) fn all(generation: Generation) -> Vec<Instruction> {
    let mut all: Vec<_> = Opcode::all(generation).map(|opcode| sample(opcode, generation, |_| {})).collect();
    let mut add = |opcode, change: &dyn Fn(&mut Modifiers)| all.push(sample(opcode, generation, change));
    for opcode in [v_add_f32, v_cmp_lt_f32, v_cvt_f32_i32, v_add_co_ci_u32] {
        add(opcode, &|it| it.form = Form::Long);
    }
    add(v_cmp_lt_f32, &|it| it[Field::WritesExec] = 1);
    add(v_add_f32, &|it| *it = Modifiers::dpp(dpp::MIRROR).with(Field::Negate, 2));
    add(v_add_f32, &|it| *it = Modifiers { form: Form::Dpp8, ..Modifiers::immediate(0o01234567) });
    for field in [Field::Glc, Field::Slc, Field::Dlc] {
        for opcode in [buffer_load_dword, tbuffer_store_format_xy, global_store_dword, image_load, image_sample] {
            add(opcode, &|it| it[field] = 1);
        }
    }
    for field in [Field::A16, Field::D16, Field::Tfe] {
        for opcode in [image_load_mip, image_sample_c_b_cl_o, image_sample_d_g16, image_gather4] {
            (0..6).for_each(|dimension| add(opcode, &|it| *it = it.with(field, 1).with(Field::Dimension, dimension)));
        }
    }
    add(buffer_load_format_xy, &|it| *it = it.with(Field::Idxen, 1).with(Field::Tfe, 1));
    add(scratch_load_dword, &|it| it.immediate = -8);
    if generation == Generation::Rdna2 {
        return all;
    }
    add(v_add_f32, &|it| *it = Modifiers { form: Form::LongDpp, ..Modifiers::dpp(dpp::MIRROR) });
    add(v_fma_f32, &|it| *it = Modifiers { form: Form::Dpp8, ..Modifiers::default() }.with(Field::FetchInactive, 1));
    add(v_add_f16, &|it| it[Field::OpSel] = 0b1001);
    add(exp, &|it| it[Field::Row] = 1);
    if generation == Generation::Rdna4 {
        add(s_load_dword, &|it| *it = it.with(Field::Glc, 1).with(Field::Scope, 2));
        add(global_inv, &|it| it[Field::Scope] = 2);
        add(v_add_f64, &|it| it.form = Form::Long);
    }
    all
}

/// Each opcode that may be the second half of a dual instruction, which only wave32 has.
pub(super) fn duals(generation: Generation) -> Vec<Instruction> {
    let pair = |&(_, opcode): &(u32, Opcode)| {
        let mut second = sample(opcode, generation, |it| it.form = Form::DualY);
        second.sources.iter_mut().filter(|source| **source == Scalar(VCC, 2)).for_each(|mask| *mask = Scalar(VCC, 1));
        let mut first = Instruction::new(v_mul_f32, &[Vector(1, 1)], &[Vector(2, 1), Vector(3, 1)]).on(generation);
        first.modifiers.form = Form::DualX;
        Instruction { partner: Some(Box::new(second)), ..first }
    };
    DUAL.iter().map(pair).collect()
}

/// An instruction with distinct registers.
fn sample(opcode: Opcode, generation: Generation, change: impl Fn(&mut Modifiers)) -> Instruction {
    let mut sample = Instruction::new(opcode, &[], &[]).on(generation).with(usual_modifiers(opcode, generation));
    change(&mut sample.modifiers);
    for index in 0..opcode.sources().len() {
        let source = source(&sample, index);
        sample.sources.push(source);
    }
    let format = opcode.format();
    for (index, &result) in opcode.results().iter().enumerate() {
        let size = sample.result_size(index, Wave::W64);
        sample.results[index] = match (result, opcode.role(), format) {
            (Type::Mask, ..) => Scalar(if sample.modifiers.has(Field::WritesExec) { EXEC } else { VCC }, 2),
            (_, Role::Atomic(_), Format::Mubuf | Format::Mimg) => sample.sources[sample.sources.len() - 1],
            _ if format.is_scalar_alu() || format == Format::Smem || opcode.has(Trait::ScalarResult) => {
                Scalar(80, size)
            }
            _ => Vector(80, size),
        };
    }
    if format == Format::Mimg {
        let groups = sample.address_groups(true);
        sample.sources.extend(groups.iter().zip(0..).map(|(&count, index)| Vector(100 + 10 * index, count)));
    }
    sample
}

fn usual_modifiers(opcode: Opcode, generation: Generation) -> Modifiers {
    let format = opcode.format();
    let has_offset = matches!(format, Format::Mubuf | Format::Mtbuf) && opcode.role() != Role::Control;
    let is_gds = matches!(opcode, ds_ordered_count | ds_add_gs_reg_rtn | ds_sub_gs_reg_rtn);
    let channels = match (format, opcode.role()) {
        _ if format == Format::Exp || opcode.has(Trait::Rays) => 0xf,
        (Format::Mimg, Role::Atomic(Atomic::CompareSwap)) => 3,
        _ => u8::from(format == Format::Mimg),
    };
    Modifiers::default()
        .with(Field::Glc, matches!(opcode.role(), Role::Atomic(_)) && format != Format::Ds)
        .with(Field::Offen, has_offset || format == Format::Scratch && generation > Generation::Rdna2)
        .with(Field::OpSelHi, if format == Format::Vop3p && !opcode.has(Trait::Mixed) { 7 } else { 0 })
        .with(Field::BufferFormat, if format == Format::Mtbuf { 22 } else { 0 })
        .with(Field::Gds, is_gds)
        .with(Field::R128, opcode.has(Trait::Rays))
        .with(Field::Unnormalized, opcode.has(Trait::Rays) && generation < Generation::Rdna4)
        .with(Field::Dimension, if opcode == image_msaa_load { 6 } else { 0 })
        .with(Field::Channels, channels)
}

fn source(sample: &Instruction, index: usize) -> Operand {
    let (opcode, format) = (sample.opcode, sample.opcode.format());
    let declared = opcode.sources()[index];
    let (first, size) = (16 * (index as u8 + 1), sample.size_of(declared, Wave::W64));
    let is_literal = [opcode == s_setreg_imm32_b32, opcode.has(Trait::LiteralFactor), opcode.has(Trait::LiteralAddend)];
    match (format, index, opcode) {
        _ if declared == Type::Absent => Off,
        _ if declared == Type::Mask => Scalar(VCC, 2),
        _ if is_literal.get(index) == Some(&true) => Literal(0x1234),
        (Format::Global | Format::Scratch, 1, _) => Scalar(NULL, 1),
        (Format::Global | Format::Scratch, 0, _) => Vector(first, 1 + u8::from(format == Format::Global)),
        (Format::Mubuf | Format::Mtbuf, 1 | 2, _) | (Format::Mimg, 0 | 1, _) => Scalar(first, size),
        (_, 1.., v_readlane_b32 | v_permlane16_b32 | v_permlanex16_b32) | (.., v_writelane_b32) => Scalar(first, size),
        (.., s_waitcnt_vscnt | s_waitcnt_vmcnt | s_waitcnt_expcnt | s_waitcnt_lgkmcnt) => Scalar(NULL, 1),
        (.., s_barrier_signal) => Operand::constant(u64::MAX, Type::U32).unwrap(),
        _ if format.is_scalar_alu() || format == Format::Smem || matches!(opcode.role(), Role::Scalar(_)) => {
            Scalar(first, size)
        }
        _ => Vector(first, size),
    }
}

//! The figures of `--emit stats`.

use nir_backend::{Allocation, Class};

use super::Frame;
use super::waits::is_wait;
use crate::isa::{Format, Instruction, Opcode, Role};
use crate::machine::{Op, SGPR, SGPR_SLOT, VGPR, VGPR_SLOT, WHOLE_WAVE};

type Figures = Vec<(&'static str, u32)>;

pub(super) fn class_of(instruction: &Instruction) -> &'static str {
    let opcode = instruction.opcode;
    match opcode.format() {
        _ if opcode.role() == Role::Branch || opcode == Opcode::s_setpc_b64 => "branches",
        _ if is_wait(instruction) => "waits",
        Format::Sopp => "other control",
        Format::Smem => "SMEM",
        Format::Ds | Format::Ldsdir => "LDS",
        Format::Exp => "exports",
        format if format.is_scalar_alu() => "SALU",
        format if format.is_vector_memory() => "VMEM",
        _ => "VALU",
    }
}

/// `classes` has the [`class_of`] each instruction.
pub(super) fn code(classes: &[&str], bytes: usize) -> Figures {
    let counts = ["VALU", "SALU", "VMEM", "SMEM", "LDS", "exports", "branches", "waits", "other control"]
        .map(|name| (name, classes.iter().filter(|&&class| class == name).count() as u32));
    [&[("instructions", classes.len() as u32)][..], &counts, &[("code bytes", bytes as u32)]].concat()
}

pub(super) fn resources(allocation: &Allocation<Op>, frame: &Frame) -> Figures {
    let used = |class: Class| allocation.registers_used[usize::from(class.0)];
    let count = |live: &[u32], class: Class| live[usize::from(class.0)];
    let vector_pressure = allocation
        .blocks
        .iter()
        .flat_map(|(_, code)| code)
        .map(|step| count(&step.live, VGPR) + count(&step.live, WHOLE_WAVE));
    vec![
        ("SGPRs", used(SGPR)),
        ("VGPRs", frame.vgprs),
        ("allocated VGPRs", frame.allocated_vgprs()),
        ("SGPR pressure", count(&allocation.pressure, SGPR)),
        ("VGPR pressure", vector_pressure.max().unwrap_or(0)),
        ("spilled SGPRs", used(SGPR_SLOT)),
        ("spilled VGPRs", used(VGPR_SLOT)),
        ("LDS bytes", frame.launch.shared_bytes),
        ("scratch bytes", frame.scratch_bytes),
        ("wave size", frame.launch.wave.lanes()),
        ("waves per SIMD", frame.waves_per_simd()),
    ]
}

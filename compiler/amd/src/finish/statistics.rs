//! The figures of `--emit stats`.

use nir_backend::{Allocation, Class};

use super::Frame;
use crate::abi::DATA_SHARE_BYTES;
use crate::isa::{Format, Opcode, Role};
use crate::machine::{Op, SGPR, SGPR_SLOT, VGPR, VGPR_SLOT, WHOLE_WAVE};

type Figures = Vec<(&'static str, u32)>;

const MOST_WAVES: u32 = 16;
/// A compute unit has two SIMDs, and shares out its data share in these steps.
const DATA_SHARE_GRANULE: u32 = 1024;

fn class_of(opcode: Opcode) -> &'static str {
    match opcode.format() {
        _ if opcode.role() == Role::Branch || opcode == Opcode::s_setpc_b64 => "branches",
        _ if matches!(opcode, Opcode::s_waitcnt | Opcode::s_waitcnt_vscnt) => "waits",
        Format::Sopp => "other control",
        Format::Smem => "SMEM",
        Format::Ds => "LDS",
        Format::Exp => "exports",
        format if format.is_scalar_alu() => "SALU",
        format if format.is_vector_memory() => "VMEM",
        _ => "VALU",
    }
}

pub(super) fn code(opcodes: &[Opcode], bytes: usize) -> Figures {
    let mut classes =
        ["VALU", "SALU", "VMEM", "SMEM", "LDS", "exports", "branches", "waits", "other control"].map(|name| (name, 0));
    for class in opcodes.iter().map(|&opcode| class_of(opcode)) {
        classes.iter_mut().filter(|(name, _)| *name == class).for_each(|(_, count)| *count += 1);
    }
    [&[("instructions", opcodes.len() as u32)][..], &classes, &[("code bytes", bytes as u32)]].concat()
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
        ("SGPR pressure", count(&allocation.pressure, SGPR)),
        ("VGPR pressure", vector_pressure.max().unwrap_or(0)),
        ("spilled SGPRs", used(SGPR_SLOT)),
        ("spilled VGPRs", used(VGPR_SLOT)),
        ("LDS bytes", frame.launch.shared_bytes),
        ("scratch bytes", frame.scratch_bytes),
        ("wave size", frame.launch.wave.lanes()),
        ("waves per SIMD", waves_per_simd(frame)),
    ]
}

fn waves_per_simd(frame: &Frame) -> u32 {
    let launch = frame.launch;
    let (file, granule) = launch.wave.pick((1024, 16), (512, 8));
    let by_registers = file / frame.vgprs.next_multiple_of(granule);
    // Only a compute shader's header tells how many waves share that memory.
    let by_data_share = launch.waves_per_workgroup().filter(|_| launch.shared_bytes > 0).map_or(MOST_WAVES, |waves| {
        (DATA_SHARE_BYTES / launch.shared_bytes.next_multiple_of(DATA_SHARE_GRANULE) * waves).div_ceil(2)
    });
    by_registers.min(by_data_share).min(MOST_WAVES)
}

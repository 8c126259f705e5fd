//! Our own graphics code against its NIR, as it is and with a fault put in, and the reading of `p_startpgm`.

use nir_backend::{Stages, Target};
use nir_eval::equiv::Verdict;
use nir_eval::machine::{Argument::*, Part, verify};
use nir_ir::Source;

use super::arguments::place;
use crate::Gfx1030;
use crate::emulator::Program;
use crate::isa::Opcode::*;
use crate::isa::{Field, Generation, Instruction, M0, Operand, Wave};

const VERTEX: &str = "VERTEX\nimpl main {
    32 %0 = load_const (0x0)
    32x4 %1 = @load_input (%0) (base=2, component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC1 slots=1)
    32 %2 = @load_ubo (%0, %0) (access=none, align_mul=4, align_offset=0, range_base=0, range=4)
    32 %3 = @load_push_constant (%0) (base=8, range=4, align_mul=4, align_offset=0)
    32x4 %4 = fmul %1, %2.xxxx
    32 %5 = @load_instance_id
    32 %6 = iadd %3, %5
    @store_output (%4, %0) (base=0, wrmask=xyzw, component=0, io location=VARYING_SLOT_POS slots=1)
    @store_output (%6, %0) (base=7, wrmask=x, component=1, io location=VARYING_SLOT_VAR4 slots=1)";

const FRAGMENT: &str = "FRAGMENT\nimpl main {
    32 %0 = load_const (0x0)
    32x2 %1 = @load_barycentric_pixel (interp_mode=0)
    32x2 %2 = @load_interpolated_input (%1, %0) (base=3, component=2, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)
    32 %7 = mov %2.x
    32 %3 = @ddx_fine (%7)
    1 %4 = flt %2.x, %2.y
    @demote_if (%4)
    32x4 %5 = (float32)tex %2 (coord), 1 (texture), 1 (sampler), 2D
    32x4 %6 = fadd %5, %3.xxxx
    @store_output (%6, %0) (base=0, wrmask=xyzw, component=0, io location=FRAG_RESULT_DATA1 slots=1)";

/// `change` may alter each instruction of the code, but not its length.
fn verdict(text: &str, change: impl Fn(&mut Instruction)) -> Verdict {
    let source = Source::parse(&format!("shader: MESA_SHADER_{text}\n}}\n")).unwrap();
    let mut compilation = Gfx1030.compile(source.shader(), &mut Stages::default()).unwrap();
    let program = Program::new(std::mem::take(&mut compilation.binary.code), Generation::Rdna2, Wave::W64);
    for mut instruction in program.instructions().cloned() {
        change(&mut instruction);
        instruction.encode(&mut compilation.binary.code);
    }
    let code = Gfx1030.load(source.shader(), &compilation).unwrap();
    verify(&[Part { shader: source.shader(), first_line: 0 }], &*code, &|| false).verdict
}

#[test]
fn our_vertex_and_fragment_code_does_what_the_nir_does() {
    for text in [VERTEX, FRAGMENT] {
        let verdict = verdict(text, |_| {});
        assert!(matches!(verdict, Verdict::NoDifference { .. }), "{verdict:?}");
    }
}

#[test]
fn faults_in_graphics_code_are_found() {
    type Change = fn(&mut Instruction);
    let faults: [(&str, Change); 6] = [
        (VERTEX, |it| it.opcode = if it.opcode == v_mul_f32 { v_add_f32 } else { it.opcode }),
        (VERTEX, |it| it.opcode = if it.opcode == s_waitcnt { s_nop } else { it.opcode }),
        // No helpers run.
        (FRAGMENT, |it| it.opcode = if it.opcode == s_wqm_b64 { s_mov_b64 } else { it.opcode }),
        // Nothing is discarded.
        (FRAGMENT, |it| it.modifiers = it.modifiers.with(Field::ValidMask, 0)),
        (FRAGMENT, |it| it.opcode = if it.opcode == image_sample { image_sample_lz } else { it.opcode }),
        (FRAGMENT, |it| {
            if it.results[0] == Operand::Scalar(M0, 1) {
                it.results[0] = Operand::Scalar(100, 1);
            }
        }),
    ];
    for (number, (text, fault)) in faults.into_iter().enumerate() {
        let verdict = verdict(text, fault);
        assert!(matches!(verdict, Verdict::Different(_)), "fault {number}: {verdict:?}");
    }
}

/// The registers of the arguments that are read, for code that reads `used` first.
fn placed(
    line: &str,
    reads: &[(nir_eval::machine::Argument, u8)],
    is_fragment: bool,
    used: u8,
) -> Result<String, String> {
    let mut code = Vec::new();
    Instruction::new(v_mov_b32, &[Operand::Vector(9, 1)], &[Operand::Vector(used, 1)]).encode(&mut code);
    let program = Program::new(code, Generation::Rdna2, Wave::W64);
    let placed = place(line, &reads.iter().copied().collect(), is_fragment, &program)?;
    Ok(reads.iter().map(|(argument, _)| placed[argument].to_string()).collect::<Vec<_>>().join(" "))
}

#[test]
fn a_split_scalar_argument_is_one() {
    let line = "s1: %24:s[0],  s1: %25:s[1],  s1: %26:s[2],  s1: %27:s[3],  s1: %29:s[4],  v1: %30:v[0]";
    assert_eq!(placed(line, &[(Scalar(1), 3), (Scalar(2), 1), (Vector(3), 1)], false, 0).unwrap(), "s[1:3] s4 v0");
    assert_eq!(placed(line, &[(Scalar(2), 1), (Vector(3), 1)], false, 0).unwrap(), "s4 v0");
    assert!(placed(line, &[(Vector(2), 1)], false, 0).is_err());
    assert!(placed("s2: %1:s[200-201]", &[], false, 0).is_err());
}

#[test]
fn disabled_fragment_inputs_take_no_registers() {
    let line = "s2: %1:s[0-1],  s1: %2:s[2],  v2: %3:v[0-1],  v2: %4:v[2-3],  v1: %5:v[4]";
    let (center, position_y) = ((Vector(3), 2), (Vector(11), 1));
    assert_eq!(placed(line, &[center, (Vector(4), 2), position_y], true, 0).unwrap(), "v[0:1] v[2:3] v4");
    // The other pair may come before it or after it, and only the code tells which.
    assert_eq!(placed(line, &[center], true, 2).unwrap(), "v[2:3]");
    assert!(placed(line, &[center], true, 4).is_err());
}

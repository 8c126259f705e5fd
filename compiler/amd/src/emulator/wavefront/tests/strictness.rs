use super::{control, op, s, start, step, v};
use crate::corpus;
use crate::isa::Generation::{self, *};
use crate::isa::Opcode::*;
use crate::isa::Operand::{Inline, Off, Scalar, Vector};
use crate::isa::{Counter, EXEC, Field, Instruction, NULL, Role, VCC, Wait, Wave, decode};

/// `late` must fail after `early` with a message that has `reason`, and pass with the `cure` between them.
#[track_caller]
fn check(generation: Generation, early: &[Instruction], cure: &[Instruction], late: &Instruction, reason: &str) {
    let run = |between: &[Instruction]| {
        let mut wave = start(generation, Wave::W64);
        early.iter().chain(between).for_each(|instruction| step(&mut wave, instruction).unwrap());
        step(&mut wave, late)
    };
    let fault = run(&[]).unwrap_err();
    assert!(fault.contains(reason), "{fault}");
    assert_eq!(run(cure), Ok(()));
}

fn copy(to: u8, from: u8) -> Instruction {
    op(v_mov_b32, v(to), &[v(from)])
}

fn load(register: u8) -> Instruction {
    op(global_load_dword, v(register), &[Vector(10, 2), s(NULL)])
}

fn sample(register: u8) -> Instruction {
    op(image_sample, v(register), &[Scalar(8, 8), Scalar(4, 4), Off, v(0)])
}

fn wait(generation: Generation, counter: Counter, limit: i32) -> Instruction {
    control(s_waitcnt, Wait::NONE.with(counter, limit).immediate(generation))
}

fn attribute(register: u8) -> Instruction {
    op(lds_param_load, v(register), &[]).set(Field::WaitResults, 15).set(Field::WaitSources, 1)
}

#[test]
fn each_counter_covers_its_own_operations() {
    check(Rdna3, &[sample(1), load(2)], &[wait(Rdna3, Counter::Vm, 1)], &copy(3, 1), "vmcnt(1)");
    let other_counter = [sample(1), load(2), control(s_wait_loadcnt, 0)];
    check(Rdna4, &other_counter, &[control(s_wait_samplecnt, 0)], &copy(3, 1), "samplecnt(0)");
    let scalar = [op(s_load_dword, s(2), &[Scalar(0, 2), s(NULL)]), control(s_wait_dscnt, 0)];
    check(Rdna4, &scalar, &[control(s_wait_kmcnt, 0)], &op(s_mov_b32, s(3), &[s(2)]), "kmcnt(0)");
    let shared = [op(ds_read_b32, v(1), &[v(0)]), op(ds_write_b32, Off, &[v(0), v(0)])];
    check(Rdna4, &shared, &[control(s_wait_loadcnt_dscnt, 0x3f01)], &copy(3, 1), "dscnt(1)");
}

#[test]
fn loads_overtake_each_other_on_rdna4() {
    check(Rdna4, &[load(1)], &[control(s_wait_loadcnt, 0)], &load(1), "loadcnt(0)");
    check(Rdna3, &[load(1), load(1)], &[wait(Rdna3, Counter::Vm, 0)], &sample(1), "a load into v1");
}

#[test]
fn an_export_holds_its_sources_and_exec() {
    let (export, cure) = ([op(exp, Off, &[v(1), Off, Off, Off]), copy(2, 1)], [wait(Rdna2, Counter::Export, 0)]);
    check(Rdna2, &export, &cure, &copy(1, 0), "an export that reads v1");
    check(Rdna2, &export, &cure, &op(s_mov_b64, Scalar(EXEC, 2), &[Inline(128)]), "an export that reads exec_lo");
}

#[test]
fn attribute_loads() {
    let interpolate = |limit| op(v_interp_p10_f32, v(3), &[v(1), v(0), v(1)]).set(Field::WaitExport, limit);
    check(Rdna3, &[attribute(1), attribute(2)], &[interpolate(1)], &interpolate(2), "expcnt(1)");
    check(Rdna3, &[copy(2, 1), copy(3, 0)], &[control(s_waitcnt_depctr, 0x0fff)], &attribute(1), "va_vdst(1)");
    let earlier = attribute(4).set(Field::WaitResults, 1);
    check(Rdna3, &[copy(2, 1), copy(3, 0)], &[earlier], &attribute(1), "va_vdst(1)");
    check(Rdna4, &[load(1)], &[control(s_waitcnt_depctr, 0xffe3)], &attribute(10), "vm_vsrc");
}

#[test]
fn hazards_of_rdna3() {
    let drain = [control(s_waitcnt_depctr, 0x0fff)];
    let reciprocal = [op(v_rcp_f32, v(1), &[v(0)])];
    check(Rdna3, &reciprocal, &drain, &copy(2, 1), "transcendental");
    check(Rdna3, &reciprocal, &vec![copy(3, 0); 6], &copy(2, 1), "transcendental");
    let split = [copy(1, 0), op(s_wqm_b64, Scalar(EXEC, 2), &[Scalar(EXEC, 2)]), copy(2, 0)];
    check(Rdna3, &split, &drain, &op(v_add_f32, v(3), &[v(1), v(2)]), "exec changed between v1");
    let rewritten = [op(v_cndmask_b32, v(1), &[v(0), v(0), Scalar(2, 2)]), op(s_mov_b32, s(2), &[s(0)])];
    check(Rdna3, &rewritten, &[control(s_waitcnt_depctr, 0xfffe)], &op(s_mov_b32, s(4), &[s(2)]), "sa_sdst");
    let compare = op(v_cmp_eq_u32, Scalar(EXEC, 2), &[v(0), v(0)]);
    check(Rdna3, &[compare], &[control(v_nop, 0)], &op(v_permlane64_b32, v(1), &[v(0)]), "writes exec");
    check(Rdna3, &[], &[control(s_nop, 0)], &control(s_sendmsg, 3), "`s_nop`");
}

#[test]
fn hazards_of_rdna4_and_rdna2() {
    let (read, unrelated) = (op(v_mov_b32, v(1), &[s(3)]), op(s_mov_b32, s(8), &[s(0)]));
    let rewritten = [op(v_mov_b32, v(1), &[s(2)]), op(s_mov_b32, s(3), &[s(0)])];
    check(Rdna4, &rewritten, &[control(s_waitcnt_depctr, 0xfffe)], &read, "sa_sdst");
    check(Rdna4, &rewritten, &vec![unrelated; 11], &read, "sa_sdst");
    let select = op(v_cndmask_b32, v(1), &[v(0), v(0), Scalar(VCC, 2)]);
    let compared = [select.clone(), op(v_cmp_eq_u32, Scalar(VCC, 2), &[v(0), v(0)])];
    check(Rdna4, &compared, &[control(s_waitcnt_depctr, 0xfffd)], &select, "va_vcc");
    let atomic = op(global_atomic_fmin, Off, &[Vector(10, 2), s(NULL), v(0)]);
    check(Rdna2, &[atomic], &[control(s_nop, 2)], &control(s_denorm_mode, 0), "float atomic");
}

/// Each instruction with its offset.
fn decoded(bytes: &[u8], generation: Generation, size: Wave) -> Vec<(i64, Instruction)> {
    let (mut code, mut offset) = (Vec::new(), 0);
    while offset < bytes.len() {
        let (instruction, length) = decode(&bytes[offset..], generation, size).unwrap();
        code.push((offset as i64, instruction));
        offset += length;
    }
    code
}

/// Looks for a missing wait or a hazard on a few random paths, which a real run may not take.
pub(crate) fn check_paths(bytes: &[u8], generation: Generation, size: Wave) -> Result<(), String> {
    let (code, mut random) = (decoded(bytes, generation, size), fastrand::Rng::with_seed(1));
    let branches = code.iter().filter(|(_, it)| it.opcode.role() == Role::Branch).count();
    (0..=branches.min(3)).try_for_each(|_| walk(&code, size, &mut random))
}

/// Follows a random path through `code` without running it. Each write of exec moves on to another lane.
fn walk(code: &[(i64, Instruction)], size: Wave, random: &mut fastrand::Rng) -> Result<(), String> {
    let (mut wave, mut index) = (start(code[0].1.generation, size), 0);
    wave.set_scalars(EXEC, size.mask_size(), 1);
    for _ in 0..2 * code.len() {
        let (offset, instruction) = &code[index];
        wave.admit(instruction).map_err(|fault| format!("`{instruction}` at {offset:#x}: {fault}"))?;
        if instruction.writes().iter().any(|it| it.registers().contains(&EXEC.into()) || it.code() == 127) {
            wave.set_scalars(EXEC, size.mask_size(), 1 << ((wave.exec().trailing_zeros() + 1) % size.lanes()));
        }
        index = match instruction.branch_target(*offset) {
            Some(target) if !instruction.falls_through() || random.u8(..3) == 0 => {
                code.partition_point(|it| it.0 < target)
            }
            _ if instruction.falls_through() => index + 1,
            _ => break,
        };
    }
    Ok(())
}

#[test]
#[ignore = "needs ../shared"]
fn no_path_through_the_drivers_code_is_refused_until_a_wait_is_missing() {
    let mut random = fastrand::Rng::with_seed(1);
    for generation in Generation::ALL {
        let (mut refusals, mut removed, mut noticed) = (Vec::new(), 0, 0);
        for (name, lines) in corpus::driver_listings(generation) {
            let views: Vec<_> = lines.iter().map(|(bytes, text)| (&bytes[..], &text[..])).collect();
            let size = Wave::of(&views, generation).unwrap_or(Wave::W64);
            let mut code =
                decoded(&views.iter().flat_map(|line| line.0).copied().collect::<Vec<_>>(), generation, size);
            let refusal = |code: &[_], random: &mut _| (0..4).find_map(|_| walk(code, size, random).err());
            refusals.extend(refusal(&code, &mut random).map(|fault| format!("{name}: {fault}")));

            let is_wait = |it: &Instruction| it.opcode == s_waitcnt_depctr || Wait::of(it) != Wait::NONE;
            let waits: Vec<_> =
                code.iter_mut().filter(|(_, it)| it.opcode.role() == Role::Control && is_wait(it)).collect();
            let Some((_, wait)) = random.choice(waits) else { continue };
            *wait = control(s_nop, 0).on(generation);
            removed += 1;
            noticed += usize::from(refusal(&code, &mut random).is_some());
        }
        assert!(refusals.is_empty(), "{}", refusals.join("\n"));
        println!("{}: {noticed} of {removed} removed waits were noticed", generation.name());
        assert!(4 * noticed >= 3 * removed);
    }
}

//! ACO's real code for each generation. The logs are RADV's, without the statistics and most of ACO's own IR.

use crate::command_line::run;

const GRAPHICS: [&str; 3] = [include_str!("gfx1030.log"), include_str!("gfx1100.log"), include_str!("gfx1201.log")];
/// Each of four threads stores `100 × its prime + 10 × the workgroups + its local y`.
const PRIMES: &str = include_str!("primes.log");

#[test]
fn acos_code_does_what_its_nir_does() {
    for log in GRAPHICS.into_iter().chain([PRIMES]) {
        let ended = run(&["verify", "-"], log);
        assert_eq!(ended.status, 0, "{}", ended.stdout);
    }
}

#[test]
fn changed_opcodes_are_a_difference() {
    for log in GRAPHICS {
        let ended = run(&["verify", "--shader", "1", "-"], log.replace(" = fmul ", " = fadd "));
        assert_eq!(ended.status, 1, "{}", ended.stdout);
    }
}

#[test]
fn our_code_for_radvs_nir_does_so_too() {
    for log in &GRAPHICS[1..] {
        let ended = run(&["verify", "--target", "gfx1030", "--shader", "1", "-"], log);
        assert_eq!(ended.status, 0, "{}", ended.stdout);
    }
}

#[test]
fn a_logs_compute_code_runs_on_buffers() {
    let folder = tempfile::tempdir().unwrap();
    let result = folder.path().join("result");
    let save = format!("0={}", result.display());
    let ended = run(&["emulate", "--groups", "2", "--buffer", "0=zeros:32", "--save", &save, "-"], PRIMES);
    assert_eq!(ended.status, 0, "{}", ended.stderr);
    let words: [u32; 8] = [220, 320, 521, 721, 1120, 1320, 1721, 1921];
    assert_eq!(std::fs::read(result).unwrap(), words.map(u32::to_le_bytes).concat());

    let ended = run(&["emulate", "--target", "gfx1030", "--buffer", "0=zeros:32", "-"], PRIMES);
    assert!(ended.status == 1 && ended.stderr.contains("the code is for gfx1201"), "{}", ended.stderr);
}

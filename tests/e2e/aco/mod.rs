//! ACO's real code for each generation. The logs lack most of ACO's own IR, and RADV's lack the statistics.

use crate::command_line::run;

const GRAPHICS: [&str; 3] = [include_str!("gfx1030.log"), include_str!("gfx1100.log"), include_str!("gfx1201.log")];
/// Each of four threads stores `100 × its prime + 10 × the workgroups + its local y`.
const PRIMES: &str = include_str!("primes.log");
/// A vertex and a fragment shader, and only then the code of each. The second has an epilog.
const RADEONSI: &str = include_str!("radeonsi.log");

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
fn radeonsis_code_belongs_to_the_shader_that_its_key_names() {
    let show =
        |shader, emit| run(&["compile", "--target", "driver", "--shader", shader, "--emit", emit, "-"], RADEONSI);
    let (vertex, fragment) = (show("1", "asm").stdout, show("2", "asm").stdout);
    let line_of = |text| RADEONSI.lines().position(|line| line.contains(text)).unwrap() + 1;
    let is_linked = |listing: &str, code, nir| {
        listing.lines().any(|line| line.contains(code) && line.contains(&format!("; line {},", line_of(nir))))
    };
    assert!(is_linked(&vertex, "exp pos0", "target=12"), "{vertex}");
    assert!(is_linked(&fragment, "v_rsq_f32", "frsq") && fragment.contains("\nepilog:\n"), "{fragment}");
    let size =
        |shader| show(shader, "stats").stdout.lines().find(|line| line.starts_with("Code Size")).map(String::from);
    assert!(size("1").is_some() && size("2").is_some() && size("1") != size("2"));
}

#[test]
fn radeonsis_code_is_verified_only_if_it_is_all_of_this_nir() {
    let verify = |shader, log: &str| run(&["verify", "--shader", shader, "-"], log);
    assert_eq!(verify("1", RADEONSI).status, 0);
    assert_eq!(verify("1", &RADEONSI.replace(" = fmul ", " = fadd ")).status, 1);
    let joined = verify("2", RADEONSI);
    assert!(joined.status == 3 && joined.stdout.contains("AMD_DEBUG=mono"), "{}", joined.stdout);

    // `initnir` prints a shader as it is before lowering.
    let (start, end) = (RADEONSI.find("impl main").unwrap(), RADEONSI.find("After RA:").unwrap());
    let initial = "impl main {\nblock b0:\n32 %0 = load_const (0x00000000)\n@store_output (%0, %0) (base=0, wrmask=x, \
                   component=0, src_type=float32, io location=VARYING_SLOT_POS slots=1)\nblock b1:\n}\n\n";
    let early = verify("1", &[&RADEONSI[..start], initial, &RADEONSI[end..]].concat());
    assert!(early.status == 3 && early.stdout.contains("is not lowered yet"), "{}", early.stdout);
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

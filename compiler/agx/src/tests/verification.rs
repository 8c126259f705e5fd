//! Asahi's code and ours against the NIR. The fixtures are dumps of Mesa 26.2, less the later dumps of its own IR.

use expect_test::expect;
use nir_backend::Target;
use nir_eval::equiv::Verdict;
use nir_eval::machine::{self, Code, Part};
use nir_ir::Shader;

use super::asahi::from_hex;
use super::{compile, read, shader};
use crate::{G13, Listing, explain, load_listing};

const VERTEX: &str = include_str!("fixtures/vertex.log");
const BIAS: &str = include_str!("fixtures/bias.log");
const SAMPLE_LOOP: &str = include_str!("fixtures/sample-loop.log");

fn report(shader: &Shader, code: &dyn Code) -> Verdict {
    machine::verify(&[Part { shader, first_line: 0 }], code, &|| false).verdict
}

pub(super) fn verdict(shader: &Shader, code: &dyn Code) -> String {
    match report(shader, code) {
        Verdict::NoDifference { .. } => "the same".into(),
        Verdict::Different(example) => format!("different: {}", example.place),
        Verdict::Undecided(doubt) => format!("undecided: {}", doubt.reason),
    }
}

pub(super) fn verify_ours(text: &str) -> String {
    let source = read(text);
    verdict(source.shader(), &*G13.load(source.shader(), &compile(text)).unwrap())
}

fn nir_of(log: &str) -> &str {
    log.split("block0 {").next().unwrap()
}

/// Each line's bytes, by program.
fn programs(log: &str) -> Vec<Vec<Vec<u8>>> {
    let mut programs = Vec::<Vec<_>>::new();
    for line in log[nir_of(log).len()..].lines() {
        let Some((offset, rest)) = line.trim_start().split_once(": ") else { continue };
        programs.extend((offset == "0").then(Vec::new));
        programs.last_mut().unwrap().push(from_hex(rest.split(' ').next().unwrap()));
    }
    programs
}

fn verify_theirs(log: &str, programs: &[Vec<Vec<u8>>]) -> String {
    let source = read(nir_of(log));
    let statements = log[nir_of(log).len()..].lines().filter(|line| line.starts_with("   ") && !line.contains(": "));
    let backend_ir: Vec<_> = statements.map(str::to_owned).collect();
    let [main, preamble] = [0, 1].map(|index| programs.get(index).map_or(Vec::new(), |lines| lines.concat()));
    match load_listing(source.shader(), &Listing { main: &main, preamble: &preamble, backend_ir: &backend_ir }) {
        Ok(code) => verdict(source.shader(), &*code),
        Err(error) => format!("refused: {error}"),
    }
}

#[test]
fn asahis_code_and_ours_do_what_the_nir_does() {
    for log in [VERTEX, BIAS, SAMPLE_LOOP] {
        assert_eq!(verify_theirs(log, &programs(log)), "the same");
        assert_eq!(verify_ours(nir_of(log)), "the same");
        for bytes in programs(log).concat() {
            let mut encoded = Vec::new();
            crate::isa::encode(&crate::isa::decode(&bytes).unwrap().0, &mut encoded).unwrap();
            assert_eq!(encoded, bytes);
        }
    }
}

#[test]
fn planted_faults_are_found() {
    // The program, its first instruction of that name, and the bit to flip.
    let faults = [
        (VERTEX, 0, "wait", 8),
        (VERTEX, 0, "fmadd32", 27),
        (VERTEX, 0, "st_var", 16),
        (VERTEX, 1, "device_load", 20),
        (BIAS, 0, "iterproj", 49),
        (BIAS, 0, "iterproj", 24),
        (BIAS, 0, "texture_sample", 56),
        (BIAS, 1, "tex_state_store", 29),
        (SAMPLE_LOOP, 0, "sample_mask", 16),
    ];
    for (log, program, name, bit) in faults {
        let mut programs = programs(log);
        let bytes = programs[program].iter_mut().find(|bytes| explain(bytes).unwrap().text.starts_with(name)).unwrap();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let verdict = verify_theirs(log, &programs);
        assert!(verdict.starts_with("different"), "bit {bit} of {name}: {verdict}");
    }
}

#[test]
fn what_the_log_lacks_is_never_guessed() {
    let without_ir = verify_theirs(nir_of(BIAS), &programs(BIAS));
    assert!(without_ir.starts_with("undecided") && without_ir.contains("does not print"), "{without_ir}");
    assert_eq!(verify_theirs(BIAS, &programs(BIAS)[..1]), "refused: the listing is cut off");
    let mut cut = programs(VERTEX);
    cut[0].pop();
    assert_eq!(verify_theirs(VERTEX, &cut), "refused: the listing is cut off");
}

#[test]
fn varyings_whose_made_up_indices_collide_may_be_stored_in_any_order() {
    let nir = |stores: [&str; 2]| {
        let start = "32 %0 = @load_vertex_id\n32 %1 = @load_instance_id\n16 %2 = @load_preamble (base=8)\n16 %3 = @load_preamble (base=9)";
        shader("VERTEX", "", &format!("{start}\n@store_uvs_agx ({})\n@store_uvs_agx ({})", stores[0], stores[1]))
    };
    let source = read(&nir(["%0, %2", "%1, %3"]));
    let against = |stores| verdict(source.shader(), &*G13.load(source.shader(), &compile(&nir(stores))).unwrap());
    assert_eq!(against(["%1, %3", "%0, %2"]), "the same");
    assert!(against(["%1, %2", "%0, %3"]).starts_with("different"));
}

#[test]
fn rounding_does_not_excuse_an_output_that_is_missing() {
    let nir = |word: u8| {
        let value = "32 %0 = @load_preamble (base=8)\n32 %1 = frcp %0\n16 %2 = load_const (0x0)";
        let stores = format!("16 %3 = load_const ({word:#x})\n@store_uvs_agx (%1, %2)\n@store_uvs_agx (%1, %3)");
        shader("VERTEX", "", &format!("{value}\n{stores}"))
    };
    let source = read(&nir(1));
    let code = G13.load(source.shader(), &compile(&nir(0))).unwrap();
    let Verdict::Different(example) = report(source.shader(), &*code) else { panic!("no difference") };
    assert_eq!((example.place.as_str(), example.run), ("varying word 1", 1));
}

#[test]
fn a_vertex_shader_that_runs_as_compute() {
    let body = "32 %0 = @load_vertex_id\n32 %1 = @load_instance_id\n32 %2 = @load_vertex_id_zero_base
        32x2 %3 = vec2 %0, %1\n64 %4 = @load_preamble (base=8)
        @store_agx (%3, %4, %2) (access=none, base=1, format=r32_uint, sign_extend=0)";
    assert_eq!(verify_ours(&shader("COMPUTE", "workgroup_size: 0, 0, 0", body)), "the same");
}

#[test]
fn an_instruction_is_explained() {
    let explain = |hex| {
        let it = explain(&from_hex(hex)).unwrap();
        let names = |registers: &[crate::Register]| registers.iter().map(|it| format!(" {it}")).collect::<String>();
        format!(
            "{}: {} Reads{}, writes{}, {:?}\n",
            it.text,
            it.description,
            names(&it.reads),
            names(&it.writes),
            it.jump
        )
    };
    expect![[r#"
        or r4l, u10l, r4l: Combines two sources bit by bit, by a truth table. Reads r4l u10l, writes r4l, None
        pop_exec r0l, 1: Leaves so many levels of nesting, which wakes the threads that wait there. Reads r0l, writes r0l, None
        jmp_exec_any pc-154: Jumps if any thread is running. Reads, writes, Some(-154)
    "#]].assert_eq(&["7e101489cc00", "520e00000000", "00c066ffffff"].map(explain).concat());
}

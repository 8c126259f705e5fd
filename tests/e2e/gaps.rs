//! `compile --partial`, for each way in which an instruction can lack code.

use crate::command_line::run;

const TARGETS: [&str; 4] = ["gfx1030", "gfx1100", "gfx1201", "g13"];
const STORE: &str = "(wrmask=x, access=none, align_mul=4, align_offset=0)";

/// In `body`, `%0` is zero and `%1` differs between threads.
fn shader(stage: &str, declarations: &str, body: &str) -> String {
    format!(
        "shader: MESA_SHADER_{stage}\nworkgroup_size: 64, 1, 1\n{declarations}\ndecl_function main () (entrypoint)\n\
         impl main {{\nblock b0:\n32 %0 = load_const (0x00000000)\n32 %1 = @load_subgroup_invocation\n{body}\n}}\n"
    )
}

/// The listing, and its gaps without their comments.
fn compile(target: &str, shader: &str) -> (String, Vec<String>) {
    let ended = run(&["compile", "--target", target, "--partial", "-"], shader);
    assert_eq!((ended.status, ended.stderr.as_str()), (0, ""), "{target}");
    let gaps = ended.stdout.lines().filter_map(|line| line.strip_prefix(".gap "));
    let gaps = gaps.map(|gap| gap.split(" ; ").next().unwrap().trim().to_owned()).collect();
    (ended.stdout, gaps)
}

#[test]
fn a_gap_waits_for_its_sources_and_what_follows_reads_its_result() {
    let body = format!(
        "32 %2 = @load_ssbo (%0, %1) (access=none, align_mul=4, align_offset=0)\n\
         32 %3 = @ipa_nv (%2, %0) (base=124, flags=1)\n32 %4 = frcp %3\n@store_ssbo (%4, %0, %1) {STORE}"
    );
    for target in TARGETS {
        let (listing, gaps) = compile(target, &shader("COMPUTE", "", &body));
        let [gap] = &gaps[..] else { panic!("{listing}") };
        let registers = gap.strip_prefix("`ipa_nv` is not supported on this target (reads ").unwrap();
        let (read, written) = registers.trim_end_matches(')').split_once(", writes ").unwrap();
        let (before, after) = listing.split_once("\n.gap").unwrap();
        let load =
            before.lines().rev().skip_while(|line| !line.contains("wait")).skip(1).find(|line| line.contains("_load"));
        assert!(load.is_some_and(|load| load.contains(read)), "{listing}");
        assert!(after.lines().any(|line| line.contains("rcp") && line.contains(&format!(", {written} "))), "{listing}");
    }
}

#[test]
fn a_refused_store_leaves_none_of_its_code() {
    let body = format!("@store_ssbo (%1, %0, %1) {}", STORE.replace("access=none", "access=none, novelty=3"));
    for target in TARGETS {
        let (listing, gaps) = compile(target, &shader("COMPUTE", "", &body));
        assert!(matches!(&gaps[..], [gap] if gap.starts_with("`store_ssbo`") && gap.contains("novelty")), "{listing}");
        assert!(!listing.contains("buffer_store") && !listing.contains("device_store"), "{listing}");
    }
}

#[test]
fn a_variable_that_a_call_may_change_is_not_taken_for_a_constant() {
    let declarations = "decl_var shader_temp INTERP_MODE_NONE none uint payload\ndecl_function trace (32)";
    let body = format!(
        "32 %2 = deref_var &payload (shader_temp uint)\n@store_deref (%2, %0) (wrmask=x, access=none)\ncall trace %2\n\
         32 %3 = @load_deref (%2) (access=none)\n32 %4 = frcp %3\n@store_ssbo (%4, %0, %1) {STORE}"
    );
    for target in TARGETS {
        let (listing, gaps) = compile(target, &shader("RAYGEN", declarations, &body));
        let starts =
            ["`store_deref` uses `payload`", "`call` needs the `impl` of `trace`", "`load_deref` uses `payload`"];
        assert!(gaps.len() == 4 && gaps[0].contains("ray generation"), "{listing}");
        assert!(gaps[1..].iter().zip(starts).all(|(gap, start)| gap.starts_with(start)), "{listing}");
        assert!(listing.contains("rcp"), "{listing}");
    }
}

/// There are far fewer rounds than this, so they must be found together.
#[test]
fn thousands_of_gaps_are_found() {
    const EACH: usize = 1000;
    let triple = |step| {
        let [input, a, b, c] = [1, 2, 3, 4].map(|offset| 3 * step + offset);
        format!(
            "32 %{a} = inew %{input}\n32 %{b} = @ipa_nv (%{a}, %0) (base={step}, flags=1)\n\
             32 %{c} = @load_ssbo (%0, %{b}) (access=none, novelty={step}, align_mul=4, align_offset=0)\n"
        )
    };
    let body = (0..EACH).map(triple).collect::<String>() + &format!("@store_ssbo (%{}, %0, %0) {STORE}", 3 * EACH + 1);
    for target in ["gfx1100", "g13"] {
        assert_eq!(compile(target, &shader("COMPUTE", "", &body)).1.len(), 3 * EACH);
    }
}

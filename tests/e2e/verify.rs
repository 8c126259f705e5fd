//! `verify`, on a fragment shader as RADV logs it for an RDNA3 card.

use std::fs;

use serde_json::{Value, json};

use crate::command_line::run;

const LOG: &str = include_str!("fixtures/bias.navi31.log");

fn verify(log: &str) -> (i32, Value) {
    let ended = run(&["verify", "--format", "json", "-"], log);
    (ended.status, serde_json::from_str(&ended.stdout).expect(&ended.stderr))
}

fn line_of(text: &str) -> usize {
    LOG.lines().position(|line| line.contains(text)).expect(text) + 1
}

fn without(text: &str) -> String {
    LOG.lines().filter(|line| !line.contains(text)).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn the_drivers_code_does_what_the_nir_does_however_it_was_saved() {
    let prefixed: String = LOG.lines().flat_map(|line| ["E MESA: ", line, "\r\n"]).collect();
    let coloured: String = LOG.lines().flat_map(|line| ["\x1b[32m", line, "\x1b[0m\n"]).collect();
    for log in [LOG, &prefixed, &coloured, &LOG.replace('\n', "\r"), &LOG.replace("  ", "\u{a0} ")] {
        let (status, answer) = verify(log);
        assert_eq!((status, &answer["verdict"], &answer["origin"]), (0, &json!("same"), &Value::Null), "{answer}");
    }
}

#[test]
fn a_difference_names_its_instruction_and_its_nir_line() {
    let (status, answer) = verify(&LOG.replace("%31 = fadd", "%31 = fmul"));
    assert_eq!((status, &answer["origin"]["line"]), (1, &json!(line_of("%31 = fadd"))), "{answer}");
    assert_eq!(answer["origin"]["instruction"]["line"], line_of("v_fmac_f32_e32 v16, s8, v7"), "{answer}");
}

#[test]
fn a_missing_wait_is_a_difference() {
    let (status, answer) = verify(&without("s_waitcnt vmcnt"));
    let action = answer["programs"][0]["counterexample"]["code"]["action"].to_string();
    assert!(status == 1 && action.contains("wait"), "{answer}");
}

#[test]
fn an_incomplete_listing_is_undecided() {
    let end_of = |text| LOG.find(text).unwrap();
    for (log, reason) in [
        (&LOG[..end_of("After RA")], "no listing"),
        (&LOG[..end_of("\texp mrt0")], "without `s_endpgm`"),
        (&LOG.replace("; be840003", ""), "lacks its bytes"),
        (&without("p_startpgm"), "p_startpgm"),
    ] {
        let (status, answer) = verify(log);
        assert!(status == 3 && answer["programs"][0]["message"].to_string().contains(reason), "{answer}");
    }
}

#[test]
fn a_difference_outweighs_an_undecided_file() {
    let folder = tempfile::tempdir().unwrap();
    let logs = [LOG.into(), LOG.replace("%31 = fadd", "%31 = fmul"), without("p_startpgm")];
    let paths = [0, 1, 2].map(|number| folder.path().join(format!("{number}.log")).display().to_string());
    paths.iter().zip(logs).for_each(|(path, log)| fs::write(path, log).unwrap());
    let ended = run(&["verify", &paths[0], &paths[1], &paths[2]], "");
    let summary = "3 programs: 1 with no difference, 1 different, 1 undecided";
    assert_eq!((ended.status, ended.stdout.lines().last()), (1, Some(summary)), "{}", ended.stdout);
}

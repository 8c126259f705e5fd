//! `run`, `compile` and `emulate`, for each target.

use std::fs;

use crate::SUM;
use crate::command_line::run;

const TARGETS: [&str; 2] = ["gfx1030", "g13"];

/// Splits a call at its spaces, and runs it on `input`.
fn call(arguments: &str, input: &str) -> crate::command_line::Ended {
    run(&arguments.split(' ').collect::<Vec<_>>(), input)
}

#[test]
fn the_interpreter_and_the_machine_code_agree() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    fs::write(path("input"), (0..=255).cycle().take(4096).collect::<Vec<u8>>()).unwrap();
    let launch = |command: &[&str], input| {
        let buffer = format!("0={}", path("input"));
        let ended =
            run(&[command, &["--groups", "2", "--buffer", &buffer, "--buffer", "1=zeros:4096"]].concat(), input);
        assert_eq!((ended.status, ended.stderr.as_str()), (0, ""), "{command:?}");
        ended.stdout
    };
    let interpreted = launch(&["run", "-"], SUM);
    assert!(interpreted.starts_with("buffer 1:\n  000000: "), "{interpreted}");
    for target in TARGETS {
        assert_eq!(launch(&["run", "--target", target, "-"], SUM), interpreted);
        let (code, preamble) = (path(target), path(&format!("{target}.preamble")));
        assert_eq!(run(&["compile", "--target", target, "--emit", "bin", "-o", &code, "-"], SUM).status, 0);
        let mut emulate = vec!["emulate", "--target", target, &code, "--local-size", "64"];
        if fs::exists(&preamble).unwrap() {
            emulate.extend(["--preamble", &preamble]);
        }
        assert_eq!(launch(&emulate, ""), interpreted);
    }
    assert_eq!(launch(&["run", "-", "--save", &format!("0={}", path("saved"))], SUM), "");
    assert_eq!(fs::read(path("saved")).unwrap(), fs::read(path("input")).unwrap());
    assert_eq!(launch(&["run", "-", "--buffer", "push=zeros:2", "--save", "push=-"], SUM), "\0\0");
}

#[test]
fn a_listing_counts_the_lines_of_the_file() {
    let log = format!("some output\nand more\n{SUM}");
    let line = log.lines().position(|line| line.contains("@store_ssbo")).unwrap() + 1;
    for target in TARGETS {
        let listing = call(&format!("compile --target {target} -"), &log).stdout;
        let is_store = |text: &str| text.contains("store") && text.contains(&format!("; line {line}, "));
        assert!(listing.lines().any(is_store), "{listing}");
        let instructions = listing.lines().filter(|text| text.starts_with(' ')).count();
        let statistics = call(&format!("compile --target {target} --emit stats -"), &log).stdout;
        assert!(statistics.lines().any(|text| text == format!("instructions: {instructions}")), "{statistics}");
    }
}

#[test]
fn a_refusal_names_the_instruction_and_still_shows_the_stages() {
    let shader = SUM.replace("@store_ssbo", "@store_somewhere");
    let line = shader.lines().position(|line| line.contains("somewhere")).unwrap() + 1;
    for target in TARGETS {
        let ended = call(&format!("compile --target {target} --emit ir -"), &shader);
        assert_eq!(ended.status, 1);
        assert!(ended.stdout.starts_with("; ==== prepared NIR ====\n"));
        assert!(ended.stderr.starts_with(&format!("error: -:{line}: ")) && ended.stderr.contains("store_somewhere"));
    }
}

#[test]
fn bad_calls_end_with_status_2() {
    for arguments in [
        "compile --target gfx9 -",
        "run --groups 0 -",
        "run --buffer 0=zeros:99999999999999 -",
        "run --buffer 0=zeros:4 --buffer 0=zeros:4 -",
        "run --save 7=nowhere -",
        "emulate --target gfx1030 --local-size 64 --wave-size 16 -",
        "emulate --target g13 --local-size 64 no-such-file",
    ] {
        assert_eq!(call(arguments, SUM).status, 2, "{arguments}");
    }
}

#[test]
fn a_drivers_log_runs_with_its_own_constants() {
    let push = include_str!("../../compiler/driver/tests/fixtures/push.navi21.log");
    let table = include_str!("../../compiler/driver/tests/fixtures/table.navi21.log");
    let run =
        |options: &str, log: &str| call(&format!("run - --buffer 0=zeros:256 --buffer 1=zeros:256 {options}"), log);
    let words = format!("--buffer push=words:0,0,3,0,5{}", ",0".repeat(19));
    assert!(run(&words, push).stderr.contains("`--inlined-push`"));
    assert!(run(&format!("{words} --inlined-push 8"), push).stdout.contains("000000: 00000010 00000010"));

    let without_data = table.split_once("/* constant data */").unwrap().0;
    let log = format!("{without_data}{table}");
    assert!(run("--shader 1", &log).stderr.contains("no `/* constant data */` follows the shader"));
    assert_eq!(run("--shader 2", &log).stdout, "no buffer changed\n");
    assert!(run("--shader 1 --buffer constants=words:7", &log).stderr.contains("of the constant data, which has 4"));
}

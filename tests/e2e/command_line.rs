//! `check`, `fmt` and `opt`, with files as people really save them.

use std::io::Write;
use std::process::{Command, Stdio};

use expect_test::expect;
use serde_json::{Value, json};

use crate::SUM;

#[derive(Debug, PartialEq)]
pub(crate) struct Ended {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Ended {
    run_command(Command::new(env!("CARGO_BIN_EXE_nir-lsp")).args(arguments), input)
}

pub(crate) fn run_command(command: &mut Command, input: impl AsRef<[u8]>) -> Ended {
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments reads nothing.
    _ = process.stdin.take().unwrap().write_all(input.as_ref());
    let ended = process.wait_with_output().unwrap();
    Ended {
        status: ended.status.code().unwrap(),
        stdout: String::from_utf8(ended.stdout).unwrap(),
        stderr: String::from_utf8(ended.stderr).unwrap(),
    }
}

fn check_json(input: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&run(&["check", "--format", "json", "-"], input).stdout).unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn flat(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", line.trim_start())).collect()
}

#[test]
fn a_file_cannot_command_the_terminal() {
    const COMMANDS: [char; 4] = ['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}'];
    let named = |name: &str| format!("{name}\u{1b}]0;title\u{7}\u{9b}31m\u{202e}");
    let shader = |variable: &str| {
        format!(
            "{}\nshader: MESA_SHADER_COMPUTE\nname: {}\nworkgroup_size: 1, 1, 1\n\
             decl_var shared INTERP_MODE_NONE none uint {}\ndecl_function main () (entrypoint)\n\
             impl main {{\n32 %0 = deref_var &{variable} (shared uint)\n32 %1 = @load_deref (%0)\n@store_deref (%0, %1) (wrmask=x)\n}}\n",
            named("pass"),
            named("name"),
            named("v"),
        )
    };
    let log = shader(&named("v")) + &shader(&named("undeclared"));
    let calls = ["check", "check --format json", "log", "log --format json", "log --diff 2", "log --first-invalid"];
    for call in calls.into_iter().chain(["compile --target g13 --emit ir --shader 1", "run --shader 2"]) {
        let ended = run(&call.split(' ').chain(["-"]).collect::<Vec<_>>(), &log);
        let printed = ended.stdout + &ended.stderr;
        assert!(!printed.contains(COMMANDS) && printed.contains("\\u202e"), "{call}: {printed:?}");
    }
    assert_eq!(run(&["opt", "--shader", "1", "-"], &log).stdout.matches(COMMANDS).count(), 3 * COMMANDS.len());
}

#[test]
fn an_output_never_replaces_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, link] = ["a.nir", "link"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&input, SUM).unwrap();
    std::fs::hard_link(&input, &link).unwrap();
    for output in [&input, &link] {
        let ended = run(&["compile", "--target", "gfx1030", "-o", output, &input], "");
        assert_eq!(
            (ended.status, ended.stderr),
            (2, format!("error: {output} is the input, and writing to it would lose it\n"))
        );
    }
    assert_eq!(run(&["run", "--buffer", "0=zeros:4", "--save", &format!("0={link}"), &input], "").status, 2);
    assert_eq!(std::fs::read_to_string(&input).unwrap(), SUM);
}

#[test]
fn check_annotates_the_source() {
    let ended = run(&["check", "-"], include_str!("../../examples/mistakes.nir"));
    assert_eq!(ended.status, 1);
    expect![[r#"
        error[bit-size]: `fadd` needs sources of one size: %0 is 32-bit, %1 is 16-bit
         --> -:6:27
          |
        6 |     32    %2 = fadd %0.x, %1 (1.000000)
          |                           ^^^^^^^^^^^^^
          |
         ::: -:5:11
          |
        5 |     16    %1 = load_const (0x3c00 = 1.000000)
          |           -- %1 is defined here
          |
         ::: -:4:11
          |
        4 |     32x4  %0 = @load_frag_coord
          |           -- %0 is defined here

        error[swizzle]: `flt` reads 1 component here, but `.xy` picks 2
         --> -:7:24
          |
        7 |     1     %3 = flt %2, %0.xy
          |                        ^^^^^
          |
         ::: -:4:11
          |
        4 |     32x4  %0 = @load_frag_coord
          |           -- %0 is defined here

        warning[stale-edges]: b3 has the predecessors b1 b2
          --> -:16:19
           |
        16 |     block b3:  // preds: b1
           |                   ^^^^^^^^^

        error[phi-sources]: the phi has no source for the predecessor b2
          --> -:17:16
           |
        17 |     32    %5 = phi b1: %4
           |                ^^^
           |
          ::: -:14:15
           |
        14 |         block b2:  // preds: b0, succs: b3
           |               -- b2 goes on to b3

        error[dominance]: %4 is defined in b1, which doesn't dominate this use in b3
          --> -:18:21
           |
        18 |     32    %6 = fmul %4, %5
           |                     ^^
           |
          ::: -:11:15
           |
        11 |         32    %4 = fneg %2
           |               -- %4 is defined here

        -: 1 shader, 4 errors, 1 warning
    "#]]
    .assert_eq(&ended.stdout);
}

#[test]
fn colour_codes_are_left_out_of_the_annotated_source() {
    let plain = include_str!("../../examples/mistakes.nir");
    let coloured: String = plain.lines().map(|line| format!("\x1b[31m{line}\x1b[0m\r\n")).collect();
    assert_eq!(run(&["check", "-"], coloured), run(&["check", "-"], plain));
}

#[test]
fn a_reader_that_leaves_early_does_not_hide_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mistakes = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/mistakes.nir");
    let ended = Command::new(env!("CARGO_BIN_EXE_nir-lsp")).args(["check", mistakes]).stdout(writer).output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr.len()), (Some(1), 0));
}

#[test]
fn check_prints_a_line_of_json_a_file() {
    let hint = json!({ "severity": "hint", "code": "unused", "line": 14, "column": 5, "message": "%5 is never used" });
    assert_eq!(check_json(SUM), json!({ "file": "-", "shaders": 1, "diagnostics": [hint] }));
    assert_eq!(run(&["check", "-"], SUM).status, 0);
}

#[test]
fn saved_and_pasted_forms_read_the_same() {
    let faulty = SUM.replace("imul %10,", "imul %8,");
    let findings = |report: Value| -> Vec<Value> {
        report["diagnostics"].as_array().unwrap().iter().map(|found| json!([found["line"], found["message"]])).collect()
    };
    let each_line = |before: &str, after: &str| {
        faulty.lines().map(|line| format!("{before}{line}{after}\n")).collect::<String>().into_bytes()
    };
    let forms = [
        format!("\u{feff}{faulty}").into_bytes(),
        utf16(&faulty.replace('\n', "\r\n")),
        faulty.replace('\n', "\r").into_bytes(),
        faulty.replace("    ", "\t").into_bytes(),
        faulty.trim_end().into(),
        each_line("\x1b[31m", "\x1b[0m"),
        each_line("> ", "  "),
        each_line("12-25 10:41:07.100  4242  4242 I MESA    : ", ""),
        [faulty.as_bytes(), b"\xff\xfe other output\n"].concat(),
    ];
    let expected = findings(check_json(&faulty));
    assert_eq!(expected.len(), 2);
    for form in forms {
        assert_eq!(findings(check_json(&form)), expected, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn a_log_that_is_cut_off_anywhere_has_no_errors() {
    let header_end = SUM.find("name:").unwrap();
    for end in (header_end..SUM.len()).step_by(23) {
        assert_eq!(run(&["check", "-"], format!("{SUM}{}", &SUM[..end])).status, 0, "{}", &SUM[..end]);
    }
}

#[test]
fn a_garbled_shader_spoils_only_itself() {
    let garbled: String = SUM
        .lines()
        .enumerate()
        .map(|(index, line)| format!("{line}{}", if index % 9 == 8 { "" } else { "\n" }))
        .collect();
    let report = check_json(format!("{SUM}{garbled}\n{SUM}"));
    let lines = SUM.lines().count() as u64 + 1..=(SUM.lines().count() + garbled.lines().count()) as u64;
    let errors: Vec<&Value> =
        report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error").collect();
    assert!(
        report["shaders"] == 3
            && !errors.is_empty()
            && errors.iter().all(|error| lines.contains(&error["line"].as_u64().unwrap())),
        "{report:#}"
    );
}

#[test]
fn what_is_not_nir_gets_one_message() {
    for (input, expected) in [
        (&b"\xb5\x0a\x00\x01\x00scala"[..], "this is a binary file"),
        (b"int main() {}\n", "no NIR here"),
        (b"", "no NIR here"),
    ] {
        let report = check_json(input);
        assert!(
            report["diagnostics"].as_array().unwrap().len() == 1
                && report["diagnostics"][0]["message"].as_str().unwrap().starts_with(expected)
        );
        for command in ["check", "fmt", "opt"] {
            let ended = run(&[command, "-"], input);
            assert!(ended.status == 1 && (ended.stdout + &ended.stderr).contains(expected));
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((512 << 20) + 1).unwrap();
    let ended = run(&["check", huge.path().to_str().unwrap()], "");
    assert!(ended.status == 2 && ended.stderr.contains("limit of 512 MiB"), "{ended:?}");

    let nested = |depth| format!("impl main {{\n{}{}}}\n", "loop {\n".repeat(depth), "break\n}\n".repeat(depth));
    assert_eq!(run(&["opt", "-p", "optimize", "-"], nested(1024)).status, 0);
    assert_eq!(check_json(nested(100_000))["diagnostics"][0]["code"], "limit");
    assert_eq!(run(&["check", "-"], "32 %2000000000 = mov %2000000001\n").status, 0);
}

#[test]
fn bad_calls_exit_with_2() {
    let calls: [&[&str]; 6] = [
        &["check"],
        &["check", "no/such/file"],
        &["opt", "-p", "nothing", "-"],
        &["opt", "--option", "x=1", "-"],
        &["opt", "--shader", "2", "-"],
        &["fmt", "--check", "--write", "-"],
    ];
    for call in calls {
        let ended = run(call, SUM);
        assert!(ended.status == 2 && ended.stderr.starts_with("error: "), "{call:?}: {ended:?}");
    }
}

#[test]
fn fmt_prints_checks_and_writes() {
    assert_eq!(run(&["fmt", "-"], flat(SUM)).stdout, SUM);
    assert_eq!([run(&["fmt", "--check", "-"], SUM).status, run(&["fmt", "--check", "-"], flat(SUM)).status], [0, 1]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dump.nir");
    let write = |contents: &[u8]| {
        std::fs::write(&path, contents).unwrap();
        (run(&["fmt", "--write", path.to_str().unwrap()], "").status, std::fs::read(&path).unwrap())
    };
    assert_eq!(write(flat(SUM).as_bytes()), (0, SUM.into()));
    assert_eq!(write(&utf16(&flat(SUM))), (0, utf16(SUM)));
    for unreadable in
        [flat(&SUM.replace("imul %10,", "imul ,")).into_bytes(), [b"\xe9\n", flat(SUM).as_bytes()].concat()]
    {
        assert_eq!(write(&unreadable), (1, unreadable));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn fmt_lays_out_one_shader_of_a_log_as_it_would_all() {
    let indented = |text: &str| text.lines().map(|line| format!("  {line}\n")).collect::<String>();
    let log = format!("a title\n{}", indented(&flat(SUM)));
    let all = run(&["fmt", "-"], &log).stdout;
    assert_eq!(all, format!("a title\n{}", indented(SUM)));
    assert_eq!(run(&["fmt", "--shader", "1", "-"], &log).stdout, indented(SUM));
}

#[test]
fn opt_changes_the_shaders_and_keeps_the_rest() {
    let log = format!("first\n{SUM}second\n{SUM}the end\n");
    let dead = "    32     %5 = iadd %3 (0x1), %4 (0x2)\n";
    assert_eq!(run(&["opt", "-"], &log).stdout, log);
    assert_eq!(run(&["opt", "-p", "nir_opt_dce", "-"], &log).stdout, log.replace(dead, ""));
    assert_eq!(run(&["opt", "-p", "opt_dce", "--shader", "2", "-"], &log).stdout, SUM.replace(dead, ""));
    expect![[r#"
        --- -
        +++ -
        @@ -7,7 +7,6 @@
         impl main {
             block b0:   // preds:
             32x3   %0 = @load_local_invocation_id
        -    32     %1 = mov %0.x
             32     %2 = load_const (0x00000000)
             32     %3 = load_const (0x00000001)
             32     %4 = load_const (0x00000002)
        @@ -17,7 +16,7 @@
                 block b1:   // preds: b0 b4
                 32     %6 = phi b0: %2 (0x0), b4: %14
                 32     %7 = phi b0: %2 (0x0), b4: %12
        -        1      %8 = ult %1, %6
        +        1      %8 = ult %0.x, %6
                             // succs: b2 b3
                 if %8 {
                     block b2:// preds: b1
        @@ -31,12 +30,11 @@
                 32    %10 = @load_ssbo (%2 (0x0), %9) (access=readonly, align_mul=4, align_offset=0)
                 32    %11 = imul %10, %10
                 32    %12 = iadd %7, %11
        -        32    %13 = load_const (0x00000001)
        -        32    %14 = iadd %6, %13 (0x1)
        +        32    %14 = iadd %6, %3 (0x1)
                             // succs: b1
             }
             block b5:   // preds: b2
        -    32    %15 = ishl %1, %4 (0x2)
        +    32    %15 = ishl %0.x, %4 (0x2)
                         @store_ssbo (%7, %3 (0x1), %15) (wrmask=x, access=none, align_mul=4, align_offset=0)
                         // succs: b6
             block b6:
    "#]]
    .assert_eq(&run(&["opt", "-p", "copy_prop,opt_cse", "--diff", "-"], SUM).stdout);
    assert!(run(&["opt", "--list"], "").stdout.contains("\n  opt_dce "));
}

#[test]
fn opt_refuses_a_shader_with_errors() {
    let ended = run(&["opt", "-p", "opt_dce", "-"], SUM.replace("imul %10,", "imul %77,"));
    let stderr = "error: -:32: the shader has 1 error to mend first: %77 is not defined in this function\n".into();
    assert_eq!(ended, Ended { status: 1, stdout: String::new(), stderr });
}

//! `reduce`, and the slice of a line in an editor.

use serde_json::{Value, json};

use crate::client::{Client, Positions, actions_in};
use crate::command_line::run;

const SHADER: &str = "\
shader: MESA_SHADER_COMPUTE
workgroup_size: 4, 1, 1
impl main {
    32 %0 = @load_local_invocation_index
    32 %1 = load_const (0x00000004)
    32 %2 = imul %0, %1 (0x4)
    32 %3 = ineg %0
    32 %4 = iadd %3, %2
    32 %5 = ixor %4, %2
    @store_ssbo (%5, %1 (0x4), %2) (wrmask=x, access=none, align_mul=4, align_offset=0)
}
";

fn log() -> String {
    format!("nir_opt_right\n{SHADER}\nnir_opt_wrong\n{}", SHADER.replace("iadd", "isub"))
}

#[test]
fn keep_counts_the_lines_of_the_whole_file() {
    let kept = run(&["reduce", "-", "--keep", "21"], log());
    assert!(kept.stdout.contains("ineg") && !kept.stdout.contains("imul"), "{kept:?}");
    for (arguments, status) in [("--keep 2", 1), ("--keep 99", 2), ("--keep 21 --shader 1", 2), ("--shader 1", 2)] {
        let call: Vec<&str> = ["reduce", "-"].into_iter().chain(arguments.split(' ')).collect();
        let ended = run(&call, log());
        assert_eq!((ended.status, ended.stdout.as_str()), (status, ""), "{arguments}");
    }
}

#[test]
fn the_search_offers_a_command_that_shrinks_its_pair() {
    let search = run(&["log", "--first-behaviour-change", "-"], log()).stdout;
    let offer = search.lines().last().unwrap().split_once("nir-lsp ").unwrap().1;
    let small = run(&offer.split(' ').collect::<Vec<_>>(), log()).stdout;
    assert!(small.contains("iadd") && small.contains("isub") && !small.contains("ixor"), "{small}");
    assert_eq!(run(&["equiv", "--shader", "1,2", "-", "-"], &small).status, 1);
    assert_eq!(run(&["reduce", "--shader", "1,1", "-"], log()).status, 1);
}

#[cfg(unix)]
mod with_a_shell {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};

    use super::*;
    use crate::command_line::Ended;

    /// The script gets the candidate as `$0`.
    fn arguments<'a>(script: &'a str, more: &[&'a str]) -> Vec<&'a str> {
        [&["reduce", "--test", "sh", "--test-arg", "-c", "--test-arg", script], more].concat()
    }

    fn reduce(script: &str, more: &[&str]) -> Ended {
        run(&arguments(script, &[&["-", "--shader", "2"], more].concat()), log())
    }

    #[test]
    fn a_test_shrinks_one_shader_of_a_log() {
        let ended = reduce("echo chatter; grep -q isub \"$0\"", &[]);
        assert_eq!(ended.stdout.matches(" = ").count(), 2, "{ended:?}");
        assert!(ended.status == 0 && ended.stderr.starts_with("2 of 7 instructions left after "), "{ended:?}");
    }

    #[test]
    fn a_test_that_fails_at_once_or_cannot_start_is_explained() {
        let failed = reduce("echo no such driver >&2; exit 7", &[]);
        assert!(failed.stderr.contains("exited with 7") && failed.stderr.ends_with("no such driver\n"), "{failed:?}");
        let missing = run(&["reduce", "-", "--test", "./no-such-test"], SHADER);
        assert!(missing.stderr.starts_with("error: cannot run the test ./no-such-test: "), "{missing:?}");
        let hung = reduce("sleep 600", &["--timeout", "0.05"]);
        assert!(hung.stderr.contains("still running after 50ms"), "{hung:?}");
        assert_eq!([failed, missing, hung].map(|ended| (ended.status, ended.stdout.len())), [(1, 0), (2, 0), (1, 0)]);
    }

    #[test]
    fn ctrl_c_prints_the_best_so_far_and_kills_what_the_test_started() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.nir"), SHADER).unwrap();
        assert!(Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
        // The pipe ends only when the `sleep` that holds it has.
        let script = "grep -q ixor \"$0\" || { (echo hanging; exec sleep 600) >pipe & wait; }";
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        command.args(arguments(script, &["a.nir", "--jobs", "1", "--timeout", "600"])).current_dir(folder.path());
        let process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = BufReader::new(std::fs::File::open(folder.path().join("pipe")).unwrap());
        pipe.read_line(&mut String::new()).unwrap();

        let interrupt = format!("kill -INT {}", process.id());
        assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
        let ended = process.wait_with_output().unwrap();
        assert_eq!(pipe.read(&mut [0]).unwrap(), 0);
        assert_eq!((String::from_utf8_lossy(&ended.stdout).as_ref(), ended.status.code()), (SHADER, None));
        assert!(ended.stderr.starts_with(b"interrupted: "));
    }
}

fn action(client: &mut Client, title: &str) -> Value {
    let actions = client.request("textDocument/codeAction", actions_in(Positions::utf16(SHADER).of("ineg")));
    actions.as_array().unwrap().iter().find(|action| action["title"] == title).unwrap().clone()
}

#[test]
fn an_editor_highlights_and_keeps_what_feeds_a_line() {
    let mut client = Client::opening(SHADER);
    let highlight = action(&mut client, "Highlight what feeds this line")["command"].clone();
    let slice = client.command("nir.slice", highlight["arguments"][0].clone());
    assert_eq!((&slice["lines"], &slice["instructions"]), (&json!([3, 6]), &json!(2)));

    let keep = action(&mut client, "Keep only what feeds this line");
    let resolved = client.request("codeAction/resolve", keep);
    assert_eq!(Positions::utf16(SHADER).apply(&resolved["edit"]), slice["text"]);

    client.request("workspace/executeCommand", highlight);
    let message = client.params_of("window/showMessage");
    let listing = std::fs::read_to_string(message["message"].as_str().unwrap().strip_prefix("See ").unwrap()).unwrap();
    assert!(listing.ends_with("4:     32 %0 = @load_local_invocation_index\n7>     32 %3 = ineg %0\n"), "{listing}");
    client.request("shutdown", Value::Null);
}

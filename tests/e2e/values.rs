//! The first wrong value, traces, and the values and the reduced pair of a faulty pass.

use expect_test::expect;
use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI, actions_in};
use crate::command_line::run;

/// From the second iteration on, the sum is wrong.
fn faulty() -> String {
    SUM.replace("iadd %7, %11", "ior %7, %11")
}

fn log() -> String {
    format!("nir_opt_right\n{SUM}\nnir_opt_wrong\n{}", faulty())
}

fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap()
}

impl Client {
    /// The label after the line of `text` that has `part`.
    fn hint(&mut self, text: &str, part: &str) -> Option<String> {
        let line = line_of(text, part);
        let range = json!({ "start": { "line": line, "character": 0 }, "end": { "line": line + 1, "character": 0 } });
        let hints = self.request("textDocument/inlayHint", json!({ "textDocument": { "uri": URI }, "range": range }));
        hints[0]["label"].as_str().map(String::from)
    }
}

#[test]
fn a_trace_lists_a_threads_values_on_given_inputs() {
    let traced = run(&["run", "--trace", "--thread", "1", "--buffer", "0=words:5,7", "-"], SUM);
    expect![[r#"
        // thread 1 of 128, on given and generated inputs
        %0 = 0x00000001 0x00000000 0x00000000 (1, 0, 0)  // line 9: @load_local_invocation_id
        %1 = 0x00000001 (1)  // line 10: mov %0.x
        %2 = 0x00000000 (0)  // line 11: load_const (0x00000000)
        %3 = 0x00000001 (1)  // line 12: load_const (0x00000001)
        %4 = 0x00000002 (2)  // line 13: load_const (0x00000002)
        %5 = 0x00000003 (3)  // line 14: iadd %3 (0x1), %4 (0x2)
        %6 = 0x00000000 (0)  // line 18, iteration 1: phi b0: %2 (0x0), b4: %14
        %7 = 0x00000000 (0)  // line 19, iteration 1: phi b0: %2 (0x0), b4: %12
        %8 = 0x0 (false)  // line 20, iteration 1: ult %1, %6
        if 0x0 (false)  // line 22, iteration 1: if %8
        %9 = 0x00000000 (0)  // line 30, iteration 1: ishl %6, %4 (0x2)
        %10 = 0x00000005 (5)  // line 31, iteration 1: @load_ssbo (%2 (0x0), %9) (access=readonly, align_mul=4, align_offset=0)
        %11 = 0x00000019 (25)  // line 32, iteration 1: imul %10, %10
        %12 = 0x00000019 (25)  // line 33, iteration 1: iadd %7, %11
        %13 = 0x00000001 (1)  // line 34, iteration 1: load_const (0x00000001)
        %14 = 0x00000001 (1)  // line 35, iteration 1: iadd %6, %13 (0x1)
        %6 = 0x00000001 (1)  // line 18, iteration 2: phi b0: %2 (0x0), b4: %14
        %7 = 0x00000019 (25)  // line 19, iteration 2: phi b0: %2 (0x0), b4: %12
        %8 = 0x0 (false)  // line 20, iteration 2: ult %1, %6
        if 0x0 (false)  // line 22, iteration 2: if %8
        %9 = 0x00000004 (4)  // line 30, iteration 2: ishl %6, %4 (0x2)
        %10 = 0x00000007 (7)  // line 31, iteration 2: @load_ssbo (%2 (0x0), %9) (access=readonly, align_mul=4, align_offset=0)
        %11 = 0x00000031 (49)  // line 32, iteration 2: imul %10, %10
        %12 = 0x0000004a (74)  // line 33, iteration 2: iadd %7, %11
        %13 = 0x00000001 (1)  // line 34, iteration 2: load_const (0x00000001)
        %14 = 0x00000002 (2)  // line 35, iteration 2: iadd %6, %13 (0x1)
        %6 = 0x00000002 (2)  // line 18, iteration 3: phi b0: %2 (0x0), b4: %14
        %7 = 0x0000004a (74)  // line 19, iteration 3: phi b0: %2 (0x0), b4: %12
        %8 = 0x1 (true)  // line 20, iteration 3: ult %1, %6
        if 0x1 (true)  // line 22, iteration 3: if %8
        %15 = 0x00000004 (4)  // line 39: ishl %1, %4 (0x2)
        @store_ssbo 0x0000004a (74)  // line 40: @store_ssbo (%7, %3 (0x1), %15) (wrmask=x, access=none, align_mul=4, align_offset=0)
    "#]].assert_eq(&traced.stdout);
    let fragment = "32 %2 = fmul %0, %1\n32 %3 = fneg %2\n";
    expect![[r#"
        // thread 1 of 32, on given and generated inputs
        %0 = 0x3fc00000 (1.5)  // an input
        %1 = 0x40000000 (2.0)  // an input
        %2 = 0x40400000 (3.0)  // line 1: fmul %0, %1
        %3 = 0xc0400000 (-3.0)  // line 2: fneg %2
    "#]]
    .assert_eq(&run(&["run", "--trace", "--input", "%0=1.5", "--input", "%1=2.0", "-"], fragment).stdout);
}

#[test]
fn a_trace_picks_a_thread_that_stores() {
    let guarded = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1\nimpl main {\nblock b0:
        32 %0 = @load_local_invocation_index\n32 %1 = load_const (0x00000028)\n1 %2 = ieq %0, %1\nif %2 {\nblock b1:
        @store_ssbo (%0, %1, %1) (wrmask=x, access=none, align_mul=4, align_offset=0)\n} else {\nblock b2:\n}\nblock b3:\nblock b4:\n}\n";
    assert!(run(&["run", "--trace", "-"], guarded).stdout.starts_with("// thread 40 of 128"));
}

#[test]
fn a_trace_refuses_what_it_cannot_do() {
    let calls = ["--trace --thread 128", "--thread 1", "--trace --groups 2", "--trace --buffer 7=zeros:4"];
    let outcomes = calls.map(|flags| {
        let ended = run(&format!("run {flags} -").split(' ').collect::<Vec<_>>(), SUM);
        format!("{} {}\n", ended.status, ended.stderr.lines().next().unwrap())
    });
    expect![[r#"
        1 error: -: the run has 128 threads, counting from 0, so there is no thread 128
        2 error: the following required arguments were not provided:
        2 error: the argument '--trace' cannot be used with '--groups <X[,Y,Z]>'
        2 error: no run used buffer 7. The buffers are:
    "#]]
    .assert_eq(&outcomes.concat());
}

#[test]
fn equiv_and_the_search_name_the_first_wrong_value() {
    let (log, line) = (log(), line_of(&log(), "= ior") + 1);
    let answer = |call: &str| run(&call.split(' ').collect::<Vec<_>>(), &log).stdout;
    let origin =
        serde_json::from_str::<Value>(&answer("equiv --format json --shader 1,2 - -")).unwrap()["origin"].take();
    assert_eq!([&origin["line"], &origin["counterpart"]["line"]], [line, line_of(&log, "iadd %7") + 1]);
    let (message, hunk) = (origin["message"].as_str().unwrap(), origin["hunk"].as_str().unwrap());
    assert!(message.starts_with("`%12 = ior %7, %11` gives ") && message.contains(", where `iadd` gave "), "{message}");
    expect![[r#"
        @@ -30,7 +30,7 @@
                 32     %9 = ishl %6, %4 (0x2)
                 32    %10 = @load_ssbo (%2 (0x0), %9) (access=readonly, align_mul=4, align_offset=0)
                 32    %11 = imul %10, %10
        -        32    %12 = iadd %7, %11
        +        32    %12 = ior %7, %11
                 32    %13 = load_const (0x00000001)
                 32    %14 = iadd %6, %13 (0x1)
                             // succs: b1
    "#]]
    .assert_eq(hunk);
    for text in [answer("equiv --shader 1,2 - -"), answer("log --first-behaviour-change -")] {
        assert!(text.contains(&format!("-:{line}: ")) && text.contains(message) && text.contains(hunk), "{text}");
    }
}

#[test]
fn a_trace_shows_in_hints_and_hover_and_follows_edits() {
    let mut client = Client::usual(json!({ "workspace": { "inlayHint": { "refreshSupport": true } } }));
    client.open(SUM);
    assert_eq!(client.hint(SUM, "%15 ="), None);
    let trace = client.command("nir.trace", json!({ "thread": 3, "iteration": 2 }));
    client.params_of("workspace/inlayHint/refresh");
    assert_eq!(trace["loops"], json!([{ "line": 15, "endLine": 37, "iterations": 5, "iteration": 2 }]));
    assert_eq!([client.hint(SUM, "%15 ="), client.hint(SUM, "%14 =")], [Some("= 12".into()), Some("= 2".into())]);
    let at = json!({ "textDocument": { "uri": URI }, "position": { "line": line_of(SUM, "%14 ="), "character": 15 } });
    let hover = client.request("textDocument/hover", at)["contents"]["value"].take();
    expect![[r#"
        Thread 3 computes it 4 times:
        ```text
          iteration 1: 0x00000001 (1)
        > iteration 2: 0x00000002 (2)
          iteration 3: 0x00000003 (3)
          iteration 4: 0x00000004 (4)
        ```"#]]
    .assert_eq(hover.as_str().unwrap().split("\n\n").next().unwrap());

    client.edit(Positions::utf16(SUM).of("ishl %1"), "iadd %1");
    assert_eq!(client.hint(SUM, "%15 ="), Some("= 5".into()));
    let start = json!({ "line": 0, "character": 0 });
    client.edit(json!({ "start": start, "end": start }), &faulty());
    let moved = faulty() + &SUM.replace("ishl %1", "iadd %1");
    assert_eq!([client.hint(&moved, "ishl %1,"), client.hint(&moved, "iadd %1,")], [None, Some("= 5".into())]);

    assert_eq!(client.try_command("nir.trace", json!({ "shader": 2, "thread": 500 }))["error"]["code"], -32803);
    assert_eq!(
        client.try_command("nir.trace", json!({ "shader": 2, "iteration": 1, "loop": 2 }))["error"]["code"],
        -32602
    );
    let trace = client.command("nir.trace", json!({ "shader": 2 }));
    assert_eq!(trace["thread"], 3);
    assert_eq!(client.command("nir.traces", json!({}))["traces"], json!([trace]));
    assert_eq!(client.command("nir.stopTrace", json!({}))["stopped"], 1);
    assert_eq!(client.command("nir.traces", json!({}))["traces"], json!([]));
    assert_eq!(client.hint(&moved, "iadd %1,"), None);
}

#[test]
fn code_actions_alone_steer_a_trace() {
    let mut client = Client::opening(SUM);
    let steps = [("Trace this shader", "= 1"), ("Trace thread 2", "= 1"), ("Show iteration 2 of this loop", "= 2")];
    for (title, hint) in
        steps.map(|(title, hint)| (title, Some(hint))).into_iter().chain([("Stop tracing thread 2", None)])
    {
        let actions = client.request("textDocument/codeAction", actions_in(Positions::utf16(SUM).of("imul")));
        let action = actions.as_array().unwrap().iter().find(|action| action["title"] == title).expect(title);
        client.request("workspace/executeCommand", action["command"].clone());
        assert_eq!(client.hint(SUM, "%14 =").as_deref(), hint);
    }
}

#[test]
fn a_search_of_a_log_on_disk_leads_to_its_values_and_a_reduced_pair() {
    let (file, mut client) = (tempfile::NamedTempFile::new().unwrap(), Client::usual(json!({})));
    std::fs::write(&file, log()).unwrap();
    let uri = format!("file://{}", file.path().display());
    let found = client.command("nir.firstBehaviourChange", json!({ "uri": uri }))["found"].take();
    assert_eq!([&found["line"], &found["origin"]["line"]], [line_of(&log(), "= ior"); 2]);
    let copy = &found["copy"];
    let pair = json!({ "uri": uri, "shader": 2, "fingerprint": copy["fingerprint"], "counterexample": found["counterexample"] });

    let values = client.command("nir.logValues", pair.clone());
    let line = |side: &str| {
        values[side].as_str().unwrap().lines().nth(values[format!("{side}Line")].as_u64().unwrap() as usize)
    };
    let [right, wrong] = ["before", "after"].map(|side| line(side).unwrap().split_once("  // = ").unwrap().1);
    assert_eq!(found["origin"]["message"], format!("`%12 = ior %7, %11` gives {wrong}, where `iadd` gave {right}"));

    let reduced = client.command("nir.logReduce", pair.clone())["text"].as_str().unwrap().to_owned();
    assert!(reduced.matches(" = ").count() < log().matches(" = ").count(), "{reduced}");
    assert_eq!(run(&["equiv", "--shader", "1,2", "-", "-"], &reduced).status, 1);

    std::fs::write(&file, log().replace("= ior", "= iadd")).unwrap();
    for command in ["nir.logValues", "nir.logReduce"] {
        assert_eq!(client.try_command(command, pair.clone())["error"]["code"], -32801);
        assert_eq!(client.try_command(command, json!({ "uri": uri, "shader": 2 }))["error"]["code"], -32803);
    }
}

#[test]
fn without_a_plugin_a_search_has_buttons() {
    let mut client = Client::usual(json!({ "window": { "showMessage": {}, "showDocument": { "support": true } } }));
    client.button = json!({ "title": "Show the values" });
    client.open(&log());
    client.command("nir.show", json!({ "view": "firstBehaviourChange" }));
    assert_eq!(client.params_of("window/showDocument")["selection"]["start"]["line"], line_of(&log(), "= ior"));
    assert_eq!(client.params_of("window/showMessageRequest")["actions"][1]["title"], "Reduce the pair");
    let view = client.params_of("window/showDocument")["uri"].as_str().unwrap().replace("file://", "");
    assert!(std::fs::read_to_string(view).unwrap().contains("+        32    %12 = ior %7, %11  // = "));
}

//! What must hold for any text and any edits. Each test is seeded.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI, actions_in};
use crate::command_line::run;

const TYPED: [&str; 24] = [
    "",
    "",
    "\n",
    "\r\n",
    "\r",
    " ",
    "%",
    "%7",
    "}",
    "{",
    "(",
    ")",
    ",",
    "é",
    "😀",
    "// ",
    "...\n",
    "9",
    "> ",
    "loop {\n",
    "impl f {\n",
    "shader: MESA_SHADER_VERTEX\n",
    "32 %90 = iadd %1, %2\n",
    "nir_opt_dce\n",
];

fn client_with(utf8: bool) -> Client {
    let client = Client::usual(
        json!({ "general": { "positionEncodings": if utf8 { json!(["utf-8"]) } else { json!(["utf-16"]) } } }),
    );
    assert_eq!(client.capabilities["positionEncoding"], if utf8 { "utf-8" } else { "utf-16" });
    client
}

#[test]
fn after_any_edits_the_diagnostics_are_those_of_a_fresh_open() {
    for seed in 0..8 {
        let (mut random, utf8) = (Rng::with_seed(seed), seed % 2 == 0);
        let body = &SUM[SUM.find("impl").unwrap()..];
        let mut text = format!("naïve 😀\n{SUM}pass\n{SUM}\nother output\n\n{body}\nand more\n{SUM}{SUM}last\n{SUM}");
        if seed % 4 > 1 {
            text = text.replace('\n', "\r\n");
        }
        let (mut edited, mut fresh) = (client_with(utf8), client_with(utf8));
        edited.open(&text);
        for step in 0..60 {
            let positions = Positions { text: &text, utf8 };
            let places: Vec<usize> = positions.all().map(|(offset, ..)| offset).collect();
            let first = random.usize(..places.len());
            let reach = random.choice([1, 1, 8, 60, 900]).unwrap();
            let range = places[first]..places[(first + random.usize(..reach)).min(places.len() - 1)];
            let typed = random.choice(TYPED).unwrap();
            edited.edit(positions.range(range.clone()), typed);
            text.replace_range(range, typed);
            // Several edits may come before the server has looked at any.
            if random.bool() {
                fresh.open(&text);
                assert_eq!(edited.diagnostics(), fresh.diagnostics(), "seed {seed}, step {step}:\n{text}");
            }
        }
    }
}

#[test]
fn every_request_answers_at_every_position_of_a_half_typed_shader() {
    const HALF_TYPED: &str = "shader: MESA_SHADER_FRAGMENT
decl_var shader_in INTERP_MODE_NONE none vec4 é😀 (
decl_function main (
impl main {
block b0: // preds: b
32 %0 = load_const (0x
32x4 %1 = deref_var &é😀 (shader_in vec4)
32 %2 = @load_deref (%1) (access=
32 %3 = fadd %2., %
32 %4 = (float32)tex %3 (
if %9 {
block b
32 %5 = phi b0:
call m
goto b
";
    let methods = [
        "hover",
        "definition",
        "references",
        "documentHighlight",
        "completion",
        "signatureHelp",
        "prepareRename",
        "selectionRange",
        "codeAction",
    ];
    let mut client = Client::opening(HALF_TYPED);
    for (_, line, character) in Positions::utf16(HALF_TYPED).all() {
        let position = json!({ "line": line, "character": character });
        let params = json!({
            "textDocument": { "uri": URI }, "position": position, "positions": [position], "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
        });
        for (method, id) in
            methods.map(|method| (method, client.ask(&format!("textDocument/{method}"), params.clone())))
        {
            let error = client.response(id)["error"].take();
            // A name that cannot be renamed is refused with a reason.
            assert!(
                error.is_null() || method == "prepareRename" && error["code"] == -32803,
                "{method} at {position}: {error}"
            );
        }
    }
}

#[test]
fn a_code_actions_edits_give_what_opt_prints() {
    for seed in 0..3 {
        let shader = if seed == 0 { SUM.into() } else { nir_generator::shader(seed) };
        let text =
            format!("the title: é😀\n{shader}\nother output\n").replace('\n', if seed == 1 { "\r\n" } else { "\n" });
        let (mut client, positions) = (client_with(seed == 2), Positions { text: &text, utf8: seed == 2 });
        client.open(&text);
        let start = text.find("impl").unwrap();
        let actions = client.request("textDocument/codeAction", actions_in(positions.range(start..start)));
        let passes: Vec<&Value> =
            actions.as_array().unwrap().iter().filter(|action| action["kind"] == "refactor.rewrite").collect();
        assert!(passes.len() >= 5, "{actions:#}");
        for action in passes {
            let pass = action["title"].as_str().unwrap().split(':').next().unwrap();
            assert_eq!(
                positions.apply(&action["edit"]),
                run(&["opt", "-p", pass, "-"], &text).stdout,
                "{pass}, seed {seed}"
            );
        }
    }
}

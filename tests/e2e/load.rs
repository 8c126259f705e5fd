//! Long work and large logs. Nothing is timed: each test holds work up, and sees what gets past it.

use serde_json::{Value, json};

use crate::SUM;
use crate::client::{Client, Positions, URI};

const CANCELLED: i64 = -32800;

/// A log whose search for a change of behaviour lasts far longer than any test.
pub(crate) fn slow_log() -> String {
    let endless = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\nimpl main {\n32 %0 = load_const (NUMBER)\n\
                   loop {\n@store_shared (%0, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)\n}\n}\n";
    (0..5000).map(|copy| format!("pass\n{}", endless.replace("NUMBER", &(copy % 2 * 4).to_string()))).collect()
}

fn start(client: &mut Client, command: &str, argument: Value) -> i64 {
    client.ask("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }))
}

#[test]
fn diagnostics_hover_and_previews_get_past_any_number_of_searches() {
    let mut client = Client::opening(&format!("{SUM}{}", slow_log()));
    let searches: Vec<_> =
        (0..100).map(|_| start(&mut client, "nir.firstBehaviourChange", json!({ "uri": URI }))).collect();

    client.edit(Positions::utf16(SUM).of("%7, %11"), "%7, %8");
    assert!(client.request("textDocument/hover", Positions::utf16(SUM).at("%10")).is_object());
    assert!(client.errors()[0].starts_with("`iadd` needs sources of one size"));
    client.open(&SUM.repeat(20));
    assert_eq!(client.diagnostics().len(), 20);
    let preview = start(&mut client, "nir.preview", json!({ "uri": URI, "target": "gfx1030" }));
    assert!(client.response(preview)["result"]["lines"].is_array());

    for id in searches {
        client.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(client.response(id)["error"]["code"], CANCELLED, "the search was still running");
    }
}

#[test]
fn a_preview_is_dropped_for_a_later_one_of_the_same_view() {
    let steps: String = (1..1000).map(|step| format!("32 %{} = imul %{step}, %1\n", step + 1)).collect();
    let mut client = Client::opening(&format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1\nshared_size: 4\nimpl main {{\n32 %0 = load_const (0)\n\
         32 %1 = @load_local_invocation_index\n{steps}\
         @store_shared (%1000, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)\n}}\n"
    ));
    let preview = |target: &str| json!({ "uri": URI, "target": target });
    let other_target = start(&mut client, "nir.preview", preview("g13"));
    let mut ids = Vec::new();
    for _ in 0..50 {
        client.edit(Positions::utf16("").range(0..0), "\n");
        ids.push(start(&mut client, "nir.preview", preview("gfx1030")));
    }
    assert_eq!(client.response(ids.pop().unwrap())["result"]["version"], client.version);
    assert_eq!(client.response(other_target)["result"]["version"], 1);
    assert!(ids.into_iter().any(|id| client.response(id)["error"]["code"] == CANCELLED));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn closing_a_large_log_returns_its_memory() {
    let resident_bytes = |client: &Client| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
        let row = status.lines().find_map(|row| row.strip_prefix("RssAnon:")).unwrap();
        row.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
    };
    let log = format!("{SUM}{}", format!("{}\n", "other output ".repeat(80)).repeat(400)).repeat(80);
    let mut client = Client::opening(&log);
    client.diagnostics();
    assert!(resident_bytes(&client) > log.len());
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    // No message tells when another thread has freed it.
    let deadline = std::time::Instant::now() + crate::client::PATIENCE;
    while resident_bytes(&client) > log.len() / 4 {
        assert!(std::time::Instant::now() < deadline, "{} bytes are still held", resident_bytes(&client));
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

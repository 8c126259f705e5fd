//! Keeps the tables of `docs/reference/passes.md` equal to the registry. `UPDATE_EXPECT=1` rewrites them.

use nir_passes::{Options, PASSES};

#[test]
fn the_tables_are_current() {
    let passes = PASSES.iter().map(|pass| {
        let properties =
            [(pass.is_local, "local"), (pass.needs_complete, "complete"), (pass.needs_structure, "structured")];
        let properties: Vec<_> = properties.iter().filter_map(|&(holds, name)| holds.then_some(name)).collect();
        format!("| `{}` | {} | {} |\n", pass.name, pass.summary, properties.join(", "))
    });
    let options =
        Options::ALL.iter().map(|each| format!("| `{}` | `{}` | {} |\n", each.name, each.default, each.description));

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/passes.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let manual = with_rows(&manual, "| pass | what it does | properties |\n|---|---|---|\n", passes.collect());
    let manual = with_rows(&manual, "| option | default | meaning |\n|---|---|---|\n", options.collect());
    expect_test::expect_file![path].assert_eq(&manual);
}

fn with_rows(manual: &str, heading: &str, rows: String) -> String {
    let (before, rest) = manual.split_once(heading).expect("the manual has the table");
    let old_rows: usize = rest.split_inclusive('\n').take_while(|line| line.starts_with('|')).map(str::len).sum();
    format!("{before}{heading}{rows}{}", &rest[old_rows..])
}

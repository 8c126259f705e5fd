//! Keeps the table at the end of `docs/reference/diagnostics.md` equal to the codes. `UPDATE_EXPECT=1` rewrites it.

use nir_ir::Code;

#[test]
fn the_table_of_codes_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/diagnostics.md");
    let heading = "| code | severity | meaning |\n|---|---|---|\n";
    let manual = std::fs::read_to_string(path).unwrap();
    let (prose, _) = manual.split_once(heading).expect("the manual has the table");
    let row = |code: &Code| format!("| `{}` | {} | {} |\n", code.name(), code.severity().name(), code.summary());
    expect_test::expect_file![path]
        .assert_eq(&format!("{prose}{heading}{}", Code::ALL.iter().map(row).collect::<String>()));
}

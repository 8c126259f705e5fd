use expect_test::expect;

use super::*;
use crate::features::navigation::Access;

/// RADV's log of a kernel that stores its ids.
const LOG: &str = include_str!("../../../../compiler/driver/tests/fixtures/ids.navi21.log");

const SHADER: &str = "shader: MESA_SHADER_COMPUTE\nimpl main {\nblock b0:\n}\n\n";
const BRANCHING: &str = "Compute Shader\ndisasm:\nBB0:
\tv_mov_b32_e32 v1, 0          ; 7e020280
\ts_cbranch_scc0 BB2           ; bf840001
BB1:
\tv_mov_b32_e32 v1, v0         ; 7e020300
BB2:
\tv_add_f32_e32 v1, v1, v0     ; 06020101
\ts_endpgm                     ; bf810000

Compute Shader:
*** SHADER STATS ***
Driver pipeline hash: 12
VGPRs: 8
Code size: 20
********************
";

#[test]
fn the_view_has_labels_live_registers_and_statistics() {
    let view = view(&Document::new(&format!("{SHADER}{BRANCHING}")), 0, &|| false).unwrap();
    assert_eq!(view.statistics, [("VGPRs".to_owned(), 8), ("Code size".to_owned(), 20)]);
    expect![[r#""#]].assert_eq(&view.listing.to_string());
    let other_size = format!("{SHADER}{}", BRANCHING.replace("size: 20", "size: 400"));
    assert!(super::view(&Document::new(&other_size), 0, &|| false).unwrap().statistics.is_empty());
}

#[test]
fn a_store_is_linked_to_its_line() {
    let listing = view(&Document::new(LOG), 0, &|| false).unwrap().listing;
    let stores: Vec<_> = listing.lines.iter().filter(|line| line.text.starts_with("buffer_store")).collect();
    assert!(!stores.is_empty());
    for store in stores {
        assert!(LOG.lines().nth(store.line.unwrap() as usize).unwrap().contains("@store_ssbo"), "{store:?}");
    }
}

#[test]
fn a_register_is_followed_through_a_branch() {
    let text = format!("{SHADER}{BRANCHING}");
    let (document, offset) = (Document::new(&text), text.find("v1, v0     ;").unwrap());
    let found = references(&document, offset).unwrap();
    let place = |it: &crate::features::navigation::Reference| {
        (document.text().byte_to_line(it.range.start), &text[it.range.clone()], it.access)
    };
    let expected = [(8, "v1", Access::Definition), (11, "v1", Access::Definition), (13, "v1", Access::Read)];
    assert_eq!(found.iter().map(place).collect::<Vec<_>>(), expected);
    expect![[r#""#]].assert_eq(&hover(&document, offset).unwrap().markdown);
}

#[test]
fn another_drivers_code_is_shown_as_it_is() {
    let log =
        format!("{SHADER}MESA: info: Native code for CL shader:\nMESA: info: add.u r0.x, r0.y, 1\nMESA: info: end\n");
    let listing = view(&Document::new(&log), 0, &|| false).unwrap().listing.to_string();
    assert!(listing.contains("no links") && listing.ends_with("add.u r0.x, r0.y, 1\n    end\n"), "{listing}");
    assert!(view(&Document::new(SHADER), 0, &|| false).is_err());
}

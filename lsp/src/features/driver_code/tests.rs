use expect_test::expect;

use super::*;
use crate::features::navigation::Access;

const LOG: &str = include_str!("../../../../examples/driver.log");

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
    expect![[r#"
        ; The driver's code, for gfx1030.
        ; It is not linked to the NIR: the log lacks ACO's `p_startpgm` line, which says where the arguments are.
        BB0:
            v_mov_b32_e32 v1, 0                                         ; 0 sgpr, 2 vgpr
            s_cbranch_scc0 BB2                                          ; 0 sgpr, 2 vgpr
        BB1:
            v_mov_b32_e32 v1, v0                                        ; 0 sgpr, 2 vgpr
        BB2:
            v_add_f32_e32 v1, v1, v0                                    ; 0 sgpr, 1 vgpr
            s_endpgm                                                    ; 0 sgpr, 0 vgpr
    "#]]
    .assert_eq(&view.listing.to_string());
    let other_size = format!("{SHADER}{}", BRANCHING.replace("size: 20", "size: 400"));
    assert!(super::view(&Document::new(&other_size), 0, &|| false).unwrap().statistics.is_empty());
}

#[test]
fn instructions_are_linked_to_their_lines() {
    let listing = view(&Document::new(LOG), 0, &|| false).unwrap().listing;
    let nir = |opcode: &str| -> Vec<&str> {
        let instructions = listing.lines.iter().filter(|line| line.text.starts_with(opcode));
        instructions.map(|it| it.line.and_then(|line| LOG.lines().nth(line as usize)).unwrap_or_default()).collect()
    };
    for (opcode, source) in [("v_rcp", "frcp"), ("image_sample", ")tex"), ("exp", "@export"), ("v_interp_p2", "_input")]
    {
        assert!(!nir(opcode).is_empty() && nir(opcode).iter().all(|line| line.contains(source)), "{opcode}");
    }
    assert!(nir("s_waitcnt").iter().all(|line| line.is_empty()));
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
    expect![[r#"
        ```asm
        v_add_f32_e32 v1, v1, v0
        ```

        Adds two 32-bit floats.

        Reads `v1`, `v0`, `exec_lo`, `exec_hi`.

        Writes `v1`.

        At offset 0xc of gfx1030 code."#]]
    .assert_eq(&hover(&document, offset).unwrap().markdown);
}

#[test]
fn a_monolithic_variant_has_its_copy_to_itself() {
    let shader = SHADER.replace("\nimpl", "\nsource_blake3: {0x0000abcd, 0x00000001}\nimpl");
    let variant = |is_monolithic: u8, code: &str| {
        format!(
            "SHADER KEY\n  source_blake3 = {{0x0000abcd, 0x00000001}}\n  opt.prefer_mono = {is_monolithic}\n\n\
             Compute Shader:\nShader main disassembly:\n\t{code}\n\ts_endpgm    ; bf810000\n\n"
        )
    };
    let [shared, monolithic] = [variant(0, "s_nop 0    ; bf800000"), variant(1, "s_nop 1    ; bf800001")];
    let text = [&shader, SHADER, &shader, &shared, &monolithic].concat();
    let document = Document::new(&text);
    let first = |index| Some(find(&document, index)?.listing.programs[0][0].text.clone());
    assert_eq!([0, 1, 2].map(first), [Some("s_nop 0".into()), None, Some("s_nop 1".into())]);
    assert_eq!([0, 1, 2].map(|index| is_listed(&document, index)), [true, false, true]);
    assert!(hover(&document, text.find("s_nop 0").unwrap()).unwrap().markdown.contains("gfx1030"));
}

#[test]
fn another_drivers_code_is_shown_as_it_is() {
    let log =
        format!("{SHADER}MESA: info: Native code for CL shader:\nMESA: info: add.u r0.x, r0.y, 1\nMESA: info: end\n");
    let listing = view(&Document::new(&log), 0, &|| false).unwrap().listing.to_string();
    assert!(listing.contains("no links") && listing.ends_with("add.u r0.x, r0.y, 1\n    end\n"), "{listing}");
    assert!(view(&Document::new(SHADER), 0, &|| false).is_err());
}

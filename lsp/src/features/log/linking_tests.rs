//! The search, on logs in which two stages are linked without a pass being printed.

use super::search::{self, Fault, Lines, Search};
use crate::cancel::Cancel;
use crate::document::Document;

fn copy(pass: &str, stage: &str, code: &str) -> String {
    let head = format!("{pass}\nshader: MESA_SHADER_{stage}\nname: linked\ndecl_function main () (entrypoint)");
    format!("{head}\nimpl main {{\n32 %0 = load_const (0x00000000)\n32 %1 = load_const (0x40400000)\n{code}\n}}\n\n")
}

/// Writes `values` to the components of one varying. `%2` is a vertex's attribute.
fn vertex(pass: &str, values: [&str; 2]) -> String {
    let mut code = "32x2 %2 = @load_input (%0) (component=0, io location=VERT_ATTRIB_GENERIC0)".to_owned();
    for (component, value) in values.iter().enumerate() {
        let location = "io location=VARYING_SLOT_VAR0";
        code += &format!("\n32 %1{component} = {value}");
        code += &format!("\n@store_output (%1{component}, %0) (wrmask=x, component={component}, {location})");
    }
    copy(pass, "VERTEX", &code)
}

/// Writes `colour`, in which `%3` is the varying.
fn fragment(pass: &str, colour: &str) -> String {
    let code = format!(
        "32x2 %2 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)
        32x2 %3 = @load_interpolated_input (%2, %0) (component=0, io location=VARYING_SLOT_VAR0)
        32 %4 = {colour}
        32 %5 = fsub %4, %3.y
        @store_output (%5, %0) (wrmask=x, component=0, io location=FRAG_RESULT_DATA0)"
    );
    copy(pass, "FRAGMENT", &code)
}

/// A log in which linking takes `moved` from the fragment shader to the vertex shader, which then has `arrived`.
fn log(moved: &str, arrived: &str) -> Vec<String> {
    let linked = |pass| fragment(pass, "mov %3.x").replace("name:", "prev_stage: MESA_SHADER_VERTEX\nname:");
    let next = |pass| vertex(pass, [arrived, "mov %2.y"]).replace("name:", "next_stage: MESA_SHADER_FRAGMENT\nname:");
    vec![
        vertex("nir_lower_io", ["mov %2.x", "mov %2.y"]),
        fragment("nir_lower_io", moved),
        next("nir_opt_dce"),
        linked("nir_opt_dce"),
        next("nir_opt_move"),
        linked("nir_opt_move"),
    ]
}

fn search(copies: &[String]) -> Search {
    let document = Document::new(&copies.concat());
    search::first(Fault::BehaviourChange, &document, None, Lines::OfLog, &Cancel::default(), &|_, _| {}).unwrap()
}

#[test]
fn code_that_moves_between_stages_is_no_fault() {
    let search = search(&log("fmul %3.x, %1", "fmul %2.x, %1"));
    assert_eq!(search.summary, "No change of behaviour found in 4 pairs.");
}

#[test]
fn what_is_not_linear_may_not_cross_the_interpolation() {
    let search = search(&log("fmul %3.x, %3.x", "fmul %2.x, %2.x"));
    assert_eq!(search.headline, "Linking changed behaviour, between shaders 1 and 4.");
    assert_eq!(search.found.unwrap().evidence.linked, [[1, 3], [2, 4]]);
}

#[test]
fn half_of_a_link_is_undecided() {
    let copies = log("fmul %3.x, %1", "fmul %2.x, %1");
    let cut = search(&copies[..3]);
    let one_stage = search(&[1, 3, 5].map(|index| copies[index].clone()));
    for (search, reason) in [(cut, "the log ends before"), (one_stage, "the log has no stage")] {
        assert!(search.found.is_none() && search.undecided[0].reason.contains(reason), "{search:?}");
    }
}

#[test]
fn an_input_that_falls_idle_may_be_a_duplicate() {
    let read = |pass, used: &str| {
        let second = "32 %6 = @load_interpolated_input (%2, %0) (component=0, io location=VARYING_SLOT_VAR1)";
        fragment(pass, used).replace("32 %4", &format!("{second}\n32 %4"))
    };
    let search = search(&[read("nir_lower_io", "mov %6"), read("nir_link_opt_varyings", "mov %3.x")]);
    assert!(search.found.is_none() && search.undecided.len() == 1, "{search:?}");
}

#[test]
fn a_fault_after_linking_is_blamed_on_its_pass() {
    let mut copies = log("fmul %3.x, %1", "fmul %2.x, %1");
    copies[5] = copies[5].replace("fsub", "fadd");
    copies.push(copies[4].clone());
    copies.swap(4, 5);
    let headline = search(&copies).headline;
    assert!(headline.starts_with("nir_opt_move (shader 5) changed behaviour"), "{headline}");
}

#[test]
fn a_pass_that_applies_state_is_not_blamed() {
    let copies = |pass| [fragment("nir_lower_io", "mov %3.x"), fragment(pass, "fsat %3.x")];
    assert!(search(&copies("nir_opt_algebraic")).found.is_some());
    assert_eq!(search(&copies("nir_lower_clamp_color_outputs")).undecided.len(), 1);
}

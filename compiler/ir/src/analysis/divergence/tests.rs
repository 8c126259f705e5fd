use super::Divergence;
use crate::Source;

/// Checks the `con` and `div` marks of `code`. `%0` is divergent, `%1` is uniform, and `%2` and `%3` are conditions on
/// them.
#[track_caller]
fn check(code: &str) {
    let source = Source::parse(&format!(
        "shader: MESA_SHADER_COMPUTE\nimpl main {{\ndecl_var INTERP_MODE_NONE uint x\nblock b0:
        div 32 %0 = @load_local_invocation_index\ncon 32 %1 = @load_subgroup_id
        div 1 %2 = ieq %0, %1\ncon 1 %3 = ieq %1, %1\n{code}\n}}\n"
    ));
    let shader = source.as_ref().unwrap().shader();
    let (_, body) = shader.bodies().next().unwrap();
    let divergence = Divergence::new(shader, body);
    for value in body.instrs().filter(|&value| body[value].def.is_some()) {
        assert_eq!(Some(divergence.is_divergent(value)), body[value].divergent, "%{:?}", body[value].number);
        assert_eq!(divergence.cause(value).is_some(), divergence.is_divergent(value));
    }
    for block in body.blocks().filter(|&block| body[block].divergent.is_some()) {
        assert_eq!(Some(divergence.is_divergent_block(block)), body[block].divergent, "b{:?}", body[block].number);
    }
}

/// Each condition, with the mark of what depends on it.
const CONDITIONS: [(&str, &str); 2] = [("%2", "div"), ("%3", "con")];

#[test]
fn phis_variables_and_registers_follow_the_branch() {
    for (condition, mark) in CONDITIONS {
        check(&format!(
            "con 32 %4 = undefined
            {mark} 32 %5 = deref_var &x (function_temp uint)
            {mark} 32 %6 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
            if {condition} {{
                {mark} block b1:\n@store_deref (%5, %1) (wrmask=x)\n@store_reg (%1, %6) (base=0, wrmask=x)
            }} else {{\n{mark} block b2:\n}}
            con block b3:
            {mark} 32 %7 = phi b1: %1, b2: %4
            con 32 %8 = phi b1: %1, b2: %1
            {mark} 32 %9 = @load_deref (%5)
            {mark} 32 %10 = @load_reg (%6) (base=0)"
        ));
    }
}

#[test]
fn a_uniform_counter_is_divergent_after_a_divergent_exit() {
    for (condition, mark) in CONDITIONS {
        check(&format!(
            "loop {{
                {mark} block b1:
                con 32 %4 = phi b0: %1, b4: %6
                con 32 %5 = imul %1, %1
                if {condition} {{\nblock b2:\nbreak\n}} else {{\nblock b3:\n}}
                block b4:
                con 32 %6 = iadd %4, %1
            }}
            con block b5:
            {mark} 32 %7 = phi b2: %4
            {mark} 32 %8 = mov %4
            con 32 %9 = mov %5
            con 32 %10 = @read_first_invocation (%4)"
        ));
    }
}

#[test]
fn a_divergent_continue_makes_a_later_break_divergent() {
    for (condition, mark) in CONDITIONS {
        check(&format!(
            "loop {{
                block b1:
                con 32 %4 = phi b0: %1, b2: %5, b7: %5
                {mark} 32 %6 = phi b0: %1, b2: %4, b7: %5
                con 32 %5 = iadd %4, %1
                if {condition} {{\nblock b2:\ncontinue\n}} else {{\nblock b3:\n}}
                {mark} block b4:
                if %3 {{\nblock b5:\nbreak\n}} else {{\nblock b6:\n}}
                block b7:
            }}
            block b8:
            {mark} 32 %7 = mov %5"
        ));
    }
}

#[test]
fn a_return_masks_the_rest() {
    for (condition, mark) in CONDITIONS {
        check(&format!("if {condition} {{\nblock b1:\nreturn\n}} else {{\nblock b2:\n}}\n{mark} block b3:"));
    }
}

#[test]
fn goto_loops() {
    for (condition, mark) in CONDITIONS {
        check(
            &format!(
                "goto b1\n{mark} block b1:\n{mark} 32 %4 = phi b0: %1, b1: %5\n{mark} 32 %5 = iadd %4, %1
            goto b1 if {condition} else b2\ncon block b2:\n{mark} 32 %6 = mov %5"
            )
            .replace("con 32 %4", &format!("{mark} 32 %4"))
            .replace("con 32 %5", &format!("{mark} 32 %5")),
        );
    }
}

#[test]
fn what_is_unknown_is_divergent() {
    check("div 32 %4 = @load_next_years_value\ndiv 32 %5 = @load_param (param_idx=0)\ndiv 32 %6 = @load_scratch (%1)");
}

//! What the printer keeps of the source, and how it spells what a pass has changed.

use expect_test::{Expect, expect};
use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Body, Builder, Cursor, Shape, Source, Value};

/// `change` gets the body, and a way to find a value by its number.
fn check(text: &str, change: impl FnOnce(&mut Body, &dyn Fn(u32) -> Value), expected: Expect) {
    let source = Source::parse(text).unwrap();
    let (_, original) = source.shader().bodies().next().unwrap();
    let mut shader = source.shader().clone();
    let value = |number| {
        original.instrs().chain(original.inputs()).find(|&value| original[value].number == Some(number)).unwrap()
    };
    change(shader.bodies_mut().next().unwrap(), &value);
    assert_eq!(nir_ir::validate(&shader), []);
    expected.assert_eq(&source.print(&shader).replace('\r', "<CR>"));
}

#[test]
fn untouched_lines_and_comments_stay() {
    let text = "impl main {
    block b0:
    32   %7   =   load_const (0x1)   // mine
    // about the copy
    32     %8 = mov %7 (0x1)
    32     %9 = fadd %8, %8 // preserve:nan, my note
}
";
    let change = |body: &mut Body, value: &dyn Fn(u32) -> Value| {
        body.replace_uses(value(8), value(7));
        body.remove(value(8));
    };
    check(
        text,
        change,
        expect![[r#"
        impl main {
            block b0:
            32   %7   =   load_const (0x1)   // mine
            // about the copy
            32     %9 = fadd %7 (0.000000), %7 (0.000000) // preserve:nan, my note
        }
    "#]],
    );
}

#[test]
fn a_changed_line_keeps_the_notes_that_the_ir_lacks() {
    let text = "32 %0 = deref_var &a (shared uint[4])
32 %1 = mov %9
32 %2 = deref_array &(*%0)[%1] (shared uint)  (in bounds)
call f two words %1 (pass_flags: 0x1)
";
    check(
        text,
        |body, value| body.replace_uses(value(1), value(9)),
        expect![[r#"
        32 %0 = deref_var &a (shared uint[4])
        32 %1 = mov %9
        32    %2 = deref_array &(*%0)[%9] (shared uint)  (in bounds)  // &a[%9]
        call f two words %9 (pass_flags: 0x1)
    "#]],
    );
}

#[test]
fn new_lines_take_the_prefix_the_line_break_and_the_style() {
    let text = "> impl main {\r\n>     block b0:\r\n>     32    %0 = @load_subgroup_id () ()\r\n>     32    %1 = fneg! %0\r\n> }\r\n";
    let change = |body: &mut Body, value: &dyn Fn(u32) -> Value| {
        let mut b = Builder::at(Cursor::After(value(1)), body);
        let (size, half) =
            (b.push_intrinsic(Intrinsic::load_subgroup_size, Some(Shape::scalar(32)), &[], []), b.float(32, 0.5));
        b.alu(AluOp::fmul, [size, half]);
    };
    check(
        text,
        change,
        expect![[r#"
        > impl main {<CR>
        >     block b0:<CR>
        >     32    %0 = @load_subgroup_id () ()<CR>
        >     32    %1 = fneg! %0<CR>
        >     32    %2 = @load_subgroup_size () ()<CR>
        >     32    %3 = load_const (0x3f000000 = 0.500000)<CR>
        >     32    %4 = fmul! %2, %3 (0.500000)<CR>
        > }<CR>
    "#]],
    );
}

#[test]
fn new_control_flow_gets_labels_and_edges() {
    let text = "impl main {
    block b0:  // preds:
    1     %0 = undefined
    32    %1 = undefined
               // succs: b1
    block b1:
}
";
    let change = |body: &mut Body, value: &dyn Fn(u32) -> Value| {
        let mut b = Builder::at(Cursor::After(value(1)), body);
        let arms = b.if_else(value(0), |b, taken| if taken { b.int(32, -20) } else { value(1) });
        b.phi(Shape::scalar(32), arms);
    };
    check(
        text,
        change,
        expect![[r#"
        impl main {
            block b0:  // preds:
            1     %0 = undefined
            32    %1 = undefined
                       // succs: b2 b3
            if %0 {
                block b2:  // preds: b0
                32    %2 = load_const (0xffffffec = -nan = -20 = 4294967276)
                           // succs: b4
            } else {
                block b3:  // preds: b0, succs: b4
            }
            block b4:  // preds: b2 b3
            32    %3 = phi b2: %2 (0xffffffec), b3: %1
                       // succs: b1
            block b1:
        }
    "#]],
    );
}

#[test]
fn an_unknown_instruction_follows_its_sources() {
    let text = "32x2 %1 = mov %0\n32 %2 = frobnicate.x %1.y, %1.x\n@do_it (%1) (how=well)\n";
    check(
        text,
        |body, value| body.replace_uses(value(1), value(0)),
        expect![[r#"
        32x2 %1 = mov %0
        32    %2 = frobnicate.x %0.y, %0.x
        @do_it (%0) (how=well)
    "#]],
    );
}

#[test]
fn the_constant_of_a_literal_index_shows_once_something_else_uses_it() {
    let text = "32 %1 = deref_array &(*%0)[3] (shared uint)\n32 %2 = iadd %5, %5\n";
    check(
        text,
        |body, value| body.replace_uses(value(5), body.source(value(1), 1)),
        expect![[r#"
        32    %6 = load_const (0x00000003)
        32 %1 = deref_array &(*%0)[3] (shared uint)
        32    %2 = iadd %6 (0x3), %6 (0x3)
    "#]],
    );
}

#[test]
fn a_change_to_the_old_syntax_reprints_all_of_it() {
    let change = |body: &mut Body, value: &dyn Fn(u32) -> Value| {
        _ = Builder::at(Cursor::After(value(0)), body).undef(Shape::BOOL)
    };
    check(
        include_str!("files/valid/old-syntax.nir"),
        change,
        expect![[r#"
            impl main {
                block b0:  // preds:
                32    %3 = @decl_reg (num_components=4, num_array_elems=0, bit_size=32, divergent=1)
                32    %4 = @decl_reg (num_components=1, num_array_elems=8, bit_size=32, divergent=1)
                32    %5 = @decl_reg (num_components=1, num_array_elems=0, bit_size=1, divergent=1)
                32    %0 = load_const (0x00000001 = 0.000000)
                1     %6 = undefined
                32x4  %1 = @load_frag_coord
                32x4  %7 = mov %1
                           @store_reg (%7, %3) (base=0, wrmask=xyzw, legacy_fsat=0)
                32x4  %8 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)
                32x2  %9 = fneg %8.xy
                32x2 %10 = fabs %1.zw
                32x2 %11 = fadd %9, %10
                32x2 %12 = fsat %11
                32x4 %13 = mov %12.xxyx
                           @store_reg (%13, %3) (base=0, wrmask=xz, legacy_fsat=0)
                32x4 %14 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)
                32   %15 = @load_reg (%4) (base=3, legacy_fabs=0, legacy_fneg=0)
                32   %16 = fmul %14.x, %15 // exact
                           @store_reg_indirect (%16, %4, %0 (0x1)) (base=2, wrmask=x, legacy_fsat=0)
                32   %17 = @load_sample_id
                           @store_reg (%17, %4) (base=0, wrmask=x, legacy_fsat=0)
                32x4 %18 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)
                32x4 %19 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)
                1    %20 = flt %18.x, %19.y
                           @store_reg (%20, %5) (base=0, wrmask=x, legacy_fsat=0)
                1    %21 = @load_reg (%5) (base=0, legacy_fabs=0, legacy_fneg=0)
                           // succs: b1 b2
                if %21 {
                    block b1:  // preds: b0
                    32x4 %22 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)
                    32x4 %23 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)
                    32   %24 = @load_reg (%4) (base=1, legacy_fabs=0, legacy_fneg=0)
                    32   %25 = fabs %24
                    32   %26 = fneg %25
                    32   %27 = ffma %22.x, %23.y, %26
                    32    %2 = fsat %27
                               @store_output (%2, %0 (0x1)) (base=0, wrmask=x, component=0)  // color
                               // succs: b3
                } else {
                    block b2:  // preds: b0, succs: b3
                }
                block b3:  // preds: b1 b2, succs: b4
                block b4:
            }
        "#]],
    );
}

#[test]
fn a_renumbered_constant_keeps_its_spelling() {
    let text = "32    %1 = load_const (0x00000000)\n";
    check(text, |body, value| body[value(1)].number = Some(2), expect![["32    %2 = load_const (0x00000000)\n"]]);
}

#[test]
fn new_numbers_stay_within_the_limit() {
    let change = |body: &mut Body, value: &dyn Fn(u32) -> Value| {
        let mut builder = Builder::at(Cursor::After(value(0)), body);
        (0..2).for_each(|_| _ = builder.undef(Shape::BOOL));
    };
    check(
        "32 %0 = mov %2147483646\n",
        change,
        expect![[r#"
        32 %0 = mov %2147483646
        1 %2147483647 = undefined
        1     %1 = undefined
    "#]],
    );
}

#[test]
fn a_parallel_copy_is_replaced_by_its_moves() {
    let change = |body: &mut Body, value: &dyn Fn(u32) -> Value| body.remove(value(3));
    check(
        "impl main {\n32 %0 = undefined\n32 %1 = %0; 32 %2 = %0\n32 %3 = mov %1\n}\n",
        change,
        expect![[r#"
        impl main {
        32    %0 = undefined
        32    %1 = mov %0
        32    %2 = mov %0
        }
    "#]],
    );
}

//! Subgroup operations are compared with the interpreter. The other lowerings are compared with their expected text.

use expect_test::expect;
use nir_ir::Op;
use nir_ir::ops::{Intrinsic, Lanes};

use super::ImageShape;
use crate::prepare::tests::{Frugal, check_for, prepared_for};

/// Runs `code`, which makes the 32-bit `%20`, in the lanes that the input picks, or in all.
///
/// `%5` is a word of input, `%6` one of its bits, and `%7` the lane.
fn check(code: &str, is_masked: bool) {
    let aligned = "access=none, align_mul=4, align_offset=0";
    let bound = if is_masked { 0xb000_0000 } else { u32::MAX };
    for subgroup_size in [32, 64] {
        let text = format!(
            "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1
             min_subgroup_size: {subgroup_size}\nmax_subgroup_size: {subgroup_size}\nimpl main {{
             32 %0 = load_const (0x0)\n32 %1 = load_const (0x1)\n32 %2 = load_const (0x2)
             32 %3 = @load_local_invocation_index\n32 %4 = ishl %3, %2
             32 %30 = @load_ssbo (%0, %4) ({aligned})\n32 %31 = load_const (0x9e3779b9)\n32 %32 = ixor %30, %3
             32 %5 = imul %32, %31\n1 %6 = ilt %5, %0\n32 %7 = @load_subgroup_invocation
             32 %33 = imul %5, %31\n32 %34 = load_const ({bound:#x})\n1 %35 = uge %34, %33
             if %35 {{\n{code}\n@store_ssbo (%20, %1, %4) (wrmask=x, {aligned})\n}} else {{\n}}\n}}\n"
        );
        let nir = check_for(&text, &Frugal { subgroup_size });
        let is_left = |op: &Op| {
            use Intrinsic::*;
            let is_basic =
                matches!(op.intrinsic(), Some(ballot | shuffle | read_invocation | load_subgroup_invocation));
            matches!(op.lanes(), Lanes::Active | Lanes::Position) && !is_basic
        };
        assert!(!nir.has(is_left), "{code}");
    }
}

#[test]
fn ballots() {
    let as_number = "32 %11 = iadd %10.x, %10.y\n32 %12 = ixor %11, %10.z\n32 %20 = ixor %12, %10.y";
    check(&format!("32x4 %10 = @ballot (%6)\n{as_number}"), true);
    for relation in ["eq", "ge", "gt", "le", "lt"] {
        check(&format!("32x4 %10 = @load_subgroup_{relation}_mask\n{as_number}"), false);
    }
    for question in ["bit_count_reduce", "bit_count_inclusive", "bit_count_exclusive", "find_lsb", "find_msb"] {
        check(&format!("32x4 %10 = @ballot (%6)\n32 %20 = @ballot_{question} (%10)"), true);
    }
    for question in ["inverse_ballot (%10)", "ballot_bitfield_extract (%10, %11)"] {
        check(&format!("32x4 %10 = @ballot (%6)\n32 %11 = ixor %7, %2\n1 %12 = @{question}\n32 %20 = b2i32 %12"), true);
    }
}

#[test]
fn votes() {
    for vote in ["vote_any (%6)", "vote_all (%6)", "vote_all (%35)", "vote_ieq (%5)", "vote_ieq (%35)", "elect"] {
        check(&format!("1 %10 = @{vote}\n32 %20 = b2i32 %10"), true);
    }
    for read in ["first_invocation", "last_invocation", "read_first_invocation (%5)"] {
        check(&format!("32 %20 = @{read}"), true);
    }
    check("32 %10 = load_const (0x7fc00000)\n1 %11 = @vote_feq (%10)\n32 %20 = b2i32 %11", true);
}

#[test]
fn shuffles() {
    for shuffle in ["shuffle_xor (%5, %2)", "rotate (%5, %2) (cluster_size=8)", "rotate (%5, %2) (cluster_size=0)"] {
        check(&format!("32 %20 = @{shuffle}"), false);
    }
    check("32 %10 = load_const (0x5)\n32 %20 = @shuffle_xor (%5, %10)", false);
    check("32 %10 = iand %7, %2\n32 %20 = @shuffle_up (%5, %10)", false);
    check("32 %10 = inot %7\n32 %11 = iand %10, %2\n32 %20 = @shuffle_down (%5, %11)", false);
    check(
        "32 %10 = ushr %7, %2\n32 %11 = load_const (0x3)\n32 %12 = iand %10, %11\n32 %20 = @quad_broadcast (%5, %12)",
        false,
    );
}

#[test]
fn scans_by_shuffles() {
    for op in ["iadd", "imul", "imin", "umax", "iand"] {
        for scan in ["inclusive_scan", "exclusive_scan"] {
            check(&format!("32 %20 = @{scan} (%5) (reduction_op={op})"), true);
            check(&format!("1 %10 = @{scan} (%6) (reduction_op={op})\n32 %20 = b2i32 %10"), true);
        }
    }
    for cluster in [0, 1, 2, 16, 32] {
        check(&format!("32 %20 = @reduce (%5) (reduction_op=iadd, cluster_size={cluster})"), true);
    }
    check("32 %10 = u2f32 %7\n32 %20 = @exclusive_scan (%10) (reduction_op=fadd)", true);
}

fn shader(stage: &str, declarations: &str, code: &str) -> String {
    format!("shader: MESA_SHADER_{stage}\n{declarations}\nimpl main {{\n32 %0 = load_const (0x0)\n{code}\n}}\n")
}

/// The intrinsics and textures that are left, without their sources, or the refusal.
fn lowered(stage: &str, declarations: &str, code: &str) -> String {
    let nir = match prepared_for(&shader(stage, declarations, code), &Frugal::default()) {
        Ok(nir) => nir,
        Err(error) => return format!("line {:?}: {error}\n", error.line),
    };
    let (body, mut text) = (nir.main(), String::new());
    for instr in body.instrs() {
        match body.op(instr) {
            Op::Intrinsic(intrinsic, indices) => text += &format!("{intrinsic} ({indices})\n"),
            Op::Tex(tex) => {
                let offset = body.tex_source(instr, nir_ir::ops::TexSource::offset).and_then(|it| body.constant(it));
                let shape = ImageShape::of(body, instr).map_err(|error| error.message);
                text += &format!("{} {offset:x?} ({}) {shape:?}\n", tex.op, tex.decode().unwrap().spell().join(", "));
            }
            _ => {}
        }
    }
    text
}

#[test]
fn atomics_and_barriers_of_older_releases() {
    let code =
        "32 %1 = @shared_atomic_umax (%0, %0) (base=8)\n32 %2 = @ssbo_atomic_comp_swap (%0, %0, %1, %0) (access=1)
                @control_barrier\n@memory_barrier_image
                @scoped_barrier (execution_scope=SUBGROUP, memory_scope=DEVICE, mem_semantics=ACQ, mem_modes=ssbo)";
    expect![[r#"
        shared_atomic (base=8, atomic_op=umax)
        ssbo_atomic_swap (access=1, atomic_op=cmpxchg)
        barrier (execution_scope=WORKGROUP, memory_scope=NONE, mem_semantics=NONE, mem_modes=0)
        barrier (execution_scope=NONE, memory_scope=DEVICE, mem_semantics=ACQ|REL, mem_modes=image)
        barrier (execution_scope=SUBGROUP, memory_scope=DEVICE, mem_semantics=ACQ, mem_modes=ssbo)
    "#]]
    .assert_eq(&lowered("COMPUTE", "", code));
}

#[test]
fn locations() {
    let store = |offset: u32, location: &str| {
        format!(
            "32 %{} = load_const ({offset:#x})
             @store_output (%0, %{0}) (base=4, wrmask=x, component=1, src_type=float32, io location={location})\n",
            offset + 1
        )
    };
    let vertex = store(2, "33 slots=4 no_varying") + &store(1, "VARYING_SLOT_CLIP_DIST0 slots=2");
    let fragment = store(0, "FRAG_RESULT_DATA0 slots=1 dualsrc") + &store(1, "5 slots=2");
    expect![[r#"
        store_output (base=4, wrmask=x, component=1, src_type=float32, io location=VARYING_SLOT_VAR3 slots=1 no_varying)
        store_output (base=1, wrmask=x, component=1, src_type=float32, io location=VARYING_SLOT_CLIP_DIST1 slots=1)
        store_output (base=4, wrmask=x, component=1, src_type=float32, io location=FRAG_RESULT_DATA1 slots=1)
        store_output (base=5, wrmask=x, component=1, src_type=float32, io location=FRAG_RESULT_DATA2 slots=1)
    "#]]
    .assert_eq(&(lowered("VERTEX", "", &vertex) + &lowered("FRAGMENT", "", &fragment)));
}

const USE: &str = "@store_ssbo (%9, %0, %0) (wrmask=xyzw, access=none, align_mul=16, align_offset=0)";

#[test]
fn a_gather_with_four_offsets() {
    let code = "32x2 %1 = load_const (0x0, 0x0)
        32x4 %9 = (float32)tg4 %1 (coord), 2 (gather_component), { (-1, 0), (5, 0), (0, -8), (7, 1) } (offsets), 3 (texture), 0 (sampler), 2D";
    let code = format!("{code}\n{USE}");
    expect![[r#"
        tg4 Some([ffffffff, 0]) (2 (gather_component), 3 (texture), 0 (sampler), 2D) Ok(ImageShape { dim: D2, is_array: false })
        tg4 Some([5, 0]) (2 (gather_component), 3 (texture), 0 (sampler), 2D) Ok(ImageShape { dim: D2, is_array: false })
        tg4 Some([0, fffffff8]) (2 (gather_component), 3 (texture), 0 (sampler), 2D) Ok(ImageShape { dim: D2, is_array: false })
        tg4 Some([7, 1]) (2 (gather_component), 3 (texture), 0 (sampler), 2D) Ok(ImageShape { dim: D2, is_array: false })
        store_ssbo (wrmask=xyzw, access=none, align_mul=16, align_offset=0)
    "#]].assert_eq(&lowered("FRAGMENT", "", &code));

    let nir = prepared_for(&shader("FRAGMENT", "", &code), &Frugal::default()).unwrap();
    let body = nir.main();
    let texels = body.source(body.instrs().last().unwrap(), 0);
    assert!(body.operands(texels).all(|texel| texel.swizzle.get(0) == 3));
}

#[test]
fn a_dimension_comes_from_the_only_declaration_that_fits() {
    let dimension = |types: &[&str]| {
        let declare = |(index, ty)| format!("decl_var uniform INTERP_MODE_NONE none {ty} t{index} (0, 0, {index})\n");
        let declarations: String = types.iter().enumerate().map(declare).collect();
        let code = "32x3 %1 = load_const (0x0, 0x0, 0x0)\n32x4 %9 = (float32)tex %1 (coord), 0 (texture), 0 (sampler)";
        lowered("FRAGMENT", &declarations, &format!("{code}\n{USE}")).lines().next().unwrap().to_owned() + "\n"
    };
    let cases: [&[&str]; 4] =
        [&["sampler2D", "sampler2DArray[2]"], &["samplerCube", "image3D"], &["sampler3D", "samplerCube"], &[]];
    expect![[r#"
        tex None (0 (texture), 0 (sampler), 2D) Ok(ImageShape { dim: D2, is_array: true })
        tex None (0 (texture), 0 (sampler), Cube) Ok(ImageShape { dim: Cube, is_array: false })
        tex None (0 (texture), 0 (sampler)) Err("`tex` needs the dimension of its texture, such as `2D`")
        tex None (0 (texture), 0 (sampler)) Err("`tex` needs the dimension of its texture, such as `2D`")
    "#]]
    .assert_eq(&cases.map(dimension).concat());
}

#[test]
fn nothing_is_dropped_unseen() {
    let keep = "\n@store_shared (%9, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)";
    let cases = [
        "32 %9 = @load_shared (%0) (base=1o, align_mul=4, align_offset=0)",
        "32 %9 = @shared_atomic (%0, %0) (base=0)",
        "32 %9 = @shared_atomic (%0, %0) (base=0, atomic_op=cmpxchg)",
        "32 %9 = @reduce (%8) (reduction_op=iadd, cluster_size=3)",
        "32 %9 = @reduce (%8) (reduction_op=iadd, cluster_size=0, include_helpers=1)",
        "32 %9 = @exclusive_scan (%8) (reduction_op=iadd, cluster_size=4)",
        "32 %9 = @rotate (%8, %8) (execution_scope=WORKGROUP, cluster_size=0)",
        "32 %9 = @shuffle_up (%8, %8) (base=1)",
        "32 %9 = @elect",
        "32 %9 = mov %0\n@barrier (execution_scope=WORKGROUP, memory_scope=NONE, mem_semantics=ARRIVE, mem_modes=0)",
        "32 %9 = mov %0\n@barrier (memory_scope=WORKGROUP)",
    ];
    let refusal = |code| lowered("COMPUTE", "", &format!("32 %8 = @load_local_invocation_index\n{code}{keep}"));
    expect![[r#"
        line Some(5): `load_shared` has `base=1o`, which is not understood
        line Some(5): `shared_atomic` has no `atomic_op`
        line Some(5): `shared_atomic` cannot have `atomic_op=cmpxchg`
        line Some(5): `reduce` has `cluster_size=3`, which is not a power of two
        line Some(5): `reduce` has `include_helpers=1`, which is not supported here
        line Some(5): `exclusive_scan` has `cluster_size=4`, which is not supported here
        line Some(5): `rotate` is not supported with `execution_scope=WORKGROUP`
        line Some(5): `shuffle_up` has `base=1`, which is not supported here
        line Some(5): `elect` is not supported with a wide boolean result
        line Some(6): `barrier` has `mem_semantics=ARRIVE`, which is not supported here
        line Some(6): `barrier` has no `mem_modes`
    "#]]
    .assert_eq(&cases.map(refusal).concat());
}

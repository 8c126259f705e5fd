//! Memory access against the interpreter.

use nir_eval::Dispatch;

use super::{Writer, check, kernel, random_dispatch, statistic};

#[test]
fn vectors_of_every_size_pass_through_every_memory() {
    for (bits, count, mask) in
        [(8, 3, "xz"), (8, 8, "abdefgh"), (16, 4, "xyw"), (32, 1, "x"), (32, 8, "abcdefh"), (64, 3, "xyz")]
    {
        let (shape, all) =
            (nir_ir::Shape::new(bits, count), if count > 4 { "abcdefgh" } else { &"xyzw"[..count.into()] });
        let aligned = "align_mul=8, align_offset=0";
        let body = format!(
            "{shape} %10 = @load_ssbo (%0, %3) (access=none, {aligned})
             @store_shared (%10, %3) (base=16, wrmask={all}, {aligned})
             @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)
             32 %11 = load_const (0xfc0)
             32 %12 = ixor %3, %11
             {shape} %13 = @load_shared (%12) (base=16, {aligned})
             32 %14 = load_const (0x20)
             32 %15 = ushr %3, %1
             32 %16 = iand %15, %14
             @store_scratch (%13, %16) (wrmask={all}, {aligned})
             {shape} %17 = @load_scratch (%16) ({aligned})
             @store_ssbo (%17, %1, %3) (wrmask={mask}, access=coherent, {aligned})"
        );
        check(&kernel(&body), random_dispatch(1));
    }
}

#[test]
fn atomics() {
    for op in ["iadd", "imin", "umin", "imax", "umax", "iand", "ior", "ixor", "xchg", "cmpxchg"] {
        let (suffix, data) = if op == "cmpxchg" { ("_swap", "%10, %2") } else { ("", "%10") };
        let body = format!(
            "32 %10 = @load_ssbo (%0, %3) (access=none, align_mul=4, align_offset=0)
             32 %11 = iand %10, %2
             @store_shared (%11, %3) (base=4, wrmask=x, align_mul=4, align_offset=0)
             32 %12 = @shared_atomic{suffix} (%3, {data}) (base=4, atomic_op={op})
             32 %13 = @load_shared (%3) (base=4, align_mul=4, align_offset=0)
             32x2 %14 = vec2 %13, %12
             @store_ssbo (%14, %1, %3) (wrmask=xy, access=none, align_mul=8, align_offset=0)
             32 %15 = @ssbo_atomic{suffix} (%1, %3, {data}) (access=none, atomic_op={op})
             @store_ssbo (%15, %0, %3) (wrmask=x, access=none, align_mul=4, align_offset=0)"
        );
        check(&kernel(&body), random_dispatch(2));
    }
}

/// NIR keeps the use of the result, which only goes away in the machine IR.
#[test]
fn an_atomic_stays_when_its_result_dies_late() {
    let body = "32 %10 = @ssbo_atomic (%1, %0, %2) (access=none, atomic_op=iadd)
                32 %11 = imadshl_agx %10, %10, %2, %1
                32x2 %12 = vec2 %2, %11
                @store_ssbo (%12, %0, %3) (wrmask=x, access=none, align_mul=8, align_offset=0)";
    let listing = check(&kernel(body), random_dispatch(3)).listing.to_string();
    assert!(listing.contains("atomic 0, add, r") && !listing.contains("imadd r0, r0, r0"), "{listing}");
}

#[test]
fn push_constants_pointers_and_a_binding_in_a_register() {
    let mut dispatch = random_dispatch(4);
    dispatch.buffers.insert(
        Dispatch::PUSH_CONSTANTS,
        [7, Dispatch::address_of(0)].into_iter().flat_map(u64::to_le_bytes).collect(),
    );
    let body = "64 %10 = @load_push_constant (%0) (base=8, range=8, align_mul=8, align_offset=0)
                64 %11 = u2u64 %3
                64 %12 = iadd %10, %11
                32x3 %13 = @load_global (%12) (access=none, align_mul=4, align_offset=0)
                32 %14 = iand %2, %1
                32 %15 = @get_ssbo_size (%14) (access=none)
                32x3 %16 = @load_num_workgroups
                32x4 %17 = vec4 %13.z, %13.x, %15, %16.y
                @store_ssbo (%17, %14, %3) (wrmask=xyzw, access=none, align_mul=16, align_offset=0)";
    check(&kernel(body), dispatch);
}

/// `count` loads that are all live at once.
fn under_pressure(count: usize) -> String {
    let mut nir = Writer::new();
    let load = |index| {
        let offset = nir.constant(32, 4 * index as u64);
        let loaded =
            nir.value(32, &format!("@load_ssbo (%0, {offset}) (access=volatile, align_mul=4, align_offset=0)"));
        nir.value(32, &format!("iadd {loaded}, %2"))
    };
    let values: Vec<_> = (0..count).map(load).collect();
    let mixed = values
        .iter()
        .rev()
        .chain(&values)
        .fold("%2".to_owned(), |mixed, value| nir.value(32, &format!("imadshl_agx {mixed}, {value}, {value}, %1")));
    nir.store(32, &mixed, 0);
    kernel(&nir.text)
}

#[test]
fn registers_decide_the_threads_and_spill_past_the_file() {
    let figures = [20, 70, 200].map(|count| {
        let compilation = check(&under_pressure(count), random_dispatch(5));
        (statistic(&compilation, "threads per core"), statistic(&compilation, "spill bytes") > 0)
    });
    assert_eq!(figures, [(1024, false), (704, false), (384, true)]);
}

#[test]
fn a_base_and_an_offset_may_have_opposite_signs() {
    let aligned = "align_mul=4, align_offset=0";
    for (offset, base) in [("ineg %3", 4032), ("iadd %3, %4", -64)] {
        let body = format!(
            "32 %10 = {offset}
             @store_shared (%2, %10) (base={base}, wrmask=x, {aligned})
             32 %11 = @shared_atomic (%10, %1) (base={base}, atomic_op=iadd)
             32 %12 = @load_shared (%10) (base={base}, {aligned})
             32x2 %13 = vec2 %11, %12
             @store_ssbo (%13, %1, %3) (wrmask=xy, access=none, {aligned})"
        );
        check(&kernel(&body), random_dispatch(6));
    }
}

#[test]
fn the_low_halves_of_many_words_need_no_spills() {
    let mut nir = Writer::new();
    let mut halves = Vec::new();
    for index in 0..200 {
        let offset = nir.constant(32, 4 * index);
        let word = nir.value(32, &format!("@load_ssbo (%0, {offset}) (access=volatile, align_mul=4, align_offset=0)"));
        halves.push(nir.value(16, &format!("u2u16 {word}")));
    }
    let mut mixed = nir.value(16, "u2u16 %2");
    for half in halves.iter().rev() {
        let product = nir.value(16, &format!("imul {mixed}, {half}"));
        mixed = nir.value(16, &format!("ixor {product}, {half}"));
    }
    nir.store(16, &mixed, 0);
    assert_eq!(statistic(&check(&kernel(&nir.text), random_dispatch(7)), "spill bytes"), 0);
}

#[test]
fn an_index_with_one_plain_meaning_may_be_left_out() {
    let body = "32x2 %10 = @load_ssbo (%0, %3)\n@store_shared (%10, %3)\n@barrier (execution_scope=WORKGROUP)
                32x2 %11 = @load_shared (%3)\n@store_ssbo (%11, %1, %3)";
    check(&kernel(body), random_dispatch(8));
}

#[test]
fn atomics_that_the_hardware_lacks_are_a_loop() {
    for op in ["fadd", "fmin", "fmax", "inc_wrap", "dec_wrap"] {
        let data = if op.starts_with('f') { "u2f32 %2" } else { "iadd %2, %1" };
        let body = format!(
            "32 %10 = {data}\n32 %11 = @ssbo_atomic (%1, %4, %10) (access=none, atomic_op={op})
             32 %12 = @ssbo_atomic (%1, %0, %10) (access=none, atomic_op={op})
             @store_ssbo (%12, %0, %3) (wrmask=x, access=none, align_mul=4, align_offset=0)"
        );
        let listing = check(&kernel(&body), random_dispatch(5)).listing.to_string();
        assert!(listing.matches("cmpxchg").count() == 2 && !listing.contains("push_exec"), "{listing}");
    }
}

#[test]
fn an_access_that_is_aligned_to_less_than_its_components() {
    for (bits, offset) in [(16, 1), (32, 1), (32, 2), (64, 6)] {
        let place = format!("access=none, align_mul=8, align_offset={offset}");
        let body = format!(
            "32 %10 = load_const ({offset:#x})\n32 %11 = iadd %3, %10\n{bits}x3 %12 = @load_ssbo (%0, %11) ({place})
             @store_ssbo (%12, %1, %11) (wrmask=xz, {place})"
        );
        check(&kernel(&body), random_dispatch(6));
    }
}

#[test]
fn constant_data_and_a_buffer_in_an_array() {
    let (element, mut dispatch) = (3 * Dispatch::BUFFERS_PER_ELEMENT, random_dispatch(7));
    dispatch.buffers.extend([(Dispatch::CONSTANT_DATA, dispatch.buffers[&0].clone()), (element, vec![0; 4096])]);
    let body = format!(
        "32x2 %10 = @load_constant (%3) (base=8, range=4088, access=none, align_mul=8, align_offset=0)
         32 %11 = load_const ({element:#x})\n@store_ssbo (%10, %11, %3) (wrmask=xy, access=none, align_mul=8, align_offset=0)"
    );
    check(&kernel(&body), dispatch);
}

//! Memory accesses against the interpreter.

use fastrand::Rng;

use super::{Kernel, seeds};

#[test]
fn loads_and_stores_of_any_size_and_alignment() {
    for seed in seeds(60) {
        let (mut random, mut kernel) = (Rng::with_seed(seed), Kernel::new(64, 64));
        let (bits, count) = (8 << random.u8(..4), [1, 2, 3, 4, 8][random.usize(..5)]);
        let shape = if count == 1 { bits.to_string() } else { format!("{bits}x{count}") };
        let letters = &(if count > 4 { "abcdefgh" } else { "xyzw" })[..count];
        let mut place = |kernel: &mut Kernel, start: &str| {
            let skipped = random.u64(..5) * bits / 8;
            let offset = kernel.number(32, skipped);
            (kernel.define(32, format!("iadd {start}, {offset}")), format!("align_mul=64, align_offset={skipped}"))
        };
        let (offset, alignment) = place(&mut kernel, ["%0", "%3"][seed as usize % 2]);
        let mut value =
            kernel.define(&shape, format!("@load_ssbo (%0, {offset}) (access=readonly|reorderable, {alignment})"));
        for (space, start, base) in [("shared", "%3", "base=64, "), ("scratch", "%0", "")] {
            let (offset, alignment) = place(&mut kernel, start);
            kernel.add(format!("@store_{space} ({value}, {offset}) ({base}wrmask={letters}, {alignment})"));
            value = kernel.define(&shape, format!("@load_{space} ({offset}) ({base}{alignment})"));
        }
        let (offset, alignment) = place(&mut kernel, "%3");
        let written: String = letters
            .chars()
            .enumerate()
            .filter(|&(index, _)| index == 0 || seed >> index & 3 != 0)
            .map(|letter| letter.1)
            .collect();
        kernel.add(format!("@store_ssbo ({value}, %1, {offset}) (wrmask={written}, access=none, {alignment})"));
        kernel.check(seed);
    }
}

#[test]
fn atomics_in_each_space() {
    for (bits, op) in [32, 64].into_iter().flat_map(|bits| {
        "iadd isub imin umin imax umax iand ior ixor xchg cmpxchg fmin fmax".split(' ').map(move |op| (bits, op))
    }) {
        let mut kernel = Kernel::new(64, 64);
        let [old, new] = [0, 1].map(|slot| match op {
            "fmin" | "fmax" => {
                let number = kernel.input(32, slot, false);
                kernel.define(bits, format!("i2f{bits} {number}"))
            }
            _ => kernel.input(bits, slot, false),
        });
        let is_equal = kernel.input(1, 2, false);
        let expected = kernel.define(bits, format!("bcsel {is_equal}, {old}, {new}"));
        let (suffix, data) = if op == "cmpxchg" { ("_swap", format!("{expected}, {new}")) } else { ("", new) };
        (0..2).for_each(|slot| kernel.output(bits, &old, slot));
        kernel.add(format!("@store_shared ({old}, %3) (base=0, wrmask=x, align_mul=8, align_offset=0)"));
        let second = kernel.offset(1, false);
        let address = kernel.define(64, format!("pack_64_2x32_split {second}, {}", "%6"));
        kernel.body.insert_str(0, &format!("32 %6 = load_const ({:#x})\n", nir_eval::Dispatch::address_of(1) >> 32));
        let results = [
            format!("@ssbo_atomic{suffix} (%1, %3, {data}) (access=none, atomic_op={op})"),
            format!("@global_atomic{suffix} ({address}, {data}) (atomic_op={op})"),
            format!("@shared_atomic{suffix} (%3, {data}) (base=0, atomic_op={op})"),
            "@load_shared (%3) (base=0, align_mul=8, align_offset=0)".into(),
        ];
        for (slot, instruction) in (2..).zip(results) {
            let result = kernel.define(bits, instruction);
            kernel.output(bits, &result, slot);
        }
        let is_rdna2_only = bits == 64 && matches!(op, "fmin" | "fmax");
        kernel.check_on(&crate::Generation::ALL[..if is_rdna2_only { 1 } else { 3 }], 0);
    }
}

#[test]
fn waves_exchange_values_across_a_barrier() {
    let mut kernel = Kernel::new(32, 96);
    let (value, last) = (kernel.input(32, 0, false), kernel.number(32, 95 * super::STRIDE as u64));
    kernel.add(format!("@store_shared ({value}, %3) (base=0, wrmask=x, align_mul=4, align_offset=0)"));
    kernel.add("@barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)");
    let mirrored = kernel.define(32, format!("isub {last}, %3"));
    let results =
        [format!("@load_shared ({mirrored}) (base=0, align_mul=4, align_offset=0)"), "@load_subgroup_id".into()];
    for (slot, instruction) in results.into_iter().enumerate() {
        let result = kernel.define(32, instruction);
        kernel.output(32, &result, slot);
    }
    kernel.check(0);
}

#[test]
fn an_aligned_uniform_offset_with_unaligned_terms() {
    let mut kernel = Kernel::new(64, 64);
    let (word, twelve) = (kernel.input(32, 0, true), kernel.number(32, 12));
    let (aligned, three) = (kernel.define(32, format!("iand {word}, {twelve}")), kernel.number(32, 3));
    let unaligned = kernel.define(32, format!("ior {aligned}, %1"));
    let offset = kernel.define(32, format!("iadd {unaligned}, {three}"));
    let value = kernel.define(32, format!("@load_ubo (%0, {offset}) (access=none, align_mul=4, align_offset=0)"));
    kernel.output(32, &value, 0);
    kernel.check(0);
}

#[test]
fn append_and_consume_count_the_active_lanes() {
    for wave in [32, 64] {
        let mut kernel = Kernel::new(wave, 32);
        let (start, five) = (kernel.number(32, 100), kernel.number(32, 5));
        kernel.add(format!("@store_shared ({start}, %0) (base=8, wrmask=x, align_mul=4, align_offset=0)"));
        let is_on = kernel.define(1, format!("uge %2, {five}"));
        kernel.brace(format!("if {is_on} {{"));
        for (slot, name) in ["append", "append", "consume", "consume"].into_iter().enumerate() {
            let old = kernel.define(32, format!("@shared_{name}_amd (base=8)"));
            kernel.output(32, &old, slot);
        }
        kernel.brace("} else {");
        kernel.brace("}");
        let outputs = kernel.emulate();
        assert_eq!(
            [&outputs[4][..4], &outputs[5][..4], &outputs[31][..4]],
            [[0; 4], [100, 127, 154, 127], [100, 127, 154, 127]]
        );
    }
}

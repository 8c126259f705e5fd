//! The code of these tests is a closure, so that they check the world and no emulator.

use nir_ir::Source;

use super::*;

struct Closure<F>(F);

impl<F: Fn(&mut dyn World) -> Result<(), Fault>> Code for Closure<F> {
    fn run(&self, world: &mut dyn World) -> Result<(), Fault> {
        self.0(world)
    }

    fn describe(&self, _: u32) -> Option<String> {
        None
    }
}

fn source(header: &str, code: &str) -> Source {
    Source::parse(&format!("shader: MESA_SHADER_{header}\nimpl main {{\n{code}\n}}\n")).unwrap()
}

fn report(sources: &[&Source], code: impl Fn(&mut dyn World) -> Result<(), Fault>) -> Report {
    let parts: Vec<_> = sources.iter().map(|source| Part { shader: source.shader(), first_line: 0 }).collect();
    verify(&parts, &Closure(code), &|| false)
}

fn agree(sources: &[&Source], code: impl Fn(&mut dyn World)) -> bool {
    let run = |world: &mut dyn World| {
        code(world);
        Ok(())
    };
    match report(sources, run).verdict {
        Verdict::Undecided(doubt) => panic!("{doubt:?}"),
        verdict => matches!(verdict, Verdict::NoDifference { .. }),
    }
}

fn threads(world: &dyn World) -> std::ops::Range<u64> {
    0..world.launch().threads().into()
}

fn float(world: &mut dyn World, number: u32, thread: u64) -> f32 {
    f32::from_bits(world.argument(Argument::Vector(number), 0, thread))
}

const EXPORT: &str = "32x4 %99 = vec4 %9, %9, %9, %9\n@export_amd (%99) (target=12, enabled_channels=1, flags=0)";

/// Exports `%0 * %1 + %0`, which is computed on lines 4 and 5.
fn multiply_add(mark: &str) -> Source {
    let arguments = "32 %0 = @load_vector_arg_amd (base=0)\n32 %1 = @load_vector_arg_amd (base=1)";
    source("VERTEX", &format!("{arguments}\n32 %2 = fmul{mark} %0, %1\n32 %9 = fadd{mark} %2, %0\n{EXPORT}"))
}

fn exporting(compute: impl Fn(f32, f32) -> f32) -> impl Fn(&mut dyn World) {
    move |world| {
        for thread in threads(world) {
            let value = compute(float(world, 0, thread), float(world, 1, thread));
            world.export(thread, 12, 0, 0, value.to_bits());
        }
    }
}

#[test]
fn code_may_fuse_unless_the_nir_is_exact() {
    assert!(agree(&[&multiply_add("")], exporting(|a, b| a.mul_add(b, a))));
    assert!(!agree(&[&multiply_add("!")], exporting(|a, b| a.mul_add(b, a))));
    assert!(!agree(&[&multiply_add("")], exporting(|a, b| a.mul_add(b, b))));
}

#[test]
fn code_may_pack_any_nan_for_a_nan() {
    let code = "32 %0 = load_const (0xffffffff)\n32 %1 = load_const (0x00000000)\n\
                32 %9 = pack_half_2x16_rtz_split %0, %1 // preserve:sz,inf,nan";
    let shader = source("VERTEX", &format!("{code}\n{EXPORT}"));
    assert!(agree(&[&shader], exporting(|_, _| f32::from_bits(0xffff))));
    assert!(!agree(&[&shader], exporting(|_, _| f32::from_bits(0x3c00))));
}

/// Whether code that exports `value` goes unaccused for `operation` on the constants `%0` and `%1`.
fn may_give(operation: &str, [a, b]: [f32; 2], value: u32) -> bool {
    let constants = format!("32 %0 = load_const ({:#010x})\n32 %1 = load_const ({:#010x})", a.to_bits(), b.to_bits());
    let shader = source("FRAGMENT", &format!("{constants}\n{operation}\n{EXPORT}"));
    let run = |world: &mut dyn World| {
        exporting(|_, _| f32::from_bits(value))(world);
        Ok(())
    };
    !matches!(report(&[&shader], run).verdict, Verdict::Different(_))
}

#[test]
fn code_may_miss_a_round_result_of_an_approximation() {
    let root = |value: f32| may_give("32 %9 = fsqrt! %0", [42.25, 0.0], value.to_bits());
    assert!(root(6.5) && root(6.500_000_5) && !root(6.51));
}

#[test]
fn code_may_fuse_halves_that_nearly_cancel() {
    let code = "16 %2 = f2f16 %0\n16 %3 = f2f16 %1\n16 %4 = fmul %2, %2\n16 %5 = fsub %4, %3\n32 %9 = f2f32 %5";
    assert!(may_give(code, [2.1, 4.25], (1297.0 / 8192.0_f32).to_bits()));
}

#[test]
fn code_may_keep_a_fraction_below_one() {
    let fraction = |value: f32| may_give("32 %9 = ffract! %0", [-1e-30, 0.0], value.to_bits());
    assert!(fraction(1.0) && fraction(1_f32.next_down()) && !fraction(0.0));
}

#[test]
fn code_may_give_a_nan_a_sign_and_a_zero_none() {
    let sign = |of: f32, value: f32| may_give("32 %9 = fsign %0 // exact, preserve:sz,nan", [of, 0.0], value.to_bits());
    assert!(sign(f32::NAN, -1.0) && sign(-0.0, 0.0) && !sign(2.0, -1.0));
}

#[test]
fn code_may_pick_either_zero_as_asahis_minimum() {
    let least = |value: f32| may_give("32 %9 = fmin_agx %0, %1", [0.0, -0.0], value.to_bits());
    assert!(least(0.0) && least(-0.0) && !least(1.0));
}

#[test]
fn code_may_have_its_own_true() {
    let less = |sources, value| may_give("1 %2 = ilt %0, %1\n32 %9 = b2b32 %2", sources, value);
    assert!(less([1.0, 2.0], u32::MAX) && less([1.0, 2.0], 1) && !less([2.0, 1.0], 1));
}

#[test]
fn code_may_give_any_nan_for_a_derivative() {
    let slope = |of, value| may_give("32 %9 = @ddx (%0)", [of, 0.0], value);
    assert!(slope(f32::INFINITY, u32::MAX) && !slope(1.0, u32::MAX));
}

#[test]
fn code_may_interpolate_to_either_zero() {
    let code = "32x2 %0 = load_const (0x00000000, 0x00000000)\n32 %1 = load_const (0x00000000)\n\
        32 %9 = @load_interpolated_input (%0, %1) (base=3, component=1, io location=VARYING_SLOT_VAR0 slots=1)";
    let zeros = std::cell::Cell::new(0);
    assert!(agree(&[&source("FRAGMENT", &format!("{code}\n{EXPORT}"))], |world| {
        for thread in threads(world) {
            let [start, along_i, along_j] = world.parameters(Attribute::Base(3), 1, thread).map(f32::from_bits);
            let value = along_j.mul_add(0.0, along_i.mul_add(0.0, start));
            zeros.set(zeros.get() + u32::from(value == 0.0));
            world.export(thread, 12, 0, 0, if value == 0.0 { -value } else { value }.to_bits());
        }
    }));
    assert_ne!(zeros.get(), 0);
}

#[test]
fn code_may_flush_denormals() {
    // The product is a denormal for most inputs.
    let code = "32 %0 = @load_vector_arg_amd (base=0)\n32 %1 = load_const (0x00800000)\n32 %9 = fmul! %0, %1";
    let shader = |header: &str| source(header, &format!("{code}\n{EXPORT}"));
    let flush = |value: f32| if value.is_subnormal() { 0_f32.copysign(value) } else { value };
    assert!(agree(&[&shader("VERTEX")], exporting(|a, _| flush(flush(a) * f32::MIN_POSITIVE))));
    assert!(!agree(&[&shader("VERTEX")], exporting(|_, _| 0.0)));
}

#[test]
fn an_export_too_many_is_a_difference() {
    assert!(!agree(&[&multiply_add("")], |world| {
        exporting(|a, b| a * b + a)(world);
        world.export(0, 13, 0, 0, 0);
    }));
}

#[test]
fn a_broken_rule_is_a_difference_and_an_unknown_instruction_is_not() {
    let verdict = |fault: Fault| report(&[&multiply_add("")], |_| Err(fault.clone())).verdict;
    let Verdict::Different(example) = verdict(Fault::wrong(8, "no wait")) else { panic!() };
    assert_eq!(
        (&*example.observations[1].action, example.observations[1].line),
        ("doesn't get there: no wait", Some(8))
    );
    let doubt = Doubt { reason: "the code cannot be run: unknown".into(), line: Some((Side::Second, 4)) };
    assert_eq!(verdict(Fault::unsupported(4, "unknown")), Verdict::Undecided(doubt));
}

#[test]
fn an_effect_without_a_model_is_undecided() {
    let Verdict::Undecided(doubt) = report(&[&source("VERTEX", "@execute_miss_amd")], |_| Ok(())).verdict else {
        panic!()
    };
    assert_eq!(doubt.reason, "the NIR cannot be run: what `execute_miss_amd` does on hardware is not modelled");
}

#[test]
fn the_first_wrong_instruction_is_named_with_its_line() {
    // Each is an offset, the registers that it reads, and what it writes to the register with the number of its offset.
    type Instruction = (u32, [u32; 2], fn(f32, f32) -> f32);
    let culprit = |program: [Instruction; 2]| {
        let run = |world: &mut dyn World| {
            let mut registers = vec![Vec::new(); 4];
            for number in 0..2 {
                world.step(number)?;
                registers[number as usize] = threads(world).map(|it| float(world, number, it).to_bits()).collect();
                world.writes(number, 0, u64::MAX, &registers[number as usize]);
            }
            for (offset, sources, compute) in program {
                world.step(offset)?;
                sources.into_iter().for_each(|source| world.reads(source, 0));
                let [a, b] = sources.map(|source| registers[source as usize].iter().map(|&it| f32::from_bits(it)));
                registers[offset as usize] = a.zip(b).map(|(a, b)| compute(a, b).to_bits()).collect();
                world.writes(offset, 0, u64::MAX, &registers[offset as usize]);
            }
            world.step(4)?;
            world.reads(3, 0);
            (0..).zip(&registers[3]).for_each(|(thread, &value)| world.export(thread, 12, 0, 0, value));
            Ok(())
        };
        report(&[&multiply_add("")], run).culprit.map(|culprit| (culprit.offset, culprit.line))
    };
    assert_eq!(culprit([(2, [0, 1], |a, b| a - b), (3, [2, 0], |a, b| a + b)]), Some((2, Some(4))));
    assert_eq!(culprit([(2, [0, 1], |a, b| a * b), (3, [2, 0], |a, b| a - b)]), Some((3, Some(5))));
    assert_eq!(culprit([(2, [0, 1], |a, b| a * b), (3, [2, 0], |a, b| a + b)]), None);
}

#[test]
fn arguments_keep_their_promises() {
    let code = "32 %9 = @load_scalar_arg_amd (base=5, arg_upper_bound_u32_amd=100, arg_num_lsb_zero=2)";
    assert!(agree(&[&source("VERTEX", &format!("{code}\n{EXPORT}"))], |world| {
        let value = world.argument(Argument::Scalar(5), 0, 0);
        threads(world).for_each(|thread| world.export(thread, 12, 0, 0, value.min(100) & !3));
    }));
}

#[test]
fn a_loaded_pointer_is_aligned() {
    let code = "32x2 %0 = @load_scalar_arg_amd (base=0)\n64 %1 = pack_64_2x32 %0\n32 %2 = load_const (0x00000000)\n\
        64 %3 = @load_global_amd (%1, %2) (base=0, align_mul=8, align_offset=0)\n\
        32 %9 = @load_global_amd (%3, %2) (base=0, align_mul=4, align_offset=0)";
    assert!(agree(&[&source("VERTEX", &format!("{code}\n{EXPORT}"))], |world| {
        let [low, high] = [0, 1].map(|half| u64::from(world.argument(Argument::Scalar(0), half, 0)));
        let pointer = world.read(0, Address { memory: Memory::Global, offset: high << 32 | low & !3 }, 8);
        let value = world.read(0, Address { memory: Memory::Global, offset: pointer & !3 }, 4);
        threads(world).for_each(|thread| world.export(thread, 12, 0, 0, value as u32));
    }));
}

#[test]
fn a_lookup_needs_the_coordinates_of_helpers() {
    let code = "32x2 %0 = @load_vector_arg_amd (base=0)\n32 %1 = load_const (0x00000000)\n\
        32 %2 = @load_interpolated_input (%0, %1) (base=3, component=1, io location=VARYING_SLOT_VAR0 slots=1)\n\
        32x4 %3 = (float32)tex %2 (coord), 0 (texture), 0 (sampler), 1D\n32 %9 = mov %3.x";
    let sampling = |has_whole_quads: bool| {
        move |world: &mut dyn World| {
            let mut coordinates = Vec::new();
            for thread in threads(world) {
                let [start, along_i, along_j] = world.parameters(Attribute::Base(3), 1, thread).map(f32::from_bits);
                let [i, j] = [0, 1].map(|axis| f32::from_bits(world.argument(Argument::Vector(0), axis, thread)));
                let is_active = has_whole_quads || !world.is_helper(thread);
                let value = if is_active { along_j.mul_add(j, along_i.mul_add(i, start)) } else { 0.0 };
                coordinates.push([value.into(), 0.0, 0.0, 0.0]);
            }
            for (thread, &own) in coordinates.iter().enumerate() {
                let neighbours = Some([0, 1, 2].map(|lane| coordinates[thread & !3 | lane]));
                let lookup = Lookup { texture: &[0], sampler: &[0], coordinates: own, neighbours, ..Lookup::default() };
                let value = world.sample(&lookup, 0, 32);
                world.export(thread as u64, 12, 0, 0, value as u32);
            }
        }
    };
    let shader = source("FRAGMENT", &format!("{code}\n{EXPORT}"));
    assert!(agree(&[&shader], sampling(true)) && !agree(&[&shader], sampling(false)));
}

#[test]
fn merged_stages_share_their_memory_and_the_first_has_its_own_threads() {
    let address = "32 %0 = @load_subgroup_invocation\n32 %1 = load_const (0x00000002)\n32 %2 = ishl %0, %1";
    let store = "32 %3 = @load_vector_arg_amd (base=7)\n@store_shared (%3, %2) (base=0, wrmask=x)";
    let vertex = source("VERTEX", &format!("{address}\n{store}"));
    let geometry = source("GEOMETRY", &format!("{address}\n32 %9 = @load_shared (%2) (base=0)\n{EXPORT}"));
    let merged = |counts_threads: bool| {
        move |world: &mut dyn World| {
            let count = world.argument(Argument::Scalar(2), 0, 0) & 0xff;
            for thread in threads(world) {
                let address = Address { memory: Memory::Shared, offset: 4 * thread };
                if thread < count.into() || !counts_threads {
                    let value = world.argument(Argument::Vector(7), 0, thread);
                    world.write(thread, address, 4, value.into());
                }
                let value = world.read(thread, address, 4);
                world.export(thread, 12, 0, 0, value as u32);
            }
        }
    };
    assert!(agree(&[&vertex, &geometry], merged(true)) && !agree(&[&vertex, &geometry], merged(false)));
}

#[test]
fn an_input_that_picks_a_descriptor_is_uniform() {
    let code = "32 %0 = @load_vector_arg_amd (base=0)\n32 %1 = load_const (0x00000000)\n\
        32 %9 = @load_ubo (%0, %1) (align_mul=4, align_offset=0)";
    assert!(agree(&[&source("VERTEX", &format!("{code}\n{EXPORT}"))], |world| {
        let memory = Memory::Storage(world.argument(Argument::Vector(0), 0, 0).into());
        let value = world.read(0, Address { memory, offset: 0 }, 4);
        threads(world).for_each(|thread| world.export(thread, 12, 0, 0, value as u32));
    }));
}

#[test]
fn a_rare_outcome_of_chaos_is_no_difference() {
    let code = "32 %0 = @load_vector_arg_amd (base=0)\n32 %1 = load_const (0x47c35081)\n32 %2 = fmul %0, %1\n\
        32 %3 = ffract %2\n32 %4 = load_const (0x3f7f0000)\n1 %5 = flt %4, %3\n32 %9 = b2f32 %5";
    let shader = source("VERTEX", &format!("{code}\n{EXPORT}"));
    let (scale, threshold) = (f32::from_bits(0x47c3_5081), f32::from_bits(0x3f7f_0000));
    assert!(agree(&[&shader], exporting(|a, _| f32::from(a.mul_add(scale, -(a * scale).floor()) > threshold))));
    assert!(!agree(&[&shader], exporting(|_, _| 1.0)));
}

#[test]
fn each_half_of_a_packed_export_is_judged_by_itself() {
    let code = "32 %0 = @load_vector_arg_amd (base=0)\n32 %1 = @load_vector_arg_amd (base=1)\n32 %2 = fmul %0, %1\n\
        32 %3 = load_const (0x4640e6b7)\n32 %4 = fmul %2, %3\n32 %5 = ffract %4\n32 %9 = pack_half_2x16_split %0, %5";
    let packing = |low: fn(f32) -> f32| {
        exporting(move |a, b| {
            let product = a * b * f32::from_bits(0x4640_e6b7);
            let [low, high] =
                [low(a), product - product.floor()].map(|it| u32::from(half::f16::from_f32(it).to_bits()));
            f32::from_bits(high << 16 | low)
        })
    };
    let shader = source("VERTEX", &format!("{code}\n{EXPORT}"));
    assert!(agree(&[&shader], packing(|a| a)) && !agree(&[&shader], packing(|a| a * 0.5)));
}

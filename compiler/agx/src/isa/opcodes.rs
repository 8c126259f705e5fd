//! The opcode table: each instruction's meaning, name, fixed bits, lengths and fields.

use super::Setting::{self, *};
use super::fields::*;
use super::layout::Field::{Hint, NestingCounter, Result, Source};
use super::layout::{Field, LONG, Layout, Reading, Shape, bits};

macro_rules! opcodes {
    ($(#[doc = $description:literal] $opcode:ident $name:literal, $fixed:expr, $lengths:expr, $fields:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
        pub(crate) enum Opcode { $(#[doc = $description] $opcode,)* }

        const DESCRIPTIONS: &[&str] = &[$($description,)*];

        /// Where bits fit two opcodes, the earlier one is meant.
        pub(super) static OPCODES: &[(Opcode, Layout)] =
            &[$((Opcode::$opcode, Layout { name: $name, fixed: $fixed, lengths: $lengths, fields: $fields }),)*];
    };
}

impl Opcode {
    pub(super) fn layout(self) -> &'static Layout {
        &OPCODES[self as usize].1
    }

    pub(crate) fn name(self) -> &'static str {
        self.layout().name
    }

    /// One sentence or two, for a reader of listings.
    pub(crate) fn description(self) -> &'static str {
        DESCRIPTIONS[self as usize].trim_start()
    }

    /// This opcode, which compares integers, or its twin for floats if `other` compares floats.
    pub(crate) fn comparing_like(self, other: Opcode) -> Opcode {
        match self {
            _ if !other.has(FloatCondition) => self,
            Opcode::IntegerSelect => Opcode::FloatSelect,
            Opcode::IntegerBallot => Opcode::FloatBallot,
            Opcode::IntegerQuadBallot => Opcode::FloatQuadBallot,
            Opcode::IfInteger => Opcode::IfFloat,
            Opcode::ElseInteger => Opcode::ElseFloat,
            Opcode::WhileInteger => Opcode::WhileFloat,
            _ => self,
        }
    }

    /// The integer sum that subtracts where this one adds, or the reverse.
    pub(crate) fn opposite_sum(self) -> Option<Opcode> {
        match self {
            Opcode::Add => Some(Opcode::Subtract),
            Opcode::Subtract => Some(Opcode::Add),
            Opcode::MultiplyAdd => Some(Opcode::MultiplySubtract),
            Opcode::MultiplySubtract => Some(Opcode::MultiplyAdd),
            _ => None,
        }
    }

    pub(crate) fn has(self, wanted: Setting) -> bool {
        self.layout().fields.iter().any(|field| matches!(field, Field::Setting(setting, _) if *setting == wanted))
    }

    /// Whether it is still under way when the next instruction starts.
    pub(crate) fn is_asynchronous(self) -> bool {
        self != Opcode::Wait && self.has(Slot)
    }
}

const CACHE: Field = Hint(7);
const SATURATE: Field = setting(Saturate, &[(6, 1)]);
const SHIFT: Field = setting(Shift, &[(39, 1), (52, 2)]);
const SUBTRACT: u128 = 1 << 27;

const ADD: &[Field] = &[SATURATE, CACHE, sum_result(44), addend(0, 44), addend(1, 44), SHIFT];
const MULTIPLY_ADD: &[Field] = &[SATURATE, CACHE, sum_result(60), factor(0, 60), factor(1, 60), addend(2, 60), SHIFT];
const BIT_FIELD: &[Field] = &[
    CACHE,
    result(60),
    integer(0, 60),
    integer(1, 60),
    integer(2, 60),
    setting(FieldWidth, &[(38, 2), (50, 2), (63, 1)]),
];
const INTEGER_UNARY: &[Field] = &[CACHE, result(44), integer(0, 44)];
const FLOAT_UNARY: &[Field] = &[SATURATE, CACHE, result(44), float(0, 44)];
const FLOAT_BINARY: &[Field] = &[SATURATE, CACHE, result(44), float(0, 44), float(1, 44)];
const HALF_BINARY: &[Field] = &[SATURATE, CACHE, half_result(44), half_float(0, 44), half_float(1, 44)];
const SHUFFLE: &[Field] = &[CACHE, result(44), integer(0, 44), integer(1, 44)];
const REDUCE: &[Field] = &[setting(Reduction, &[(38, 3), (47, 1), (28, 1)]), CACHE, result(44), integer(0, 44)];
const JUMP: &[Field] = &[Source(immediate(&[(16, 32)]).read_as(Reading::Distance))];

const LEVELS: Field = setting(Levels, &[(11, 2)]);
const INTEGER_MASK: &[Field] = &mask_change(IntegerCondition, [integer(0, 44), integer(1, 44)]);
const FLOAT_MASK: &[Field] = &mask_change(FloatCondition, [float(0, 44), float(1, 44)]);

const INTEGER_BALLOT: &[Field] = &ballot(IntegerCondition, [integer(0, 44), integer(1, 44)]);
const FLOAT_BALLOT: &[Field] = &ballot(FloatCondition, [float(0, 44), float(1, 44)]);

const fn mask_change(condition: Setting, [a, b]: [Field; 2]) -> [Field; 7] {
    [CACHE, NestingCounter, setting(Invert, &[(8, 1)]), setting(condition, &[(13, 3)]), a, b, LEVELS]
}

const fn select(condition: Setting, [a, b]: [Field; 2]) -> [Field; 7] {
    [CACHE, setting(condition, &[(61, 3)]), result(76), a, b, selected(2, 76), selected(3, 76)]
}

const fn ballot(condition: Setting, [a, b]: [Field; 2]) -> [Field; 6] {
    [CACHE, result(44), setting(Invert, &[(47, 1)]), setting(condition, &[(61, 3)]), a, b]
}

const SLOT: Field = setting(Slot, &[(30, 1)]);
const MEMORY_MASK: Field = setting(Mask, &[(52, 4)]);
const UNSIGNED: Field = setting(UnsignedIndex, &[(25, 1)]);
const MEMORY: u128 = 1 << 26 | 1 << 46 | 1 << 47;

const fn device_access(data: Field) -> [Field; 10] {
    let (format, wide) = (setting(Format, &[(7, 3), (48, 1)]), setting(Wide, &[(49, 1)]));
    let (shift, caching) = (setting(Shift, &[(42, 2)]), setting(Caching, &[(44, 2)]));
    [SLOT, format, MEMORY_MASK, wide, data, DEVICE_BASE, DEVICE_INDEX, UNSIGNED, shift, caching]
}

const fn stack_access(data: Field) -> [Field; 6] {
    [SLOT, setting(Format, &[(8, 2), (50, 2)]), MEMORY_MASK, setting(Wide, &[(49, 1)]), data, DEVICE_INDEX]
}

const WIDE: Field = setting(Wide, &[(8, 1)]);

/// An access to the memory on the core, which holds a threadgroup's memory or a tile's pixels.
const fn local_access(data: Field, base: Field, index: Field) -> [Field; 6] {
    [setting(Format, &[(24, 4)]), setting(Mask, &[(36, 4)]), WIDE, data, base, index]
}

const PIXEL_OFFSET: Field = Source(immediate(&[(28, 7), (40, 2)]));
const PIXEL_SAMPLES: Field = Source(half_if(22, number(42, 56)));

const TEXTURE: &[Field] = &[
    setting(Slot, &[(63, 1)]),
    setting(Mask, &[(48, 4)]),
    WIDE,
    Result(implied(number(9, 72), texels)),
    heap(64),
    texture(78),
    Source(half_if(62, number(56, 92)).read_as(Reading::Numbered("ss"))),
    setting(Dimension, &[(40, 3), (71, 1)]),
    Hint(22),
    Source(implied(number(16, 74), coordinates)),
    setting(LodMode, &[(52, 4)]),
    Source(implied(number(24, 76), level_of_detail)),
    Source(implied(number(80, 94), comparator_and_offset)),
    setting(NarrowCoordinates, &[(47, 1)]),
    setting(Shadow, &[(23, 1)]),
    setting(Offset, &[(91, 1)]),
    setting(Gather, &[(87, 3)]),
    setting(QueryLod, &[(31, 1)]),
    setting(Sparse, &[(70, 1)]),
    setting(ReadWrite, &[(43, 1)]),
    setting(CoherentTexel, &[(44, 1)]),
];

const fn state_store(state: Field) -> [Field; 4] {
    let heap = implied(bits(&[(59, 5)]), |_| Shape::UniformPair);
    let offset = flagged(bits(&[(26, 16)]), &[(58, 1)], &[(0, WORD), (1, Shape::Immediate)]);
    [setting(Slot, &[(16, 1)]), state, Source(heap), Source(offset)]
}

const CHANNELS: Field = setting(Channels, &[(30, 2)]);
const VARYINGS: Field = Result(implied(number(9, 56), |operation| vector(operation, channels(operation))));
const COEFFICIENTS: Field = Source(half_if(23, number(16, 58)).read_as(Reading::Numbered("cf")));
const SAMPLE: Field = Source(implied(bits(&[(32, 8)]), sample_index));
const INTERPOLATION: Field = setting(Interpolation, &[(48, 2)]);
const STORE_VARYING: &[Field] = &[Source(implied(number(9, 24), |_| WORD)), Source(half_unless(23, number(16, 26)))];
const TARGET_SAMPLES: Field = Source(half_unless(8, number(9, 24)));

opcodes! {
    // What a thread computes by itself comes first, up to `Exp2`.
    /// Sets a 16-bit register to a constant.
    MoveImmediate16 "mov_imm", 0x062, [4, 6], &[CACHE, half_result(44), Source(immediate(&[(16, 16)]))];
    /// Sets a 32-bit register to a constant.
    MoveImmediate32 "mov_imm", 0x162, [6, 8],
        &[CACHE, Result(implied(number(9, 60), |_| WORD)), Source(immediate(&[(16, 32)]))];
    /// Reads a special register.
    GetSpecial "get_sr", 0x72, [4, 4], &[CACHE, result(28), setting(SpecialRegister, &[(16, 6), (26, 2)])];

    /// Adds integers. The second may be shifted left first.
    Add "iadd", 0x0e, [8, 8], ADD;
    /// Subtracts integers. The second may be shifted left first.
    Subtract "isub", 0x0e | SUBTRACT, [8, 8], ADD;
    /// Multiplies integers and adds a third, which may be shifted left first.
    MultiplyAdd "imadd", 0x1e, [8, 8], MULTIPLY_ADD;
    /// Multiplies integers and subtracts a third, which may be shifted left first.
    MultiplySubtract "imsub", 0x1e | SUBTRACT, [8, 8], MULTIPLY_ADD;
    /// The first source, with a field of the second inserted as far up as the third says.
    InsertField "bfi", 0x002e, [8, 8], BIT_FIELD;
    /// The first source, with its low bits from a field of the second that lies as far up as the third says.
    ExtractField "bfeil", 0x802e, [8, 8], BIT_FIELD;
    /// A field of the 64 bits that the first two sources make.
    ExtractFromPair "extr", 0x002e | 1 << 26, [8, 8], BIT_FIELD;
    /// Shifts right, filling with the sign.
    ShiftRightSigned "asr", 0x802e | 1 << 26, [8, 8], &[CACHE, result(60), integer(0, 60), integer(1, 60)];
    /// Combines two sources bit by bit, by a truth table.
    Bitwise "bitop", 0x7e, [6, 6],
        &[CACHE, setting(TruthTable, &[(26, 2), (38, 2)]), result(44), integer(0, 44), integer(1, 44)];
    /// Interleaves the low 16 bits of two sources.
    Interleave "intl", 0x3e, [6, 6], &[CACHE, result(44), integer(0, 44), integer(1, 44)];
    /// Reverses the order of 32 bits.
    ReverseBits "bitrev", 0x3e | 1 << 26, [6, 6], INTEGER_UNARY;
    /// Counts the bits that are set.
    CountBits "popcount", 0x3e | 2 << 26, [6, 6], INTEGER_UNARY;
    /// The position of the highest bit that is set, or -1.
    FindHighestBit "ffs", 0x3e | 3 << 26, [6, 6], INTEGER_UNARY;
    /// Converts between an integer and a float.
    Convert "convert", 0x803e, [6, 6],
        &[CACHE, setting(Conversion, &[(16, 6)]), result(44), integer(1, 44), setting(RoundToNearest, &[(26, 1)])];
    /// Compares two integers, and gives the third source if the condition holds, else the fourth.
    IntegerSelect "icmpsel", 0x12, [8, 10], &select(IntegerCondition, [integer(0, 76), integer(1, 76)]);
    /// Compares two floats, and gives the third source if the condition holds, else the fourth.
    FloatSelect "fcmpsel", 0x02, [8, 10], &select(FloatCondition, [float(0, 76), float(1, 76)]);

    /// Adds floats, with 32 bits.
    FloatAdd "fadd32", 0x2a, [4, 6], FLOAT_BINARY;
    /// Multiplies floats, with 32 bits.
    FloatMultiply "fmul32", 0x1a, [4, 6], FLOAT_BINARY;
    /// Multiplies and adds floats with 32 bits, rounding once.
    FloatMultiplyAdd "fmadd32", 0x3a, [6, 8], &[SATURATE, CACHE, result(60), float(0, 60), float(1, 60), float(2, 60)];
    /// Adds 16-bit floats.
    HalfAdd "fadd16", 0x26, [4, 6], HALF_BINARY;
    /// Multiplies 16-bit floats.
    HalfMultiply "fmul16", 0x16, [4, 6], HALF_BINARY;
    /// Multiplies and adds 16-bit floats, rounding once.
    HalfMultiplyAdd "fmadd16", 0x36, [6, 8],
        &[SATURATE, CACHE, half_result(60), half_float(0, 60), half_float(1, 60), half_float(2, 60)];
    /// Rounds a float down to a whole number.
    Floor "floor", 0x0a, [4, 6], FLOAT_UNARY;
    /// Rounds a float up to a whole number.
    Ceiling "ceil", 0x0a | 0x10 << 28, [4, 6], FLOAT_UNARY;
    /// Rounds a float toward zero, to a whole number.
    Truncate "trunc", 0x0a | 0x20 << 28, [4, 6], FLOAT_UNARY;
    /// Rounds a float to the nearest whole number, with ties to even.
    RoundToEven "rint", 0x0a | 0x30 << 28, [4, 6], FLOAT_UNARY;
    /// One divided by a float.
    Reciprocal "rcp", 0x0a | 0x8 << 28, [4, 6], FLOAT_UNARY;
    /// One divided by the square root of a float.
    InverseRoot "rsqrt", 0x0a | 0x9 << 28, [4, 6], FLOAT_UNARY;
    /// Times its source, this is the square root even of zero and of infinity.
    InverseRootForRoot "rsqrt_special", 0x0a | 0x1 << 28, [4, 6], FLOAT_UNARY;
    /// Folds an angle of 0 to 4 quadrants into -1 to 1, keeping its sine.
    FoldAngle "sin_pt_1", 0x0a | 0xa << 28, [4, 6], FLOAT_UNARY;
    /// The sine of a folded angle, divided by the angle.
    SineOverAngle "sin_pt_2", 0x0a | 0xe << 28, [4, 6], FLOAT_UNARY;
    /// The logarithm to base 2.
    Log2 "log2", 0x0a | 0xc << 28, [4, 6], FLOAT_UNARY;
    /// Two to the power of a float.
    Exp2 "exp2", 0x0a | 0xd << 28, [4, 6], FLOAT_UNARY;
    /// The difference of a float between the right and the left thread in this row of the quad.
    DerivativeX "dfdx", 0x0a | 0x4 << 28, [4, 6], FLOAT_UNARY;
    /// The difference of a float between the lower and the upper thread in this column of the quad.
    DerivativeY "dfdy", 0x0a | 0x6 << 28, [4, 6], FLOAT_UNARY;

    /// Ends the program.
    Stop "stop", 0x88, [2, 2], &[];
    /// Jumps if any thread is running.
    JumpIfAny "jmp_exec_any", 0xc000, [6, 6], JUMP;
    /// Jumps if no thread is running.
    JumpIfNone "jmp_exec_none", 0xc020, [6, 6], JUMP;
    /// Enters so many levels of nesting, with all the threads that are running.
    PushExec "push_exec", 0x42, [6, 6], &[CACHE, NestingCounter, LEVELS];
    /// Leaves so many levels of nesting, which wakes the threads that wait there.
    PopExec "pop_exec", 0x652, [6, 6], &[CACHE, NestingCounter, LEVELS];
    /// Enters a level of nesting, in which only the threads run whose integers meet the condition.
    IfInteger "if_icmp", 0x052, [6, 6], INTEGER_MASK;
    /// Masks the running threads, and wakes those of this level whose integers meet the condition.
    ElseInteger "else_icmp", 0x252, [6, 6], INTEGER_MASK;
    /// Keeps in a loop only the threads whose integers meet the condition.
    WhileInteger "while_icmp", 0x452, [6, 6], INTEGER_MASK;
    /// Enters a level of nesting, in which only the threads run whose floats meet the condition.
    IfFloat "if_fcmp", 0x042, [6, 6], FLOAT_MASK;
    /// Masks the running threads, and wakes those of this level whose floats meet the condition.
    ElseFloat "else_fcmp", 0x242, [6, 6], FLOAT_MASK;
    /// Keeps in a loop only the threads whose floats meet the condition.
    WhileFloat "while_fcmp", 0x442, [6, 6], FLOAT_MASK;

    /// A bit for each running thread whose integers meet the condition.
    IntegerBallot "icmp_ballot", 0x32 | 1 << 48, [8, 8], INTEGER_BALLOT;
    /// A bit for each running thread whose floats meet the condition.
    FloatBallot "fcmp_ballot", 0x22 | 1 << 48, [8, 8], FLOAT_BALLOT;
    /// A bit for each running thread of the quad whose integers meet the condition.
    IntegerQuadBallot "icmp_quad_ballot", 0x32, [8, 8], INTEGER_BALLOT;
    /// A bit for each running thread of the quad whose floats meet the condition.
    FloatQuadBallot "fcmp_quad_ballot", 0x22, [8, 8], FLOAT_BALLOT;
    /// Each quad offers one thread's value, picked by the low bits of all four lane operands, active or not.
    Shuffle "simd_shuffle", 0x6f | 1 << 26, [6, 6], SHUFFLE;
    /// The value of one thread of the quad.
    QuadShuffle "quad_shuffle", 0x6f, [6, 6], SHUFFLE;
    /// The value of the quad's thread whose number differs in the given bits.
    QuadShuffleXor "quad_shuffle_xor", 0x6f | 1 << 38, [6, 6], SHUFFLE;
    /// Combines the values of the quad's running threads.
    QuadReduce "quad", 0x806f, [6, 6], REDUCE;
    /// Combines the values of all running threads.
    Reduce "simd", 0x806f | 1 << 29, [6, 6], REDUCE;
    /// Combines the values of the running threads below this one.
    ExclusiveScan "simd_prefix", 0x806f | 3 << 29, [6, 6], REDUCE;

    /// Waits for all accesses on a scoreboard slot.
    Wait "wait", 0x38, [2, 2], &[setting(Slot, &[(8, 1)])];
    /// Loads elements from an address plus an index. The result needs a `wait`.
    DeviceLoad "device_load", 0x05 | MEMORY, [8, 8], &device_access(Result(implied(number(10, 40), masked)));
    /// Stores elements at an address plus an index.
    DeviceStore "device_store", 0x45 | MEMORY, [8, 8], &device_access(Source(implied(number(10, 40), masked)));
    /// Updates a word of device memory atomically. The old value needs a `wait`.
    DeviceAtomic "atomic", 0x15 | 1 << 26 | 1 << 31 | 5 << 44, [8, 8], &[
        SLOT, setting(Atomic, &[(6, 4)]), setting(Returns, &[(47, 1)]), Result(implied(number(10, 40), old_value)),
        Source(implied(bits(&[(48, 8)]), atomic_data)), DEVICE_BASE, DEVICE_INDEX, UNSIGNED,
    ];
    /// Fills uniforms from the preamble.
    UniformStore "uniform_store", 0xc5 | 0x3d << 24 | 1 << 47, [8, 8], &[
        MEMORY_MASK, Result(implied(bits(MEMORY_INDEX), stored_uniforms)), Source(implied(number(10, 40), masked)),
    ];
    /// Loads from the thread's stack. The result needs a `wait`.
    StackLoad "stack_load", 0x35 | MEMORY, [8, 8], &stack_access(Result(implied(number(10, 40), masked)));
    /// Stores to the thread's stack.
    StackStore "stack_store", 0xb5 | MEMORY, [8, 8], &stack_access(Source(implied(number(10, 40), masked)));
    /// Grows each thread's stack by so many 32-bit words.
    StackAdjust "stack_adjust", 0x0501_00b5 | 2 << 36 | 1 << 47, [8, 8],
        &[Source(immediate(MEMORY_INDEX).read_as(Reading::Signed(16)))];
    /// Loads from the memory that the workgroup shares.
    ThreadgroupLoad "threadgroup_load", 0x69 | LONG, [8, 8],
        &local_access(Result(implied(number(9, 60), masked)), THREADGROUP_BASE, THREADGROUP_INDEX);
    /// Stores to the memory that the workgroup shares.
    ThreadgroupStore "threadgroup_store", 0x29 | LONG, [8, 8],
        &local_access(Source(implied(number(9, 60), masked)), THREADGROUP_BASE, THREADGROUP_INDEX);
    /// Updates a word of the workgroup's memory atomically.
    ThreadgroupAtomic "threadgroup_atomic", 0x19 | LONG | 1 << 36 | 1 << 47, [10, 10], &[
        setting(Atomic, &[(24, 4)]), setting(Returns, &[(38, 1)]), WIDE, Result(implied(number(9, 60), old_value)),
        Source(implied(bits(&[(64, 8)]), atomic_data)), THREADGROUP_BASE, THREADGROUP_INDEX,
    ];
    /// Waits for all threads of the workgroup.
    ThreadgroupBarrier "threadgroup_barrier", 0x68, [2, 2], &[];
    /// Orders accesses to memory or to images.
    MemoryBarrier "memory_barrier", 0xf5, [2, 2], &[setting(Barrier, &[(8, 8)])];

    /// Samples or gathers from a texture. The result needs a `wait`.
    TextureSample "texture_sample", 0x31 | 3 << 45, [8, 12], TEXTURE;
    /// Reads one texel, unfiltered. The result needs a `wait`.
    TextureLoad "texture_load", 0x71 | 3 << 45, [8, 12], TEXTURE;
    /// Writes one texel of an image.
    ImageWrite "image_write", 0xf1 | 1 << 23 | 9 << 43, [6, 8], &[
        WIDE, Source(implied(number(9, 56), |operation| vector(operation, 4))), Hint(22),
        Source(implied(number(16, 58), coordinates)), Source(half_unless(31, number(24, 60))), heap(48), texture(62),
        setting(Dimension, &[(40, 3), (55, 1)]), setting(Caching, &[(44, 2)]),
    ];
    /// Loads a texture state register from a descriptor heap.
    TextureStateStore "tex_state_store", 0xed | 1 << 20, [8, 8],
        &state_store(Source(immediate(&[(8, 7)]).read_as(Reading::Numbered("ts"))));
    /// Loads a sampler state register from a descriptor heap.
    SamplerStateStore "sampler_state_store", 0xad | 1 << 20, [8, 8],
        &state_store(Source(immediate(&[(8, 5)]).read_as(Reading::Numbered("ss"))));

    /// Interpolates varyings linearly, from their coefficient registers.
    Interpolate "iter", 0x21 | LONG, [8, 8], &[WIDE, CHANNELS, VARYINGS, COEFFICIENTS, SAMPLE, INTERPOLATION];
    /// Interpolates varyings and divides by the interpolated W.
    InterpolatePerspective "iterproj", 0x61 | LONG, [8, 8], &[
        WIDE, CHANNELS, VARYINGS, COEFFICIENTS, Source(immediate(&[(24, 6), (60, 2)]).read_as(Reading::Numbered("cf"))),
        SAMPLE, INTERPOLATION,
    ];
    /// Reads a varying's plane: its slopes along x and y, and its constant term.
    LoadCoefficients "ldcf", 0xa1 | LONG, [8, 8], &[
        WIDE, CHANNELS, Result(implied(number(9, 56), |operation| vector(operation, 3 * channels(operation)))),
        COEFFICIENTS,
    ];
    /// Writes one word of the vertex's outputs.
    StoreVarying "st_var", 0x11 | 1 << 31, [4, 4], STORE_VARYING;
    /// Writes the last word of the vertex's outputs.
    StoreLastVarying "st_var_final", 0x91 | 1 << 31, [4, 4], STORE_VARYING;
    /// Says that the vertex has no outputs.
    NoVaryings "no_var", 0x51 | 1 << 31, [4, 4], &[];
    /// Of the target samples, tests those in the second source and kills the rest.
    SampleMask "sample_mask", 0xc1, [4, 4], &[TARGET_SAMPLES, Source(half_unless(23, number(16, 26)))];
    /// Runs the tests of the target samples with this depth, stencil reference or both.
    EmitDepthStencil "zs_emit", 0x41, [4, 4],
        &[setting(DepthStencil, &[(29, 2)]), TARGET_SAMPLES, Source(implied(number(16, 26), depth_and_stencil))];
    /// Waits for earlier fragments of the same pixel.
    WaitForPixel "wait_pix", 0x48, [4, 4], &[Source(immediate(&[(8, 10)]))];
    /// Reads a sample's colour from the tile buffer.
    TileLoad "ld_tile", 0x49 | 1 << 35, [8, 8],
        &local_access(Result(implied(number(9, 60), masked)), PIXEL_OFFSET, PIXEL_SAMPLES);
    /// Writes a colour to samples in the tile buffer.
    TileStore "st_tile", 0x09, [8, 8],
        &local_access(Source(implied(number(9, 60), masked)), PIXEL_OFFSET, PIXEL_SAMPLES);
}

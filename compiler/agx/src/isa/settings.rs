//! The fields of an instruction that are not operands, and the values that they take.

use nir_ir::attribute::SamplerDim;

/// Declares a setting's values, with their encodings and their names in a listing.
macro_rules! values {
    ($(#[$doc:meta])* $name:ident { $($(#[$value_doc:meta])* $value:ident = $bits:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($(#[$value_doc])* $value = $bits,)* }

        impl $name {
            pub(crate) fn from_bits(bits: u8) -> Option<Self> {
                match bits { $($bits => Some(Self::$value),)* _ => None }
            }

            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$value => $text,)* }
            }
        }

        impl From<$name> for u8 {
            fn from(value: $name) -> u8 {
                value as u8
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Saturate,
    IntegerCondition,
    FloatCondition,
    /// Negates the condition.
    Invert,
    /// By how many levels the nesting counter moves.
    Levels,
    /// Shifts the last source left.
    Shift,
    /// The bits in a bit field, with 0 for 32.
    FieldWidth,
    /// Bit `a + 2 * b` is the result for the source bits `a` and `b`.
    TruthTable,
    Conversion,
    /// Rounds to nearest even, not toward zero.
    RoundToNearest,
    SpecialRegister,
    Reduction,
    /// The scoreboard slot that a `wait` must name before the result is used.
    Slot,
    Format,
    /// Which components to move. They are packed together in the registers.
    Mask,
    /// Vector elements take 32 bits of register, not 16.
    Wide,
    /// The index of a memory access is not sign-extended.
    UnsignedIndex,
    Caching,
    Atomic,
    /// The atomic writes the old value to a register.
    Returns,
    Barrier,
    Dimension,
    LodMode,
    /// Each coordinate has 16 bits.
    NarrowCoordinates,
    Shadow,
    /// The texture access takes packed texel offsets.
    Offset,
    Gather,
    QueryLod,
    Sparse,
    /// The texel load sees earlier image writes.
    ReadWrite,
    /// The texel load bypasses the caches.
    CoherentTexel,
    /// How many varyings to read, with 0 for 4.
    Channels,
    Interpolation,
    /// Bit 0 for depth, bit 1 for stencil.
    DepthStencil,
}

impl Setting {
    pub(super) const COUNT: usize = Setting::DepthStencil as usize + 1;
}

values!(IntegerCondition {
    Equal = 0 "ueq",
    UnsignedLess = 1 "ult",
    UnsignedGreater = 2 "ugt",
    SignedEqual = 4 "seq",
    SignedLess = 5 "slt",
    SignedGreater = 6 "sgt",
});

values!(FloatCondition {
    Equal = 0 "eq",
    Less = 1 "lt",
    Greater = 2 "gt",
    /// Also true when only the second source is NaN, as a minimum needs.
    LessOrNumber = 3 "ltn",
    GreaterOrEqual = 5 "gte",
    LessOrEqual = 6 "lte",
    GreaterOrNumber = 7 "gtn",
});

values!(Conversion {
    FromU8 = 0 "u8_to_f",
    FromS8 = 1 "s8_to_f",
    ToU16 = 4 "f_to_u16",
    ToS16 = 5 "f_to_s16",
    FromU16 = 6 "u16_to_f",
    FromS16 = 7 "s16_to_f",
    ToU32 = 8 "f_to_u32",
    ToS32 = 9 "f_to_s32",
    FromU32 = 10 "u32_to_f",
    FromS32 = 11 "s32_to_f",
});

values!(SpecialRegister {
    GroupX = 0 "threadgroup_position_in_grid.x",
    GroupY = 1 "threadgroup_position_in_grid.y",
    GroupZ = 2 "threadgroup_position_in_grid.z",
    GroupSizeX = 4 "threads_per_threadgroup.x",
    GroupSizeY = 5 "threads_per_threadgroup.y",
    GroupSizeZ = 6 "threads_per_threadgroup.z",
    SamplesLog2 = 14 "samples_log2",
    LocalX = 48 "thread_position_in_threadgroup.x",
    LocalY = 49 "thread_position_in_threadgroup.y",
    LocalZ = 50 "thread_position_in_threadgroup.z",
    LocalIndex = 51 "thread_index_in_threadgroup",
    Lane = 52 "thread_index_in_simdgroup",
    SimdGroup = 53 "simdgroup_index_in_threadgroup",
    ActiveLanesBelow = 58 "active_thread_index_in_simdgroup",
    ActiveLanes = 59 "active_threads_in_simdgroup",
    Coverage = 60 "internal_coverage_mask",
    BackFacing = 62 "backfacing",
    IsNotHelper = 63 "is_active_thread",
    GlobalX = 80 "thread_position_in_grid.x",
    GlobalY = 81 "thread_position_in_grid.y",
    GlobalZ = 82 "thread_position_in_grid.z",
    InputCoverage = 124 "input_sample_mask",
});

values!(Reduction {
    And = 0 "and",
    Or = 1 "or",
    Xor = 2 "xor",
    Add = 8 "iadd",
    SignedMin = 10 "min.s",
    SignedMax = 11 "max.s",
    UnsignedMin = 14 "min.u",
    UnsignedMax = 15 "max.u",
    FloatAdd = 16 "fadd",
    FloatMultiply = 17 "fmul",
    FloatMin = 18 "min.f",
    FloatMax = 19 "max.f",
});

values!(
    /// How elements lie in memory. All but the first three are converted to or from floats.
    Format {
        I8 = 0 "i8",
        I16 = 1 "i16",
        I32 = 2 "i32",
        F16 = 3 "f16",
        Unorm8 = 4 "u8norm",
        Snorm8 = 5 "s8norm",
        Unorm16 = 6 "u16norm",
        Snorm16 = 7 "s16norm",
        Rgb10A2 = 8 "rgb10a2",
        Srgba8 = 10 "srgba8",
        Rg11B10 = 12 "rg11b10f",
        Rgb9E5 = 13 "rgb9e5",
    }
);

values!(Caching {
    Cached = 0 "",
    Coherent = 3 "coherent",
});

values!(Atomic {
    Add = 0 "add",
    Subtract = 1 "sub",
    Exchange = 2 "xchg",
    /// Its source is a pair: the new value, then the expected one.
    CompareExchange = 3 "cmpxchg",
    UnsignedMin = 4 "umin",
    SignedMin = 5 "imin",
    UnsignedMax = 6 "umax",
    SignedMax = 7 "imax",
    And = 8 "and",
    Or = 9 "or",
    Xor = 10 "xor",
});

values!(
    /// What each one does alone is not known. They are named after the sequences that Asahi uses them in.
    Barrier {
        Unknown2 = 0x03 "unknown_2",
        Unknown1 = 0x33 "unknown_1",
        FlushToTexture = 0x40 "flush_to_texture",
        Memory1 = 0x96 "memory_1",
        Memory3 = 0x99 "memory_3",
        Memory2 = 0x9a "memory_2",
        Device1 = 0x9d "device_1",
        Device2 = 0x9e "device_2",
        Image3 = 0xa9 "image_3",
        Image1 = 0xaa "image_1",
        Image4 = 0xad "image_4",
        Image2 = 0xae "image_2",
    }
);

values!(Dimension {
    Line = 0 "tex_1d",
    LineArray = 1 "tex_1d_array",
    Plane = 2 "tex_2d",
    PlaneArray = 3 "tex_2d_array",
    Multisampled = 4 "tex_2d_ms",
    Volume = 5 "tex_3d",
    Cube = 6 "tex_cube",
    CubeArray = 7 "tex_cube_array",
    MultisampledArray = 8 "tex_2d_ms_array",
});

impl Dimension {
    /// Whether a rectangle's coordinates are normalized is up to the sampler's state.
    pub(crate) fn of(dim: SamplerDim, is_array: bool) -> Option<Self> {
        let [plain, array] = match dim {
            SamplerDim::D1 => [Self::Line, Self::LineArray],
            SamplerDim::D2 | SamplerDim::Rect => [Self::Plane, Self::PlaneArray],
            SamplerDim::Multisampled => [Self::Multisampled, Self::MultisampledArray],
            SamplerDim::D3 => [Self::Volume; 2],
            SamplerDim::Cube => [Self::Cube, Self::CubeArray],
            _ => return None,
        };
        Some(if is_array { array } else { plain })
    }

    /// The coordinates that have a gradient.
    pub(crate) fn axes(self) -> u16 {
        match self {
            Self::Line | Self::LineArray => 1,
            Self::Plane | Self::PlaneArray | Self::Multisampled | Self::MultisampledArray => 2,
            Self::Volume | Self::Cube | Self::CubeArray => 3,
        }
    }

    /// The registers of a position. The layer and the sample share the last.
    pub(crate) fn coordinates(self) -> u16 {
        self.axes() + u16::from(!matches!(self, Self::Line | Self::Plane | Self::Volume | Self::Cube))
    }
}

values!(LodMode {
    Automatic = 0 "auto_lod",
    UniformBias = 1 "auto_lod_bias",
    UniformLevel = 2 "lod_min",
    Gradients = 4 "lod_grad",
    Bias = 5 "auto_lod_bias",
    Level = 6 "lod_min",
    GradientsAndMinimum = 12 "lod_grad_min",
    BiasAndMinimum = 13 "auto_lod_bias_min",
});

values!(Gather {
    None = 0 "",
    Red = 1 "gather_r",
    Green = 3 "gather_g",
    Blue = 5 "gather_b",
    Alpha = 7 "gather_a",
});

values!(Interpolation {
    Center = 0 "center",
    ConstantSample = 1 "sample",
    Centroid = 2 "centroid",
    Sample = 3 "sample",
});

/// Truth tables of the two sources of `bitop`. Combine them with `&`, `|`, `^` and [`truth_table::not`].
pub(crate) mod truth_table {
    pub(crate) const A: u8 = 0b1010;
    pub(crate) const B: u8 = 0b1100;

    pub(crate) const fn not(table: u8) -> u8 {
        table ^ 0b1111
    }

    /// The table that gives the same result when source 0 or 1 comes inverted.
    pub(crate) const fn with_source_inverted(table: u8, source: usize) -> u8 {
        let (rows, distance) = if source == 0 { (A, 1) } else { (B, 2) };
        (table & rows) >> distance | (table & !rows) << distance
    }
}

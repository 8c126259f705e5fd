//! The columns of the opcode tables: what an opcode is, so that no code need look at its name.

/// The drivers that share a set of opcodes of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    Amd,
    Agx,
    Dxil,
    Etna,
    Intel,
    Ir3,
    Kk,
    Lvp,
    Nv,
    Pan,
    Pco,
    /// Geometry and tessellation as compute shaders, which Asahi uses too.
    Poly,
    R600,
    V3d,
    Zink,
}

/// What an intrinsic does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    Load(Memory),
    Store(Memory),
    Atomic(Memory),
    /// From the second source to the first.
    Copy(Memory),
    /// It asks about a buffer or an image, such as for its size, and doesn't touch the contents.
    Query(Memory),
    Barrier,
    /// None of these. Its signature says whether it has side effects.
    Other,
}

impl Effect {
    pub fn memory(self) -> Option<Memory> {
        match self {
            Self::Load(memory)
            | Self::Store(memory)
            | Self::Atomic(memory)
            | Self::Copy(memory)
            | Self::Query(memory) => Some(memory),
            Self::Barrier | Self::Other => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// Wherever its deref points.
    Deref,
    Ssbo,
    Ubo,
    /// Wherever its AMD buffer descriptor points.
    Buffer,
    Global,
    Shared,
    Scratch,
    TaskPayload,
    PushConstant,
    KernelInput,
    /// The shader's constant data.
    Constant,
    Uniform,
    Image,
    /// An atomic counter of OpenGL.
    Counter,
    Input,
    Output,
    Register,
    Parameter,
    /// What the preamble leaves for the main function.
    Preamble,
    /// A value that the hardware or the driver provides.
    SystemValue,
    Other,
}

/// What a source of an intrinsic is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SourceRole {
    /// What is stored, or combined with the old value.
    Data,
    /// What a compare-and-swap compares with.
    Expected,
    Deref,
    Register,
    /// Which UBO or SSBO.
    Buffer,
    /// An AMD buffer descriptor.
    Descriptor,
    /// 64 bits, perhaps as two halves.
    Address,
    /// In bytes.
    Offset,
    /// In units of 16 bytes.
    Vec4Offset,
    /// A second offset in bytes, the same in every lane.
    ScalarOffset,
    /// An index, which is multiplied by the size of an element.
    Element,
    /// A size in bytes.
    Bound,
    /// An offset in input or output slots.
    Slot,
    Vertex,
    Primitive,
    View,
    Barycentrics,
    /// An image's index.
    Image,
    /// An image's bindless handle, or its descriptor.
    Handle,
    /// Where an image's descriptor is in the heap.
    HeapOffset,
    Coord,
    Sample,
    Lod,
    /// None of these.
    Other,
}

impl SourceRole {
    /// What to call such a source.
    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "value",
            Self::Expected => "expected",
            Self::Deref => "deref",
            Self::Register => "register",
            Self::Buffer => "buffer",
            Self::Descriptor => "descriptor",
            Self::Address => "address",
            Self::Offset | Self::Vec4Offset | Self::Slot => "offset",
            Self::ScalarOffset => "scalar offset",
            Self::Element => "index",
            Self::Bound => "size",
            Self::Vertex => "vertex",
            Self::Primitive => "primitive",
            Self::View => "view",
            Self::Barycentrics => "barycentrics",
            Self::Image => "image",
            Self::Handle => "handle",
            Self::HeapOffset => "heap offset",
            Self::Coord => "coordinate",
            Self::Sample => "sample",
            Self::Lod => "lod",
            Self::Other => "source",
        }
    }
}

/// What a result depends on besides the invocation's own sources. Each kind includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lanes {
    Own,
    /// The size of the subgroup, and the invocation's place in it.
    Position,
    /// The other invocations of its quad, which must be running, if only as helpers.
    Quad,
    /// Which invocations of the subgroup are active, and their sources.
    Active,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Derivative {
    X,
    XFine,
    XCoarse,
    Y,
    YFine,
    YCoarse,
}

impl Derivative {
    pub fn is_horizontal(self) -> bool {
        matches!(self, Self::X | Self::XFine | Self::XCoarse)
    }

    /// Whether the whole quad shares one difference. An opcode that is neither fine nor coarse may be either.
    pub fn is_coarse(self) -> bool {
        matches!(self, Self::XCoarse | Self::YCoarse)
    }
}

/// When a result is the same throughout a subgroup. The text doesn't give the driver's options, so a subgroup may hold
/// several primitives, patches and views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Uniformity {
    Always,
    /// If all of its sources are, and so always if it has none.
    WithSources,
    WithFirstSource,
    Never,
}

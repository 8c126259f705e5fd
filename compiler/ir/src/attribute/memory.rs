//! Kinds of memory, and how they are accessed and ordered.

use crate::ops::AluOp;

flags! {
    /// Kinds of memory: where a variable lives, where a deref may point, or what a barrier orders.
    Mode "kinds of memory", none "0" {
        SYSTEM_VALUE = 0, "system" "Values that the hardware or the driver provides."
        UNIFORM = 1, "uniform" "Loose uniforms, samplers and textures."
        SHADER_IN = 2, "shader_in" "The shader's inputs."
        SHADER_OUT = 3, "shader_out" "The shader's outputs."
        IMAGE = 4, "image" "Storage images."
        SHADER_CALL_DATA = 5, "shader_call_data" "The payload of a ray or a callable shader."
        SHADER_CALL_DATA_IN = 6, "shader_call_data_in" "The payload that this ray-tracing shader was called with."
        SHADER_CALL_DATA_OUT = 7, "shader_call_data_out" "A payload for the shaders that this one calls."
        RAY_HIT_ATTRIB = 8, "ray_hit_attrib" "The attributes of a ray's hit."
        UBO = 9, "ubo" "Uniform buffers."
        PUSH_CONST = 10, "push_const" "Push constants."
        SSBO = 11, "ssbo" "Storage buffers."
        CONSTANT = 12, "constant" "The shader's constant data."
        TASK_PAYLOAD = 13, "task_payload" "The payload from a task shader to its mesh shaders."
        NODE_PAYLOAD = 14, "node_payload" "A payload for another node of a work graph."
        NODE_PAYLOAD_IN = 15, "node_payload_in" "The payload that this node was started with."
        PIXEL_LOCAL_IN = 16, "pixel_local_in" "Pixel local storage that is only read."
        PIXEL_LOCAL_OUT = 17, "pixel_local_out" "Pixel local storage that is only written."
        PIXEL_LOCAL = 18, "pixel_local" "Pixel local storage."
        RESOURCE_HEAP = 19, "resource_heap" "The heap of resource descriptors."
        SAMPLER_HEAP = 20, "sampler_heap" "The heap of sampler descriptors."
        SHADER_TEMP = 21, "shader_temp" "An invocation's global variables."
        FUNCTION_TEMP = 22, "function_temp" "A function's local variables."
        SHARED = 23, "shared" "The workgroup's shared memory."
        GLOBAL = 24, "global" "Memory reached by address."
    }
}

impl Mode {
    pub const TEMPORARY: Self = Self::SHADER_TEMP.union(Self::FUNCTION_TEMP);
    /// Where an OpenCL pointer with no address space may point.
    pub(crate) const GENERIC: Self = Self::TEMPORARY.union(Self::SHARED).union(Self::GLOBAL);
    /// What nothing can write while the shader runs.
    pub const READ_ONLY: Self = Self::SHADER_IN
        .union(Self::UNIFORM)
        .union(Self::SYSTEM_VALUE)
        .union(Self::CONSTANT)
        .union(Self::UBO)
        .union(Self::PUSH_CONST);
}

flags! {
    /// What is known of a memory access.
    Access "access flags" numbered, none "none" {
        COHERENT = 0, "coherent" "Other invocations may see it, or be seen by it, so it must not linger in a private cache."
        RESTRICT = 1, "restrict" "No other variable reaches this memory."
        VOLATILE = 2, "volatile" "It must happen exactly as written: never removed, merged or repeated."
        READONLY = 4, "readonly" "The memory is not written through this variable."
        WRITEONLY = 3, "writeonly" "The memory is not read through this variable."
        NON_UNIFORM = 5, "non-uniform" "The resource may differ between the invocations of a subgroup."
        REORDERABLE = 6, "reorderable" "The memory doesn't change while the shader runs, so the load may be moved or merged."
        NON_TEMPORAL = 7, "non-temporal" "The data is unlikely to be used again soon."
        INCLUDE_HELPERS = 8, "include-helpers" "Helper invocations perform it too."
        IS_SWIZZLED_AMD = 9, "is-swizzled-amd" "The buffer interleaves the lanes' elements."
        USES_FORMAT_AMD = 10, "uses-format-amd" "It converts with the format in the buffer's descriptor."
        FMASK_LOWERED_AMD = 11, "fmask-lowered-amd" "The sample index has already been looked up in the FMASK."
        SPECULATABLE = 12, "speculatable" "It is safe to run even where the shader would not have."
        CP_GE_COHERENT_AMD = 13, "cp-ge-coherent-amd" "The command processor and the geometry engine must see it."
        IN_BOUNDS = 14, "in-bounds" "It is known to be within its buffer."
        KEEP_SCALAR = 15, "keep-scalar" "It must not be merged with its neighbours into a vector access."
        SMEM_AMD = 16, "smem-amd" "It goes through AMD's scalar memory path."
        SKIP_HELPERS = 17, "skip-helpers" "Helper invocations need not perform it."
        ATOMIC = 18, "atomic" "The load or store is indivisible."
        FUSED_EU_DISABLE_INTEL = 19, "fused-eu-disable-intel" "Two fused execution units must not perform it as one."
        SPARSE = 20, "sparse" "The result ends with a residency code."
        ISTREAM_PAN = 21, "istream-pan" "The data streams within the GPU."
        ESTREAM_PAN = 22, "estream-pan" "The data streams to or from outside the GPU."
        IS_SPECULATED = 23, "is-speculated" "It has been moved to where the shader might not have performed it."
        UNPRINTED = 31, "" "Before 25.1 some flags are not printed. With only those, the value is empty."
    }
}

impl Access {
    /// The flags that promise or permit something, so that ignoring them is never wrong.
    pub const HINTS: Self = Self::RESTRICT
        .union(Self::READONLY)
        .union(Self::WRITEONLY)
        .union(Self::REORDERABLE)
        .union(Self::NON_TEMPORAL)
        .union(Self::FMASK_LOWERED_AMD)
        .union(Self::SPECULATABLE)
        .union(Self::IN_BOUNDS)
        .union(Self::KEEP_SCALAR)
        .union(Self::SMEM_AMD)
        .union(Self::SKIP_HELPERS)
        .union(Self::ISTREAM_PAN)
        .union(Self::ESTREAM_PAN)
        .union(Self::IS_SPECULATED);
}

words! {
    /// Which invocations a barrier concerns. A wider scope is greater.
    Scope "a scope" {
        None "NONE" "No scope."
        Invocation "INVOCATION" "This invocation alone."
        Subgroup "SUBGROUP" "The subgroup."
        ShaderCall "SHADER_CALL" "The invocations linked by ray-tracing calls."
        Workgroup "WORKGROUP" "The workgroup."
        QueueFamily "QUEUE_FAMILY" "All work on queues of this family."
        Device "DEVICE" "All work on the device."
    }
}

flags! {
    /// How a barrier orders memory.
    MemorySemantics "memory semantics", none "NONE" {
        ACQUIRE = 0, "ACQ" "Acquire: later accesses stay after it."
        RELEASE = 1, "REL" "Release: earlier accesses stay before it."
        MAKE_AVAILABLE = 2, "AVAILABLE" "Earlier writes become available to the scope."
        MAKE_VISIBLE = 3, "VISIBLE" "Available writes become visible to later reads."
        ARRIVE = 4, "ARRIVE" "The first half of a split barrier: the invocation arrives, and goes on."
        WAIT = 5, "WAIT" "The second half of a split barrier: it waits for all to have arrived."
    }
}

words! {
    /// How an atomic combines the old value with its source.
    AtomicOp "an atomic operation" {
        Iadd "iadd" "Adds integers."
        Isub "isub" "Subtracts integers."
        Imin "imin" "The signed minimum."
        Umin "umin" "The unsigned minimum."
        Imax "imax" "The signed maximum."
        Umax "umax" "The unsigned maximum."
        Iand "iand" "Bitwise and."
        Ior "ior" "Bitwise or."
        Ixor "ixor" "Bitwise xor."
        Xchg "xchg" "Replaces the value."
        Fadd "fadd" "Adds floats."
        Fmin "fmin" "The float minimum."
        Fmax "fmax" "The float maximum."
        Cmpxchg "cmpxchg" "Replaces the value if it equals the expected integer."
        Fcmpxchg "fcmpxchg" "Replaces the value if it equals the expected float."
        IncWrap "inc_wrap" "Adds 1, or gives 0 if the old value has reached the source."
        DecWrap "dec_wrap" "Subtracts 1, or gives the source if the old value is 0 or above the source."
        OrderedAdd "ordered_add" "Adds when it is this workgroup's turn, for streamout on GFX12."
    }
}

impl AtomicOp {
    /// The opcode that gives the new value from the old one and the source, if there is one.
    pub fn alu(self) -> Option<AluOp> {
        Some(match self {
            Self::Iadd => AluOp::iadd,
            Self::Isub => AluOp::isub,
            Self::Imin => AluOp::imin,
            Self::Umin => AluOp::umin,
            Self::Imax => AluOp::imax,
            Self::Umax => AluOp::umax,
            Self::Iand => AluOp::iand,
            Self::Ior => AluOp::ior,
            Self::Ixor => AluOp::ixor,
            Self::Fadd => AluOp::fadd,
            Self::Fmin => AluOp::fmin,
            Self::Fmax => AluOp::fmax,
            Self::Xchg | Self::Cmpxchg | Self::Fcmpxchg | Self::IncWrap | Self::DecWrap | Self::OrderedAdd => {
                return None;
            }
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Fadd | Self::Fmin | Self::Fmax | Self::Fcmpxchg)
    }

    /// Whether it takes an expected value as well as a new one.
    pub fn compares(self) -> bool {
        matches!(self, Self::Cmpxchg | Self::Fcmpxchg)
    }
}

words! {
    /// The kind of a Vulkan descriptor.
    DescriptorType "a kind of descriptor" {
        Ubo "UBO" "A uniform buffer."
        Ssbo "SSBO" "A storage buffer."
        AccelerationStructure "accel-struct" "An acceleration structure."
        Sampler "sampler" "A sampler."
        TextureAndSampler "texture+sampler" "A texture together with its sampler."
        Texture "texture" "A sampled image."
        Image "image" "A storage image."
        TextureBuffer "texture-buffer" "A uniform texel buffer."
        ImageBuffer "image-buffer" "A storage texel buffer."
        InputAttachment "input-att" "An input attachment."
        InlineUbo "inline-UBO" "A uniform block within the descriptor set."
        Unnamed "unknown" "A kind that the printer has no name for."
    }
}

words! {
    /// The kind of a resource in a descriptor heap.
    ResourceType "a kind of resource" {
        Sampler "sampler" "A sampler."
        Texture "texture" "A sampled image."
        ReadOnlyImage "RO-image" "A storage image that is only read."
        Image "RW-image" "A storage image."
        TextureAndSampler "texture+sampler" "A texture together with its sampler."
        Ubo "UBO" "A uniform buffer."
        ReadOnlySsbo "RO-SSBO" "A storage buffer that is only read."
        Ssbo "RW-SSBO" "A storage buffer."
        AccelerationStructure "accel-struct" "An acceleration structure."
        Unnamed "unknown" "A kind that the printer has no name for."
    }
}

//! All that machine code sees of the outside.

use nir_ir::attribute::{InterpMode, Location};
use nir_ir::ops::Intrinsic;

use super::fault::Fault;
use crate::interpreter::{Address, Memory};

/// The component of a lookup or a texel that tells whether a sparse image has it.
pub const RESIDENCY: u8 = 4;

/// The inputs and effects of one run. A thread is counted through all workgroups, and a wave has those in a row.
pub trait World {
    fn launch(&self) -> Launch;

    /// Whether a fragment shader's thread starts as a helper. Its outputs are dropped, but its stores count.
    fn is_helper(&self, thread: u64) -> bool;

    /// Precedes each instruction of each wave. It fails once the code has run for too long.
    fn step(&mut self, offset: u32) -> Result<(), Fault>;

    /// A word of one of an AMD shader's numbered arguments.
    fn argument(&mut self, argument: Argument, component: u8, thread: u64) -> u32;

    /// What an intrinsic without sources and indices gives.
    fn system_value(&mut self, intrinsic: Intrinsic, component: u8, thread: u64) -> u64;

    /// What `load_barycentric_pixel`, `_centroid` or `_sample` gives.
    fn barycentrics(&mut self, point: Intrinsic, mode: InterpMode, thread: u64) -> [u32; 2];

    /// What `load_barycentric_at_sample` gives.
    fn sample_barycentrics(&mut self, sample: u32, mode: InterpMode, thread: u64) -> [u32; 2];

    /// One component of a fragment input: `P0`, `P10` and `P20`, of which the value is `P0 + i P10 + j P20`. A flat input is
    /// `P0`. Each quad has a primitive of its own.
    fn parameters(&mut self, attribute: Attribute, component: u8, thread: u64) -> [u32; 3];

    /// What generic NIR reads as an input of any stage but the fragment shader.
    fn read_input(&mut self, location: Location, component: u8, thread: u64) -> u32;

    /// What the driver has put in a 16-bit uniform register. `load_preamble` gives it, unless the preamble replaces it.
    fn uniform(&mut self, half: u32) -> u16;

    /// Any other input, of one thread or of all.
    fn input(&mut self, key: Key, thread: Option<u64>, bits: u8) -> u64;

    /// The memory of one element of a buffer, whose index is 0 if the access has none. A descriptor is opaque: it has no
    /// bounds, stride or swizzle. Generic NIR's binding `n` is `Memory::Storage(n)`, also for a UBO.
    fn buffer(&mut self, descriptor: &[u32], index: u32) -> Memory;

    /// Reads up to 8 bytes. Scratch memory is the emulator's own.
    fn read(&mut self, thread: u64, address: Address, size: u8) -> u64;

    fn write(&mut self, thread: u64, address: Address, size: u8, value: u64);

    /// One component of the result, as 16 or 32 bits.
    fn sample(&mut self, lookup: &Lookup<'_>, component: u8, bits: u8) -> u64;

    fn read_texel(&mut self, thread: u64, texel: &Texel<'_>, component: u8, bits: u8) -> u64;

    /// A component that the NIR never stores to this image is one that its format lacks, and is dropped.
    fn write_texel(&mut self, thread: u64, texel: &Texel<'_>, component: u8, bits: u8, value: u64);

    /// One enabled channel of an AMD export. A compressed one has its packed words in channels 0 and 1.
    fn export(&mut self, thread: u64, target: u32, row: u32, channel: u8, value: u32);

    /// `s_sendmsg`, from the wave that has `thread`.
    fn message(&mut self, thread: u64, id: u32, payload: u32);

    /// The fragment is dropped, with its outputs.
    fn discard(&mut self, thread: u64);

    /// What generic NIR stores as an output.
    fn write_output(&mut self, location: Location, component: u8, thread: u64, bits: u8, value: u64);

    /// Any other output of a thread. The last value counts.
    fn output(&mut self, key: Key, thread: u64, bits: u8, value: u64);

    /// Whether the thread has written that [output](Self::output) yet.
    fn has_output(&self, key: Key, thread: u64) -> bool;

    /// Whether [`Self::reads`] and [`Self::writes`] are of use in this run. They lead to the first wrong instruction.
    fn is_recording(&self) -> bool;

    /// The running instruction reads a register, in any numbering, of the wave that starts with `first_thread`.
    fn reads(&mut self, register: u32, first_thread: u64);

    /// It has written a register in the lanes of a mask. There is a value for each lane of the wave, or one for all.
    fn writes(&mut self, register: u32, first_thread: u64, lanes: u64, values: &[u32]);
}

/// The threads of a run. A stage without workgroups has one of a single wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    pub groups: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// The size of a wave.
    pub lanes: u32,
}

impl Launch {
    /// How many threads a workgroup has.
    pub fn threads(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// Each workgroup's first thread and its id, in the order in which they run.
    pub fn workgroups(&self) -> impl Iterator<Item = (u64, [u32; 3])> + use<> {
        let (groups, threads) = (self.groups, u64::from(self.threads()));
        let count = groups.into_iter().map(u64::from).product();
        (0..count).map(move |index| (index * threads, crate::interpreter::coordinates(index, groups)))
    }
}

/// By the `base` of the intrinsic that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Argument {
    Scalar(u32),
    Vector(u32),
    /// A `ttmp` register.
    Trap(u32),
}

/// A fragment shader's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// As a lowered load numbers it.
    Base(u32),
    /// As a variable names it.
    Location(Location),
}

/// A kind of input or output and its number, shown as in "output word 4".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub &'static str, pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LookupKind {
    #[default]
    Sample,
    /// Of that component.
    Gather(u8),
    Lod,
    /// The width, height and depth, and as component 3 the number of levels.
    Size,
}

/// What a texture unit is asked. Whatever is absent is zero, so `lz` is a level of 0, and the size of a float is no matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lookup<'a> {
    pub kind: LookupKind,
    /// The descriptors' words. In generic NIR each is one word, with the index or the binding.
    pub texture: &'a [u32],
    pub sampler: &'a [u32],
    /// With the layer or the face last.
    pub coordinates: [f64; 4],
    /// If the level is implicit: the coordinates in lanes 0, 1 and 2 of the quad, whether those are active or not.
    pub neighbours: Option<[[f64; 4]; 3]>,
    /// For [`LookupKind::Size`], the integer's value.
    pub lod: f64,
    pub min_lod: f64,
    pub bias: f64,
    pub comparator: Option<f64>,
    /// Along x and along y.
    pub gradients: Option<[[f64; 3]; 2]>,
    /// Only the low 6 bits count.
    pub offset: [i32; 3],
}

/// What a fetch, an image access or a formatted buffer access names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Texel<'a> {
    /// As [`Lookup::texture`]. Four words are a buffer's descriptor.
    pub image: &'a [u32],
    /// With the layer, and then the sample. A buffer has just its index.
    pub coordinates: &'a [u32],
    /// For a buffer, the offset in bytes.
    pub level: u32,
}

//! Runs G13 machine code. What lies outside the shader cores is the [`Host`]'s: given buffers, or a verification's world.
//!
//! It works from the bytes alone, and shares only the opcode table with the compiler. It is stricter than the
//! hardware, so that code that would only work by luck fails here:
//!
//! - Naming a register that a load has yet to be waited for is an error, as is overfilling a scoreboard slot.
//! - So are reading a uniform that nothing wrote, and in a dispatch an access that is out of bounds or misaligned.
//! - Registers, the stack and threadgroup memory start out as garbage.
//!
//! Each group of modules below uses only those above it.

// The state.
mod datum;
mod device;
mod fault;
mod pipeline;
mod place;
mod simd_group;

// What each kind of instruction does to it.
mod arithmetic;
mod control;
mod cross_lane;
mod graphics;
mod memory;
mod textures;

// Running an instruction, a program, and a dispatch.
mod driver;
mod programs;
mod step;

pub(crate) use datum::float_bits;
pub(crate) use device::{Device, Host};
pub(crate) use driver::emulate;
pub(crate) use fault::{Fault, MissingData};
pub(crate) use pipeline::{Pipeline, Pixel, State, narrowed};
pub(crate) use place::{Place, Space};
pub(crate) use programs::{Programs, Stop};
pub(crate) use textures::{Level, Texture, TextureAccess, unpack_offset};

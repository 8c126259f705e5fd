//! The world of one run of one shader: it makes up what the shader reads, and notes what it writes.
//!
//! The rest of a comparison sees only [`Subject::run`](super::subject::Subject::run). Each group of modules below uses
//! only itself and those above it.

// The state.
mod model;
mod state;

// Each kind of input and effect.
mod arguments;
mod interpolation;
mod local_ids;
mod markers;
mod memory;
mod sampling;
mod stage_io;
mod system_values;
mod textures;

// The world of machine code, and what the NIR's instructions do in either world.
mod contact;
mod images;
mod on_hardware;
mod stand_ins;

// The interpreter's world, and the run itself.
mod run;
mod world;

//! Tests that drive the real binary, as a server over stdio and as a command.

mod aco;
mod attributes;
mod capabilities;
mod client;
mod command_line;
mod commands;
mod diff;
mod early;
mod editing;
mod equiv;
mod export;
mod gaps;
mod gotos;
mod lifecycle;
mod load;
mod mesa_passes;
mod mesa_tables;
mod pressure;
mod previews;
mod properties;
mod reduce;
mod rule;
mod server;
mod stand_in;
mod targets;
mod values;
mod verify;

const SUM: &str = include_str!("../../examples/sum.nir");

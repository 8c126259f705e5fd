//! Makes G13 code, ours or Asahi's, ready to be [checked against its NIR](nir_eval::machine::verify).

mod backend_ir;
mod constants;
mod descriptors;
mod host;
mod images;
mod primitives;
mod stand_ins;
mod textures;
mod varyings;

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use nir_backend::{Binary, Error, Stages};
use nir_eval::alu::Components;
use nir_eval::machine::{self, Call, Code, World};
use nir_ir::{Body, Op, Shader};

use crate::emulator::{Device, Fault, Pipeline, Programs, Stop};
use crate::interface::Interface;
use crate::isa::{LANES, Opcode, UNIFORM_HALVES, decode};
use crate::select::uniform_range;
use host::Verification;

/// What Asahi prints after a shader.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listing<'a> {
    pub main: &'a [u8],
    /// Empty if there is none.
    pub preamble: &'a [u8],
    /// The lines of the first dump of its own IR for the main program, which tell what constants it has put in uniforms.
    pub backend_ir: &'a [String],
}

struct Loaded {
    programs: Programs,
    interface: Interface,
    /// The halves of the uniform file that the NIR names.
    named_uniforms: FixedBitSet,
    /// By half, the constants that Asahi uploads. `None` for our own code, which needs none.
    constants: Option<BTreeMap<u16, u16>>,
}

/// Asahi's code for `shader`. A preamble's offsets follow those of the main program.
pub fn load_listing(shader: &Shader, listing: &Listing<'_>) -> Result<Box<dyn Code>, Error> {
    let body = shader.entry_point().and_then(|entry| shader.functions[entry].body.as_ref());
    let body = body.ok_or_else(|| Error::new(None, "the NIR has no function to start in"))?;
    let mut loaded = Loaded::new(shader, body, listing.main, listing.preamble)?;
    let is_main_whole = loaded.interface.falls_through() || ends_in_stop(listing.main)?;
    if !is_main_whole || (body.preamble.is_some() && !ends_in_stop(listing.preamble)?) {
        return Err(Error::new(None, "the listing is cut off"));
    }
    loaded.constants = Some(constants::recover(body, listing.backend_ir, &loaded.named_uniforms));
    Ok(Box::new(loaded))
}

/// What we have compiled of `shader`.
pub(crate) fn load(shader: &Shader, binary: &Binary) -> Result<Box<dyn Code>, Error> {
    let prepared = crate::compile::prepare(shader, &mut Stages::default())?;
    Ok(Box::new(Loaded::new(shader, prepared.main(), &binary.code, &binary.preamble)?))
}

fn ends_in_stop(mut code: &[u8]) -> Result<bool, Error> {
    let mut last = None;
    while !code.is_empty() {
        let (instruction, length) = decode(code).ok_or_else(|| {
            let bytes: String = code.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
            Error::new(None, format!("the instruction that starts with {bytes} is not known"))
        })?;
        (last, code) = (Some(instruction.operation.opcode), &code[length..]);
    }
    Ok(last == Some(Opcode::Stop))
}

impl Loaded {
    /// `lowered` is the shader's main function as it was selected from.
    fn new(shader: &Shader, lowered: &Body, main: &[u8], preamble: &[u8]) -> Result<Self, Error> {
        let interface = Interface::of(lowered, &shader.header)?;
        let mut named_uniforms = FixedBitSet::with_capacity(UNIFORM_HALVES);
        for (_, body) in shader.bodies() {
            let halves = body.instrs().filter_map(|instr| uniform_range(body, instr)).flatten();
            named_uniforms
                .extend(halves.filter_map(|half| usize::try_from(half).ok().filter(|&it| it < UNIFORM_HALVES)));
        }

        let programs = Programs::new(main, preamble, interface.falls_through());
        Ok(Self { programs, interface, named_uniforms, constants: None })
    }
}

impl Code for Loaded {
    fn run(&self, world: &mut dyn World) -> Result<(), machine::Fault> {
        let launch = world.launch();
        let mut host = Verification { world, code: self, buffers: Vec::new() };
        let outcome = self.programs.run(&mut Device::new(&mut host, launch.workgroup_size), launch.groups);
        outcome.map_err(|Stop { offset, fault, .. }| {
            let (at, reason) = (offset as u32, self.programs.explain(offset, &fault));
            match fault {
                Fault::World(fault) => fault,
                Fault::NoStop | Fault::NotWaitedFor { .. } | Fault::SlotOverflow(_) | Fault::NotW => {
                    machine::Fault::wrong(at, reason)
                }
                Fault::Missing(_) if self.constants.is_none() => machine::Fault::wrong(at, reason),
                _ => machine::Fault::unsupported(at, reason),
            }
        })
    }

    fn describe(&self, offset: u32) -> Option<String> {
        if offset as usize == self.programs.hand_over_offset() {
            return Some("the export to the next shader part".into());
        }
        self.programs.instruction(offset as usize).map(|(instruction, _)| instruction.to_string())
    }

    fn lanes(&self) -> Option<u32> {
        Some(LANES as u32)
    }

    fn has_only_fine_derivatives(&self) -> bool {
        true
    }

    fn assumptions(&self) -> Vec<String> {
        let has_constants = self.constants.as_ref().is_some_and(|constants| !constants.is_empty());
        let assumption = "Asahi uploads the NIR's constants to the uniforms that its own IR reads in their place";
        has_constants.then(|| assumption.to_owned()).into_iter().collect()
    }

    fn stand_in(&self, call: &Call<'_>, world: &mut dyn World) -> Result<Option<Components>, machine::Fault> {
        let mut pipeline = Pipeline { world, interface: &self.interface };
        let result = match call.op() {
            Op::Tex(tex) => textures::stand_in(call, tex, &mut pipeline),
            Op::Intrinsic(intrinsic, indices) if images::is_access(*intrinsic) => {
                images::stand_in(call, *intrinsic, indices, &mut pipeline)
            }
            _ => return Ok(stand_ins::stand_in(call, &mut pipeline)),
        };
        let reason = || format!("this form of `{}` is not modelled on this hardware", call.op().name());
        result.map(Some).ok_or_else(|| machine::Fault::unsupported(None, reason()))
    }
}

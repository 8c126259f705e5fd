//! Instruction selection: from prepared NIR to machine IR, in one walk.
//!
//! Each component of a NIR value becomes a [`Source`]. It is in SGPRs if the scalar ALU could make it, which is only
//! ever so for a uniform value, and otherwise in VGPRs. A boolean is a lane mask.

mod address;
mod alu;
mod atomics;
mod barrier;
mod barycentrics;
mod capabilities;
mod conditional;
mod counters;
mod cube;
mod dual_source;
mod exports;
mod float;
mod gap;
mod handled;
mod image;
mod inputs;
mod integer;
mod interlock;
mod interpolate;
mod intrinsics;
mod jumps;
mod loops;
mod matrix;
mod memory;
mod old_primitives;
mod outputs;
mod packed;
mod phis;
mod rays;
mod reduce;
mod refusal;
mod rings;
mod sampling;
mod slots;
mod subgroup;
mod texel;
mod texture;
mod typed;
mod walk;
mod waterfall;
mod whole_quad;

use cranelift_entity::SecondaryMap;
use nir_backend::{Error, Prepared, Source};
use nir_ir::analysis::Divergence;
use nir_ir::{Body, Instr, Op, Shader, Shape, Stage, Value};

use crate::abi::{Abi, FloatMode, Half, Launch, Outlet, Placement, StartingLanes, only_truncates_halves};
use crate::builder::{Builder, Sources};
use crate::isa::Opcode::{s_denorm_mode, s_endpgm, s_round_mode};
use crate::isa::{Generation, Wait};
use crate::machine::{Program, constant};
pub(crate) use capabilities::Rdna;
use refusal::Refusal;

struct Selector<'a> {
    nir: &'a Prepared,
    shader: &'a Shader,
    body: &'a Body,
    stage: Stage,
    mode: FloatMode,
    abi: Abi,
    divergence: Divergence,
    code: Builder,
    /// The components of each value that has been selected.
    values: SecondaryMap<Value, smallvec::SmallVec<[Source; 1]>>,
    walk: walk::Walk,
    jumps: jumps::Jumps,
    phis: phis::Phis,
    helpers: whole_quad::Helpers,
    outputs: outputs::Outputs,
    emitter: Option<rings::Emitter>,
}

pub(crate) fn select(
    nir: &Prepared,
    generation: Generation,
    placement: Option<Placement>,
) -> Result<(Program, Launch), Error> {
    let (shader, body) = (&nir.shader, nir.main());
    let abi = Abi::new(nir, generation, placement)?;
    let stage = abi.stage();
    let divergence = Divergence::new(shader, body);
    let mut code = Builder::new(generation, abi.launch.wave);
    // The entry block gets the arguments, once it is known which are read.
    code.continue_in_new_block();
    let mut selector = Selector {
        nir,
        shader,
        body,
        stage,
        mode: FloatMode::new(nir.float_mode)?,
        abi,
        walk: walk::Walk::default(),
        jumps: jumps::Jumps::new(body, &mut code),
        phis: phis::Phis::new(body, &divergence, generation),
        helpers: whole_quad::Helpers::new(&shader.header, body, stage, generation)?,
        divergence,
        code,
        values: SecondaryMap::with_capacity(body.instr_capacity()),
        outputs: outputs::Outputs::new(nir.has_second_source && generation > Generation::Rdna2),
        emitter: None,
    };
    let starting_lanes = selector.prologue();
    selector.walk()?;
    nir.end_selection()?;
    selector.epilogue(starting_lanes);
    selector.phis.add_to(&mut selector.code.program);
    // As under ACO. A compute shader's bare code runs in the usual mode.
    if stage == Stage::Fragment && selector.mode == FloatMode::DEFAULT && only_truncates_halves(&selector.code.program)
    {
        selector.abi.launch.truncates_halves = true;
        selector.note("A wave starts with 16-bit floats rounding toward zero.".into());
    }
    let launch = selector.abi.place_arguments(&mut selector.code)?;
    Ok((selector.code.program, launch))
}

impl Selector<'_> {
    /// Gives the lanes that run the shader.
    fn prologue(&mut self) -> Source {
        if self.mode.denormals != FloatMode::DEFAULT.denormals {
            self.code.emit(s_denorm_mode.immediate(self.mode.denormals.into()), None, &[]);
        }
        if self.mode.rounding != FloatMode::DEFAULT.rounding {
            self.code.emit(s_round_mode.immediate(self.mode.rounding.into()), None, &[]);
        }
        let (duties, all_lanes) = (self.abi.launch.duties, self.code.boolean(true));
        if duties.awaits_first_half {
            self.code.meet_other_waves();
        }
        let threads = self.abi.launch.local_size.iter().product::<u32>();
        match duties.lanes {
            StartingLanes::Launched if threads > 0 && threads % self.code.wave.lanes() == 0 => {
                self.code.assume_active(all_lanes)
            }
            StartingLanes::Launched => self.code.read_active(),
            StartingLanes::All => self.code.activate(all_lanes),
            StartingLanes::Counted(shift) => {
                let info = self.abi.merged_wave_info(&mut self.code);
                let lanes = self.code.first_lanes(info, shift);
                self.code.activate(lanes);
                self.skip_rest_if_no_lanes();
            }
        }
        self.enter_whole_quad_mode();
        self.code.program.copy(self.jumps.running, self.code.active.mask);
        if self.stage == Stage::Geometry && duties.outlet == Outlet::Rings {
            self.start_emitting();
        }
        self.code.active.mask
    }

    fn epilogue(&mut self, starting_lanes: Source) {
        self.code.program.line = None;
        if let Some(halted) = self.jumps.halted {
            self.walk.region_end.take().into_iter().chain([halted]).for_each(|block| self.code.continue_in(block));
            self.code.activate(starting_lanes);
        }
        if self.abi.launch.duties.half == Some(Half::First) {
            self.code.wait(Wait::MEMORY);
        }
        self.export_outputs();
        if !self.outputs.has_exported && self.may_have_discarded() {
            self.export_nothing();
        }
        // Only a fragment shader has more to do if no lane is left.
        if let Some(no_lanes_left) = self.walk.region_end.take_if(|_| self.stage != Stage::Fragment) {
            self.code.continue_in(no_lanes_left);
        }
        self.code.emit(s_endpgm, None, &[]);
        self.code.reached = [false; 2];
        if let Some(no_lanes_left) = self.walk.region_end.take() {
            self.code.start(no_lanes_left);
            self.export_nothing();
            self.code.emit(s_endpgm, None, &[]);
        }
    }

    fn instruction(&mut self, instr: Instr) -> Result<(), Error> {
        let (nir, body) = (self.nir, self.body);
        if !nir.selects(body, instr, || self.define(instr).map_err(|refusal| refusal.at(body, instr)))? {
            self.gap(instr);
        }
        Ok(())
    }

    fn define(&mut self, instr: Instr) -> Result<(), Refusal> {
        let shape = self.body.shape(instr);
        self.code.program.line = self.body[instr].line;
        let components = match self.body.op(instr) {
            Op::If | Op::Jump(_) => return Ok(()),
            Op::Phi if self.phis.is_at_merge(instr) => return Ok(()),
            // An arm has one way in, and the entry block none.
            Op::Phi if self.body.sources(instr).len() == 1 => self.source_components(instr, 0),
            Op::Const(components) => components.iter().map(|&bits| self.constant(shape, bits)).collect(),
            Op::Undef | Op::Phi => {
                (0..shape.components).map(|_| Source::Undefined { size: self.size_of(shape) }).collect()
            }
            Op::Alu(op, flags) => self.alu(instr, *op, *flags)?,
            Op::Intrinsic(intrinsic, indices) => {
                self.with_uniform_resources(instr, |it| it.intrinsic(instr, *intrinsic, indices))?
            }
            Op::Tex(tex) => self.with_uniform_resources(instr, |it| it.texture(instr, tex))?,
            Op::Deref(_) => self.deref(instr),
            _ => return Err(Refusal::Opcode),
        };
        self.code.exact = false;
        if let Some(opcode) = self.code.lacking.take() {
            return Err(Refusal::form(format_args!("in a form that needs `{}`", opcode.name())));
        }
        let has_size = |&component: &Source| {
            self.code.program.size_of(component) == self.size_of(shape)
                && !(shape.bits == 1 && self.code.is_vector(component))
        };
        if components.len() != shape.components.into() || !components.iter().all(has_size) {
            return Err(Refusal::form(format_args!("with a result of size {shape}")));
        }
        self.values[instr] = components.into_iter().collect();
        Ok(())
    }

    /// The registers of one component.
    fn size_of(&self, shape: Shape) -> u8 {
        if shape.bits == 1 { self.code.wave.mask_size() } else { shape.bits.div_ceil(32) }
    }

    fn constant(&self, shape: Shape, bits: u64) -> Source {
        match shape.bits {
            1 => self.code.boolean(bits != 0),
            64 => Source::Constant { bits, size: 2 },
            // The upper bits of a narrow value are ours to choose, and with these it is an inline constant.
            _ if (-16..0).contains(&shape.signed(bits)) => constant(shape.signed(bits) as u32),
            _ => constant(bits as u32),
        }
    }

    fn components(&self, value: Value) -> Sources {
        Sources::from_slice(&self.values[value])
    }

    fn source_components(&self, instr: Instr, index: usize) -> Sources {
        self.components(self.body.source(instr, index))
    }

    /// The first component of a source.
    fn source(&self, instr: Instr, index: usize) -> Source {
        self.values[self.body.source(instr, index)][0]
    }

    fn source_bits(&self, instr: Instr, index: usize) -> u8 {
        self.body.shape(self.body.source(instr, index)).bits
    }

    /// The components of a source that must be 32 bits wide.
    fn words(&self, instr: Instr, index: usize) -> Result<Sources, Refusal> {
        match self.source_bits(instr, index) {
            32 => Ok(self.source_components(instr, index)),
            bits => Err(Refusal::form(format_args!("with {bits} bits in source {index}"))),
        }
    }

    fn word(&self, instr: Instr, index: usize) -> Result<Source, Refusal> {
        Ok(self.words(instr, index)?[0])
    }

    /// The first source as a lane mask. Where booleans have been lowered to integers, any but zero is true.
    fn condition(&mut self, instr: Instr) -> Result<Source, Refusal> {
        if self.source_bits(instr, 0) == 1 {
            return Ok(self.source(instr, 0));
        }
        Ok(self.code.is_not_zero(self.word(instr, 0)?))
    }

    fn is_within_construct(&self, instr: Instr) -> bool {
        !whole_quad::is_outermost(self.body, instr)
    }

    /// Tells the driver something in the listing's opening comments, once.
    fn note(&mut self, note: String) {
        if !self.abi.launch.notes.contains(&note) {
            self.abi.launch.notes.push(note);
        }
    }
}

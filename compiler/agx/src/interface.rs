//! What a shader's registers and numbered slots stand for, as its NIR tells. Code cannot be run without knowing it.

use std::collections::{BTreeMap, BTreeSet};

use nir_backend::Error;
use nir_ir::attribute::{FragResult, IoSemantics, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{HeaderKey, Kind, TexSource};
use nir_ir::{Body, Header, Indices, Instr, Op, Shape, Stage};

use crate::abi;
use crate::isa::{REGISTER_HALVES, Span};
use crate::records::{Access, Records};
use crate::select::coefficients::{Coefficients, Input, Scalar, Slot, is_varying, kind_of, semantics};
use crate::select::samples::shades_each_sample;

const COMPONENTS: u8 = 4;

/// What a register holds at the start or at the end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    SystemValue(Intrinsic, u8),
    /// A value that passes from one of the driver's shader parts to the next.
    Exported,
    /// A component of one of generic NIR's inputs or outputs.
    Varying(Location, u8),
    /// The bit of the sample that is being shaded.
    ActiveSample,
}

#[derive(Default)]
pub(crate) struct Interface {
    pub is_fragment: bool,
    pub inputs: Vec<(Span, Content)>,
    pub outputs: Vec<(Span, Content)>,
    /// By coefficient register.
    pub coefficients: Vec<Scalar>,
    /// The location of each four words that a vertex shader of generic NIR stores.
    pub varyings: Vec<Slot>,
    /// The varyings that have 16 bits in the NIR, and a word between the stages.
    pub narrow: BTreeMap<Scalar, Kind>,
    /// Whether uniforms say which words a vertex shader stores.
    pub has_linked_varyings: bool,
    /// Whether an atomic's index is to be taken without a sign.
    pub has_unsigned_atomics: bool,
    /// Whether a prolog runs the shader once for each sample, and so has set up the nesting counter.
    pub is_in_sample_loop: bool,
    /// Whether the NIR discards whole fragments, and not samples as Asahi's does.
    pub discards: bool,
    /// Whether generic NIR is run for one sample at a time.
    pub shades_each_sample: bool,
    /// Whether the NIR names its own descriptor heaps, so that there is no texture table.
    pub has_heaps: bool,
    /// A stand-in isn't told the projectors of its neighbours, so the made-up textures must then ignore those threads.
    pub has_projectors: bool,
    /// Whether the NIR reads its constant data as global memory.
    pub has_constant_pointer: bool,
    pub records: Option<Records>,
    pub has_triangle_domain: bool,
    /// The state register of the NIR's sampler 0.
    pub first_sampler: u32,
}

impl Interface {
    /// `body` is the main function, with its inputs and outputs lowered.
    pub(crate) fn of(body: &Body, header: &Header) -> Result<Self, Error> {
        let mut interface = Self {
            is_fragment: header.stage() == Some(Stage::Fragment),
            is_in_sample_loop: header.flag(HeaderKey::uses_sample_shading).known() == Some(true),
            shades_each_sample: shades_each_sample(body),
            records: Records::of(body, header)?,
            has_triangle_domain: has_triangle_domain(header) == Some(true),
            ..Self::default()
        };
        if interface.shades_each_sample {
            interface.inputs.push((Span { first: abi::SAMPLE_MASK, halves: 1 }, Content::ActiveSample));
        }
        if interface.is_fragment {
            interface.coefficients = Coefficients::assign(body)?.scalars();
        }
        let mut slots = BTreeSet::new();
        for instr in body.instrs() {
            match body.op(instr) {
                Op::Tex(_) if body.tex_source(instr, TexSource::backend1).is_none() => {
                    interface.first_sampler = abi::FIRST_SAMPLER_STATE;
                    interface.has_projectors |= body.tex_source(instr, TexSource::projector).is_some();
                }
                Op::Intrinsic(intrinsic, indices) => interface
                    .note(body, instr, (*intrinsic, indices), &mut slots)
                    .ok_or_else(|| Error::at(body, instr, "has a place or a size that cannot be verified"))?,
                _ => {}
            }
        }
        let is_load_constant = |&instr: &Instr| body.op(instr).intrinsic() == Some(load_constant);
        if let Some(load) = body.instrs().find(is_load_constant).filter(|_| interface.has_constant_pointer) {
            return Err(Error::at(body, load, "cannot be verified together with `load_constant_base_ptr`"));
        }
        if !slots.is_empty() {
            slots.remove(&Slot::POSITION);
            interface.varyings = [Slot::POSITION].into_iter().chain(slots).collect();
        }
        Ok(interface)
    }

    /// Whether one of the driver's shader parts follows, so that the code need not stop.
    pub(crate) fn falls_through(&self) -> bool {
        self.is_fragment || !self.outputs.is_empty()
    }

    fn note(
        &mut self,
        body: &Body,
        instr: Instr,
        (intrinsic, indices): (Intrinsic, &Indices),
        slots: &mut BTreeSet<Slot>,
    ) -> Option<()> {
        let base = || u16::try_from(indices.base().known()?).ok();
        let component = || u8::try_from(indices.component().or_if_absent(0).ok()?).ok().filter(|&it| it < COMPONENTS);
        let (word, result) = (Shape::scalar(32), body.shape(instr));
        let system_value = |intrinsic| move |component| Content::SystemValue(intrinsic, component);
        if let Some(stage) = self.records.as_ref().map(|records| records.stage) {
            if stage == Stage::TessEvaluation {
                add(&mut self.inputs, abi::VERTEX_ID, word, system_value(load_primitive_id))?;
            }
            if Access::of(stage, body, instr).ok()?.is_some() || intrinsic == load_primitive_id {
                return Some(());
            }
        }
        match intrinsic {
            _ if self.is_fragment && is_varying(intrinsic) => {
                let scalars = Input::of(body, instr, indices).ok()?.scalars().into_iter();
                self.narrow.extend(scalars.filter(|_| result.bits == 16).map(|scalar| (scalar, kind_of(indices))));
            }
            load_vertex_id | load_primitive_id => add(&mut self.inputs, abi::VERTEX_ID, word, system_value(intrinsic))?,
            load_instance_id => add(&mut self.inputs, abi::INSTANCE_ID, word, system_value(intrinsic))?,
            load_tess_coord | load_tess_coord_xy => {
                add(&mut self.inputs, abi::TESS_COORD, Shape::new(32, 2), system_value(load_tess_coord_xy))?
            }
            load_vertex_id_zero_base => {
                add(&mut self.inputs, abi::VERTEX_ID_ZERO_BASE, word, system_value(intrinsic))?;
                add(&mut self.inputs, abi::VERTEX_ID, word, system_value(load_vertex_id))?;
            }
            load_exported_agx => add(&mut self.inputs, base()?, result, |_| Content::Exported)?,
            export_agx => add(&mut self.outputs, base()?, body.shape(body.source(instr, 0)), |_| Content::Exported)?,
            load_input => {
                let (io, first) = (indices.io_semantics().known()?, component()?);
                for slot in 0..reach(body, body.source(instr, 0), io) {
                    let location = io.location.named(Stage::Vertex, false).plus(slot.into())?;
                    let start = base()?.checked_add(slot.into())?.checked_mul(8)?;
                    let register = start.checked_add(abi::ATTRIBUTES + 2 * u16::from(first))?;
                    let words = Shape::new(32, result.components);
                    add(&mut self.inputs, register, words, |position| Content::Varying(location, first + position))?;
                }
            }
            store_output => {
                let numbered = if self.is_fragment { Location::RenderTarget(0) } else { Location::Var(0) };
                let (io, shape) = (semantics(indices, numbered).ok()?, body.shape(body.source(instr, 0)));
                let written = indices.wrmask().known();
                for slot in 0..reach(body, body.source(instr, 1), io) {
                    let io = IoSemantics { location: io.location.plus(slot.into())?, ..io };
                    for position in (0..shape.components).filter(|&it| written.is_none_or(|mask| mask.contains(it))) {
                        self.note_output(io, component()? + position, (kind_of(indices), shape.bits), slots)?;
                    }
                }
            }
            bindless_image_agx => self.has_heaps = true,
            load_constant_base_ptr => self.has_constant_pointer = true,
            store_uvs_agx => self.has_linked_varyings |= body.constant(body.source(instr, 1)).is_none(),
            global_atomic_agx | global_atomic_swap_agx => {
                self.has_unsigned_atomics |= !indices.sign_extend().known()?
            }
            discard | discard_if | demote | demote_if | terminate | terminate_if => self.discards = true,
            _ => {}
        }
        Some(())
    }

    fn note_output(
        &mut self,
        io: IoSemantics,
        component: u8,
        (kind, bits): (Kind, u8),
        slots: &mut BTreeSet<Slot>,
    ) -> Option<()> {
        if !self.is_fragment {
            slots.insert(Slot::of(io)?);
            self.narrow.extend((bits == 16).then_some(((Slot::of(io)?, component), kind)));
            return Some(());
        }
        let (register, bits) = match io.location {
            Location::RenderTarget(target) => (abi::colour(target.into(), component, bits / 16), bits),
            Location::Result(FragResult::Depth) if bits == 32 => (abi::DEPTH, bits),
            Location::Result(FragResult::Stencil) => (abi::STENCIL, 16),
            Location::Result(FragResult::SampleMask) => (abi::SAMPLE_MASK, 16),
            _ => return None,
        };
        add(&mut self.outputs, register, Shape::scalar(bits), |_| Content::Varying(io.location, component))
    }
}

/// Whether a patch is tessellated as a triangle. `None` if only the control shader says.
pub(crate) fn has_triangle_domain(header: &Header) -> Option<bool> {
    const UNSPECIFIED: u32 = 0;
    const TRIANGLES: u32 = 1;
    header.count(HeaderKey::primitive_mode).known().filter(|&mode| mode != UNSPECIFIED).map(|mode| mode == TRIANGLES)
}

/// How many slots an access may reach. Preparation has made a constant `offset` part of the location.
fn reach(body: &Body, offset: nir_ir::Value, io: IoSemantics) -> u8 {
    if body.constant(offset).is_some() { 1 } else { io.slots.max(1) }
}

/// The registers of each component of a value.
pub(crate) fn spans(first: u16, shape: Shape) -> impl Iterator<Item = Span> {
    let halves = u16::from(shape.bits.div_ceil(16));
    (0..u16::from(shape.components)).map(move |index| Span { first: first.saturating_add(index * halves), halves })
}

/// `None` if the value is not within the register file.
fn add(registers: &mut Vec<(Span, Content)>, first: u16, shape: Shape, content: impl Fn(u8) -> Content) -> Option<()> {
    for (component, span) in (0..).zip(spans(first, shape)) {
        if span.range().end > REGISTER_HALVES {
            return None;
        }
        if !registers.contains(&(span, content(component))) {
            registers.push((span, content(component)));
        }
    }
    Some(())
}

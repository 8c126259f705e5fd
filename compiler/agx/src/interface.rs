//! What a shader's registers and numbered slots stand for, as its NIR tells. Code cannot be run without knowing it.

use std::collections::BTreeSet;

use nir_backend::Error;
use nir_ir::attribute::{FragResult, Location};
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{HeaderKey, TexSource};
use nir_ir::{Body, Header, Indices, Instr, Op, Shape, Stage};

use crate::abi;
use crate::isa::{REGISTER_HALVES, Span};
use crate::select::coefficients::{Coefficients, Scalar, Slot, semantics};

const COMPONENTS: u8 = 4;

/// What a register holds at the start or at the end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    SystemValue(Intrinsic, u8),
    /// A value that passes from one of the driver's shader parts to the next.
    Exported,
    /// A component of one of generic NIR's inputs or outputs.
    Varying(Location, u8),
}

#[derive(Default)]
pub(crate) struct Interface {
    pub is_fragment: bool,
    pub inputs: Vec<(Span, Content)>,
    pub outputs: Vec<(Span, Content)>,
    /// By coefficient register.
    pub coefficients: Vec<Scalar>,
    /// The location of each four words that a vertex shader of generic NIR stores.
    pub varyings: Vec<Location>,
    /// Whether uniforms say which words a vertex shader stores.
    pub has_linked_varyings: bool,
    /// Whether an atomic's index is to be taken without a sign.
    pub has_unsigned_atomics: bool,
    /// Whether a prolog runs the shader once for each sample, and so has set up the nesting counter.
    pub is_in_sample_loop: bool,
    /// Whether the NIR discards whole fragments, and not samples as Asahi's does.
    pub discards: bool,
    /// The state register of the NIR's sampler 0.
    pub first_sampler: u32,
}

impl Interface {
    /// `body` is the main function, with its inputs and outputs lowered.
    pub(crate) fn of(body: &Body, header: &Header) -> Result<Self, Error> {
        let mut interface = Self {
            is_fragment: header.stage() == Some(Stage::Fragment),
            is_in_sample_loop: header.flag(HeaderKey::uses_sample_shading).known() == Some(true),
            ..Self::default()
        };
        if interface.is_fragment {
            interface.coefficients = Coefficients::assign(body)?.scalars();
        }
        let mut slots = BTreeSet::new();
        for instr in body.instrs() {
            match body.op(instr) {
                Op::Tex(_) if body.tex_source(instr, TexSource::backend1).is_none() => {
                    interface.first_sampler = abi::FIRST_SAMPLER_STATE;
                }
                Op::Intrinsic(intrinsic, indices) => interface
                    .note(body, instr, (*intrinsic, indices), &mut slots)
                    .ok_or_else(|| Error::at(body, instr, "has a place or a size that cannot be verified"))?,
                _ => {}
            }
        }
        if !slots.is_empty() {
            slots.remove(&Slot::POSITION);
            interface.varyings = [Slot::POSITION].into_iter().chain(slots).map(|slot| slot.location).collect();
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
        match intrinsic {
            load_vertex_id | load_primitive_id => add(&mut self.inputs, abi::VERTEX_ID, word, system_value(intrinsic))?,
            load_instance_id => add(&mut self.inputs, abi::INSTANCE_ID, word, system_value(intrinsic))?,
            load_tess_coord_xy => add(&mut self.inputs, abi::TESS_COORD, result, system_value(intrinsic))?,
            load_vertex_id_zero_base => {
                add(&mut self.inputs, abi::VERTEX_ID_ZERO_BASE, word, system_value(intrinsic))?;
                add(&mut self.inputs, abi::VERTEX_ID, word, system_value(load_vertex_id))?;
            }
            load_exported_agx => add(&mut self.inputs, base()?, result, |_| Content::Exported)?,
            export_agx => add(&mut self.outputs, base()?, body.shape(body.source(instr, 0)), |_| Content::Exported)?,
            load_input if !self.is_fragment => {
                let (location, first) = (indices.io_semantics().known()?.location, component()?);
                let location = location.named(Stage::Vertex, false);
                let register = base()?.checked_mul(8)?.checked_add(abi::ATTRIBUTES + 2 * u16::from(first))?;
                add(&mut self.inputs, register, result, |position| Content::Varying(location, first + position))?;
            }
            store_output if !self.is_fragment => {
                slots.insert(Slot::of(semantics(indices, Location::Var(0)).ok()?.location)?);
            }
            store_output => {
                let (location, first) = (semantics(indices, Location::RenderTarget(0)).ok()?.location, component()?);
                let register = match location {
                    Location::RenderTarget(target) => abi::COLOURS + 8 * u16::from(target) + 2 * u16::from(first),
                    Location::Result(FragResult::Depth) => abi::DEPTH,
                    // The epilog takes fewer bits of the others than the NIR stores.
                    _ => return None,
                };
                let shape = body.shape(body.source(instr, 0));
                add(&mut self.outputs, register, shape, |position| Content::Varying(location, first + position))?;
            }
            store_uvs_agx => self.has_linked_varyings |= body.constant(body.source(instr, 1)).is_none(),
            global_atomic_agx | global_atomic_swap_agx => {
                self.has_unsigned_atomics |= !indices.sign_extend().known()?
            }
            discard | discard_if | demote | demote_if | terminate | terminate_if => self.discards = true,
            _ => {}
        }
        Some(())
    }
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

//! What the NIR's instructions do on hardware, where the interpreter leaves them to the world.
//!
//! Each comes down to the calls that an emulator makes. One that nothing here knows stops the run, for no code could agree
//! with a made-up meaning.

use nir_ir::attribute::IoFlags;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::{Effect, SourceRole};
use nir_ir::{Indices, Op, Stage};

use super::contact::Contact;
use super::model::Model;
use super::state::Trial;
use crate::alu::Components;
use crate::equiv::hardware::{Attribute, Call, World, read_by};
use crate::equiv::varyings::Slot;
use crate::interpreter::{Address, Memory, Outcome, Problem, Site};

/// The flag of an export whose channels are halves.
const COMPRESSED: u32 = 1;
const CHANNELS: u8 = 4;

impl Trial<'_, '_> {
    /// The neighbours' coordinates follow the `arguments` of a texture instruction that takes derivatives.
    pub(super) fn stand_in_on_hardware(
        &mut self,
        site: Site<'_>,
        arguments: &[Components],
        is_helper: bool,
    ) -> Outcome<Components> {
        let Site { body, instr, thread, .. } = site;
        let (arguments, neighbours) = arguments.split_at(body.srcs(instr).len().min(arguments.len()));
        let call = Call { body, instr, thread, arguments, neighbours };
        let code = self.hardware().code;
        let mut contact = Contact { trial: self, site, is_silent: is_helper };
        let own = code.stand_in(&call, &mut contact).map_err(|fault| Problem::cannot(fault.reason))?;
        if let Some(result) = own.or_else(|| contact.stand_in(&call)) {
            return Ok(result);
        }
        match self.model(site) {
            Model::Varying(..) | Model::Barycentrics(..) | Model::SystemValue(_) => {
                Ok(self.stand_in(site, arguments, is_helper))
            }
            _ => Err(Problem::cannot(format!("what `{}` does on hardware is not modelled", call.op().name()))),
        }
    }
}

impl Contact<'_, '_, '_> {
    fn stand_in(&mut self, call: &Call<'_>) -> Option<Components> {
        let (intrinsic, indices) = match call.op() {
            Op::Tex(tex) => return self.texture(call, tex),
            Op::Intrinsic(intrinsic, indices) if indices.check_understood().is_ok() => (*intrinsic, indices),
            _ => return None,
        };
        if let Some(argument) = read_by(call.body, call.instr) {
            return Some(self.result(|contact, site| contact.trial.argument(site, argument).into()));
        }
        let (base, thread) = (indices.base().known().unwrap_or(0).cast_unsigned(), call.thread);
        match intrinsic {
            is_subgroup_invocation_lt_amd => {
                let count = call.scalar(0).unbounded_shr(base) as u8;
                let is_below = thread % u64::from(self.launch().lanes) < count.into();
                Some(self.result(|_, _| is_below.into()))
            }
            strict_wqm_coord_amd => call.arguments.first().cloned(),
            export_amd | export_row_amd => self.export_channels(call, indices),
            export_dual_src_blend_amd => {
                let enabled = enabled_channels(indices)?;
                for (target, colour) in (0..).zip(call.arguments) {
                    let channels = (0..CHANNELS).zip(colour).filter(|&(channel, _)| enabled >> channel & 1 == 1);
                    channels.for_each(|(channel, &value)| self.export(thread, target, 0, channel, value as u32));
                }
                Some(Components::new())
            }
            sendmsg_amd => {
                self.message(thread, base, call.scalar(0) as u32);
                Some(Components::new())
            }
            gds_atomic_add_amd => {
                let address = Address { memory: Memory::DataShare, offset: call.scalar(1) + u64::from(base) };
                let old = self.read(thread, address, 4);
                self.write(thread, address, 4, old + call.scalar(0));
                Some(self.result(|_, _| old))
            }
            load_preamble => {
                let size = call.body.shape(call.instr).bits.max(16) / 8;
                let half = |site: Site<'_>| base.wrapping_add(u32::from(site.component) * u32::from(size / 2));
                Some(self.result(|contact, site| contact.trial.uniforms(site, half(site), size)))
            }
            _ => self.image(call, intrinsic).or_else(|| self.stage_io(call, intrinsic, indices)),
        }
    }

    fn export_channels(&mut self, call: &Call<'_>, indices: &Indices) -> Option<Components> {
        let enabled = enabled_channels(indices)?;
        let target = indices.target().known().or(indices.base().known().map(i32::cast_unsigned))?;
        let is_compressed = indices.flags().known()? & COMPRESSED != 0;
        for (channel, &value) in (0..CHANNELS).zip(call.arguments.first()?) {
            let bits = if is_compressed { 0b11 << (2 * channel) } else { 1 << channel };
            if enabled & bits != 0 {
                self.export(call.thread, target, call.scalar(1) as u32, channel, value as u32);
            }
        }
        Some(Components::new())
    }

    fn stage_io(&mut self, call: &Call<'_>, intrinsic: Intrinsic, indices: &Indices) -> Option<Components> {
        let first = Slot::of_intrinsic(intrinsic, indices, self.trial.stage)?;
        let source = |role| call.arguments.get(intrinsic.source_with(role)?);
        let slots = source(SourceRole::Slot).and_then(|slots| slots.first().copied()).unwrap_or(0);
        if self.trial.hardware().is_merged {
            return Some(self.pass_on(call, intrinsic, first.plus_slots(slots).as_input()));
        }
        if self.trial.stage != Some(Stage::Fragment) || first.is_output {
            return None;
        }
        let base = indices.base().known()?.cast_unsigned().wrapping_add(slots as u32);
        let first_component = indices.component().or_if_absent(0).ok()?;
        let shift = if indices.io_semantics().known()?.flags.contains(IoFlags::HIGH_16_BITS) { 16 } else { 0 };
        let weights = source(SourceRole::Barycentrics).and_then(|weights| weights.first_chunk().copied());
        // An input that is read by vertex has the three values in place of the three terms.
        let vertex = source(SourceRole::Vertex).and_then(|vertex| vertex.first().copied()).unwrap_or(0) as usize;
        Some(self.result(|contact, site| {
            let (ty, component) = (contact.trial.usage.result(site), first_component + u32::from(site.component));
            let attribute = Attribute::Base(base.wrapping_add(component / u32::from(CHANNELS)));
            let terms = contact.trial.parameters(site, attribute, component as u8 % CHANNELS, ty);
            let terms = [0, 1, 2].map(|term| u64::from(terms[(term + vertex % 3) % 3] >> shift));
            contact.trial.interpolate(terms, weights, ty.bits)
        }))
    }

    /// Between merged stages, what is not lowered to memory stays in the thread's registers.
    fn pass_on(&mut self, call: &Call<'_>, intrinsic: Intrinsic, first: Slot) -> Components {
        if let (Effect::Store(_), Some(values)) = (intrinsic.effect(), call.arguments.first()) {
            let mask = call.op().indices().and_then(|indices| indices.wrmask().known());
            for (component, &value) in (0..).zip(values).filter(|(it, _)| mask.is_none_or(|mask| mask.contains(*it))) {
                self.trial.machine.passed_on.insert((first.plus_scalars(component.into(), 32), call.thread), value);
            }
        }
        self.result(|contact, site| {
            let passed =
                contact.trial.machine.passed_on.get(&(first.plus_scalars(site.component.into(), 32), site.thread));
            passed.copied().unwrap_or_else(|| contact.trial.choice.undefined())
        })
    }
}

/// Of an export. Older releases have `wrmask` for them.
fn enabled_channels(indices: &Indices) -> Option<u32> {
    indices.enabled_channels().known().or(indices.wrmask().known().map(|mask| mask.bits.into()))
}

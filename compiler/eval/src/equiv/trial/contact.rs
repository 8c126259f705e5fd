//! A trial as the [`World`] of machine code, and of the NIR's stand-ins.

use nir_ir::Op;
use nir_ir::attribute::{self, InterpMode};
use nir_ir::ops::{AluType, Intrinsic, Kind};
use smallvec::SmallVec;

use super::state::{Name, Trial};
use crate::alu::{self, Components};
use crate::equiv::hardware::{Argument, Attribute, Fault, FaultKind, Key, Launch, Lookup, LookupKind, Texel, World};
use crate::equiv::instructions::is_related;
use crate::equiv::location::Location;
use crate::equiv::varyings::{self, Varying};
use crate::fingerprint;
use crate::interpreter::{self, Address, Descriptor, Memory, Site};

/// What a machine instruction counts as, among the interpreter's steps.
const STEPS_PER_INSTRUCTION: u64 = 32;
/// Since GFX11, this target and the next each take one pixel of a pair, with its two colours in the pair's two lanes.
const DUAL_SOURCE_TARGET: u32 = 21;
const WORD: AluType = AluType { kind: Kind::Float, bits: 32 };

pub(super) struct Contact<'a, 't, 'c> {
    pub trial: &'a mut Trial<'t, 'c>,
    /// The NIR instruction that acts. Its uses decide the kind of what is made up for it.
    pub site: Site<'a>,
    /// Whether it is run by a helper, which leaves no trace.
    pub is_silent: bool,
}

impl Trial<'_, '_> {
    fn export(&mut self, site: Site<'_>, name: Name<'_>, bits: u8, value: u64) {
        let location = Location::Export { name: self.remember(name), thread: site.thread };
        self.note(site, location, (value, bits), None);
    }
}

impl<'a> Contact<'a, '_, '_> {
    fn at(&self, thread: u64) -> Site<'a> {
        Site { thread, ..self.site }
    }

    /// The workgroup, if `address` is in shared memory that nothing outside it sees.
    fn owner_of(&self, thread: u64, address: Address) -> Option<u64> {
        let has_workgroups = || interpreter::Launch::has_workgroups(self.trial.subject.program.shader);
        (address.memory == Memory::Shared && has_workgroups())
            .then(|| thread / u64::from(self.trial.machine.launch.threads()))
    }

    fn exchange_shared(&mut self, at: (u64, u64), size: u8, new: Option<u64>) -> u64 {
        let Trial { machine, choice, .. } = &mut *self.trial;
        machine.shared.exchange(at, size, new, |_| choice.undefined() as u32)
    }

    /// The result, from `compute(contact, site)` for each component.
    pub(super) fn result(&mut self, mut compute: impl FnMut(&mut Self, Site<'_>) -> u64) -> Components {
        let site = self.site;
        (0..site.body.shape(site.instr).components).map(|component| compute(self, Site { component, ..site })).collect()
    }
}

impl World for Contact<'_, '_, '_> {
    fn launch(&self) -> Launch {
        let interpreter::Launch { groups, workgroup_size, lanes, .. } = self.trial.machine.launch;
        Launch { groups, workgroup_size, lanes }
    }

    fn is_helper(&self, thread: u64) -> bool {
        self.trial.machine.launch.starts_as_helper(thread)
    }

    fn step(&mut self, offset: u32) -> Result<(), Fault> {
        let state = &mut self.trial.machine;
        (state.offset, state.steps) = (Some(offset), state.steps + STEPS_PER_INSTRUCTION);
        if let Some(recording) = &mut state.recording {
            recording.begin(offset);
        }
        if state.steps <= state.launch.max_steps {
            return Ok(());
        }
        Err(Fault { kind: FaultKind::Endless, offset: Some(offset), reason: "the code is still running".into() })
    }

    fn argument(&mut self, argument: Argument, component: u8, thread: u64) -> u32 {
        self.trial.argument(Site { component, ..self.at(thread) }, argument)
    }

    fn system_value(&mut self, intrinsic: Intrinsic, component: u8, thread: u64) -> u64 {
        let invocations = self.trial.subject.program.invocations;
        if let Some(value) = self.trial.machine.launch.system_value(intrinsic, thread, invocations) {
            return value.get(usize::from(component)).copied().unwrap_or(0);
        }
        let site = Site { component, ..self.at(thread) };
        let ty = match self.trial.subject.is_code {
            true => AluType { kind: Kind::Uint, bits: if is_related(intrinsic) { 32 } else { 64 } },
            false => self.trial.usage.result(site),
        };
        self.trial.system_value(site, intrinsic, component.into(), ty)
    }

    fn barycentrics(&mut self, point: Intrinsic, mode: InterpMode, thread: u64) -> [u32; 2] {
        varyings::barycentrics((point, mode), &[], thread).map(|weight| weight as u32)
    }

    fn sample_barycentrics(&mut self, sample: u32, mode: InterpMode, thread: u64) -> [u32; 2] {
        let point = (Intrinsic::load_barycentric_at_sample, mode);
        varyings::barycentrics(point, &[sample.into()], thread).map(|weight| weight as u32)
    }

    fn parameters(&mut self, attribute: Attribute, component: u8, thread: u64) -> [u32; 3] {
        let site = self.at(thread);
        self.trial.parameters(site, attribute, component, self.trial.usage.result(site))
    }

    fn read_input(&mut self, location: attribute::Location, component: u8, thread: u64) -> u32 {
        let input = Varying::plain(location, component, false);
        self.trial.read_varying(self.at(thread), input, &|| input.to_string(), WORD) as u32
    }

    fn uniform(&mut self, half: u32) -> u16 {
        self.trial.uniforms(self.site, half, 2) as u16
    }

    fn input(&mut self, key: Key, thread: Option<u64>, bits: u8) -> u64 {
        let (site, text) = (self.at(thread.unwrap_or(self.site.thread)), || format!("{} {}", key.0, key.1));
        let ty = AluType { bits, ..self.trial.usage.result(site) };
        self.trial.input_of(thread, site, Name(fingerprint::of(key), &text), ty)
    }

    fn buffer(&mut self, descriptor: &[u32], index: u32) -> Memory {
        let words: SmallVec<[u64; 4]> = descriptor.iter().map(|&word| word.into()).collect();
        Memory::Storage(Descriptor { words: &words, element: index.into(), is_raw: true }.identity())
    }

    fn read(&mut self, thread: u64, address: Address, size: u8) -> u64 {
        if let Some(recording) = &mut self.trial.machine.recording {
            recording.load(address, thread);
        }
        match self.owner_of(thread, address) {
            Some(group) => self.exchange_shared((group, address.offset), size, None),
            None => self.trial.load_bytes(self.at(thread), address, size),
        }
    }

    fn write(&mut self, thread: u64, address: Address, size: u8, value: u64) {
        if let Some(recording) = &mut self.trial.machine.recording {
            recording.store(address, thread);
        }
        match self.owner_of(thread, address) {
            _ if self.is_silent => {}
            Some(group) => drop(self.exchange_shared((group, address.offset), size, Some(value))),
            None => self.trial.store_bytes(self.at(thread), address, size, value),
        }
    }

    fn sample(&mut self, lookup: &Lookup<'_>, component: u8, bits: u8) -> u64 {
        if let Op::Tex(tex) = self.site.body.op(self.site.instr)
            && matches!(lookup.kind, LookupKind::Sample | LookupKind::Gather(_))
        {
            self.trial.kind_of_texture(lookup.texture, Some(tex.result.kind));
        }
        self.trial.look_up(lookup, component, bits)
    }

    fn read_texel(&mut self, thread: u64, texel: &Texel<'_>, component: u8, bits: u8) -> u64 {
        self.trial.kind_of_texture(texel.image, stated_kind(self.site));
        self.trial.load_texel(Site { component, ..self.at(thread) }, texel, component, bits)
    }

    fn write_texel(&mut self, thread: u64, texel: &Texel<'_>, component: u8, bits: u8, value: u64) {
        if !self.is_silent {
            self.trial.kind_of_texture(texel.image, stated_kind(self.site));
            self.trial.store_texel(self.at(thread), texel, component, (value, bits));
        }
    }

    fn export(&mut self, thread: u64, target: u32, row: u32, channel: u8, value: u32) {
        let (thread, target) = match target.checked_sub(DUAL_SOURCE_TARGET) {
            Some(pixel @ (0 | 1)) => (thread & !1 | u64::from(pixel), thread as u32 & 1),
            _ => (thread, target),
        };
        let is_packed = self.trial.hardware().packed_exports.contains(&(target, channel));
        let parts: &[_] =
            if is_packed { &[("the low half of ", 0, 16), ("the high half of ", 16, 16)] } else { &[("", 0, 32)] };
        for &(part, shift, bits) in parts {
            let text = || {
                let row = if row == 0 { String::new() } else { format!(", row {row}") };
                format!("{part}channel {channel} of the export to {}{row}", target_name(target))
            };
            let name = Name(fingerprint::of(("export", target, row, channel, shift)), &text);
            self.trial.export(self.at(thread), name, bits, alu::truncate(u64::from(value) >> shift, bits));
        }
    }

    fn message(&mut self, thread: u64, id: u32, payload: u32) {
        let site = self.at(thread - thread % u64::from(self.trial.machine.launch.lanes));
        self.trial.event(site, Name(fingerprint::of(("message", id)), &|| format!("message {id}")), 32, payload.into());
    }

    fn discard(&mut self, thread: u64) {
        self.trial.discard_thread(self.at(thread));
    }

    fn write_output(&mut self, location: attribute::Location, component: u8, thread: u64, bits: u8, value: u64) {
        let output = Varying::plain(location, component, true);
        self.trial.write_varying(self.at(thread), output, &|| output.to_string(), bits, value);
    }

    fn output(&mut self, key: Key, thread: u64, bits: u8, value: u64) {
        let text = || format!("{} {}", key.0, key.1);
        self.trial.export(self.at(thread), Name(fingerprint::of(key), &text), bits, value);
    }

    fn has_output(&self, key: Key, thread: u64) -> bool {
        self.trial.written(Location::Export { name: fingerprint::of(key), thread }).is_some()
    }

    fn is_recording(&self) -> bool {
        self.trial.machine.recording.is_some()
    }

    fn reads(&mut self, register: u32, first_thread: u64) {
        if let Some(recording) = &mut self.trial.machine.recording {
            recording.read(register, first_thread);
        }
    }

    fn writes(&mut self, register: u32, first_thread: u64, lanes: u64, values: &[u32]) {
        if let Some(recording) = &mut self.trial.machine.recording {
            recording.write(register, first_thread, lanes, values);
        }
    }
}

/// The kind of the texels that a NIR instruction reads or writes.
fn stated_kind(site: Site<'_>) -> Option<Kind> {
    match site.body.op(site.instr) {
        Op::Tex(tex) => Some(tex.result.kind),
        Op::Intrinsic(_, indices) => {
            let of_atomic = indices.atomic_op().known().map(|op| if op.is_float() { Kind::Float } else { Kind::Uint });
            indices.dest_type().known().or(indices.src_type().known()).and_then(|ty| ty.kind).or(of_atomic)
        }
        _ => None,
    }
}

/// As AMD's assembly spells it.
fn target_name(target: u32) -> String {
    match target {
        0..8 => format!("mrt{target}"),
        8 => "mrtz".into(),
        12..17 => format!("pos{}", target - 12),
        20 => "prim".into(),
        32..64 => format!("param{}", target - 32),
        _ => format!("target {target}"),
    }
}

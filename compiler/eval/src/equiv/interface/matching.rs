//! Finds what took the place of each contact that a lowering removed.
//!
//! A lowering leaves the blocks and the order of instructions as they are. So the effects of each block pair up in
//! order, and from there each source has its counterpart, down to where the first shader reaches the outside.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::{Effect, Memory, SourceRole, TexSource};
use nir_ir::{Block, Body, Instr, Op, Role, Shader, Src};
use rustc_hash::FxHashSet;

use super::contacts::{Contact, Contacts};
use super::scalars::{Lane, Scalar, resolve};
use crate::equiv::instructions::as_handle;

/// Each pair has the first shader's part first.
#[derive(Default)]
pub(super) struct Matching {
    /// Where the first shader uses a lowered value, and the second its replacement.
    pub values: Vec<[Lane; 2]>,
    /// Likewise for a buffer, an image, a texture or a sampler.
    pub resources: Vec<[Src; 2]>,
    /// A component of a lowered load, store or atomic, and of its replacement.
    pub accesses: Vec<[Scalar; 2]>,
    /// The contacts that were replaced, in order.
    pub replaced: Vec<Contact>,
}

struct Version<'a> {
    body: &'a Body,
    /// Each block's place in the text.
    ranks: SecondaryMap<Block, usize>,
    /// The contact of each instruction that has one which the other shader lacks.
    changed: SecondaryMap<Instr, Option<Contact>>,
    /// The values that depend on those.
    tainted: SecondaryMap<Instr, bool>,
}

struct Matcher<'a> {
    versions: [Version<'a>; 2],
    matching: Matching,
    pending: Vec<[Lane; 2]>,
    seen: FxHashSet<[Scalar; 2]>,
}

/// `None` if some difference between the two that involves a changed contact is not understood.
pub(super) fn find(shaders: [&Shader; 2], [before, after]: &[Contacts; 2]) -> Option<Matching> {
    let is_gone = |contact: &Contact| !after.has_kind_of(contact) && !contact.is_driver_argument();
    // A struct's members get locations of their own, beside those of other variables.
    let lost_struct = before.iter().any(|(contact, _)| matches!(contact, Contact::Variable(_)) && is_gone(contact));
    let is_new = |contact: &Contact| match contact {
        Contact::Modelled(_) => false,
        Contact::Varying { .. } if lost_struct => !before.has(contact),
        _ => !before.has_kind_of(contact),
    };
    // With nothing new, only what a driver made up for itself can have been lowered.
    let is_lowering = after.iter().any(|(contact, _)| is_new(contact));
    let is_lowered = |contact: &Contact| is_gone(contact) && (is_lowering || contact.is_drivers());
    before.iter().find(|(contact, _)| is_lowered(contact))?;
    let first = Version::new(shaders[0], is_lowered)?;
    // An argument may be put to a new use.
    let second = Version::new(shaders[1], |contact| is_new(contact) || contact.is_driver_argument())?;
    if first.body.blocks().count() != second.body.blocks().count() {
        return None;
    }
    let blocks = first.body.blocks().zip(second.body.blocks());
    let (matching, pending, seen) = Default::default();
    let mut matcher = Matcher { versions: [first, second], matching, pending, seen };
    for (first, second) in blocks {
        matcher.pair_block_loads([first, second])?;
        matcher.pair_writes([first, second])?;
        matcher.pair_other_effects([first, second])?;
    }
    while let Some(lanes) = matcher.pending.pop() {
        matcher.pair_values(lanes)?;
    }
    Some(matcher.matching)
}

impl<'a> Version<'a> {
    fn new(shader: &'a Shader, is_changed: impl Fn(&Contact) -> bool) -> Option<Self> {
        let mut bodies = shader.bodies();
        let (_, body) = bodies.next().filter(|_| bodies.next().is_none())?;
        let (ranks, changed, tainted) = Default::default();
        let mut version = Self { body, ranks, changed, tainted };
        body.blocks().enumerate().for_each(|(rank, block)| version.ranks[block] = rank);
        let mut pending = Vec::new();
        for instr in body.instrs() {
            version.changed[instr] = Contact::of(shader, body, instr).filter(&is_changed);
            pending.extend(version.changed[instr].is_some().then_some(instr));
        }
        while let Some(instr) = pending.pop() {
            if !std::mem::replace(&mut version.tainted[instr], true) {
                pending.extend(body.users(instr));
            }
        }
        Some(version)
    }

    fn effect(&self, instr: Instr) -> Option<Effect> {
        Some(self.body.op(instr).intrinsic()?.effect())
    }

    fn src_with(&self, instr: Instr, role: SourceRole) -> Option<Src> {
        self.body.srcs(instr).nth(self.body.op(instr).intrinsic()?.source_with(role)?)
    }

    fn is_write(&self, instr: Instr) -> bool {
        let writes = matches!(self.effect(instr), Some(Effect::Store(_) | Effect::Atomic(_)));
        writes && self.src_with(instr, SourceRole::Data).is_some()
    }

    /// Those of `block` that neither write nor load, such as an export or the condition of an `if`.
    fn other_effects(&self, block: Block) -> Vec<Instr> {
        let is_access = |instr| self.is_write(instr) || matches!(self.effect(instr), Some(Effect::Load(_)));
        self.body.instrs_of(block).filter(|&it| !self.body.op(it).can_eliminate() && !is_access(it)).collect()
    }

    fn are_untainted(&self, instrs: &[Instr]) -> bool {
        instrs.iter().all(|&instr| !self.tainted[instr])
    }

    /// The components that the instructions of `block` which pass `test` load or store, in order.
    fn components(&self, block: Block, test: impl Fn(Instr) -> bool) -> Vec<Scalar> {
        let mut scalars = Vec::new();
        for instr in self.body.instrs_of(block).filter(|&instr| test(instr)) {
            let data = self.src_with(instr, SourceRole::Data).map_or(instr, |src| self.body[src].value);
            let mask = self.body.op(instr).indices().and_then(|indices| indices.wrmask().known());
            let touched = (0..self.body.shape(data).components).filter(|&it| mask.is_none_or(|mask| mask.contains(it)));
            scalars.extend(touched.map(|component| Scalar { value: instr, component }));
        }
        scalars
    }

    /// Where a source is read. Two that are read in the same place are read equally often.
    fn rank_of(&self, src: Src) -> Option<usize> {
        Some(self.ranks[self.body.use_block(src)?])
    }
}

impl Matcher<'_> {
    fn note_replaced(&mut self, instr: Instr) {
        let [first, _] = &self.versions;
        let contact = first.changed[instr].clone();
        self.matching.replaced.extend(contact.filter(|contact| !self.matching.replaced.contains(contact)));
    }

    /// These pair up by order too, for one may give the index of another, whose sources have no counterparts.
    fn pair_block_loads(&mut self, blocks: [Block; 2]) -> Option<()> {
        let [first, second] = &self.versions;
        let is_load = |version: &Version<'_>, instr| matches!(version.effect(instr), Some(Effect::Load(_)));
        let lowered = first
            .components(blocks[0], |it| is_load(first, it) && matches!(first.changed[it], Some(Contact::Block(_))));
        if lowered.is_empty() {
            return Some(());
        }
        let is_addressed = |instr| second.effect(instr).and_then(Effect::memory) != Some(Memory::SystemValue);
        let new =
            second.components(blocks[1], |it| is_load(second, it) && is_addressed(it) && second.changed[it].is_some());
        self.pair_accesses(lowered, new)
    }

    fn pair_accesses(&mut self, first: Vec<Scalar>, second: Vec<Scalar>) -> Option<()> {
        if first.len() != second.len() {
            return None;
        }
        for (first, second) in first.into_iter().zip(second) {
            self.note_replaced(first.value);
            self.matching.accesses.push([first, second]);
        }
        Some(())
    }

    fn pair_writes(&mut self, blocks: [Block; 2]) -> Option<()> {
        let [first, second] = [0, 1].map(|side| {
            let version = &self.versions[side];
            version.components(blocks[side], |instr| version.is_write(instr))
        });
        if first.len() != second.len() {
            let is_clean =
                |side: usize, writes: &[Scalar]| writes.iter().all(|it| !self.versions[side].tainted[it.value]);
            return (is_clean(0, &first) && is_clean(1, &second)).then_some(());
        }
        for pair in first.into_iter().zip(second).map(<[Scalar; 2]>::from) {
            let instrs = pair.map(|scalar| scalar.value);
            let [was_lowered, is_new] = [0, 1].map(|side| self.versions[side].changed[instrs[side]].is_some());
            let is_image = self.versions[0].effect(instrs[0]).and_then(Effect::memory) == Some(Memory::Image);
            if was_lowered != is_new {
                return None;
            }
            if was_lowered && !is_image {
                self.pair_accesses(vec![pair[0]], vec![pair[1]])?;
            } else if self.is_same_operation(instrs) {
                self.pair_sources(pair)?;
                continue;
            }
            for role in [SourceRole::Data, SourceRole::Expected] {
                match [0, 1].map(|side| self.versions[side].src_with(instrs[side], role)) {
                    [Some(first), Some(second)] => {
                        self.pending.push([Lane::new(first, pair[0].component), Lane::new(second, pair[1].component)])
                    }
                    [None, None] => {}
                    _ => return None,
                }
            }
        }
        Some(())
    }

    fn pair_other_effects(&mut self, blocks: [Block; 2]) -> Option<()> {
        let [first, second] = [0, 1].map(|side| self.versions[side].other_effects(blocks[side]));
        let mut unpaired = &second[..];
        for instr in first {
            match unpaired.iter().position(|&other| self.is_same_operation([instr, other])) {
                Some(position) => {
                    self.versions[1].are_untainted(&unpaired[..position]).then_some(())?;
                    self.pair_sources([instr, unpaired[position]].map(|value| Scalar { value, component: 0 }))?;
                    unpaired = &unpaired[position + 1..];
                }
                None => self.versions[0].are_untainted(&[instr]).then_some(())?,
            }
        }
        self.versions[1].are_untainted(unpaired).then_some(())
    }

    fn pair_values(&mut self, lanes: [Lane; 2]) -> Option<()> {
        let [first, second] = &self.versions;
        let scalars = [0, 1].map(|side| lanes[side].scalar(self.versions[side].body));
        let instrs = scalars.map(|scalar| scalar.value);
        let is_paired = matches!(first.changed[instrs[0]], Some(Contact::Block(_)))
            && matches!(first.effect(instrs[0]), Some(Effect::Load(_) | Effect::Atomic(_)));
        if is_paired || !first.tainted[instrs[0]] && !second.tainted[instrs[1]] {
            return Some(());
        }
        if self.is_same_operation(instrs) && !self.is_lowered_variable(instrs[0]) {
            return self.pair_sources(scalars);
        }
        let contact = first.changed[instrs[0]].as_ref()?;
        let is_known_to_driver = contact.is_drivers() || second.body.constant(instrs[1]).is_some();
        if !second.tainted[instrs[1]] && !is_known_to_driver {
            return matches!(contact, Contact::Modelled(_)).then_some(());
        }
        let bits = [0, 1].map(|side| self.versions[side].body.shape(instrs[side]).bits);
        if bits[0] != bits[1] || first.rank_of(lanes[0].src)? != second.rank_of(lanes[1].src)? {
            return None;
        }
        self.note_replaced(instrs[0]);
        self.matching.values.push(lanes);
        Some(())
    }

    fn is_lowered_variable(&self, instr: Instr) -> bool {
        let [first, _] = &self.versions;
        first.changed[instr].is_some() && first.effect(instr).and_then(Effect::memory) == Some(Memory::Deref)
    }

    /// Any two ALU instructions with as many sources count, so that a wrong opcode is found and hides nothing.
    fn is_same_operation(&self, instrs: [Instr; 2]) -> bool {
        let [first, second] = &self.versions;
        let has_as_many_sources = first.body.srcs(instrs[0]).len() == second.body.srcs(instrs[1]).len();
        match (first.body.op(instrs[0]), second.body.op(instrs[1])) {
            (Op::Intrinsic(a, _), Op::Intrinsic(b, _)) => {
                let is_kept = first.changed[instrs[0]].is_none() || first.body.srcs(instrs[0]).len() > 0;
                has_as_many_sources && is_kept && a.on_indexed_image() == b.on_indexed_image()
            }
            (Op::Tex(a), Op::Tex(b)) => has_as_many_sources && a.op == b.op,
            (Op::Alu(a, _), Op::Alu(b, _)) => {
                has_as_many_sources && a.signature().is_per_component() == b.signature().is_per_component()
            }
            (a, b) => has_as_many_sources && a.name() == b.name(),
        }
    }

    /// Goes on to the sources of two instructions that do the same.
    fn pair_sources(&mut self, scalars: [Scalar; 2]) -> Option<()> {
        let bodies = self.versions.each_ref().map(|version| version.body);
        let is_per_component = match bodies[0].op(scalars[0].value) {
            Op::Alu(op, _) => op.signature().is_per_component(),
            op => op.is_phi(),
        };
        let key = if is_per_component { scalars } else { scalars.map(|it| Scalar { component: 0, ..it }) };
        if !self.seen.insert(key) {
            return Some(());
        }
        let [first, second] = [0, 1].map(|side| self.sorted_sources(side, scalars[side].value));
        for srcs in first.into_iter().zip(second).map(<[Src; 2]>::from) {
            let counts = [0, 1].map(|side| bodies[side].read_by(srcs[side]).swizzle.lanes());
            if is_per_component {
                self.pending.push([0, 1].map(|side| Lane::new(srcs[side], scalars[side].component)));
            } else if let Some(lowered) = self.lowered_resource(srcs) {
                self.versions[0].rank_of(srcs[0]).filter(|&rank| Some(rank) == self.versions[1].rank_of(srcs[1]))?;
                self.note_replaced(lowered);
                self.matching.resources.push(srcs);
            } else if counts[0] == counts[1] {
                self.pending.extend((0..counts[0]).map(|lane| srcs.map(|src| Lane::new(src, lane))));
            } else {
                return None;
            }
        }
        Some(())
    }

    /// In an order that a lowering doesn't change.
    fn sorted_sources(&self, side: usize, instr: Instr) -> Vec<Src> {
        let Version { body, ranks, .. } = &self.versions[side];
        let mut srcs: Vec<_> = body.srcs(instr).collect();
        srcs.sort_by_key(|&src| match body[src].role {
            Role::Phi(block) => ranks[block],
            Role::Tex(role) => as_handle(role) as usize,
            _ => 0,
        });
        srcs
    }

    /// If the first source names a resource, and the second is its descriptor: what names it.
    fn lowered_resource(&self, srcs: [Src; 2]) -> Option<Instr> {
        let [first, second] = &self.versions;
        let user = first.body.user(srcs[0]);
        let is_resource = match (first.body[srcs[0]].role, first.effect(user).and_then(Effect::memory)) {
            (Role::Tex(role), _) => matches!(as_handle(role), TexSource::texture_handle | TexSource::sampler_handle),
            (_, Some(Memory::Image)) => first.body.src_index(srcs[0]) == 0,
            _ => first.src_with(user, SourceRole::Buffer) == Some(srcs[0]),
        };
        let mut name = resolve(first.body, Scalar { value: first.body[srcs[0]].value, component: 0 }).value;
        while first.changed[name].is_none() && first.body.op(name).deref().is_some() {
            name = first.body.sources(name).next()?;
        }
        let is_lowered = first.changed[name].is_some() && second.body.op(second.body[srcs[1]].value).deref().is_none();
        let is_drivers = first.body.op(name).vendor().is_some();
        (is_resource && is_lowered && !is_drivers).then_some(name)
    }
}

//! The ways in which a shader reaches the outside.

use nir_ir::analysis::needed;
use nir_ir::attribute::Mode;
use nir_ir::ops::{Effect, Intrinsic, Lanes, Memory, TexOp, TexSource};
use nir_ir::{Body, DerefKind, Instr, Modes, Op, Role, Shader, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::equiv::instructions::is_related;
use crate::equiv::varyings::{Layout, Slot, WORD_BITS, stored_bits};
use crate::interpreter::{self, identity};

/// Two shaders that have the same contact get the same values through it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Contact {
    /// With its `base`, if that alone says what it reads.
    Intrinsic(Intrinsic, Option<i32>),
    /// One whose meaning is known, so that it can be compared with any other code.
    Modelled(Intrinsic),
    /// By address.
    Memory(Memory),
    Texture(TexOp, Vec<&'static str>),
    /// By location. The slot is the first of the variable or of the access.
    Varying {
        slot: Slot,
        bits: u8,
    },
    /// Members of a block that has no layout yet.
    Block(Modes),
    /// By its identity.
    Variable(SmolStr),
    Opaque(SmolStr),
    /// A checkout's opcode with a result. Mesa knows its meaning, so may fold or lower it where we cannot follow.
    Imported(SmolStr),
}

impl std::fmt::Display for Contact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Intrinsic(intrinsic, Some(base)) => write!(f, "`@{intrinsic} (base={base})`"),
            Self::Intrinsic(intrinsic, None) | Self::Modelled(intrinsic) => write!(f, "`@{intrinsic}`"),
            Self::Memory(memory) => write!(f, "{} memory by address", format!("{memory:?}").to_lowercase()),
            Self::Texture(op, roles) => write!(f, "`{op}` with {}", roles.join(", ")),
            Self::Varying { slot, bits } => {
                write!(f, "{bits}-bit {} by location", if slot.is_output { "outputs" } else { "inputs" })
            }
            Self::Block(modes) => write!(f, "`{modes}` members by name"),
            Self::Variable(identity) => write!(f, "the variable `{identity}`"),
            Self::Opaque(name) | Self::Imported(name) => write!(f, "`{name}`"),
        }
    }
}

/// The contacts of a shader or a pipeline, in the order of the text.
#[derive(Default)]
pub(super) struct Contacts {
    needed: Vec<(Contact, Option<u32>)>,
    /// Also those of instructions that no effect depends on.
    all: FxHashSet<Contact>,
    /// How many components each [`Contact::Imported`] gives, over all of its instructions.
    imported: FxHashMap<Contact, usize>,
}

impl Contacts {
    pub(super) fn of<'a>(stages: impl Iterator<Item = &'a Shader>) -> Self {
        let (mut contacts, mut seen) = (Self::default(), FxHashSet::default());
        for (shader, body) in stages.flat_map(|shader| shader.bodies().map(move |(_, body)| (shader, body))) {
            let is_needed = needed(body, |_| false);
            for instr in body.instrs() {
                let own = [Contact::of(shader, body, instr), implied_barycentrics(shader, body, instr)];
                for contact in own.into_iter().flatten() {
                    if is_needed.contains(instr) && seen.insert(contact.clone()) {
                        contacts.needed.push((contact.clone(), body[instr].line));
                    }
                    if matches!(contact, Contact::Imported(_)) {
                        *contacts.imported.entry(contact.clone()).or_default() +=
                            usize::from(body.shape(instr).components);
                    }
                    contacts.all.insert(contact);
                }
            }
        }
        contacts
    }

    /// Whether the instruction is still there, as after a store was lost. A lowering leaves only derefs behind.
    pub(super) fn has_idle(&self, contact: &Contact) -> bool {
        self.all.contains(contact) && !matches!(contact, Contact::Variable(_))
    }

    /// Whether `other` has another number of uses of a checkout's opcode.
    pub(super) fn differs_in_uses(&self, other: &Self, contact: &Contact) -> bool {
        self.imported.get(contact) != other.imported.get(contact)
    }

    /// Each with its first line.
    pub(super) fn iter(&self) -> impl Iterator<Item = &(Contact, Option<u32>)> {
        self.needed.iter()
    }

    pub(super) fn has(&self, contact: &Contact) -> bool {
        self.needed.iter().any(|(own, _)| own == contact)
    }

    /// Like [`Self::has`], but any slot will do for an input or an output.
    pub(super) fn has_kind_of(&self, contact: &Contact) -> bool {
        let kind = |contact: &Contact| match contact {
            Contact::Varying { slot, bits } => Some((slot.is_output, *bits)),
            _ => None,
        };
        self.needed.iter().any(|(own, _)| own == contact || kind(own).is_some() && kind(own) == kind(contact))
    }
}

impl Contact {
    pub(super) fn of(shader: &Shader, body: &Body, instr: Instr) -> Option<Self> {
        match body.op(instr) {
            Op::Intrinsic(intrinsic, _) if intrinsic.effect().memory() == Some(Memory::Deref) => {
                let pointer = body.sources(instr).next()?;
                let outside = Self::through(shader, body, pointer);
                outside.or_else(|| {
                    Self::through(shader, body, body.sources(instr).nth(1).filter(|_| is_copy(*intrinsic))?)
                })
            }
            Op::Intrinsic(intrinsic, _) if stays_inside(shader, *intrinsic) => None,
            Op::Intrinsic(intrinsic, indices) => {
                if let Some(slot) = Slot::of_intrinsic(*intrinsic, indices, shader.header.stage()) {
                    let value = if body[instr].def.is_some() { instr } else { body.sources(instr).next()? };
                    return Some(Self::Varying { slot, bits: stored_bits(body.shape(value).bits) });
                }
                if let Some(memory) = interpreter::addressed_memory(*intrinsic) {
                    return Some(Self::Memory(memory));
                }
                if interpreter::is_modelled(body, instr) {
                    return Some(Self::Modelled(*intrinsic));
                }
                let base = indices.base().known().filter(|_| body.srcs(instr).len() == 0);
                Some(Self::of_intrinsic(*intrinsic, base))
            }
            Op::Tex(tex) => {
                let mut roles = Vec::new();
                for src in body.srcs(instr) {
                    match body[src].role {
                        Role::Tex(TexSource::projector) => {}
                        Role::Tex(TexSource::offset) if tex.op == TexOp::tg4 => {}
                        Role::Tex(role) => roles.push(role.name()),
                        _ => {}
                    }
                }
                roles.sort_unstable();
                Some(Self::Texture(tex.op, roles))
            }
            Op::Deref(deref) if deref.modes.is(Mode::UNIFORM | Mode::IMAGE) => match deref.kind {
                DerefKind::Var(var) => Some(Self::Variable(identity(&shader.variables[var]))),
                _ => None,
            },
            op if op.imported().is_some() && body[instr].def.is_some() => {
                Some(Self::Imported(op.written_name().into()))
            }
            Op::Opaque(opaque) => Some(Self::Opaque(opaque.name.clone())),
            _ => None,
        }
    }

    fn of_intrinsic(intrinsic: Intrinsic, base: Option<i32>) -> Self {
        if interpreter::follows_from_launch(intrinsic) || is_related(intrinsic) {
            return Self::Modelled(intrinsic);
        }
        Self::Intrinsic(intrinsic, base)
    }

    /// What an access through `pointer` reaches.
    fn through(shader: &Shader, body: &Body, pointer: Value) -> Option<Self> {
        let deref = body.op(pointer).deref().filter(|deref| !deref.modes.is(Mode::TEMPORARY | Mode::SHARED))?;
        let is_block = deref.modes.is(Mode::UBO | Mode::SSBO | Mode::PUSH_CONST | Mode::GLOBAL | Mode::TASK_PAYLOAD);
        let Some(var) = body.root_variable(pointer).filter(|_| !is_block) else {
            return Some(Self::Block(deref.modes.clone()));
        };
        let variable = &shader.variables[var];
        if let Some(layout) = Layout::of(shader, var) {
            return Some(Self::Varying { slot: layout.first, bits: layout.bits });
        }
        Some(match variable.system_value() {
            Some(intrinsic) => Self::of_intrinsic(intrinsic, None),
            None => Self::Variable(identity(variable)),
        })
    }

    /// Whether it is a system value that is known to follow from others, or they from it.
    pub(super) fn is_modelled_value(&self) -> bool {
        matches!(self, Self::Modelled(it) if it.effect() == Effect::Load(Memory::SystemValue) && it.lanes() == Lanes::Own)
    }

    /// Whether only one vendor's drivers have it.
    pub(super) fn is_drivers(&self) -> bool {
        matches!(self, Self::Intrinsic(intrinsic, _) if intrinsic.vendor().is_some())
    }

    /// What RADV and radeonsi lower everything to.
    pub(super) fn is_driver_argument(&self) -> bool {
        matches!(self, Self::Intrinsic(Intrinsic::load_scalar_arg_amd | Intrinsic::load_vector_arg_amd, _))
    }

    /// Whether a pass may rightly put something else in its place, which a comparison would not know to be the same.
    pub(super) fn can_be_resolved(&self) -> bool {
        match self {
            Self::Intrinsic(intrinsic, _) => intrinsic.signature().result.is_some(),
            Self::Modelled(intrinsic) => {
                intrinsic.signature().sources.is_empty() && intrinsic.signature().result.is_some()
            }
            Self::Varying { bits, .. } => *bits != WORD_BITS,
            Self::Variable(_) | Self::Texture(..) | Self::Imported(_) => true,
            Self::Memory(_) | Self::Block(_) | Self::Opaque(_) => false,
        }
    }
}

/// What a load of an interpolated variable is lowered with.
fn implied_barycentrics(shader: &Shader, body: &Body, instr: Instr) -> Option<Contact> {
    let access = body.op(instr).intrinsic().filter(|it| it.effect() == Effect::Load(Memory::Deref))?;
    let layout = Layout::of(shader, body.root_variable(body.sources(instr).next()?)?)?;
    Some(Contact::Intrinsic(layout.interpolation_by(access)?.0, None))
}

fn is_copy(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic.effect(), Effect::Copy(_))
}

fn stays_inside(shader: &Shader, intrinsic: Intrinsic) -> bool {
    match intrinsic.effect().memory() {
        Some(Memory::Register | Memory::Parameter | Memory::Scratch) => true,
        Some(Memory::Shared) => interpreter::Launch::has_workgroups(shader),
        _ => matches!(intrinsic, Intrinsic::decl_reg | Intrinsic::barrier),
    }
}

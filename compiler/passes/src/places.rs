//! What each instruction does to the variables that only this invocation can reach: temporaries, and most outputs.

use cranelift_entity::SecondaryMap;
use nir_ir::attribute::Mode;
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, DerefKind, Header, Instr, Modes, Op, Stage, Value, Var};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

/// A scalar or a whole vector, reached from a variable by fields and constant indices. No two places overlap.
pub(crate) type Place = usize;

pub(crate) enum Access {
    None,
    /// Without a place, it may be any part of the variable.
    Load(Var, Option<Place>),
    Store(Var, Option<Place>),
    /// It may read and write any variable.
    Unknown,
}

#[derive(PartialEq, Eq, Hash)]
enum Step {
    Root(Var),
    Index(Place, u64),
    Field(Place, SmolStr),
}

pub(crate) struct Places {
    of_deref: SecondaryMap<Value, Option<(Var, Option<Place>)>>,
    has_private_outputs: bool,
}

impl Places {
    pub(crate) fn new(body: &Body, header: &Header) -> Self {
        let mut of_deref = SecondaryMap::<Value, Option<(Var, Option<Place>)>>::new();
        let mut numbers = FxHashMap::default();
        let mut number = |step| {
            let next = numbers.len();
            *numbers.entry(step).or_insert(next)
        };
        for instr in body.instrs() {
            of_deref[instr] = match body.op(instr).deref().map(|deref| &deref.kind) {
                None | Some(DerefKind::Cast(_) | DerefKind::PtrAsArray) => continue,
                Some(&DerefKind::Var(var)) => Some((var, Some(number(Step::Root(var))))),
                Some(kind) => of_deref[body.source(instr, 0)].map(|(var, parent)| {
                    (var, parent.and_then(|parent| step(body, instr, kind, parent)).map(&mut number))
                }),
            };
        }
        // The invocations of a patch or a workgroup share their outputs.
        let has_private_outputs =
            matches!(header.stage(), Some(Stage::Vertex | Stage::TessEvaluation | Stage::Geometry | Stage::Fragment));
        Self { of_deref, has_private_outputs }
    }

    pub(crate) fn access(&self, body: &Body, instr: Instr) -> Access {
        let (access, indices): (fn(_, _) -> _, _) = match body.op(instr) {
            Op::Intrinsic(Intrinsic::load_deref, indices) => (Access::Load, indices),
            Op::Intrinsic(Intrinsic::store_deref, indices) => (Access::Store, indices),
            op if op.is_phi() || body.can_reorder(instr) => return Access::None,
            _ => return Access::Unknown,
        };
        let pointer = body.source(instr, 0);
        match (body.op(pointer).deref(), self.of_deref[pointer]) {
            (Some(deref), _) if deref.modes.is_read_only() => Access::None,
            (Some(deref), Some((var, place))) if self.is_private(&deref.modes) && !indices.may_be_volatile() => {
                access(var, place)
            }
            _ => Access::Unknown,
        }
    }

    fn is_private(&self, modes: &Modes) -> bool {
        modes.is(Mode::TEMPORARY) || self.has_private_outputs && modes.is(Mode::SHADER_OUT)
    }
}

fn step(body: &Body, deref: Instr, kind: &DerefKind, parent: Place) -> Option<Step> {
    let is_in_vector = body.op(body.source(deref, 0)).deref()?.ty.shape().is_some();
    match kind {
        DerefKind::Struct(field) => Some(Step::Field(parent, field.clone())),
        DerefKind::Array if !is_in_vector => Some(Step::Index(parent, *body.constant(body.source(deref, 1))?.first()?)),
        _ => None,
    }
}

/// Something about each place, which can be forgotten a variable at a time.
#[derive(Default)]
pub(crate) struct Facts<T>(FxHashMap<Var, FxHashMap<Place, T>>);

impl<T: Default> Facts<T> {
    pub(crate) fn about(&mut self, var: Var, place: Place) -> &mut T {
        self.0.entry(var).or_default().entry(place).or_default()
    }

    pub(crate) fn forget(&mut self, var: Var) {
        self.0.remove(&var);
    }
}

/// The components that a store writes, if its indices are understood. One that is written without a mask writes all.
pub(crate) fn written_components(body: &Body, store: Instr) -> u16 {
    body.op(store).indices().and_then(|indices| indices.wrmask().known()).map_or(u16::MAX, |mask| mask.bits)
}

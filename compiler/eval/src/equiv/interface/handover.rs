//! Makes the second shader run on the first one's inputs, although it reaches them in another way.
//!
//! Both get marker instructions. Where the first has a lowered value, its marker notes the value. Where the second has
//! the replacement, its marker gives that noted value instead. A lowered store is compared by what it stores.

use nir_ir::ops::{Effect, Intrinsic, SourceRole};
use nir_ir::{Body, Builder, Cursor, Index, Instr, Operand, Role, Shader, Shape, Src, SrcData, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::Matching;
use super::scalars::{Lane, Scalar};

/// The instructions of one shader that a trial treats in a special way.
#[derive(Default)]
pub(in crate::equiv) struct Marks {
    pub markers: FxHashMap<Instr, Marker>,
    /// The lowered accesses. Where they go is logged, and what they write is no effect.
    pub accesses: FxHashSet<Instr>,
}

/// The number is the same for two markers that belong together.
#[derive(Clone, Copy)]
pub(in crate::equiv) enum Marker {
    Give(u32),
    Take(u32),
    /// What a store or an atomic is given. The line is the first shader's.
    Stored(u32, Option<u32>),
}

struct Marking<'a> {
    bodies: [&'a mut Body; 2],
    marks: [Marks; 2],
    count: u32,
}

/// Each shader must have one body, as those of a [`Matching`] have.
pub(super) fn mark([first, second]: &mut [Shader; 2], matching: &Matching) -> Option<[Marks; 2]> {
    let bodies = [first.bodies_mut().next()?, second.bodies_mut().next()?];
    let mut marking = Marking { bodies, marks: Default::default(), count: 0 };
    for &lanes in &matching.values {
        marking.hand_over_value(lanes)?;
    }
    for &srcs in &matching.resources {
        marking.hand_over_resource(srcs)?;
    }
    for &scalars in &matching.accesses {
        marking.hand_over_access(scalars)?;
    }
    Some(marking.marks)
}

impl Marking<'_> {
    fn number(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    /// The opcodes only tell analyses whether it has an effect, and the index tells it from other markers.
    fn insert(&mut self, side: usize, cursor: Cursor, marker: Marker, operand: Operand, def: Option<Shape>) -> Instr {
        let (intrinsic, number) = match marker {
            Marker::Give(number) | Marker::Take(number) => (Intrinsic::load_uniform, number),
            Marker::Stored(number, _) => (Intrinsic::r#use, number),
        };
        let mut builder = Builder::at(cursor, self.bodies[side]);
        let source = builder.value_of(operand);
        let instr = builder.push_intrinsic(intrinsic, def, &[source], [Index::base(number.cast_signed())]);
        self.marks[side].markers.insert(instr, marker);
        instr
    }

    fn hand_over_value(&mut self, [from, to]: [Lane; 2]) -> Option<()> {
        let number = self.number();
        let given = self.bodies[0].read_by(from.src).lane(from.lane);
        self.insert(0, before_use(self.bodies[0], from.src), Marker::Give(number), given, None);
        let (operand, cursor) = (self.bodies[1].read_by(to.src), before_use(self.bodies[1], to.src));
        let shape = Shape::scalar(self.bodies[1].shape(operand.value).bits);
        let taken = self.insert(1, cursor, Marker::Take(number), operand.lane(to.lane), Some(shape));
        let body = &mut *self.bodies[1];
        let value = with_lane(body, operand, to.lane, taken);
        let role = match body[to.src].role {
            Role::Alu(_) => Role::Alu(body.whole(value).swizzle),
            role => role,
        };
        body.set_src(to.src, SrcData { value, role });
        Some(())
    }

    fn hand_over_resource(&mut self, srcs: [Src; 2]) -> Option<()> {
        let number = self.number();
        let [given, own] = [0, 1].map(|side| self.bodies[side].read_by(srcs[side]));
        // A trial gets a pointer as its fingerprint.
        let is_pointer = self.bodies[0].op(given.value).deref().is_some();
        let shape = if is_pointer { Shape::scalar(64) } else { self.bodies[0].shape(given.value) };
        self.insert(0, before_use(self.bodies[0], srcs[0]), Marker::Give(number), given, None);
        let taken = self.insert(1, before_use(self.bodies[1], srcs[1]), Marker::Take(number), own, Some(shape));
        self.bodies[1].set_value(srcs[1], taken);
        Some(())
    }

    fn hand_over_access(&mut self, scalars: [Scalar; 2]) -> Option<()> {
        let [first, second] = scalars.map(|scalar| scalar.value);
        self.marks[0].accesses.insert(first);
        self.marks[1].accesses.insert(second);
        let effect = self.bodies[0].op(first).intrinsic()?.effect();
        for role in [SourceRole::Data, SourceRole::Expected] {
            let marker = Marker::Stored(self.number(), self.bodies[0][first].line);
            let stored = [0, 1].map(|side| stored(self.bodies[side], scalars[side], role));
            let [Some(before), Some(after)] = stored else { continue };
            if self.bodies[0].shape(before.value).bits != self.bodies[1].shape(after.value).bits {
                return None;
            }
            self.insert(0, Cursor::Before(first), marker, before, None);
            self.insert(1, Cursor::Before(second), marker, after, None);
        }
        if matches!(effect, Effect::Store(_)) {
            return Some(());
        }
        let number = self.number();
        self.insert(0, Cursor::After(first), Marker::Give(number), scalars[0].operand(), None);
        let uses: Vec<_> = self.bodies[1].uses(second).collect();
        let shape = Shape::scalar(self.bodies[1].shape(second).bits);
        let taken = self.insert(1, Cursor::After(second), Marker::Take(number), scalars[1].operand(), Some(shape));
        let body = &mut *self.bodies[1];
        let value = with_lane(body, body.whole(second), scalars[1].component, taken);
        uses.into_iter().for_each(|src| body.set_value(src, value));
        Some(())
    }
}

fn stored(body: &Body, Scalar { value: instr, component }: Scalar, role: SourceRole) -> Option<Operand> {
    let source = body.sources(instr).nth(body.op(instr).intrinsic()?.source_with(role)?)?;
    Some(Operand::component(source, component))
}

fn before_use(body: &Body, src: Src) -> Cursor {
    body[src].predecessor().map_or(Cursor::Before(body.user(src)), Cursor::End)
}

/// `operand` with the scalar `new` in one of its lanes. It is made just after `new`.
fn with_lane(body: &mut Body, operand: Operand, lane: u8, new: Value) -> Value {
    let pick = |each| if each == lane { Operand::component(new, 0) } else { operand.lane(each) };
    let lanes: Vec<_> = (0..operand.swizzle.lanes()).map(pick).collect();
    Builder::at(Cursor::After(new), body).vec(&lanes)
}

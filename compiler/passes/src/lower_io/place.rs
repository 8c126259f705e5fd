//! The slot and the component that a path into a variable leads to.

use nir_ir::attribute::Location;
use nir_ir::ops::AluOp;
use nir_ir::{Builder, Deref, DerefKind, Member, Value, VariableFlags};

use super::variables::{Interface, built_in, slot_count, slots_of};
use crate::derefs::pointee;
use crate::structs::Structs;

pub(super) const WORDS_PER_SLOT: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Of the variable, and how many slots that has.
    pub(super) location: Location,
    pub(super) slots: u32,
    /// Or the primitive.
    pub(super) vertex: Option<Value>,
    /// In slots.
    pub(super) offset: Option<Value>,
    /// The components from the start of the first slot. A 64-bit scalar takes two.
    pub(super) word: u32,
    /// An index that is not constant and picks a component, which no intrinsic can do.
    pub(super) choice: Option<Choice>,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) index: Value,
    pub(super) count: u32,
    /// In words.
    pub(super) stride: u32,
}

impl Place {
    /// The error goes on from the name of the access.
    pub(super) fn of(
        builder: &mut Builder,
        interface: &Interface,
        steps: &[Value],
        structs: &Structs,
    ) -> Result<Self, String> {
        let mut steps = steps.iter().copied();
        let vertex = if interface.is_arrayed { steps.next() } else { None };
        let vertex = vertex.map(|step| index_of(builder, step)).transpose()?;
        let (location, ty, is_compact) = match interface.location {
            Some(location) => (location, interface.ty.clone(), interface.has(VariableFlags::COMPACT)),
            None => {
                let member = steps.next().and_then(|step| member_of(builder.body.op(step).deref()?));
                let varying = member.as_ref().and_then(built_in);
                let (member, varying) = member.zip(varying).ok_or("needs a member of the block")?;
                (Location::Varying(varying), member.ty, true)
            }
        };
        let word = interface.declaration.components.as_ref().map_or(0, |components| components.start.into());
        let slots = match ty.element().filter(|_| is_compact && ty.is_array()) {
            Some((_, length)) => length.saturating_add(word).div_ceil(WORDS_PER_SLOT),
            None => slot_count(&ty, structs, 0)?,
        };
        let mut place = Self { location, slots, vertex, offset: None, word, choice: None };
        steps.try_for_each(|step| place.follow(builder, step, is_compact, structs))?;
        Ok(place)
    }

    fn follow(
        &mut self,
        builder: &mut Builder,
        step: Value,
        is_compact: bool,
        structs: &Structs,
    ) -> Result<(), String> {
        let parent = pointee(builder.body, builder.body.source(step, 0)).ok_or("needs a deref")?;
        let deref = builder.body.op(step).deref().ok_or("needs a deref")?;
        if let Some(Member { name, ty }) = member_of(deref) {
            let position = structs.position(parent, &name, &ty).ok_or("takes a member that its struct doesn't have")?;
            self.word =
                self.word.saturating_add(WORDS_PER_SLOT * slots_of(&structs.members(parent)[..position], structs, 0)?);
            return Ok(());
        }
        let (count, picks_component) = (parent.element().map_or(0, |it| it.1), is_compact || parent.shape().is_some());
        let stride = match deref.ty.shape() {
            Some(shape) if picks_component => shape.bits.div_ceil(32).into(),
            _ => WORDS_PER_SLOT * slot_count(&deref.ty, structs, 0)?,
        };
        let index = builder.body.sources(step).nth(1).ok_or("has a wildcard")?;
        if let Some(&[position]) = builder.body.constant(index) {
            let position = u32::try_from(position).ok().filter(|&position| position < count);
            self.word = self.word.saturating_add(position.ok_or("is outside its array")?.saturating_mul(stride));
        } else if picks_component && (1..=2 * WORDS_PER_SLOT).contains(&count) && self.choice.is_none() {
            self.choice = Some(Choice { index, count, stride });
        } else if picks_component {
            return Err("picks among too many components".into());
        } else {
            let mut offset = index_of(builder, step)?;
            if stride != WORDS_PER_SLOT {
                let slots = builder.int(32, (stride / WORDS_PER_SLOT).into());
                offset = builder.alu(AluOp::imul, [offset, slots]);
            }
            self.offset = Some(self.offset.map_or(offset, |sum| builder.alu(AluOp::iadd, [sum, offset])));
        }
        Ok(())
    }

    pub(super) fn plus(self, words: u32) -> Self {
        Self { word: self.word.saturating_add(words), ..self }
    }
}

fn member_of(deref: &Deref) -> Option<Member> {
    let DerefKind::Struct(name) = &deref.kind else { return None };
    Some(Member { name: name.clone(), ty: deref.ty.clone() })
}

/// At 32 bits. A constant is made anew, as one that is printed in its deref may have no line of its own.
fn index_of(builder: &mut Builder, step: Value) -> Result<Value, String> {
    let index = builder.body.sources(step).nth(1).ok_or("has a wildcard")?;
    Ok(match builder.body.constant(index) {
        Some(&[position]) => builder.constant(32, [position]),
        _ if builder.body.shape(index).bits == 32 => index,
        _ => builder.alu(AluOp::i2i32, [index]),
    })
}

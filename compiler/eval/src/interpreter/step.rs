//! One instruction being run by the active lanes of one subgroup: its sources, its result, and who carries it out.

use nir_ir::ops::TexSource;
use nir_ir::{Body, Instr, Op, Role, Shape, Src, Value};

use smallvec::SmallVec;

use super::action::Action;
use super::flow::{Next, Subgroup};
use super::{Machine, Outcome, Site, takes_derivatives};
use crate::alu::Components;

/// A set of lanes. As an iterator it gives their numbers, lowest first.
#[derive(Clone, Copy, Default)]
pub(super) struct Lanes(pub u64);

impl Lanes {
    pub(super) fn below(count: u64) -> Self {
        Self(!u64::MAX.unbounded_shl(count.min(64) as u32))
    }

    pub(super) fn has(self, lane: u64) -> bool {
        lane < 64 && self.0 >> lane & 1 == 1
    }

    pub(super) fn those(self, test: impl Fn(usize) -> bool) -> Self {
        Self(self.fold(0, |mask, lane| mask | u64::from(test(lane)) << lane))
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

pub(super) struct Step<'s, 'a> {
    pub machine: &'s mut Machine<'a>,
    pub subgroup: &'s mut Subgroup<'a>,
    pub body: &'a Body,
    pub instr: Instr,
    pub lanes: Lanes,
    pub sources: SmallVec<[Value; 6]>,
}

impl<'a> Step<'_, 'a> {
    pub(super) fn execute(&mut self) -> Outcome<Next> {
        let plan = self.subgroup.frame.plan;
        match &plan.actions[self.instr] {
            Action::Plain => return self.execute_plain(),
            Action::Nothing => {}
            Action::Wait => return Ok(Next::Wait),
            Action::Memory(access) => self.access_memory(access)?,
            Action::Count { offset, step } => self.count_lanes(*offset, *step)?,
            Action::StoreDeref(written) => self.store_deref(*written)?,
            Action::DerefAtomic(atomic) => self.deref_atomic(*atomic)?,
            Action::DeclareRegister { .. } => self.clear_register()?,
            Action::Register(access) => self.access_register(access)?,
            Action::Parameter(index) => self.load_parameter(*index)?,
            Action::LoadPreamble(slot) => self.load_preamble(*slot)?,
            Action::StorePreamble(slot) => self.store_preamble(*slot),
            Action::ResourceIndex { set, binding } => self.resource_index(*set, *binding)?,
            Action::OffsetPointer(stride) => self.offset_pointer(*stride)?,
            Action::CrossLane(operation) => self.cross_lane(*operation)?,
            Action::Unmodelled => self.unmodelled()?,
            Action::Refused(problem) => return Err(problem.clone()),
        }
        Ok(Next::Go)
    }

    fn execute_plain(&mut self) -> Outcome<Next> {
        match self.body.op(self.instr) {
            Op::Alu(op, _) => self.alu(*op)?,
            Op::Const(components) => {
                for (component, &bits) in components.iter().enumerate() {
                    self.subgroup.row_mut(self.instr, component).fill(bits);
                }
            }
            Op::Undef => self.define(|step, _, _| Ok(step.machine.world.undefined()))?,
            Op::Deref(deref) => self.deref(deref)?,
            Op::Intrinsic(intrinsic, _) => self.plain_intrinsic(*intrinsic)?,
            Op::Call { callee, indirect: false } if self.machine.program.plan(*callee).is_ok() => {
                return Ok(Next::Call(*callee));
            }
            _ => self.unmodelled()?,
        }
        Ok(Next::Go)
    }

    /// Leaves the instruction to the world, one lane at a time.
    pub(super) fn unmodelled(&mut self) -> Outcome {
        let needs_neighbours = takes_derivatives(self.body.op(self.instr)) && self.machine.world.needs_neighbours();
        let is_coordinate = |src: Src| matches!(self.body[src].role, Role::Tex(TexSource::coord | TexSource::backend1));
        let coordinates = self.body.srcs(self.instr).position(is_coordinate).filter(|_| needs_neighbours);
        for lane in self.lanes {
            let argument = |(index, source)| match self.body.op(source).deref().and(self.pointer(index, lane)) {
                Some(path) => Components::from_slice(&[self.machine.paths[path].fingerprint]),
                None => match self.body[self.body.src(self.instr, index)].role {
                    Role::Alu(swizzle) => {
                        swizzle.iter().map(|component| self.get(index, component.into(), lane)).collect()
                    }
                    _ => self.vector(index, lane),
                },
            };
            let mut arguments: Vec<_> = self.sources.iter().copied().enumerate().map(argument).collect();
            if let Some(coordinates) = coordinates {
                arguments.extend((0..3).map(|neighbour| self.vector(coordinates, lane & !3 | neighbour)));
            }
            let result = self.machine.world.unmodelled(self.site(lane, 0), &arguments, self.is_helper(lane))?;
            result.into_iter().enumerate().for_each(|(component, bits)| self.set(component, lane, bits));
        }
        Ok(())
    }

    pub(super) fn source(&self, index: usize) -> Option<Value> {
        self.sources.get(index).copied()
    }

    pub(super) fn source_shape(&self, index: usize) -> Shape {
        self.source(index).map_or(Shape::UNKNOWN, |source| self.body.shape(source))
    }

    pub(super) fn shape(&self) -> Shape {
        self.body.shape(self.instr)
    }

    /// A component of a source. One that isn't there, as in another release's signature, is zero.
    pub(super) fn get(&self, index: usize, component: usize, lane: usize) -> u64 {
        self.source(index).map_or(0, |source| self.subgroup.get(source, component, lane))
    }

    pub(super) fn vector(&self, index: usize, lane: usize) -> Components {
        (0..self.source_shape(index).components).map(|component| self.get(index, component.into(), lane)).collect()
    }

    pub(super) fn set(&mut self, component: usize, lane: usize, bits: u64) {
        self.subgroup.set(self.instr, component, lane, bits & self.shape().mask());
    }

    /// Makes the result from `compute(step, component, lane)`.
    pub(super) fn define(&mut self, mut compute: impl FnMut(&mut Self, usize, usize) -> Outcome<u64>) -> Outcome {
        let shape = self.shape();
        for lane in self.lanes {
            for component in 0..shape.components.into() {
                let bits = compute(self, component, lane)?;
                self.subgroup.set(self.instr, component, lane, bits & shape.mask());
            }
        }
        Ok(())
    }

    pub(super) fn is_helper(&self, lane: usize) -> bool {
        self.subgroup.helpers.has(lane as u64)
    }

    /// The number of a lane's thread in its workgroup.
    pub(super) fn local_index(&self, lane: usize) -> u64 {
        u64::from(self.subgroup.first) + lane as u64
    }

    pub(super) fn site(&self, lane: usize, component: usize) -> Site<'a> {
        let thread = self.machine.thread(self.local_index(lane));
        Site { func: self.subgroup.frame.func, body: self.body, instr: self.instr, thread, component: component as u8 }
    }
}

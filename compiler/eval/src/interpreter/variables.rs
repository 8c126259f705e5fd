//! Derefs, and the loads, stores and copies through them.
//!
//! A cast changes no bits. So a deref's value is either a [`Path`] or, after a cast of a number, still that address.

use nir_ir::attribute::Mode;
use nir_ir::ops::{AluType, Kind};
use nir_ir::{Deref, DerefKind, Modes, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::memory::size_in_memory;
use super::paths::{Link, Path, Root};
use super::step::{Lanes, Step};
use super::{Address, Atomic, ENTRY_BYTES, MAX_MEMORY, Memory, Outcome, PATH_BYTES, Place, Problem};
use crate::alu::Components;

/// What a lane's copy of one part costs: as much as the two derefs, the load and the store that it stands for.
const COPY_STEPS: u64 = 4;

/// The scalars of variables that have been touched, by path and thread. Shared ones have no thread.
pub(super) type Cells = FxHashMap<(Path, Option<u16>), u64>;

/// What is known of the scalars that an access touches.
#[derive(Clone, Copy)]
struct Target<'a> {
    modes: &'a Modes,
    ty: AluType,
}

impl<'a> Step<'_, 'a> {
    pub(super) fn deref(&mut self, deref: &Deref) -> Outcome {
        let parent = self.deref_at(0).ok();
        let link = match &deref.kind {
            DerefKind::Var(var) => {
                let variable = &self.machine.program.shader.variables[*var];
                let path = self.machine.paths.variable(*var, variable, self.subgroup.callers.len());
                self.subgroup.row_mut(self.instr, 0).fill(path.to_bits());
                return Ok(());
            }
            DerefKind::Cast(_) => return self.cast(deref, parent),
            DerefKind::Array | DerefKind::PtrAsArray => None,
            DerefKind::Wildcard => Some(Link::Wildcard),
            DerefKind::Struct(field) => Some(Link::Field(field.clone())),
        };
        let parent = parent.unwrap_or(deref);
        let length = parent.ty.element().map_or(0, |(_, length)| length);
        for lane in self.lanes {
            let from = match self.pointer(0, lane) {
                Some(path) => path,
                None => self.machine.paths.cast(&self.vector(0, lane), &parent.modes, &parent.ty),
            };
            let link = link.clone().unwrap_or_else(|| Link::Element(self.index(lane)));
            let path = self.machine.paths.child(from, link, length);
            self.set(0, lane, path.to_bits());
        }
        Ok(())
    }

    fn cast(&mut self, deref: &Deref, parent: Option<&Deref>) -> Outcome {
        let is_path = self.lanes.into_iter().any(|lane| self.pointer(0, lane).is_some());
        let reinterprets = |parent: &Deref| {
            !parent.ty.matches(&deref.ty) && parent.ty.shape().is_none_or(|shape| Some(shape) != deref.ty.shape())
        };
        if is_path && parent.is_some_and(reinterprets) && !deref.modes.is(Mode::UNIFORM | Mode::IMAGE) {
            return Err(Problem::cannot("this cast reinterprets a variable, whose layout the text doesn't give"));
        }
        self.define(|step, component, lane| Ok(step.get(0, component, lane)))
    }

    /// `deref_ptr_as_array`: a neighbour in the same array, or an address some strides away.
    pub(super) fn offset_pointer(&mut self, stride: Option<u32>) -> Outcome {
        self.define(|step, component, lane| match (step.pointer(0, lane), step.index(lane)) {
            (_, distance) if distance == 0 || component > 0 => Ok(step.get(0, component, lane)),
            (None, distance) => {
                let stride = stride.ok_or_else(|| Problem::cannot("no cast gives this pointer's stride"))?;
                Ok(step.get(0, 0, lane).wrapping_add(distance.wrapping_mul(stride.into())))
            }
            (Some(path), distance) => {
                step.machine.paths.neighbour(path, distance).map(Path::to_bits).ok_or_else(|| {
                    Problem::OutOfBounds(format!("`{}` is not in an array", step.machine.paths.name(path)).into())
                })
            }
        })
    }

    fn index(&self, lane: usize) -> u64 {
        self.source_shape(1).signed(self.get(1, 0, lane)) as u64
    }

    pub(super) fn pointer(&self, source: usize, lane: usize) -> Option<Path> {
        self.machine.paths.decode(self.get(source, 0, lane))
    }

    fn deref_at(&self, source: usize) -> Outcome<&'a Deref> {
        let deref = self.source(source).and_then(|pointer| self.body.op(pointer).deref());
        deref.ok_or_else(|| Problem::cannot("the pointer is not a deref"))
    }

    /// What source 0 points to, and how many components that has.
    fn target(&self, bits: u8) -> Outcome<(Target<'a>, u8)> {
        let deref = self.deref_at(0)?;
        let ty = AluType { kind: deref.ty.scalar().map_or(Kind::Uint, |scalar| scalar.kind), bits };
        Ok((Target { modes: &deref.modes, ty }, deref.ty.shape().map_or(1, |shape| shape.components)))
    }

    pub(super) fn load_deref(&mut self) -> Outcome {
        let target = self.target(self.shape().bits)?;
        self.define(|step, component, lane| step.through_pointer(target, (component, lane), None))
    }

    pub(super) fn store_deref(&mut self, written: Lanes) -> Outcome {
        let target = self.target(self.source_shape(1).bits)?;
        for lane in self.lanes {
            for component in written {
                self.through_pointer(target, (component, lane), Some(self.get(1, component, lane)))?;
            }
        }
        Ok(())
    }

    pub(super) fn deref_atomic(&mut self, atomic: Atomic) -> Outcome {
        let (bits, target) = (self.shape().bits, self.target(self.shape().bits)?);
        self.define(|step, component, lane| {
            let old = step.through_pointer(target, (component, lane), None)?;
            let new = atomic.apply(bits, old, [1, 2].map(|source| step.get(source, component, lane)));
            step.through_pointer(target, (component, lane), Some(new)).and(Ok(old))
        })
    }

    /// Reads one component of what source 0 points to, or writes `new` to it.
    fn through_pointer(
        &mut self,
        (target, count): (Target<'_>, u8),
        at: (usize, usize),
        new: Option<u64>,
    ) -> Outcome<u64> {
        let (component, lane) = at;
        let path = match (self.pointer(0, lane), target.modes.known()) {
            (Some(path), _) => path,
            (None, None) => return Err(Problem::cannot(format!("the mode `{}` is not understood", target.modes))),
            (None, Some(Mode::SSBO | Mode::UBO | Mode::UNIFORM | Mode::IMAGE)) => {
                self.machine.paths.cast(&self.vector(0, lane), target.modes, &self.deref_at(0)?.ty)
            }
            (None, Some(mode)) => {
                let memory = match mode {
                    Mode::SHARED => Memory::Shared,
                    Mode::FUNCTION_TEMP | Mode::SHADER_TEMP => Memory::Scratch,
                    _ => Memory::Global,
                };
                let size = size_in_memory(target.ty.bits);
                let offset = self.get(0, 0, lane).wrapping_add(component as u64 * u64::from(size));
                return self.exchange(Address { memory, offset }, size, at, new);
            }
        };
        let scalar = if count > 1 {
            self.machine.paths.child(path, Link::Element(component as u64), count.into())
        } else {
            path
        };
        self.scalar(scalar, target, at, new)
    }

    /// Reads the scalar at `path`, or writes `new` to it.
    fn scalar(
        &mut self,
        path: Path,
        target: Target<'_>,
        (component, lane): (usize, usize),
        new: Option<u64>,
    ) -> Outcome<u64> {
        let is_private = target.modes.is(Mode::FUNCTION_TEMP | Mode::SHADER_TEMP | Mode::SHADER_OUT);
        self.note_access([(path, is_private.then_some(self.local_index(lane)))], (component, lane), new.is_some());
        let (paths, variables) = (&self.machine.paths, &self.machine.program.shader.variables);
        if let Some((index, length)) = paths[path].excess {
            let access = || format!("`{}` has index {} in an array of {length}", paths.name(path), index as i64);
            self.machine.world.out_of_bounds(new.is_some(), &access)?;
            return Ok(self.machine.world.undefined());
        }
        if let Root::Variable(var, depth) = paths[path].root {
            let (variable, thread) = (&variables[var], Some(self.local_index(lane) as u16));
            match variable.mode.known() {
                _ if !variable.has_known_mode() => {}
                Some(Mode::FUNCTION_TEMP | Mode::SHADER_TEMP) => {
                    return self.cell((path, thread), depth, target.ty, new);
                }
                Some(Mode::SHARED) => return self.cell((path, None), None, target.ty, new),
                Some(Mode::CONSTANT) if variable.has_initializer() => {
                    return self.cell((path, None), None, target.ty, new);
                }
                _ => {}
            }
            if let Some(value) = variable.system_value().and_then(|intrinsic| self.system_value(intrinsic, lane)) {
                return Ok(paths[path].position.and_then(|axis| value.get(axis as usize).copied()).unwrap_or(0));
            }
        }
        let Target { modes, ty } = target;
        let is_load = self.body.op(self.instr).can_eliminate();
        let place = Place {
            fingerprint: paths[path].fingerprint,
            modes,
            ty,
            name: &|| paths.name(path),
            variable: if let Root::Variable(var, _) = paths[path].root { Some(var) } else { None },
            route: &|| paths.route(path),
            argument: &if is_load { self.vector(1, lane) } else { Components::new() },
        };
        let site = self.site(lane, component);
        match new {
            None => self.machine.world.load(site, &place),
            Some(_) if self.is_helper(lane) => Ok(0),
            Some(value) => self.machine.world.store(site, &place, value).and(Ok(0)),
        }
    }

    /// Like [`Self::scalar`], for a variable inside the shader. A local one belongs to the call at `depth`.
    fn cell(&mut self, key: (Path, Option<u16>), depth: Option<usize>, ty: AluType, new: Option<u64>) -> Outcome<u64> {
        let group = &mut self.machine.group;
        let frame = depth.map(|depth| self.subgroup.callers.get_mut(depth).unwrap_or(&mut self.subgroup.frame));
        let (cells, frame_bytes) = frame.map_or((&mut group.cells, None), |it| (&mut it.locals, Some(&mut it.bytes)));
        let Some(new) = new else {
            return match cells.get(&key) {
                Some(&value) => Ok(value),
                None => self.initial_value(key.0, ty),
            };
        };
        if let (None, Some(frame_bytes)) = (cells.insert(key, new), frame_bytes) {
            *frame_bytes += ENTRY_BYTES;
            group.frame_bytes += ENTRY_BYTES;
        }
        Ok(0)
    }

    fn initial_value(&mut self, path: Path, ty: AluType) -> Outcome<u64> {
        let (paths, world) = (&self.machine.paths, &mut *self.machine.world);
        let Root::Variable(var, _) = paths[path].root else { return Ok(world.undefined()) };
        let Some(initializer) = &self.machine.program.initializers[var] else { return Ok(world.undefined()) };
        initializer.get(paths[path].position, ty, |float| world.printed_float(float)).ok_or_else(|| {
            Problem::cannot(format!("the text doesn't say which part of its initializer `{}` has", paths.name(path)))
        })
    }

    pub(super) fn copy_deref(&mut self) -> Outcome {
        let (to, from) = (self.deref_at(0)?, self.deref_at(1)?);
        let is_private = to.modes.is(Mode::FUNCTION_TEMP | Mode::SHADER_TEMP);
        let cells_a_scalar = if is_private { self.lanes.0.count_ones().into() } else { 0 };
        for lane in self.lanes {
            let paths = self.pointer(0, lane).zip(self.pointer(1, lane));
            let paths = paths.ok_or_else(|| Problem::cannot("the text doesn't give the layout of what this copies"))?;
            let mut pending = vec![(paths, to.ty.clone())];
            while let Some((paths, ty)) = pending.pop() {
                let before = pending.len();
                self.require_room_for_copy(paths.0, &ty, cells_a_scalar)?;
                self.split_copy(paths, &ty, &mut pending)?;
                if pending.len() == before {
                    let ty = ty.scalar().unwrap_or(AluType { kind: Kind::Uint, bits: 32 });
                    let value = self.scalar(paths.1, Target { modes: &from.modes, ty }, (0, lane), None)?;
                    self.scalar(paths.0, Target { modes: &to.modes, ty }, (0, lane), Some(value))?;
                }
            }
        }
        Ok(())
    }

    /// Refuses at once a copy that would run out of memory on the way. Each scalar has a path on either side.
    fn require_room_for_copy(&self, to: Path, ty: &Type, cells_a_scalar: u64) -> Outcome {
        let paths = &self.machine.paths;
        let mut scalars = if paths.wildcard_length(to).is_some() { paths.expansions(to) } else { 1 };
        let mut ty = ty;
        while let TypeKind::Array { element, length } = ty.kind() {
            (scalars, ty) = (scalars.saturating_mul((*length).into()), element);
        }
        // Of a struct only the fields that derefs name are copied. Each is asked for in its turn.
        if ty.struct_name().is_none() {
            scalars = scalars.saturating_mul(ty.scalar_count().unwrap_or(1));
        }
        let bytes = scalars.saturating_mul(2 * PATH_BYTES + cells_a_scalar * ENTRY_BYTES);
        if bytes > MAX_MEMORY { Err(Problem::OutOfMemory) } else { Ok(()) }
    }

    /// Adds the smaller copies that make up a copy of a `ty`. A scalar has none.
    fn split_copy(&mut self, (to, from): (Path, Path), ty: &Type, parts: &mut Vec<((Path, Path), Type)>) -> Outcome {
        let program = self.machine.program;
        if let Some(length) = self.machine.paths.wildcard_length(to) {
            for index in 0..length.into() {
                let [to, from] = [to, from].map(|path| self.machine.paths.fill_wildcard(path, index));
                parts.push(((to, from), ty.clone()));
                self.machine.spend(COPY_STEPS)?;
            }
            return Ok(());
        }
        let elements = ty.element().into_iter().flat_map(|(element, length)| {
            (0..length.into()).map(move |index| (Link::Element(index), length, element.clone()))
        });
        let fields = program.fields.of(ty).map(|(name, ty)| (Link::Field(name.clone()), 0, ty.clone()));
        for (link, length, ty) in elements.chain(fields) {
            let [to, from] = [to, from].map(|path| self.machine.paths.child(path, link.clone(), length));
            parts.push(((to, from), ty));
            self.machine.spend(COPY_STEPS)?;
        }
        Ok(())
    }
}

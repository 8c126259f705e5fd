//! Running linked stages one after another, each on the outputs of the one before.
//!
//! Linking moves code and slots between stages. Then neither stage does what it did, but the pipeline does.

use nir_ir::{Stage, float};
use rustc_hash::FxHashMap;

use super::effects::{Effects, Outputs};
use super::freedom::Choice;
use super::location::Location;
use super::subject::Subject;
use super::varyings::{Slot, Varying};
use crate::fingerprint;

const VERTICES_PER_TRIANGLE: u64 = 3;
const FRAGMENTS_PER_TRIANGLE: u64 = 4;

/// A stage's place in a graphics pipeline. `None` for one that has no varyings.
pub fn position_in_pipeline(stage: Stage) -> Option<usize> {
    use Stage::*;
    [Vertex, TessControl, TessEvaluation, Geometry, Mesh, Fragment].iter().position(|&it| it == stage)
}

/// The outputs of one stage, as the next takes them.
pub(super) struct Feed {
    consumer: Stage,
    /// The bits of each value, by slot, thread and vertex.
    values: FxHashMap<(Slot, u64, u64), (u64, u8)>,
    /// The thread and the vertex of each vertex that came out, in order.
    vertices: Vec<(u64, u64)>,
    /// The first thread of each patch, after a tessellation control shader.
    patches: Vec<u64>,
}

impl Feed {
    /// Takes the outputs that only `consumer` can see out of `effects`.
    pub(super) fn take(producer: &Subject<'_>, effects: &mut Effects, consumer: Stage) -> Self {
        let Outputs { slots, emitted } = effects.outputs.take().unwrap_or_default();
        let mut values = FxHashMap::default();
        effects.written.retain(|location, effect| {
            let &Location::Output { name, thread, vertex } = location else { return true };
            let Some(&slot) = slots.get(&name) else { return true };
            values.insert((slot.as_input(), thread, vertex), (effect.value, effect.bits));
            !slot.is_private_to(consumer)
        });
        let (threads, stage) = (u64::from(producer.launch.threads()), producer.stage());
        let vertex_count = |thread: u64| match stage {
            Stage::Geometry => emitted.get(&thread).copied().unwrap_or(0),
            Stage::Mesh if thread > 0 => 0,
            Stage::Mesh => VERTICES_PER_TRIANGLE,
            _ => 1,
        };
        let mut vertices = Vec::new();
        for thread in 0..threads {
            vertices.extend((0..vertex_count(thread)).map(|vertex| (thread, vertex)));
        }
        let size = u64::from(producer.program.invocations);
        let patch_count = if stage == Stage::TessControl { (threads / size).max(1) } else { 0 };
        Self { consumer, values, vertices, patches: (0..patch_count).map(|patch| patch * size).collect() }
    }

    pub(super) fn supplies(&self, slot: Slot) -> bool {
        slot.is_private_to(self.consumer) || !self.patches.is_empty()
    }

    /// An input of `thread` of the consumer. `None` if it is undefined.
    pub(super) fn read(
        &self,
        consumer: &Subject<'_>,
        thread: u64,
        input: Varying,
        bits: u8,
        choice: &mut Choice,
    ) -> Option<u64> {
        let primitive = match self.consumer {
            Stage::Fragment => thread / FRAGMENTS_PER_TRIANGLE,
            _ => thread / u64::from(consumer.program.invocations),
        };
        let at = |vertex| self.at_vertex(primitive, vertex, input.slot, bits);
        let Some(barycentrics) = input.barycentrics else { return at(input.vertex.unwrap_or(0)) };
        let corners = [at(0)?, at(1)?, at(2)?];
        if corners.iter().all(|&corner| corner == corners[0]) {
            return Some(corners[0]);
        }
        let [first, second, third] = corners.map(|corner| float::to_f64(bits, corner));
        let [i, j] = barycentrics.map(|weight| float::to_f64(32, weight));
        let value = first + i * (second - first) + j * (third - first);
        let largest = first.abs().max(second.abs()).max(third.abs());
        value.is_finite().then(|| float::from_f64(bits, choice.interpolated(value, largest, bits)))
    }

    fn at_vertex(&self, primitive: u64, vertex: u64, slot: Slot, bits: u8) -> Option<u64> {
        let (thread, vertex) = match primitive.checked_rem(self.patches.len() as u64) {
            Some(patch) => (self.patches[patch as usize], vertex),
            None => {
                let number = (primitive * VERTICES_PER_TRIANGLE).wrapping_add(vertex);
                self.vertices[number.checked_rem(self.vertices.len() as u64)? as usize]
            }
        };
        let &(value, written_bits) = self.values.get(&(slot, thread, vertex))?;
        (written_bits == bits).then_some(value)
    }
}

/// Adds what another stage did to `all`, under names that no other stage has. Its lines are left out.
pub(super) fn merge(all: &mut Effects, stage: Stage, other: Effects) {
    for (location, mut effect) in other.written.iter().map(|(&location, &effect)| (location, effect)) {
        let name = fingerprint::of((stage.name(), location));
        let renamed = match location {
            Location::Output { thread, .. } => Location::Output { name, thread, vertex: 0 },
            Location::Event { thread, .. } => Location::Event { name, thread },
            _ => Location::Named(name),
        };
        all.names.insert(name, format!("{} in the {} shader", location.describe(&[&other]), stage.name()));
        effect.line = None;
        all.written.insert(renamed, effect);
    }
    all.steps += other.steps;
    all.took_liberty |= other.took_liberty;
    all.endless = all.endless.take().or(other.endless.map(|error| error.problem.into()));
    all.stray_store = all.stray_store.take().or(other.stray_store.map(|error| error.problem.into()));
}

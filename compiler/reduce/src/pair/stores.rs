//! The effects of two shaders, in groups that can be removed from both alike.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use nir_eval::equiv::Write;
use nir_ir::attribute::Mode;
use nir_ir::ops::{Effect, Memory};
use nir_ir::{Body, Func, Instr, Op, Shader};

use crate::edit::values::erase;
use crate::search::Chunk;
use crate::slice;

/// Which shader, and which of its lines.
type Line = (usize, u32);

/// No two groups write one place in the witness's run. Effects that leave nothing in it are grouped by their kind.
pub(super) struct Stores(Vec<Vec<(usize, Func, Instr)>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Writing(Line),
    Shared,
    Barriers,
    /// Stores that are overwritten, or never run.
    Idle,
}

impl Stores {
    pub(super) fn new(shaders: [&Shader; 2], writes: &[Write]) -> Self {
        let leaders = leaders(writes);
        let mut groups = BTreeMap::<Group, Vec<_>>::new();
        for (side, shader) in shaders.into_iter().enumerate() {
            for (func, body) in shader.bodies() {
                for instr in body.instrs().filter(|&instr| is_seen_outside(body, instr) && !body.has_uses(instr)) {
                    let leader = body[instr].line.and_then(|line| leaders.get(&(side, line)));
                    let group = leader.map_or_else(|| silent_group(body, instr), |&line| Group::Writing(line));
                    groups.entry(group).or_default().push((side, func, instr));
                }
            }
        }
        Self(groups.into_values().collect())
    }

    /// `None` if the chunk has no group.
    pub(super) fn remove(&self, shaders: &mut [Shader; 2], chunk: &mut Chunk) -> Option<()> {
        let picked = Some(chunk.pick(&self.0)).filter(|picked| !picked.is_empty())?;
        for &(side, func, instr) in picked.into_iter().flatten() {
            erase(shaders[side].functions[func].body.as_mut()?, vec![instr]);
        }
        Some(())
    }
}

/// Leaves what feeds an effect. Unlike the passes, this drops loops that only store to temporaries.
pub(super) fn keep_effects(shader: &mut Shader) {
    let mut effects = Vec::new();
    for (func, body) in shader.bodies() {
        effects.extend(body.instrs().filter(|&instr| is_seen_outside(body, instr)).map(|instr| (func, instr)));
    }
    // Any value of a fragment may be used later.
    if !shader.is_fragment() {
        *shader = slice::keep_only(shader, effects).0;
    }
}

/// For each line that writes, the first of those that it shares places with, directly or through others.
fn leaders(writes: &[Write]) -> BTreeMap<Line, Line> {
    let mut partners = BTreeMap::<Line, Vec<Line>>::new();
    let mut pairs: Vec<_> = writes.iter().map(|write| write.lines).collect();
    pairs.sort_unstable();
    pairs.dedup();
    for pair in pairs {
        let lines: Vec<Line> = (0..2).filter_map(|side| Some((side, pair[side]?))).collect();
        lines.iter().for_each(|&line| partners.entry(line).or_default().extend(&lines));
    }
    let mut leaders = BTreeMap::new();
    for &leader in partners.keys() {
        let mut unvisited = vec![leader];
        while let Some(line) = unvisited.pop() {
            if let Entry::Vacant(entry) = leaders.entry(line) {
                entry.insert(leader);
                unvisited.extend(&partners[&line]);
            }
        }
    }
    leaders
}

/// A thread's own storage holds values on their way, and goes when they do.
fn is_seen_outside(body: &Body, instr: Instr) -> bool {
    let op = body.op(instr);
    let Some(intrinsic) = op.intrinsic() else { return matches!(op, Op::Opaque(_)) && !op.can_eliminate() };
    let is_own = match intrinsic.effect().memory() {
        Some(Memory::Deref) => modes(body, instr).is_some_and(|modes| Mode::TEMPORARY.contains(modes)),
        memory => matches!(memory, Some(Memory::Register | Memory::Scratch | Memory::Preamble)),
    };
    !op.can_eliminate() && !is_own
}

fn modes(body: &Body, instr: Instr) -> Option<Mode> {
    body.op(body.sources(instr).next()?).deref()?.modes.known()
}

/// Lowering changes an effect's opcode, so only what stays within the workgroup is told from the rest.
fn silent_group(body: &Body, instr: Instr) -> Group {
    match body.op(instr).intrinsic().map(|intrinsic| intrinsic.effect()) {
        Some(Effect::Barrier) => Group::Barriers,
        Some(effect) if effect.memory() == Some(Memory::Shared) => Group::Shared,
        _ if modes(body, instr) == Some(Mode::SHARED) => Group::Shared,
        _ => Group::Idle,
    }
}

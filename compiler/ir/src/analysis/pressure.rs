//! How many 32-bit registers the live values take after each instruction. Stale after any edit.
//!
//! A divergent value is in the vector file, and a uniform one in the scalar file. So is a divergent boolean, as a mask
//! with a bit for each lane. Back ends split vectors, so each word lives only until its own last use:
//!
//! ```text
//! 32x4 %1 = @load_input ...          3 words: nothing reads .w
//! 32   %2 = fadd %1.x, %1.y          2 words: %1.z and %2
//! 32   %3 = fmul %2, %1.z            1 word
//! ```

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::liveness::Units;
use super::value_set::{Path, ValueSet};
use super::{Cfg, Divergence, Liveness};
use crate::ops::{HeaderKey, Intrinsic};
use crate::{Body, DerefKind, Instr, Op, Shader, Shape, Src, Value};

const WORD_BITS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFile {
    Vector,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveValue {
    /// A def, or the `@decl_reg` of a register.
    pub value: Value,
    pub shape: Shape,
    pub file: RegisterFile,
    pub is_divergent: bool,
    /// How many of its words are live.
    pub words: u32,
    /// The last instruction in the text that reads it.
    pub last_use: Instr,
    /// The last instruction in the text at which it is live. In a loop, that may be after its last use.
    pub live_until: Instr,
    /// How many instructions that is after its def.
    pub lifetime: u32,
}

/// Of a valid function that is not a fragment.
#[derive(Clone, Debug)]
pub struct Pressure {
    /// In the order of [`RegisterFile`].
    files: [(Layout, Liveness); 2],
    homes: SecondaryMap<Value, Option<Home>>,
}

/// Where a value is kept.
#[derive(Clone, Copy, Debug)]
struct Home {
    file: RegisterFile,
    shape: Shape,
    is_divergent: bool,
    first_word: u32,
    /// The room that each component takes.
    component_bits: u32,
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    file: RegisterFile,
    words: u32,
}

/// The words of one file, as liveness sees them.
struct Words<'a> {
    layout: Layout,
    homes: &'a SecondaryMap<Value, Option<Home>>,
    body: &'a Body,
}

impl Pressure {
    /// Analyses `body`, a function of `shader`. Where Mesa has marked a value `div` or `con`, its mark counts.
    pub fn new(shader: &Shader, body: &Body, cfg: &Cfg, divergence: &Divergence) -> Self {
        let is_narrow = shader.header.count(HeaderKey::max_subgroup_size).known().is_some_and(|size| size <= WORD_BITS);
        let mask_bits = if is_narrow { WORD_BITS } else { 2 * WORD_BITS };
        let mut layouts = [RegisterFile::Vector, RegisterFile::Scalar].map(|file| Layout { file, words: 0 });
        let mut homes = SecondaryMap::new();
        for value in body.instrs() {
            let Some(shape) = stored_shape(body, value, &homes) else { continue };
            let mark = match body.op(value) {
                Op::Intrinsic(Intrinsic::decl_reg, indices) => indices.divergent().known(),
                _ => body[value].divergent,
            };
            let is_divergent =
                mark.unwrap_or_else(|| divergence.is_divergent(value)) || is_carried_apart(body, divergence, value);
            let (file, component_bits) = match (shape.bits, is_divergent) {
                (1, true) => (RegisterFile::Scalar, mask_bits),
                (1, false) => (RegisterFile::Scalar, WORD_BITS),
                (bits, true) => (RegisterFile::Vector, bits.into()),
                (bits, false) => (RegisterFile::Scalar, bits.into()),
            };
            let layout = &mut layouts[file as usize];
            let home = Home { file, shape, is_divergent, first_word: layout.words, component_bits };
            (homes[value], layout.words) = (Some(home), home.words().end);
        }
        let files = layouts.map(|layout| (layout, Liveness::of(&Words { layout, homes: &homes, body }, body, cfg)));
        Self { files, homes }
    }

    pub fn words_after(&self, instr: Instr, file: RegisterFile) -> usize {
        self.files[file as usize].1.count_after(instr)
    }

    /// The values whose words [`Self::words_after`] counts, in the order of their defs.
    pub fn live_after(&self, body: &Body, instr: Instr) -> Vec<LiveValue> {
        let live = self.files.each_ref().map(|(layout, liveness)| {
            liveness.after(&Words { layout: *layout, homes: &self.homes, body }, body, instr)
        });
        let (mut ranks, mut block_ends) = (SecondaryMap::<Instr, u32>::new(), Vec::new());
        for (rank, instr) in (0..).zip(body.instrs()) {
            ranks[instr] = rank;
        }
        let mut latest = None;
        for block in body.blocks() {
            latest = body.last_instr(block).or(latest);
            block_ends.extend(latest.map(|end| (block, end)));
        }

        let describe = |value: Value| {
            let home @ Home { file, shape, is_divergent, .. } = self.homes[value]?;
            let (layout, liveness) = &self.files[file as usize];
            let words_in = |set: &ValueSet| {
                home.words().filter(|&word| set.contains(Path::new(word, layout.words as usize))).count() as u32
            };
            let words = Some(words_in(&live[file as usize])).filter(|&words| words > 0)?;
            let readers = body.uses(value).filter(|&src| !is_stored_to(body, src)).map(|src| body.user(src));
            let last_use = readers.max_by_key(|&user| ranks[user])?;
            let mut later_ends = block_ends.iter().rev().take_while(|&&(_, end)| ranks[end] > ranks[last_use]);
            let outlived = later_ends.find(|&&(block, _)| words_in(&liveness.live_out[block]) > 0);
            let live_until = outlived.map_or(last_use, |&(_, end)| end);
            let lifetime = ranks[live_until].saturating_sub(ranks[value]);
            Some(LiveValue { value, shape, file, is_divergent, words, last_use, live_until, lifetime })
        };
        body.instrs().filter_map(describe).collect()
    }
}

/// The size of what `value` keeps in registers. A constant goes into its users, and so does a fixed path to a variable.
/// An array of registers is taken for memory.
fn stored_shape(body: &Body, value: Value, homes: &SecondaryMap<Value, Option<Home>>) -> Option<Shape> {
    match body.op(value) {
        Op::Const(_) | Op::Undef => None,
        Op::Deref(deref)
            if matches!(deref.kind, DerefKind::Var(_)) || body.sources(value).all(|it| homes[it].is_none()) =>
        {
            None
        }
        Op::Intrinsic(Intrinsic::decl_reg, indices) => {
            body.register_shape(value).filter(|_| indices.num_array_elems().known().is_none_or(|length| length == 0))
        }
        _ => body[value].def,
    }
}

/// Whether `value` is uniform in its loop, but threads take it out at different iterations, and no phi holds it for them.
fn is_carried_apart(body: &Body, divergence: &Divergence, value: Value) -> bool {
    let is_read_apart = |src| divergence.is_divergent_use(body, src) && !body.op(body.user(src)).is_phi();
    !divergence.is_divergent(value) && body.uses(value).any(is_read_apart)
}

/// Whether `src` is the register that a `@store_reg` writes.
fn is_stored_to(body: &Body, src: Src) -> bool {
    body.op(body.user(src)).intrinsic() == Some(Intrinsic::store_reg) && body.src_index(src) == 1
}

impl Home {
    fn words(self) -> Range<u32> {
        self.words_of(0..self.shape.components)
    }

    fn words_of(self, components: Range<u8>) -> Range<u32> {
        let [start, end] = [components.start, components.end].map(|it| u32::from(it) * self.component_bits);
        self.first_word + start / WORD_BITS..self.first_word + end.div_ceil(WORD_BITS)
    }

    /// The components that have a part in `word`.
    fn components_in(self, word: u32) -> impl Iterator<Item = u8> {
        (0..self.shape.components).filter(move |&component| self.words_of(component..component + 1).contains(&word))
    }
}

impl Words<'_> {
    fn home(&self, value: Value) -> Option<Home> {
        self.homes[value].filter(|home| home.file == self.layout.file)
    }
}

impl Units for Words<'_> {
    fn count(&self) -> usize {
        self.layout.words as usize
    }

    fn written_by(&self, instr: Instr) -> impl Iterator<Item = u32> {
        let (value, mask) = match self.body.op(instr) {
            Op::Intrinsic(Intrinsic::store_reg, indices) => (self.body.source(instr, 1), indices.wrmask().known()),
            _ => (instr, None),
        };
        self.home(value).into_iter().flat_map(move |home| {
            let is_replaced = move |word| mask.is_none_or(|mask| home.components_in(word).all(|it| mask.contains(it)));
            home.words().filter(move |&word| is_replaced(word))
        })
    }

    fn read_by(&self, src: Src) -> impl Iterator<Item = u32> {
        let home = self.home(self.body[src].value).filter(|_| !is_stored_to(self.body, src));
        home.into_iter().flat_map(move |home| {
            let components = self.body.read_by(src).swizzle.iter().filter(move |&it| it < home.shape.components);
            components.flat_map(move |component| home.words_of(component..component + 1))
        })
    }
}

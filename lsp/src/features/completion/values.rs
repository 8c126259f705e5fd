//! The values that may be read at the cursor, and their swizzles.

use nir_ir::ops::{AluInfo, Components, Intrinsic, IntrinsicInfo, SourceRole};
use nir_ir::{Block, Body, Instr, Shape, Swizzle, Value};

use super::{Completions, Context, Item, ItemKind};
use crate::document::Function;
use crate::features::brief::shortened;
use crate::features::typed::is_in_word;

/// The most swizzles, and the most values that fit equally well, in one list. Typing more narrows it to others.
const MOST_OFFERED: usize = 100;

/// What would suit a source best.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted {
    pub(super) shape: Shape,
    class: Class,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Class {
    #[default]
    Data,
    Deref,
    Register,
}

impl Wanted {
    pub(super) fn sized(shape: Shape) -> Self {
        Self { shape, class: Class::Data }
    }

    pub(super) fn deref() -> Self {
        Self { shape: Shape::UNKNOWN, class: Class::Deref }
    }

    /// 0 for a value that fits, 1 for one that a swizzle could make fit, and 2 for the rest.
    fn misfit(self, body: &Body, value: Value) -> usize {
        let (class, shape) = match body.register_shape(value) {
            // In the `ssa_5` syntax a register is read like a value.
            Some(shape) if body[value].number.is_none() => (Class::Data, shape),
            Some(shape) => (Class::Register, shape),
            None => (if body.op(value).deref().is_some() { Class::Deref } else { Class::Data }, body.shape(value)),
        };
        if class != self.class || !agrees(Shape::new(shape.bits, 0), self.shape) {
            2
        } else {
            usize::from(!agrees(shape, self.shape))
        }
    }
}

/// Whether two sizes are the same, as far as both are known.
pub(super) fn agrees(a: Shape, b: Shape) -> bool {
    [(a.bits, b.bits), (a.components, b.components)].into_iter().all(|(a, b)| a == b || a == 0 || b == 0)
}

/// The position of the source that a write mask is about.
pub(crate) fn stored_source(intrinsic: IntrinsicInfo) -> Option<usize> {
    intrinsic.signature().sources.iter().position(|source| *source == Components::Variable)
}

/// The named values that dominate the place after `last` in `block`, or its start, nearest first.
pub(crate) fn dominating(function: Function, block: Block, last: Option<Instr>) -> impl Iterator<Item = Value> {
    let body = function.body;
    // Anything dominates an unreachable block, and a fragment doesn't show what dominates one after a gap.
    let mut above = vec![None; body.block_capacity()];
    for block in body.blocks() {
        above[body.next_block(block).unwrap_or(body.end_block()).as_u32() as usize] = Some(block);
    }
    let parent = move |&block: &Block| function.dominance().parent(block).or(above[block.as_u32() as usize]);
    let dominators = std::iter::successors(parent(&block), parent).take(body.block_capacity());
    let own = std::iter::successors(last, |&instr| body.previous_instr(instr));
    own.chain(dominators.flat_map(|dominator| body.instrs_backward(dominator)))
        .filter(|&value| body[value].number.is_some() || body.register_shape(value).is_some())
}

impl Context<'_> {
    pub(super) fn sigil(&self) -> &'static str {
        if self.body.is_old_syntax() { "ssa_" } else { "%" }
    }

    /// The inputs of a fragment, apart from one that only the half-typed name makes.
    pub(super) fn inputs(&self) -> impl Iterator<Item = Value> {
        let body = self.body;
        body.inputs().filter(|&input| body.users(input).any(|user| body[user].line != Some(self.caret.line)))
    }

    /// The value that an operand starts with.
    pub(super) fn value_named(&self, operand: &str) -> Option<Value> {
        let name = operand.split(|character| !is_in_word(character) && character != '%').next()?;
        let (body, number) = (self.body, name.strip_prefix(self.sigil()).and_then(|digits| digits.parse().ok()));
        body.instrs().chain(body.inputs()).find(|&value| match number {
            Some(_) => body[value].number == number,
            None => body.register_shape(value).is_some() && body.value_name(value) == name,
        })
    }

    fn size_of(&self, value: Value) -> Shape {
        self.body.register_shape(value).unwrap_or(self.body.shape(value))
    }

    /// For the last of `sources`. `None` if the opcode has no more.
    pub(super) fn wanted_by_alu(&self, op: AluInfo, sources: &[&str]) -> Option<Wanted> {
        let (position, result) = (sources.len() - 1, self.typed.def?);
        let signature = op.signatures.iter().find(|signature| position < signature.inputs.len())?;
        let input = signature.inputs[position];
        let mut unsized_before = sources[..position].iter().zip(signature.inputs).filter(|(_, of)| of.ty.bits == 0);
        let bits = match (input.ty.bits, signature.output.ty.bits) {
            (0, 0) => result.bits,
            (0, _) => {
                unsized_before.find_map(|(source, _)| self.value_named(source)).map_or(0, |v| self.size_of(v).bits)
            }
            (bits, _) => bits,
        };
        Some(Wanted::sized(Shape::new(bits, if input.components == 0 { result.components } else { input.components })))
    }

    /// For the last of `sources`. `None` if the intrinsic has no more.
    pub(super) fn wanted_by_intrinsic(&self, intrinsic: IntrinsicInfo, sources: &[&str]) -> Option<Wanted> {
        let position = sources.len() - 1;
        let components = match intrinsic.signatures.iter().find_map(|signature| signature.sources.get(position))? {
            Components::Fixed(count) => *count,
            Components::Variable => self.typed.def.map_or(0, |result| result.components),
            Components::Unchecked => 0,
        };
        let class = match intrinsic.built_in.map_or(&[][..], Intrinsic::source_roles).get(position) {
            Some(SourceRole::Register) => Class::Register,
            Some(SourceRole::Deref) => Class::Deref,
            _ => return Some(Wanted::sized(Shape::new(0, components))),
        };
        Some(Wanted { shape: Shape::UNKNOWN, class })
    }

    /// The values that dominate the line, if `typed` is at most the start of a name.
    pub(super) fn operand(&self, typed: &str, wanted: Wanted) -> Option<Completions> {
        let (block, last) = self.caret.place(self.function)?;
        self.values(typed.trim_start(), dominating(self.function, block, last), wanted)
    }

    /// A phi reads at the end of the predecessor.
    pub(super) fn phi_values(&self, predecessor: &str, typed: &str) -> Option<Completions> {
        let (body, wanted) = (self.body, Wanted::sized(self.typed.def?));
        match body.blocks().find(|&block| body.block_name(block) == predecessor) {
            Some(block) => self.values(typed, dominating(self.function, block, body.last_instr(block)), wanted),
            // The predecessor was cut off, and may come after any line here.
            None => self.values(typed, body.instrs().filter(|&value| body[value].number.is_some()), wanted),
        }
    }

    fn values(&self, typed: &str, nearest_first: impl Iterator<Item = Value>, wanted: Wanted) -> Option<Completions> {
        if !typed.chars().all(|character| is_in_word(character) || character == '%') {
            return None;
        }
        let body = self.body;
        let digits = typed.trim_start_matches(|character: char| !character.is_ascii_digit()).parse::<u32>().ok();
        let starts_right = |&value: &Value| match (digits, body[value].number) {
            (Some(digits), Some(number)) => {
                std::iter::successors(Some(number), |rest| (*rest >= 10).then_some(rest / 10))
                    .any(|head| head == digits)
            }
            _ => true,
        };
        let mut by_misfit: [Vec<Value>; 3] = Default::default();
        for value in nearest_first.chain(self.inputs().filter(|_| body.is_fragment())).filter(starts_right) {
            let rank = &mut by_misfit[wanted.misfit(body, value)];
            // The very number that was typed is never crowded out.
            if digits.is_some() && body[value].number == digits {
                by_misfit[0].insert(0, value);
            } else if rank.len() < MOST_OFFERED {
                rank.push(value);
            }
        }
        let is_incomplete = digits.is_some() || by_misfit.iter().any(|rank| rank.len() >= MOST_OFFERED);
        let items = by_misfit
            .into_iter()
            .flatten()
            .map(|value| Item { fits: wanted.misfit(body, value) == 0, ..self.value_item(value) });
        Some(Completions { is_incomplete, ..self.offer(typed, items) })
    }

    fn value_item(&self, value: Value) -> Item {
        const LONGEST: usize = 80;
        let (body, size) = (self.body, self.size_of(value));
        let line = body[value].line.and_then(|line| self.caret.shader.source.line(line));
        let operation = line.and_then(|line| Some(line.content.split_once(" = ")?.1));
        let operation = shortened(operation.unwrap_or(body.op(value).name()), LONGEST);
        let kind = if body.constant(value).is_some() { ItemKind::Constant } else { ItemKind::Value };
        Item::new(kind, body.value_name(value), if size.is_known() { format!("{size} {operation}") } else { operation })
    }

    /// The swizzles of so many `lanes` that go on from what `operand` ends with. Runs such as `yzw` come first.
    pub(super) fn swizzles(&self, operand: &str, lanes: u8) -> Option<Completions> {
        let (_, typed) = operand.rsplit_once('.').filter(|(_, typed)| typed.chars().all(|c| c.is_ascii_lowercase()))?;
        let components = self.size_of(self.value_named(operand)?).components;
        let components = if components == 0 { 4 } else { components.min(Swizzle::MAX_LANES) };
        let alphabet = Swizzle::identity(components).letters(components);
        let mut swizzles = vec![typed.to_string()];
        for _ in typed.len()..usize::from(lanes.clamp(1, Swizzle::MAX_LANES)) {
            let longer = swizzles.iter().flat_map(|start| alphabet.chars().map(move |next| format!("{start}{next}")));
            swizzles = longer.collect();
            swizzles.sort_by_cached_key(|swizzle| {
                (!alphabet.contains(swizzle.as_str()), swizzle.bytes().any(|letter| letter != swizzle.as_bytes()[0]))
            });
            swizzles.truncate(MOST_OFFERED);
        }
        swizzles.retain(|swizzle| swizzle.chars().all(|letter| alphabet.contains(letter)));
        let is_incomplete = !typed.is_empty() || swizzles.len() == MOST_OFFERED;
        let items = swizzles.into_iter().map(|swizzle| Item::new(ItemKind::Word, swizzle, ""));
        Some(Completions { is_incomplete, ..self.offer(typed, items) })
    }
}

//! A set of values, or of their words, that shares memory with the sets it was made from.
//!
//! Neighbouring blocks have nearly the same live values. As tries with common branches, a copy is free, and a union
//! costs only as much as the two sets differ.

use std::sync::Arc;

const LEAF_BITS: u32 = u128::BITS.ilog2();
const BRANCH_BITS: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(super) enum ValueSet {
    #[default]
    Empty,
    Leaf(u128),
    Branch(Arc<Branch>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Branch {
    len: usize,
    children: [ValueSet; 1 << BRANCH_BITS],
}

/// The way to a value in a trie. All sets that meet must use paths of one height.
#[derive(Clone, Copy)]
pub(super) struct Path {
    index: u32,
    height: u32,
}

impl Path {
    /// The path to number `index` of `capacity`.
    pub(super) fn new(index: u32, capacity: usize) -> Self {
        let bits = capacity.next_power_of_two().ilog2();
        Self { index, height: bits.saturating_sub(LEAF_BITS).div_ceil(BRANCH_BITS) }
    }

    /// The child to take and the rest of the way, unless this is a leaf.
    fn descend(self) -> Option<(usize, Self)> {
        let height = self.height.checked_sub(1)?;
        Some((
            (self.index >> (LEAF_BITS + BRANCH_BITS * height)) as usize % (1 << BRANCH_BITS),
            Self { height, ..self },
        ))
    }

    fn bit(self) -> u128 {
        1 << (self.index % u128::BITS)
    }
}

impl ValueSet {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Leaf(bits) => bits.count_ones() as usize,
            Self::Branch(branch) => branch.len,
        }
    }

    pub(super) fn contains(&self, path: Path) -> bool {
        match self {
            Self::Empty => false,
            Self::Leaf(bits) => bits & path.bit() != 0,
            Self::Branch(branch) => path.descend().is_some_and(|(child, rest)| branch.children[child].contains(rest)),
        }
    }

    /// Adds or removes a value.
    pub(super) fn set(&mut self, path: Path, present: bool) {
        if self.contains(path) != present {
            self.toggle(path, if present { 1 } else { -1 });
        }
    }

    fn toggle(&mut self, path: Path, growth: isize) {
        *self = match (std::mem::take(self), path.descend()) {
            (Self::Leaf(bits), _) => Self::Leaf(bits ^ path.bit()),
            (_, None) => Self::Leaf(path.bit()),
            (old, Some((child, rest))) => {
                let mut shared = if let Self::Branch(branch) = old { branch } else { Arc::default() };
                let branch = Arc::make_mut(&mut shared);
                branch.len = branch.len.saturating_add_signed(growth);
                branch.children[child].toggle(rest, growth);
                if branch.len == 0 { Self::Empty } else { Self::Branch(shared) }
            }
        };
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Empty, _) => other.clone(),
            (Self::Leaf(a), Self::Leaf(b)) => Self::Leaf(a | b),
            (Self::Branch(a), Self::Branch(b)) if !Arc::ptr_eq(a, b) => {
                let children = std::array::from_fn(|child| a.children[child].union(&b.children[child]));
                let len = children.iter().map(Self::len).sum();
                let same = [a, b].into_iter().find(|branch| branch.len == len);
                Self::Branch(same.cloned().unwrap_or_else(|| Arc::new(Branch { len, children })))
            }
            _ => self.clone(),
        }
    }
}

#[test]
fn agrees_with_a_plain_set() {
    const CAPACITY: usize = 20_000;
    let multiples = |step| (0..CAPACITY as u32).step_by(step);
    let mut sets = [ValueSet::Empty, ValueSet::Empty];
    for (set, step) in sets.iter_mut().zip([7, 1500]) {
        multiples(step).for_each(|value| set.set(Path::new(value, CAPACITY), true));
    }
    let mut both = sets[0].union(&sets[1]);
    multiples(14).for_each(|value| both.set(Path::new(value, CAPACITY), false));
    let is_kept = |index: u32| (index.is_multiple_of(7) || index.is_multiple_of(1500)) && !index.is_multiple_of(14);
    let expected: Vec<_> = multiples(1).filter(|&value| is_kept(value)).collect();
    let members =
        |set: &ValueSet| -> Vec<_> { multiples(1).filter(|&value| set.contains(Path::new(value, CAPACITY))).collect() };
    assert_eq!((both.len(), members(&both)), (expected.len(), expected));
    assert_eq!(members(&sets[0]), multiples(7).collect::<Vec<_>>());
}

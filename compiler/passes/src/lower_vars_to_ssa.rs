//! Afterwards a vector or scalar in a local variable is an SSA value, unless a dynamic index may reach it or the
//! variable's address escapes. Each load stays as a `mov`, for `copy_prop`, and the derefs stay for `opt_dce`.
//!
//! ```text
//! @store_deref (&x, %0)
//! if %1 {                            if %1 {
//!     @store_deref (&x, %2)    =>    }
//! }                                  %4 = phi b1: %2, b2: %0
//! %3 = @load_deref (&x)              %3 = mov %4
//! ```

use nir_ir::{Body, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::locals::{self, LocalAccess, Variables};
use crate::pass::{Context, Outcome};
use crate::ssa::{Slot, SsaBuilder};

/// The indices of an access, with `None` for each that is dynamic.
type Pattern = Vec<Option<u64>>;

pub(crate) fn run(shader: &mut Shader, _: &Context) -> Outcome {
    let bodies = shader.functions.values_mut().filter_map(|function| function.body.as_mut());
    Ok(bodies.fold(false, |progress, body| lower(body, &shader.variables) | progress))
}

fn lower(body: &mut Body, variables: &Variables) -> bool {
    let has_split = locals::split_copies(body);
    let accesses = locals::accesses(body, variables);
    let pattern = |access: &LocalAccess| -> Pattern {
        access.indices.iter().map(|&(index, _)| locals::constant_index(body, index)).collect()
    };
    let patterns: Vec<Pattern> = accesses.iter().map(pattern).collect();
    let dynamic = DynamicAccesses::new(accesses.iter().map(|access| access.family).zip(&patterns));

    let (mut slots, mut numbers) = (Vec::new(), FxHashMap::default());
    for (access, pattern) in accesses.iter().zip(&patterns) {
        if dynamic.may_reach(access.family, pattern) {
            continue;
        }
        let number = *numbers.entry((access.family, pattern)).or_insert_with(|| {
            slots.push(Slot::new(access.shape));
            slots.len() - 1
        });
        for instr in access.widen(body) {
            match LocalAccess::stored(body, instr) {
                Some((value, mask)) => slots[number].replace_store(body, instr, value, mask),
                None => slots[number].replace_load(body, instr),
            }
        }
    }
    if slots.is_empty() {
        return has_split;
    }
    let mut builder = SsaBuilder::new(body);
    slots.into_iter().for_each(|slot| builder.connect(body, slot));
    true
}

/// The patterns that have a dynamic index, by family and then by which of their indices are dynamic.
#[derive(Default)]
struct DynamicAccesses<'a>(FxHashMap<usize, FxHashMap<Vec<bool>, FxHashSet<&'a Pattern>>>);

impl<'a> DynamicAccesses<'a> {
    fn new(patterns: impl Iterator<Item = (usize, &'a Pattern)>) -> Self {
        let mut dynamic = Self::default();
        for (family, pattern) in patterns.filter(|(_, pattern)| pattern.contains(&None)) {
            let is_known = pattern.iter().map(Option::is_some).collect();
            dynamic.0.entry(family).or_default().entry(is_known).or_default().insert(pattern);
        }
        dynamic
    }

    /// `a[i][1]` may reach `a[0][1]` and itself, but not `a[0][0]`.
    fn may_reach(&self, family: usize, pattern: &Pattern) -> bool {
        self.0.get(&family).into_iter().flatten().any(|(is_known, patterns)| {
            let blurred = pattern.iter().zip(is_known).map(|(index, &is_known)| index.filter(|_| is_known));
            patterns.contains(&blurred.collect::<Pattern>())
        })
    }
}

//! The copies of a pipeline's stages from before and after they were linked.
//!
//! Linking changes two stages at once, often in a pass that prints no copy. So each stage shows it only in its next
//! pair, and those pairs overlap in the log. Shaders are named by their place among [`Document::entries`].

use std::collections::BTreeMap;

use nir_eval::equiv::position_in_pipeline;

use crate::document::Document;

/// Two copies of one stage, or the same one twice.
pub(super) type Span = [usize; 2];

pub(super) struct Link {
    pub own: Span,
    pub others: Vec<Span>,
    /// The pairs that show it, by their later copies.
    pub pairs: Vec<usize>,
    /// Whether the log goes on far enough for each stage to show it.
    pub is_complete: bool,
}

/// The link that the pair which ends in `copy` may be part of. `None` if the log has no stage next to its own.
/// `shows_link` says whether the pair that ends in a copy does what linking would.
pub(super) fn link_around(document: &Document, copy: usize, shows_link: impl Fn(usize) -> bool) -> Option<Link> {
    let stages = stages_of(document, copy).filter(|stages| stages.len() > 1)?;
    let own = stages.iter().position(|history| history.contains(&copy))?;
    let first = [document.lineage().previous(copy)?, copy];
    let (mut spans, mut pairs, mut pending) = (BTreeMap::from([(own, first)]), vec![copy], vec![(own, first)]);
    while let Some((stage, [from, to])) = pending.pop() {
        for neighbour in neighbours(stage, stages.len()) {
            for pair in stages[neighbour].windows(2).map(|pair| [pair[0], pair[1]]) {
                if pair[0] < to && from < pair[1] && !pairs.contains(&pair[1]) && shows_link(pair[1]) {
                    let span = spans.entry(neighbour).or_insert(pair);
                    *span = [span[0].min(pair[0]), span[1].max(pair[1])];
                    pairs.push(pair[1]);
                    pending.push((neighbour, pair));
                }
            }
        }
    }
    // A stage that did not change still feeds one that did, or reads from it.
    let mut is_complete = true;
    for (stage, [_, to]) in spans.clone() {
        for neighbour in neighbours(stage, stages.len()) {
            let history = stages[neighbour];
            let latest = history.iter().rfind(|&&copy| copy < to).unwrap_or(&history[0]);
            is_complete &= history.last().is_some_and(|&last| last > to);
            spans.entry(neighbour).or_insert([*latest; 2]);
        }
    }
    Some(Link { own: spans.remove(&own)?, others: spans.into_values().collect(), pairs, is_complete })
}

fn neighbours(stage: usize, count: usize) -> impl Iterator<Item = usize> {
    [stage.checked_sub(1), Some(stage + 1)].into_iter().flatten().filter(move |&neighbour| neighbour < count)
}

/// The histories of the graphics stages that were compiled along with `copy`, in the order of the pipeline.
/// `None` if two of one stage were, as when several threads compile.
fn stages_of(document: &Document, copy: usize) -> Option<Vec<&[usize]>> {
    let position = |history: &[usize]| position_in_pipeline(document.summary(&document.entries()[history[0]]).stage?);
    let own = document.lineage().history_of(copy);
    position(own)?;
    let mut stages = BTreeMap::new();
    for history in &document.lineage().histories {
        let overlaps = history.first() <= own.last() && own.first() <= history.last();
        if overlaps && position(history).is_some_and(|position| stages.insert(position, &history[..]).is_some()) {
            return None;
        }
    }
    Some(stages.into_values().collect())
}

//! Coalescing: a phi and its source join one web unless that would make two values of the web live at once.
//!
//! The text is a line of positions, and a web is live on a set of spans of it. The smaller of two webs is checked
//! against the larger and then added to it, so a span moves only a logarithmic number of times.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Instr, Op, Src, Value};
use rustc_hash::FxHashMap;

/// A value that is live in more blocks counts as live everywhere. That costs it a copy, and keeps the time linear.
const MAX_LIVE_BLOCKS: usize = 256;

#[derive(Default)]
struct Web {
    values: Vec<Value>,
    /// The end of each span, by its start.
    spans: BTreeMap<u32, u32>,
}

impl Web {
    fn overlaps(&self, larger: &Web) -> bool {
        let last_before = |end: u32| larger.spans.range(..end).next_back();
        self.spans.iter().any(|(&start, &end)| last_before(end).is_some_and(|(_, &other_end)| other_end > start))
    }
}

/// The values of each web. Each of `phis` is in one.
pub(super) fn find(body: &Body, cfg: &Cfg, dominance: &Dominance, phis: &[Instr]) -> Vec<Vec<Value>> {
    let positions = Positions::new(body);
    // Constants and derefs have to stay visible to their users.
    let can_join = |&(from, value): &(Block, Value)| {
        dominance.is_reachable(from) && !matches!(body.op(value), Op::Const(_) | Op::Undef | Op::Deref(_) | Op::Input)
    };
    let edges_of = |&phi: &Instr| body.incoming(phi).filter(can_join).map(move |(from, value)| (from, phi, value));
    let mut edges: Vec<(Block, Instr, Value)> = phis.iter().flat_map(edges_of).collect();
    // A loop's back edge runs more often than its entry, so it chooses first.
    edges.sort_by_key(|&(from, ..)| std::cmp::Reverse(positions.blocks[from].start));

    let (mut webs, mut web_of) = (Vec::new(), SecondaryMap::<Value, Option<usize>>::new());
    for value in phis.iter().copied().chain(edges.iter().map(|&(.., value)| value)) {
        web_of[value].get_or_insert_with(|| {
            webs.push(Web { values: vec![value], spans: positions.live_spans(body, cfg, dominance, value) });
            webs.len() - 1
        });
    }
    for (_, phi, value) in edges {
        let Some((a, b)) = web_of[phi].zip(web_of[value]).filter(|(a, b)| a != b) else { continue };
        let weight = |web: &Web| web.spans.len() + web.values.len();
        let (smaller, larger) = if weight(&webs[a]) < weight(&webs[b]) { (a, b) } else { (b, a) };
        if !webs[smaller].overlaps(&webs[larger]) {
            let Web { values, spans } = std::mem::take(&mut webs[smaller]);
            values.iter().for_each(|&value| web_of[value] = Some(larger));
            webs[larger].values.extend(values);
            webs[larger].spans.extend(spans);
        }
    }
    webs.into_iter().map(|web| web.values).filter(|values| values.iter().any(|&it| body.op(it).is_phi())).collect()
}

/// All phis of a block share its first position. A value is live from its own position up to, but not at, its last use.
struct Positions {
    blocks: SecondaryMap<Block, Range<u32>>,
    instrs: SecondaryMap<Instr, u32>,
}

impl Positions {
    fn new(body: &Body) -> Self {
        let (mut blocks, mut instrs, mut position) = (SecondaryMap::new(), SecondaryMap::new(), 0);
        for block in body.blocks() {
            let start = position;
            for instr in body.instrs_of(block) {
                position += u32::from(!body.op(instr).is_phi());
                instrs[instr] = position;
            }
            position += 1;
            blocks[block] = start..position;
        }
        Self { blocks, instrs }
    }

    /// Walks back from each use to the definition.
    fn live_spans(&self, body: &Body, cfg: &Cfg, dominance: &Dominance, value: Value) -> BTreeMap<u32, u32> {
        let home = body.block_of(value);
        let mut ends: FxHashMap<Block, u32> = home.map(|home| (home, self.instrs[value] + 1)).into_iter().collect();
        let end_of = |block: Block| (block, self.blocks[block].end);
        let read = |src: Src| match body[src].predecessor() {
            Some(from) => Some(end_of(from)),
            None => Some((body.use_block(src)?, self.instrs[body.user(src)])),
        };
        let mut needed: Vec<(Block, u32)> = body.uses(value).filter_map(read).collect();
        while let Some((block, end)) = needed.pop() {
            if ends.len() > MAX_LIVE_BLOCKS {
                return BTreeMap::from([(0, u32::MAX)]);
            }
            if dominance.is_reachable(block) {
                let latest = ends.entry(block).or_insert_with(|| {
                    needed.extend(cfg.predecessors(block).iter().copied().map(end_of));
                    end
                });
                *latest = end.max(*latest);
            }
        }
        let start = |block| if Some(block) == home { self.instrs[value] } else { self.blocks[block].start };
        let mut spans: Vec<(u32, u32)> = ends.into_iter().map(|(block, end)| (start(block), end)).collect();
        spans.sort_unstable();
        spans.chunk_by(|a, b| a.1 == b.0).map(|run| (run[0].0, run[run.len() - 1].1)).collect()
    }
}

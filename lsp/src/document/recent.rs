//! Keeping only the recently used shaders in memory. Read, a shader weighs several times its text.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::Analysis;
use crate::lock;

/// How much text the shaders in memory may have together. The two newest stay, whatever their size.
pub(crate) const BUDGET_BYTES: usize = 8 << 20;

/// The filled slots with the size of each one's text, oldest first.
static RECENT: Mutex<VecDeque<(Weak<Slot>, usize)>> = Mutex::new(VecDeque::new());

/// Holds a shader's analysis until newer ones push it out.
#[derive(Default)]
pub(super) struct Slot(Mutex<Option<Arc<Analysis>>>);

impl Slot {
    /// The analysis, unless it is missing or still being read.
    pub(super) fn get(&self) -> Option<Arc<Analysis>> {
        self.0.try_lock().ok()?.clone()
    }

    pub(super) fn get_or_read(self: &Arc<Self>, read: impl FnOnce() -> Analysis) -> Arc<Analysis> {
        let mut held = lock(&self.0);
        if let Some(analysis) = &*held {
            return analysis.clone();
        }
        let analysis = held.insert(Arc::new(read())).clone();
        drop(held);

        let mut recent = lock(&RECENT);
        recent.retain(|(slot, _)| slot.strong_count() > 0);
        recent.push_back((Arc::downgrade(self), analysis.source.text().len()));
        let mut total: usize = recent.iter().map(|(_, bytes)| bytes).sum();
        while total > BUDGET_BYTES && recent.len() > 2 {
            let Some((oldest, bytes)) = recent.pop_front() else { break };
            total -= bytes;
            if let Some(oldest) = oldest.upgrade() {
                lock(&oldest.0).take();
            }
        }
        analysis
    }
}

//! Code that runs in inactive lanes too.

use nir_backend::Source;

use super::{Builder, Sources};
use crate::isa::Opcode::v_mov_b32;
use crate::machine::{VGPR, WHOLE_WAVE};

impl Builder {
    /// Runs `work` on `words` with all lanes on. It gets registers that hold nothing of the inactive lanes', and its
    /// results stay in those.
    pub(crate) fn in_all_lanes<T>(&mut self, words: &[Source], work: impl FnOnce(&mut Self, &[Source]) -> T) -> T {
        if self.all_lanes_are_active() {
            return work(self, words);
        }
        let active = self.active;
        self.vector_class = WHOLE_WAVE;
        let own = |&word| if self.is_vector(word) { self.fresh(v_mov_b32, &[word]) } else { word };
        let words: Sources = words.iter().map(own).collect();
        self.activate(self.boolean(true));
        let result = work(self, &words);
        self.reactivate(active);
        self.vector_class = VGPR;
        result
    }
}

//! The instructions that move the nesting counter. They act on every thread, running or not.

use super::arithmetic::holds;
use super::datum::Sources;
use super::simd_group::{SimdGroup, lanes};
use crate::isa::{NESTING_COUNTER, Opcode, Operation, Setting};

impl SimdGroup {
    pub(super) fn change_nesting(&mut self, operation: &Operation, sources: &Sources) {
        use Opcode::*;
        let levels = u16::from(operation.get(Setting::Levels));
        self.active = 0;
        for lane in lanes(self.present) {
            let fails = || u16::from(!holds(operation, &sources[lane]));
            let counter = match (operation.opcode, self.read(NESTING_COUNTER, lane) as u16) {
                (PopExec, counter) => counter.saturating_sub(levels),
                (PushExec, 0) => 0,
                (IfInteger | IfFloat, 0) => fails(),
                (PushExec | IfInteger | IfFloat, counter) => counter.wrapping_add(levels),
                (ElseInteger | ElseFloat, 0) => levels,
                (ElseInteger | ElseFloat, 1) => fails(),
                (WhileInteger | WhileFloat, counter) if counter < levels => fails() * levels,
                (_, counter) => counter,
            };
            self.write(NESTING_COUNTER, lane, counter.into());
            self.active |= u32::from(counter == 0) << lane;
        }
    }
}

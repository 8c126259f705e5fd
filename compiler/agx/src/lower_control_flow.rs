//! Lays the tree of ifs and loops out as instructions on the nesting counter, `r0l`.
//!
//! A thread runs while its counter is zero. Otherwise the counter says how many `pop_exec` levels must pass before the
//! thread runs again. An `if` takes one level. A loop takes one for the threads that broke out of it, and another below
//! that if any can `continue`. So an exit sets the counter to the ifs around it within its loop, plus the loop's level.
//!
//! ```text
//!     push_exec 1          threads that are masked already must not look as if they broke out
//! top:
//!     while_icmp c, 1      break unless c
//!     if_icmp d, 1
//!     mov_imm r0l, 2       break
//!     pop_exec 1
//!     jmp_exec_any top
//!     pop_exec 1
//! ```

use crate::expand::move_immediate;
use crate::isa::{Instruction, NESTING_COUNTER, Opcode, Operand, Operation, Setting};
use crate::op::Exit;
use crate::statement::{Label, Labels, Origin, Statement, StatementKind};
use crate::structure::{Loop, Node, Region, Summary, inverted, retargeted};

/// A jump costs about as much as this many instructions.
const JUMP_COST: u32 = 19;
/// Jump over the arm of an `if` from this cost on, guessing that no thread takes it half of the time.
const ARM_WORTH_A_JUMP: u32 = 2 * JUMP_COST;
/// Likewise for what follows an exit, which is the last thread's about one time in ten.
const REST_WORTH_A_JUMP: u32 = 10 * JUMP_COST;
/// Deeper than any nesting, so a thread that halts never runs again.
const HALTED: u16 = 0x4000;
const MOST_LEVELS: u8 = 3;

/// The loops that need no `push_exec`, by the reason.
#[derive(Clone, Copy, Default)]
pub(crate) struct OmittedPushes {
    pub top_level: u32,
    pub converged: u32,
}

/// Where a node is.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The ifs and loops around it.
    total_nesting: u16,
    /// The ifs around it within the innermost loop.
    loop_nesting: u16,
    /// The levels of that loop.
    loop_levels: u8,
    /// A thread may be waiting for the next iteration of that loop.
    after_continue: bool,
    /// The code may run with every thread masked off, as no jump skips it.
    may_be_idle: bool,
}

struct OpenRegion {
    nodes: std::collections::linked_list::IntoIter<Node>,
    cost_left: u32,
    place: Place,
    /// The label at its end, if something jumps there.
    skip: Option<Label>,
    end: End,
}

/// What a region is part of, with the summary and the origin of that whole node.
enum End {
    Program,
    Arm { otherwise: Region, summary: Summary, origin: Origin },
    Loop { top: Label, summary: Summary, origin: Origin },
}

#[derive(Default)]
struct Lowering {
    code: Vec<Statement>,
    /// Innermost last. Recursion would overflow the stack at the deepest nesting.
    open: Vec<OpenRegion>,
    labels: Labels,
    any_halts: bool,
    omitted: OmittedPushes,
}

pub(crate) fn lower_control_flow(mut program: Region) -> (Vec<Statement>, OmittedPushes) {
    if let Some(first) = program.nodes.iter().position(|node| !matches!(node, Node::Code(..))) {
        let mut rest = program.nodes.split_off(first);
        let origin = rest.front().map(Node::origin).unwrap_or_default();
        program.nodes.push_back(Node::Code(move_immediate(NESTING_COUNTER, 0), origin));
        program.nodes.append(&mut rest);
    }
    let mut lowering = Lowering { any_halts: program.summary.halts, ..Lowering::default() };
    lowering.open(program, Place::default(), None, End::Program);
    while let Some(region) = lowering.open.last_mut() {
        match (region.nodes.next(), region.place) {
            (Some(node), place) => lowering.node(node, place),
            (None, _) => lowering.close_innermost(),
        }
    }
    (lowering.code, lowering.omitted)
}

fn counter_change(opcode: Opcode, levels: u8, sources: &[Operand]) -> Instruction {
    Instruction::new(Operation::from(opcode).with(Setting::Levels, levels), Operand::Absent, sources)
}

/// `0 == 0`, as an integer or a float condition.
const ALWAYS: &[Operand] = &[Operand::Immediate(0); 2];

impl Place {
    /// What the nesting counter becomes for a thread that leaves from here.
    fn levels_out(self, exit: Exit) -> u16 {
        match exit {
            Exit::Break => self.loop_nesting + u16::from(self.loop_levels),
            Exit::Continue => self.loop_nesting + 1,
            Exit::Halt => HALTED,
        }
    }

    fn in_if(self) -> Self {
        Place { total_nesting: self.total_nesting + 1, loop_nesting: self.loop_nesting + 1, may_be_idle: true, ..self }
    }
}

impl Lowering {
    fn push(&mut self, instruction: Instruction, origin: Origin) {
        self.code.push(Statement::new(instruction, origin));
    }

    fn place_label(&mut self, label: Option<Label>) {
        self.code.extend(label.map(|label| Statement { kind: StatementKind::Label(label), origin: Origin::default() }));
    }

    fn jump(&mut self, opcode: Opcode, label: Label, origin: Origin) {
        self.code.push(Statement { kind: StatementKind::Jump(opcode, label), origin });
    }

    /// Takes back a `pop_exec` of at most `most` levels that was the last thing emitted, and gives its levels.
    fn take_pop(&mut self, most: u8) -> u8 {
        let last = self.code.last().and_then(Statement::instruction).map(|instruction| instruction.operation);
        let levels = last.filter(|last| last.opcode == Opcode::PopExec).map(|pop| pop.get(Setting::Levels));
        let Some(levels) = levels.filter(|&levels| levels <= most) else { return 0 };
        self.code.pop();
        levels
    }

    /// With no levels, this makes the execution mask follow a write to the counter.
    fn pop(&mut self, levels: u8, origin: Origin) {
        let levels = levels + self.take_pop(MOST_LEVELS - levels);
        self.push(counter_change(Opcode::PopExec, levels, &[]), origin);
    }

    fn open(&mut self, region: Region, place: Place, skip: Option<Label>, end: End) {
        self.open.push(OpenRegion {
            nodes: region.nodes.into_iter(),
            cost_left: region.summary.cost,
            place,
            skip,
            end,
        });
    }

    fn node(&mut self, node: Node, place: Place) {
        let (summary, origin) = (node.summary(), node.origin());
        match node {
            Node::Code(instruction, _) => self.push(instruction, origin),
            Node::Leave(exit, _) => self.leave(exit, origin, place),
            Node::LeaveIf(exit, test, _) => self.leave_if(exit, test, origin, place),
            Node::If(node) => {
                self.push(node.test, origin);
                return self.start_arm(node.then, place, End::Arm { otherwise: node.otherwise, summary, origin });
            }
            Node::Loop(node) => return self.start_loop(*node, summary, place),
        }
        self.passed(summary, origin);
    }

    /// Notes that a whole node is done. If it may have been the last thread's exit, this jumps over a long rest.
    fn passed(&mut self, summary: Summary, origin: Origin) {
        let Some(region) = self.open.last_mut() else { return };
        region.cost_left = region.cost_left.saturating_sub(summary.cost);
        region.place.after_continue |= summary.continues;
        if !(summary.breaks || summary.continues) {
            return;
        }
        region.place.may_be_idle = region.place.loop_nesting > 0 || region.cost_left < REST_WORTH_A_JUMP;
        if !region.place.may_be_idle {
            let label = *region.skip.get_or_insert_with(|| self.labels.make());
            self.jump(Opcode::JumpIfNone, label, origin);
        }
    }

    fn start_arm(&mut self, arm: Region, outside: Place, end: End) {
        let skip = (arm.summary.cost >= ARM_WORTH_A_JUMP).then(|| self.labels.make());
        if let (Some(label), End::Arm { origin, .. }) = (skip, &end) {
            self.jump(Opcode::JumpIfNone, label, *origin);
        }
        self.open(arm, Place { may_be_idle: skip.is_none(), ..outside.in_if() }, skip, end);
    }

    fn start_else(&mut self, mut arm: Region, summary: Summary, origin: Origin) {
        let mut test = counter_change(Opcode::ElseFloat, 1, ALWAYS);
        // An `else` can test a condition of its own.
        if arm.nodes.len() == 1
            && let Some(Node::If(inner)) = arm.nodes.front_mut()
            && inner.otherwise.nodes.is_empty()
        {
            test = retargeted(inner.test.clone(), Opcode::ElseInteger, 1);
            arm = std::mem::take(&mut inner.then);
        }
        self.take_pop(0);
        self.push(test, origin);
        let outside = self.open.last().map(|region| region.place).unwrap_or_default();
        self.start_arm(arm, outside, End::Arm { otherwise: Region::default(), summary, origin });
    }

    fn start_loop(&mut self, Loop { converged, origin, body }: Loop, summary: Summary, place: Place) {
        let levels = 1 + u8::from(body.summary.continues);
        // A pop without its push brings the threads that have halted closer to running, so it must not be repeated.
        let is_rare = place.total_nesting == 0 && self.omitted.top_level < u32::from(HALTED / 4);
        if self.any_halts && !is_rare || place.may_be_idle || !converged {
            self.push(counter_change(Opcode::PushExec, levels, &[]), origin);
        } else if place.total_nesting == 0 {
            self.omitted.top_level += 1;
        } else {
            self.omitted.converged += 1;
        }
        let top = self.labels.make();
        self.place_label(Some(top));
        let total_nesting = place.total_nesting + 1;
        let inside = Place { total_nesting, loop_nesting: 0, loop_levels: levels, after_continue: false, ..place };
        self.open(body, inside, None, End::Loop { top, summary, origin });
    }

    fn close_innermost(&mut self) {
        let Some(OpenRegion { place, mut skip, end, .. }) = self.open.pop() else { return };
        match end {
            End::Program => {}
            End::Arm { otherwise, summary, origin } => {
                self.place_label(skip);
                if !otherwise.nodes.is_empty() {
                    return self.start_else(otherwise, summary, origin);
                }
                self.pop(1, origin);
                self.passed(summary, origin);
            }
            End::Loop { top, summary, origin } => {
                if place.loop_levels > 1 {
                    // Wake the threads that continued.
                    self.place_label(skip.take());
                    self.take_pop(0);
                    self.push(counter_change(Opcode::WhileInteger, place.loop_levels, ALWAYS), origin);
                }
                self.jump(Opcode::JumpIfAny, top, origin);
                self.place_label(skip);
                self.pop(place.loop_levels, origin);
                self.passed(summary, origin);
            }
        }
    }

    fn leave(&mut self, exit: Exit, origin: Origin, place: Place) {
        self.push(move_immediate(NESTING_COUNTER, place.levels_out(exit).into()), origin);
        self.pop(0, origin);
    }

    fn leave_if(&mut self, exit: Exit, test: Instruction, origin: Origin, place: Place) {
        match u8::try_from(place.levels_out(exit)) {
            // `while` also wakes the threads that wait at fewer levels, so there must be none.
            Ok(levels) if place.loop_nesting == 0 && (levels == 1 || !place.after_continue) => {
                self.push(retargeted(inverted(test), Opcode::WhileInteger, levels), origin);
            }
            Ok(levels) => {
                let mut select = retargeted(test, Opcode::IntegerSelect, 0);
                let choices = if select.operation.is(Setting::Invert) { [0, levels] } else { [levels, 0] };
                select.operation = select.operation.with(Setting::Invert, false);
                select.result = Operand::Register(NESTING_COUNTER);
                select.sources.extend(choices.map(|levels| Operand::Immediate(levels.into())));
                self.push(select, origin);
                self.pop(0, origin);
            }
            Err(_) => {
                self.push(test, origin);
                self.leave(exit, origin, place.in_if());
                self.pop(1, origin);
            }
        }
    }
}

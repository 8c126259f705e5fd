//! A test's ifs, loops, blocks and phis.

use cranelift_entity::{EntityRef, SecondaryMap};
use nir_ir::{Block, Body, Construct, Instr, Op};
use nir_passes::Refusal;

use super::Writer;
use crate::steps::{self, Step};

pub(super) fn block_name(body: &Body, block: Block) -> String {
    match body[block].number {
        _ if block == body.end_block() => "b->impl->end_block".into(),
        Some(number) => format!("block{number}"),
        None => format!("unlabelled{}", block.index()),
    }
}

/// The values from the two arms, if `nir_if_phi` can make this phi.
pub(super) fn arms_of_phi(body: &Body, phi: Instr) -> Option<[Instr; 2]> {
    let construct = body.construct_before(body.block_of(phi)?).filter(|&construct| !body[construct].is_loop())?;
    let mut values = body[construct].arms().map(|arm| body.incoming_from(phi, body.last_block(arm)));
    Some([values.next()??, values.next()??]).filter(|_| body.incoming(phi).count() == 2)
}

impl Writer<'_> {
    pub(super) fn body(&mut self, body: &Body) -> Result<(), Refusal> {
        self.names.clear();
        // A new edge would give a phi a source of Mesa's own, so these are inserted last.
        let is_late = |&instr: &Instr| body.op(instr).is_phi() && arms_of_phi(body, instr).is_none();
        let late_phis: Vec<Instr> = body.instrs().filter(is_late).collect();
        let mut is_named = SecondaryMap::<Block, bool>::new();
        for &phi in &late_phis {
            for block in body.incoming(phi).map(|(predecessor, _)| predecessor).chain(body.block_of(phi)) {
                is_named[block] = true;
            }
        }
        if !body.is_structured() {
            self.loose_blocks(body);
        }
        for step in steps::of(body) {
            match step {
                Step::Block(block) => self.block(body, block, is_named[block])?,
                Step::PushIf(construct) => {
                    let condition = body.branch(construct).map(|branch| self.sources(body, branch)).transpose()?;
                    let line = body[construct].lines[0];
                    let condition = condition.ok_or(Refusal { reason: "the `if` has no condition".into(), line })?;
                    self.push(body, construct, format!("nir_push_if(b, {})", condition.concat()))?;
                }
                Step::PushLoop(construct) => self.push(body, construct, "nir_push_loop(b)".into())?,
                Step::PushElse(construct) => {
                    let first = body[construct].arms().next_back().map(|arm| body.first_block(arm));
                    let is_empty = |block| body.first_instr(block).is_none() && body.construct_after(block).is_none();
                    if !first.is_some_and(|block| is_empty(block) && !is_named[block]) {
                        self.between_arms("nir_push_else(b, NULL);");
                    }
                }
                Step::PushContinue => self.between_arms("nir_push_continue(b, NULL);"),
                Step::PopIf => self.pop("nir_pop_if(b, NULL);"),
                Step::PopLoop => self.pop("nir_pop_loop(b, NULL);"),
            }
        }
        late_phis.into_iter().try_for_each(|phi| self.insert_phi(body, phi))
    }

    /// The blocks of a function with `goto`.
    fn loose_blocks(&mut self, body: &Body) {
        self.line("b->impl->structured = false;");
        self.line(format!("nir_block *{} = nir_start_block(b->impl);", block_name(body, body.entry())));
        for name in body.blocks().skip(1).map(|block| block_name(body, block)) {
            self.line(format!("nir_block *{name} = nir_block_create(b->shader);"));
            self.line(format!("{name}->cf_node.parent = &b->impl->cf_node;"));
            self.line(format!("exec_list_push_tail(&b->impl->body, &{name}->cf_node.node);"));
        }
        self.line("nir_index_blocks(b->impl);");
    }

    fn block(&mut self, body: &Body, block: Block, is_named: bool) -> Result<(), Refusal> {
        let name = block_name(body, block);
        if !body.is_structured() {
            self.blank_line();
            self.line(format!("b->cursor = nir_after_block({name});"));
        } else if is_named {
            self.line(format!("nir_block *{name} = nir_cursor_current_block(b->cursor);"));
            // From the start of a block, an `if` or a loop would go in front of it.
            if body.construct_after(block).is_some() {
                self.line(format!("b->cursor = nir_after_block({name});"));
            }
        }
        for instr in body.instrs_of(block) {
            if matches!(body.op(instr), Op::Gap) {
                self.line("/* ... */");
            }
            self.instruction(body, instr)?;
        }
        Ok(())
    }

    fn push(&mut self, body: &Body, construct: Construct, call: String) -> Result<(), Refusal> {
        let control = self.translator.control(&body[construct])?;
        self.blank_line();
        self.line(if control.is_zero() { call + ";" } else { format!("{call}->control = {control};") });
        self.depth += 1;
        Ok(())
    }

    fn between_arms(&mut self, statement: &str) {
        self.depth -= 1;
        self.line(statement);
        self.depth += 1;
    }

    fn pop(&mut self, statement: &str) {
        self.depth -= 1;
        self.line(statement);
        self.blank_line();
    }

    fn insert_phi(&mut self, body: &Body, phi: Instr) -> Result<(), Refusal> {
        let (Some(block), values) = (body.block_of(phi), self.sources(body, phi)?) else { return Ok(()) };
        let name = super::instructions::value_name(body, phi);
        self.blank_line();
        for ((predecessor, _), value) in body.incoming(phi).zip(values) {
            self.line(format!("nir_phi_instr_add_src({name}, {}, {value});", block_name(body, predecessor)));
        }
        self.line(format!("nir_instr_insert(nir_after_phis({}), &{name}->instr);", block_name(body, block)));
        Ok(())
    }
}

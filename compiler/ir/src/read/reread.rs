//! Reading only the edited line, when one ALU instruction has become another with the same def.
//!
//! No other line's reading can depend on that change. Wherever that is in doubt, the whole shader is read again.

use std::ops::Range;

use nir_syntax::{Instruction, Operation};

use super::body::BodyReader;
use super::extent::Extent;
use super::{Reader, Spare};
use crate::source::{Source, SourceMap, Text};
use crate::{Block, Body, Diagnostic, Func, Instr, Op, Shader, Value};

/// An instruction that an edit is about to change.
pub(crate) struct Reread {
    func: Func,
    instr: Instr,
    block: Block,
    line: u32,
}

impl Reread {
    /// `None` unless the edit stays behind the def of one ALU instruction, and reading found no fault elsewhere.
    pub(crate) fn of(source: &Source, range: Range<usize>, typed: &str) -> Option<Self> {
        let line = source.line_at(range.start)?;
        let Instruction { opcode, operation: Operation::Alu(_), .. } = line.instruction()? else { return None };
        let changeable = line.range(*opcode).start..=line.offset + line.content.len();
        let is_within = |range: &Range<usize>| changeable.contains(&range.start) && changeable.contains(&range.end);
        let (func, instr) = source.instr_at(line.index)?;
        let body = source.shader.functions[func].body.as_ref()?;
        let is_whole = |(_, body): (Func, &Body)| !body.is_fragment();
        let is_sure = is_within(&range)
            && matches!(body.op(instr), Op::Alu(..))
            && !typed.contains(['\n', '\r'])
            && source.findings.iter().all(|finding| is_within(&finding.range))
            && !source.map.is_desugared
            && source.shader.bodies().all(is_whole)
            && source.map.bodies.iter().all(|map| !map.is_bare && map.redefined.is_empty());
        is_sure.then_some(Self { func, instr, block: body.block_of(instr)?, line: line.index })
    }

    /// Brings `shader` and `map` up to `text`, and returns the findings. After `None` they are good only for their memory.
    pub(crate) fn run(self, text: &Text, shader: &mut Shader, map: &mut SourceMap) -> Option<Vec<Diagnostic>> {
        let mut reader = Reader::new(text, false, shader.tables, Spare::default());
        if reader.has_informal_lines || reader.shader.possible_releases() != shader.possible_releases() {
            return None;
        }
        let index = map.body_indices[self.func]?;
        let body = shader.functions[self.func].body.take()?;
        let body_map = map.bodies.remove(index);
        let extent = Extent::of(text, body_map.lines.start);
        (reader.map, reader.is_strict) = (std::mem::take(map), extent.has_impl);

        let mut body_reader = BodyReader::new(&mut reader, body, body_map, extent, self.block);
        let is_read = body_reader.reread(&self);
        let BodyReader { body, map: body_map, .. } = body_reader;
        shader.functions[self.func].body = Some(body);
        *map = reader.map;
        map.bodies.insert(index, body_map);
        is_read.filter(|()| reader.is_strict && !map.is_desugared).map(|()| reader.findings)
    }
}

impl BodyReader<'_, '_> {
    fn reread(&mut self, &Reread { instr, block, line, .. }: &Reread) -> Option<()> {
        let line = self.reader.text.line(line);
        let Instruction { def: Some(def), opcode, operation: Operation::Alu(alu) } = line.instruction()? else {
            return None;
        };
        let next = self.body.next_instr(instr);
        // Which constant a literal array index reads depends on which others are used.
        let constants = constants_read_by(&self.body, instr);
        self.undefine(instr)?;
        self.read_alu(line, *opcode, def, alu);
        // A fault in a source from further down is found later, so another of the line's errors may come first.
        let reads_ahead = self.body.sources(instr).any(|value| self.body[value].line > Some(line.index));
        let is_alu = matches!(self.body.op(instr), Op::Alu(..));
        if !is_alu || reads_ahead || constants != constants_read_by(&self.body, instr) {
            return None;
        }
        self.resolve_forward_references();
        self.resolve_forward_swizzles();
        self.body.detach(instr);
        self.body.attach(instr, block, next);
        self.body.order_uses_as_read(instr);
        Some(())
    }

    /// Makes `instr` an input again, for its line to fill in, and forgets the undefined names that it has.
    fn undefine(&mut self, instr: Instr) -> Option<()> {
        let undefined: Vec<Value> =
            self.body.sources(instr).filter(|&value| *self.body.op(value) == Op::Input).collect();
        self.body.remove(instr);
        self.body[instr].op = Op::Input;
        for value in undefined {
            // Its error would have to move to the next use.
            if self.body.has_uses(value) {
                return None;
            }
            self.map.values.remove(self.body[value].number?);
            self.body[value].op = Op::Undef;
        }
        Some(())
    }
}

fn constants_read_by(body: &Body, instr: Instr) -> Vec<Value> {
    body.sources(instr).filter(|&value| body.constant(value).is_some()).collect()
}

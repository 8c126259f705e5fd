//! Resolving the names of values and blocks.
//!
//! A name that is used before it is defined gets an [`Op::Input`], which its definition later fills in. The inputs
//! that are left at the end are the undefined values.

use nir_syntax::{Def, Entity, Size, Span};
use rustc_hash::FxHashSet;

use super::body::BodyReader;
use super::{MAX_NUMBER, read_size};
use crate::source::Line;
use crate::{Block, Code, Diagnostic, Instr, InstrData, Jump, Op, Operand, Role, Shape, SrcData, Swizzle, Value};

/// What cannot be settled until the whole function is read.
#[derive(Default)]
pub(super) struct Forward<'a> {
    /// Phis and gotos, which name blocks.
    pub(super) edges: Vec<(Line<'a>, Instr)>,
    /// ALU instructions with a source that was not defined yet, whose size and debug name the swizzle depends on.
    pub(super) swizzles: Vec<(Line<'a>, Instr)>,
    /// Array derefs, with the literal index of each.
    pub(super) array_indices: Vec<(Instr, i64)>,
    /// Each value that was used before its definition, with that first use.
    early_uses: Vec<(Value, Line<'a>, Span)>,
    /// The values that broken lines mention, and so may have been meant to define.
    excused: FxHashSet<Value>,
}

impl<'a> BodyReader<'a, '_> {
    /// The number in a name.
    #[inline]
    pub(super) fn number(&mut self, line: Line, name: Span) -> Option<u32> {
        let number = name.number(line.content).filter(|&number| number <= MAX_NUMBER);
        if number.is_none() {
            self.report_large_number(line, name);
        }
        number
    }

    #[cold]
    fn report_large_number(&mut self, line: Line, name: Span) {
        self.report(Diagnostic::new(Code::Limit, line.range(name), format!("a number goes up to {MAX_NUMBER}")));
    }

    #[inline(always)]
    pub(super) fn use_value(&mut self, line: Line<'a>, value: &nir_syntax::Value) -> Value {
        if value.is_register { self.load_register(line, value) } else { self.use_name(line, value.name) }
    }

    #[inline(always)]
    pub(super) fn use_name(&mut self, line: Line<'a>, name: Span) -> Value {
        let number = self.number(line, name);
        number.and_then(|number| self.map.values.get(number)).unwrap_or_else(|| self.use_early(line, name, number))
    }

    #[cold]
    fn use_early(&mut self, line: Line<'a>, name: Span, number: Option<u32>) -> Value {
        let input = self.body.create(InstrData { number, ..InstrData::new(Op::Input, Some(Shape::UNKNOWN)) }, []);
        if let Some(number) = number {
            self.map.values.set(number, input);
        }
        self.forward.early_uses.push((input, line, name));
        input
    }

    /// The values that a broken line seems to use.
    pub(super) fn use_mentioned_values(&mut self, line: Line<'a>) -> Vec<(Span, Value)> {
        let is_use =
            |mention: &&nir_syntax::Mention| mention.entity == Entity::Value && mention.role == nir_syntax::Role::Use;
        let used: Vec<_> = line
            .statement
            .mentions
            .iter()
            .filter(is_use)
            .map(|used| (used.span, self.use_name(line, used.span)))
            .collect();
        self.forward.excused.extend(used.iter().map(|&(_, value)| value));
        used
    }

    /// The swizzle of an ALU operand that reads `value`.
    #[inline(always)]
    pub(super) fn swizzle(&mut self, line: Line, operand: &nir_syntax::Operand, value: Value) -> Swizzle {
        let whole = self.body.whole(value).swizzle;
        let is_bare = operand.suffix.is_none() && operand.constant.is_none();
        if is_bare { whole } else { self.written_swizzle(line, operand, value).unwrap_or(whole) }
    }

    fn written_swizzle(&mut self, line: Line, operand: &nir_syntax::Operand, value: Value) -> Option<Swizzle> {
        let debug_name = Some(self.body.debug_names[value].as_str()).filter(|name| !name.is_empty());
        let letters = operand.swizzle(line.content, debug_name)?;
        let written = line.text(letters);
        if self.body.op(value).is_unknown() {
            // Without the def there is no telling a debug name from a swizzle, but a name comes first.
            return written.rsplit('.').next().and_then(Swizzle::parse);
        }
        let components = self.body.shape(value).components;
        let swizzle =
            Swizzle::parse(written).filter(|swizzle| swizzle.letters(components) == written || components == 0);
        if swizzle.is_none() {
            let (name, alphabet) =
                (self.body.value_name(value), &Swizzle::alphabet(components)[..usize::from(components.max(1))]);
            let message = format!("`.{written}` is not a swizzle of {name}, whose components are `{alphabet}`");
            self.report(Diagnostic::new(Code::Swizzle, line.range(letters), message));
        }
        swizzle
    }

    /// The size that `def` states, or that its register has.
    #[inline(always)]
    pub(super) fn shape_of(&mut self, line: Line<'a>, def: &Def) -> Shape {
        match def.size {
            Some(size) => self.checked_size(line, size),
            None if def.value.is_register => self.register_shape(line, &def.value),
            None => Shape::UNKNOWN,
        }
    }

    #[inline(always)]
    pub(super) fn checked_size(&mut self, line: Line, size: Size) -> Shape {
        read_size(line, size).unwrap_or_else(|| {
            self.report_impossible_size(line, size);
            Shape::UNKNOWN
        })
    }

    #[cold]
    fn report_impossible_size(&mut self, line: Line, size: Size) {
        self.report(if read_size(line, Size { components: None, ..size }).is_some() {
            Diagnostic::new(Code::Components, line.range(size.span), "a value has 1, 2, 3, 4, 5, 8 or 16 components")
        } else {
            Diagnostic::new(Code::BitSize, line.range(size.bits), "a value has 1, 8, 16, 32 or 64 bits")
        });
    }

    /// Adds an instruction that defines the name of `def`.
    #[inline(always)]
    pub(super) fn define(
        &mut self,
        line: Line,
        def: &Def,
        op: Op,
        shape: Shape,
        srcs: impl IntoIterator<Item = SrcData>,
    ) -> Value {
        let number = self.number(line, def.value.name);
        let earlier = number.and_then(|number| self.map.values.get(number));
        let input = earlier.filter(|&earlier| matches!(self.body.op(earlier), Op::Input));
        let value = input.unwrap_or_else(|| self.body.create_blank());
        let data = &mut self.body[value];
        (data.def, data.number, data.line) = (Some(shape), number, Some(line.index));
        data.divergent = def.divergence.map(|mark| mark.divergent);
        data.op = op;
        self.body.add_srcs(value, srcs);
        if let Some(first) = earlier.filter(|&earlier| earlier != value) {
            self.report_redefinition(line, def.value.name, self.body[first].line.unwrap_or(line.index));
            self.map.redefined.extend([first, value]);
        }
        if let Some(number) = number {
            self.map.values.set(number, value);
        }
        if let Some(debug_name) = def.suffix {
            self.body.debug_names[value] = line.text(debug_name).into();
        }
        self.body.is_old_syntax |=
            def.size.map_or_else(|| line.text(def.value.name).starts_with('s'), |size| size.is_old_syntax());
        self.attach(value);
        value
    }

    pub(super) fn report_redefinition(&mut self, line: Line, name: Span, first_line: u32) {
        let message = format!("{} is defined twice", line.text(name));
        self.note_ambiguity(line, || message.clone());
        if self.map.may_change_function(first_line, line.index) {
            return;
        }
        let finding = if self.reader.is_strict {
            Diagnostic::new(Code::Redefined, line.range(name), message)
        } else {
            self.map.mixes_shaders = true;
            let message = format!("{message}, so these lines are taken to be from different shaders");
            Diagnostic::new(Code::Informal, line.range(name), message)
        };
        self.report(finding.related(self.reader.text.line(first_line).code_range(), "first defined here"));
    }

    pub(super) fn resolve_forward_references(&mut self) {
        self.reader.map.is_desugared |= self.body.is_old_syntax;
        for (value, line, name) in std::mem::take(&mut self.forward.early_uses) {
            let is_missing = matches!(self.body.op(value), Op::Input) && self.body[value].number.is_some();
            if is_missing && !self.body.is_fragment && !self.forward.excused.contains(&value) {
                let message = format!("{} is not defined in this function", line.text(name));
                self.report(Diagnostic::new(Code::UndefinedValue, line.range(name), message));
            }
        }
        for (line, instr) in std::mem::take(&mut self.forward.edges) {
            let named = line.statement.mentions.iter().filter(|mention| mention.entity == Entity::Block);
            let blocks: smallvec::SmallVec<[Block; 4]> =
                named.map(|mention| self.use_block(line, mention.span)).collect();
            match (&mut self.body[instr].op, blocks.as_slice()) {
                (Op::Jump(jump), &[target]) => *jump = Jump::Goto(target),
                (Op::Jump(jump), &[then, otherwise]) => *jump = Jump::GotoIf(then, otherwise),
                _ => {
                    for (src, block) in self.body.srcs(instr).zip(blocks) {
                        self.body.set_src(src, SrcData::phi(block, self.body[src].value));
                    }
                }
            }
        }
    }

    /// The block of that name. One that the text lacks is made outside the tree.
    fn use_block(&mut self, line: Line, name: Span) -> Block {
        let number = self.number(line, name);
        number.and_then(|number| self.map.blocks.get(number)).unwrap_or_else(|| {
            if !(self.body.is_fragment || self.map.has_doubtful_flow && self.reader.has_broken_lines) {
                let message = format!("this function has no block {}", line.text(name));
                self.report(Diagnostic::new(Code::UndefinedBlock, line.range(name), message));
            }
            self.map.has_doubtful_flow |=
                !matches!(line.instruction().map(|found| &found.operation), Some(nir_syntax::Operation::Phi { .. }));
            let region = self.body.new_region();
            let block = self.body.first_block(region);
            self.body[block].number = number;
            if let Some(number) = number {
                self.map.blocks.set(number, block);
            }
            block
        })
    }

    pub(super) fn resolve_forward_swizzles(&mut self) {
        for (line, instr) in std::mem::take(&mut self.forward.swizzles) {
            for (src, operand) in self.body.srcs(instr).zip(line.operands()) {
                // A modifier of the `ssa_5` syntax has already taken the swizzle.
                if let (SrcData { value, role: Role::Alu(_) }, false) = (self.body[src], operand.abs || operand.negate)
                {
                    let swizzle = self.swizzle(line, operand, value);
                    self.body.set_src(src, Operand { value, swizzle }.into());
                }
            }
        }
    }
}

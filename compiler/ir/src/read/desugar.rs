//! Spelling out what one line folds together: the registers and modifiers of the `ssa_5` syntax, and parallel copies.
//!
//! ```text
//! r0.xz = fadd.sat -r1.xy, ssa_2      %a = @load_reg (%r1)
//!                                     %b = fneg %a.xy
//!                                     %c = fadd %b, %2
//!                                     %d = fsat %c
//!                                     %e = mov %d.xxy
//!                                     @store_reg (%e, %r0) (wrmask=xz)
//! ```

use nir_syntax::{Def, Divergence, MoveDestination, ParallelMove, Size, Span};

use super::body::BodyReader;
use super::instruction::Srcs;
use crate::attribute::WriteMask;
use crate::ops::{AluOp, AluOperand, Intrinsic, Kind};
use crate::source::{Item, Line};
use crate::{
    AluFlags, Code, Diagnostic, Index, Indices, Instr, InstrData, Op, Operand, Shape, SrcData, Swizzle, Value,
};

impl<'a> BodyReader<'a, '_> {
    pub(super) fn declare_register(
        &mut self,
        line: Line,
        size: Size,
        divergence: Option<Divergence>,
        name: Span,
        length: Option<Span>,
    ) {
        let shape = self.checked_size(line, size);
        let length = length.and_then(|length| length.number(line.content)).unwrap_or(0);
        let indices = Indices::of([
            Index::num_components(shape.components.into()),
            Index::num_array_elems(length),
            Index::bit_size(shape.bits.into()),
            Index::divergent(divergence.is_none_or(|mark| mark.divergent)),
        ]);
        let register = self.append(line, Op::Intrinsic(Intrinsic::decl_reg, indices), Some(Shape::scalar(32)), []);
        self.claim(line, Item::Instr(register));
        let earlier = self.number(line, name).and_then(|number| self.map.registers.get(number));
        if let Some(first) = earlier.and_then(|earlier| self.body[earlier].line) {
            self.report_redefinition(line, name, first);
        }
        self.name_register(line, name, register);
    }

    pub(super) fn is_register_declaration(&self, instr: Instr) -> bool {
        self.body.op(instr).intrinsic() == Some(Intrinsic::decl_reg) && self.body[instr].number.is_none()
    }

    fn name_register(&mut self, line: Line, name: Span, register: Value) {
        self.body.is_old_syntax = true;
        self.body.debug_names[register] = line.text(name).into();
        if let Some(number) = self.number(line, name) {
            self.map.registers.set(number, register);
        }
    }

    fn register(&mut self, line: Line, name: Span) -> Value {
        name.number(line.content).and_then(|number| self.map.registers.get(number)).unwrap_or_else(|| {
            if !self.body.is_fragment && !self.reader.may_lack_declarations {
                let message = format!("{} has no `decl_reg` in this function", line.text(name));
                self.report(Diagnostic::new(Code::UndefinedValue, line.range(name), message));
            }
            let input = self.body.create(InstrData::new(Op::Input, Some(Shape::scalar(32))), []);
            self.name_register(line, name, input);
            input
        })
    }

    pub(super) fn register_shape(&mut self, line: Line, syntax: &nir_syntax::Value) -> Shape {
        let register = self.register(line, syntax.name);
        self.body.register_shape(register).unwrap_or_default()
    }

    /// The register, and any indirect offset, as sources; then the constant offset.
    fn register_element(&mut self, line: Line<'a>, syntax: &nir_syntax::Value) -> (Srcs, u32) {
        let register = self.register(line, syntax.name);
        let element = syntax.element.as_deref();
        let indirect = element.and_then(|element| element.indirect.as_ref()).map(|offset| self.use_value(line, offset));
        let base = element.and_then(|element| element.offset.number(line.content)).unwrap_or(0);
        (std::iter::once(register).chain(indirect).map(SrcData::from).collect(), base)
    }

    pub(super) fn load_register(&mut self, line: Line<'a>, syntax: &nir_syntax::Value) -> Value {
        let (element, base) = self.register_element(line, syntax);
        self.load(line, element, base)
    }

    pub(super) fn store_register(
        &mut self,
        line: Line<'a>,
        syntax: &nir_syntax::Value,
        value: Value,
        mask: Option<Swizzle>,
    ) {
        let (element, base) = self.register_element(line, syntax);
        self.store(line, element, base, value, mask);
    }

    fn load(&mut self, line: Line, element: Srcs, base: u32) -> Value {
        let intrinsic = if element.len() == 1 { Intrinsic::load_reg } else { Intrinsic::load_reg_indirect };
        let indices =
            Indices::of([Index::base(base.cast_signed()), Index::legacy_fabs(false), Index::legacy_fneg(false)]);
        let shape = self.body.register_shape(element[0].value).unwrap_or_default();
        self.append(line, Op::Intrinsic(intrinsic, indices), Some(shape), element)
    }

    fn store(&mut self, line: Line, element: Srcs, base: u32, value: Value, mask: Option<Swizzle>) {
        let intrinsic = if element.len() == 1 { Intrinsic::store_reg } else { Intrinsic::store_reg_indirect };
        let components = self.body.shape(value).components.max(1);
        let written = mask.unwrap_or(Swizzle::identity(components));
        let mask = WriteMask::new(written.iter().fold(0, |bits, component| bits | 1 << component), components);
        let indices = Indices::of([Index::base(base.cast_signed()), Index::wrmask(mask), Index::legacy_fsat(false)]);
        self.append(line, Op::Intrinsic(intrinsic, indices), None, std::iter::once(value.into()).chain(element));
    }

    fn unary(&mut self, line: Line, op: AluOp, operand: Operand) -> Operand {
        let shape = Shape::new(self.body.shape(operand.value).bits, operand.swizzle.lanes());
        let value = self.append(line, Op::Alu(op, AluFlags::empty()), Some(shape), [operand.into()]);
        self.body.whole(value)
    }

    fn apply_modifiers(
        &mut self,
        line: Line,
        syntax: &nir_syntax::Operand,
        mut operand: Operand,
        input: Option<&AluOperand>,
    ) -> Operand {
        self.reader.map.is_desugared |= syntax.abs || syntax.negate;
        let is_float = input.is_none_or(|input| input.ty.kind == Kind::Float);
        if syntax.abs {
            operand = self.unary(line, if is_float { AluOp::fabs } else { AluOp::iabs }, operand);
        }
        if syntax.negate {
            operand = self.unary(line, if is_float { AluOp::fneg } else { AluOp::ineg }, operand);
        }
        operand
    }

    /// Reads an ALU instruction with registers or modifiers. `shape` is that of the whole destination.
    #[inline(never)]
    pub(super) fn read_folded_alu(
        &mut self,
        line: Line<'a>,
        def: &Def,
        (op, flags): (AluOp, AluFlags),
        shape: Shape,
        sources: &[nir_syntax::Operand],
        saturates: bool,
    ) {
        let mut srcs = Srcs::new();
        let reads_ahead = self.read_alu_sources(line, sources, |reader, position, operand| {
            let input = op.signature().inputs.get(position);
            srcs.push(reader.apply_modifiers(line, &sources[position], operand, input).into());
        });
        let instr = if saturates || def.value.is_register {
            self.define_folded(line, def, (op, flags), shape, srcs, saturates)
        } else {
            self.define(line, def, Op::Alu(op, flags), shape, srcs)
        };
        self.finish_alu(line, instr, reads_ahead);
    }

    /// Adds an ALU instruction that saturates or writes a register.
    fn define_folded(
        &mut self,
        line: Line<'a>,
        def: &Def,
        (op, flags): (AluOp, AluFlags),
        shape: Shape,
        srcs: Srcs,
        saturates: bool,
    ) -> Instr {
        self.reader.map.is_desugared = true;
        let mask = def.suffix.filter(|_| def.value.is_register).and_then(|letters| {
            let mask = Swizzle::parse(line.text(letters))
                .filter(|mask| mask.iter().all(|component| component < shape.components || !shape.is_known()));
            if mask.is_none() {
                let message = format!("`.{}` is not a write mask of {}", line.text(letters), line.text(def.value.name));
                self.report(Diagnostic::new(Code::WriteMask, line.range(letters), message));
            }
            mask
        });
        // Under a mask, the swizzles of a per-component opcode list only the components that are written.
        let packed = mask.filter(|_| op.signature().output.components == 0);
        let computed = Shape::new(shape.bits, packed.map_or(shape.components, Swizzle::lanes));
        let instr = self.append(line, Op::Alu(op, flags), Some(computed), srcs);
        let mut result = self.body.whole(instr);
        if !def.value.is_register {
            self.define(line, def, Op::Alu(AluOp::fsat, flags), shape, [result.into()]);
            return instr;
        }
        if saturates {
            result = self.unary(line, AluOp::fsat, result);
        }
        if let Some(mask) = packed {
            let lane_of = |component| mask.iter().position(|written| written == component).unwrap_or(0) as u8;
            let width = shape.components.max(mask.iter().max().map_or(0, |highest| highest + 1));
            result = self.unary(line, AluOp::mov, result.then((0..width).map(lane_of).collect()));
        }
        self.store_register(line, &def.value, result.value, mask);
        instr
    }

    pub(super) fn read_parallel_copy(&mut self, line: Line<'a>, moves: &[ParallelMove]) {
        self.reader.map.is_desugared = true;
        self.claim(line, Item::Copies);
        let mut values = Vec::new();
        for each in moves {
            let source = self.use_value(line, &each.source.value);
            values.push(if each.source_is_register {
                self.load(line, Srcs::from_elem(source.into(), 1), 0)
            } else {
                source
            });
        }
        for (each, value) in moves.iter().zip(values) {
            match &each.destination {
                MoveDestination::Def(def) => {
                    let shape = self.shape_of(line, def);
                    let operand = Operand { value, swizzle: Swizzle::identity(shape.components) };
                    self.define(line, def, Op::Alu(AluOp::mov, AluFlags::empty()), shape, [operand.into()]);
                }
                MoveDestination::Register(register) => {
                    let register = self.use_value(line, &register.value);
                    self.store(line, Srcs::from_elem(register.into(), 1), 0, value, None);
                }
            }
        }
    }
}

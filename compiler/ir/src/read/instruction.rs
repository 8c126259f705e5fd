//! Reading one instruction.

use nir_syntax::{Def, DerefStep, Index, Instruction, Operation, Span, Texture};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::attributes::Owner;
use super::body::BodyReader;
use super::read_size;
use crate::ops::{AluType, Intrinsic, TexOp, TexSource};
use crate::source::{Item, Line};
use crate::{
    Code, Constant, Deref, DerefKind, Diagnostic, Imported, Instr, Jump, Modes, Op, Opaque, Role, Shape, SrcData, Tex,
    Value, literal,
};

pub(super) type Srcs = SmallVec<[SrcData; 4]>;

impl<'a> BodyReader<'a, '_> {
    /// Reads any instruction but an ALU one.
    #[inline(never)]
    pub(super) fn read_instruction(&mut self, line: Line<'a>, syntax: &'a Instruction) {
        let shape = syntax.def.as_ref().map(|def| self.shape_of(line, def));
        let opcode = line.text(syntax.opcode);
        let mut srcs = Srcs::new();
        let op = match &syntax.operation {
            Operation::Constant { span, components } => {
                self.read_constant(line, *span, components, shape.unwrap_or_default())
            }
            Operation::Undefined => Op::Undef,
            Operation::Intrinsic { sources, indices, .. } => self.read_intrinsic(line, syntax, sources.len(), indices),
            Operation::Texture(texture) => self.read_texture(line, syntax.opcode, texture, &mut srcs),
            Operation::Deref(deref) => self.read_deref(line, deref),
            Operation::Phi { .. } => Op::Phi,
            Operation::Call { callee, indirect, arguments } if opcode == "call" => {
                let arguments = if indirect.is_some() { &[] } else { &arguments[..] };
                Op::Call { callee: self.reader.callee(line, *callee, arguments), indirect: indirect.is_some() }
            }
            Operation::Call { .. } | Operation::Alu(_) => opaque(line, opcode),
            Operation::Jump => {
                let jumps = [Jump::Break, Jump::Continue, Jump::Return, Jump::Halt, Jump::Abort];
                jumps.into_iter().find(|jump| jump.name() == opcode).map_or_else(|| opaque(line, opcode), Op::Jump)
            }
            Operation::Goto { .. } | Operation::GotoIf { .. } => Op::Jump(Jump::Goto(self.body.end_block())),
            Operation::ParallelCopy(moves) => return self.read_parallel_copy(line, moves),
        };
        if srcs.is_empty() {
            srcs = self.use_operands(line, &op);
        }
        let names_blocks = matches!(op, Op::Phi | Op::Jump(Jump::Goto(_)));
        let instr = self.finish_instruction(line, syntax.def.as_ref().zip(shape), op, srcs);
        if names_blocks {
            self.forward.edges.push((line, instr));
        } else if let Some(index) = line.literal_index() {
            let value = line.text(index).parse().unwrap_or_else(|_| {
                self.report(Diagnostic::new(Code::Constant, line.range(index), "an array index must fit 64 bits"));
                0
            });
            self.forward.array_indices.push((instr, value));
        }
    }

    fn read_intrinsic(&mut self, line: Line<'a>, syntax: &Instruction, sources: usize, indices: &[Index]) -> Op {
        use Intrinsic::{decl_reg, load_reg, load_reg_indirect, store_reg, store_reg_indirect};
        let (name, tables) = (line.text(syntax.opcode), self.reader.shader.tables);
        let known = Intrinsic::from_name(name);
        let info = known.map_or_else(|| tables.checkout_intrinsic(name), |known| tables.namesake_of(known));
        if let Some(info) = info.filter(|info| info.built_in.is_none())
            && !is_of_other_release(info.signatures.iter().map(|signature| signature.sources.len()), sources)
        {
            return Imported::Intrinsic(info, self.reader.read_indices(line, Owner::Imported(info), indices)).into();
        }
        let Some(intrinsic) = known else {
            return self.unknown(line, syntax.opcode, "intrinsic", tables.all_intrinsics().map(|known| known.name));
        };
        self.reader.map.has_registers |=
            matches!(intrinsic, decl_reg | load_reg | load_reg_indirect | store_reg | store_reg_indirect);
        Op::Intrinsic(intrinsic, self.reader.read_indices(line, Owner::BuiltIn(intrinsic), indices))
    }

    pub(super) fn use_operands(&mut self, line: Line<'a>, op: &Op) -> Srcs {
        let use_operand = |operand: &nir_syntax::Operand| {
            let value = self.use_value(line, &operand.value);
            if !matches!(op, Op::Opaque(_)) || op.imported().is_some() {
                self.forbid_swizzle(line, operand, value);
            }
            SrcData::from(value)
        };
        line.operands().into_iter().map(use_operand).collect()
    }

    /// The size on a line with a mistake is not to be trusted.
    pub(super) fn read_broken_instruction(&mut self, line: Line<'a>, def: Option<&Def>, trusts_size: bool) -> Instr {
        let (holes, srcs): (Vec<Span>, Srcs) =
            self.use_mentioned_values(line).into_iter().map(|(span, value)| (span, SrcData::from(value))).unzip();
        let op = Op::Opaque(Box::new(Opaque {
            name: "".into(),
            text_around_sources: text_around(line, 0, holes),
            imported: None,
        }));
        let shape = |def: &Def| def.size.filter(|_| trusts_size).and_then(|size| read_size(line, size));
        let def = def.filter(|def| !def.value.is_register).map(|def| (def, shape(def).unwrap_or_default()));
        self.finish_instruction(line, def, op, srcs)
    }

    pub(super) fn finish_instruction(
        &mut self,
        line: Line<'a>,
        def: Option<(&Def, Shape)>,
        op: Op,
        srcs: Srcs,
    ) -> Instr {
        let instr = match def {
            Some((def, shape)) if def.value.is_register => {
                let value = self.append(line, op, Some(shape), srcs);
                self.store_register(line, &def.value, value, None);
                value
            }
            Some((def, shape)) => self.define(line, def, op, shape, srcs),
            None => self.append(line, op, None, srcs),
        };
        self.claim(line, Item::Instr(instr));
        instr
    }

    /// Only ALU sources have swizzles, so any other suffix must be the value's debug name.
    fn forbid_swizzle(&mut self, line: Line, operand: &nir_syntax::Operand, value: Value) {
        let Some(suffix) = operand.swizzle(line.content, Some(&self.body.debug_names[value])) else { return };
        if !self.body.op(value).is_unknown() {
            let message = "only an ALU instruction can swizzle a source: take the components with a `mov` first";
            self.report(Diagnostic::new(Code::Swizzle, line.range(suffix), message));
        }
    }

    fn read_constant(&mut self, line: Line, all: Span, literals: &[Span], shape: Shape) -> Op {
        let components: Result<Constant, Span> =
            literals.iter().map(|&span| literal::parse(line.text(span), shape.bits).ok_or(span)).collect();
        let error = match components {
            _ if !shape.is_known() => return opaque(line, "load_const"),
            Ok(components) if components.len() == usize::from(shape.components) => return Op::Const(components),
            Ok(components) => {
                let message = format!(
                    "a `{shape}` constant needs {}, but this has {}",
                    crate::count(shape.components.into(), "component"),
                    components.len()
                );
                Diagnostic::new(Code::Components, line.range(all), message)
            }
            Err(span) => Diagnostic::new(
                Code::Constant,
                line.range(span),
                format!("{} doesn't fit {}", line.text(span), crate::count(shape.bits.into(), "bit")),
            ),
        };
        self.report(error);
        opaque(line, "load_const")
    }

    fn read_texture(&mut self, line: Line<'a>, opcode: Span, syntax: &Texture, srcs: &mut Srcs) -> Op {
        let op = if syntax.prefetch { Some(TexOp::tex_prefetch) } else { TexOp::from_name(line.text(opcode)) };
        let Some(op) = op else {
            return self.unknown(line, opcode, "texture opcode", TexOp::ALL.iter().map(|op| op.name()));
        };
        let Some(result) = AluType::from_name(line.text(syntax.result_type)) else {
            return self.unknown(
                line,
                syntax.result_type,
                "type",
                ["float16", "float32", "int16", "int32", "uint16", "uint32"],
            );
        };
        let roles =
            syntax.sources.iter().map(|source| TexSource::from_name(line.text(source.label)).ok_or(source.label));
        let roles: SmallVec<[TexSource; 8]> = match roles.collect() {
            Ok(roles) => roles,
            Err(label) => {
                return self.unknown(line, label, "texture source", TexSource::ALL.iter().map(|role| role.name()));
            }
        };
        for (source, role) in syntax.sources.iter().zip(roles) {
            let value = self.use_value(line, &source.operand.value);
            self.forbid_swizzle(line, &source.operand, value);
            srcs.push(SrcData { value, role: Role::Tex(role) });
        }
        let attributes = self.reader.read_texture_attributes(line, &syntax.attributes);
        Op::Tex(Box::new(Tex { op, result, attributes }))
    }

    fn read_deref(&mut self, line: Line<'a>, syntax: &nir_syntax::Deref) -> Op {
        let modes =
            syntax.modes.first().zip(syntax.modes.last()).map_or("", |(first, last)| line.text(first.to(*last)));
        let modes = Modes::new(modes);
        let ty = self.reader.types.get(line.text(syntax.precision.unwrap_or(syntax.type_name).to(syntax.type_name)));
        let kind = match &syntax.step {
            DerefStep::Variable { name } => DerefKind::Var(self.use_variable(line, *name, &modes, &ty)),
            DerefStep::Member { name, .. } => DerefKind::Struct(line.text(*name).into()),
            DerefStep::Array { .. } => DerefKind::Array,
            DerefStep::Wildcard { .. } => DerefKind::Wildcard,
            DerefStep::PointerAsArray { .. } => DerefKind::PtrAsArray,
            DerefStep::Cast { .. } => DerefKind::Cast(self.reader.read_indices(line, Owner::Cast, &syntax.indices)),
        };
        Op::Deref(Box::new(Deref { kind, modes, ty }))
    }

    /// Warns of a word that the tables lack, and makes the instruction opaque.
    pub(super) fn unknown(
        &mut self,
        line: Line,
        word: Span,
        noun: &str,
        known: impl IntoIterator<Item = &'static str>,
    ) -> Op {
        let written = line.text(word);
        let warning = Diagnostic::new(Code::UnknownOpcode, line.range(word), format!("unknown {noun} `{written}`"));
        self.report(self.reader.suggest(warning, written, known));
        opaque(line, line.instruction().map_or("", |instruction| line.text(instruction.opcode)))
    }
}

/// Whether an instruction with so many `sources` has a signature of a known release, and not the checkout's, which is
/// the first of `counts`.
pub(super) fn is_of_other_release(mut counts: impl Iterator<Item = usize>, sources: usize) -> bool {
    counts.next() != Some(sources) && counts.any(|count| count == sources)
}

/// An instruction of which we know only the sources, kept as the text around them.
pub(super) fn opaque(line: Line, name: &str) -> Op {
    let def_end = line.instruction().and_then(|instruction| instruction.def.as_ref()).map(|def| def.span.end as usize);
    let start = def_end.and_then(|end| Some(end + line.content[end..].find('=')? + 1)).unwrap_or(0);
    let holes = line.operands().into_iter().map(|operand| {
        operand.constant.as_ref().map_or(operand.value.name, |constant| operand.value.name.to(constant.span))
    });
    let mut text_around_sources = text_around(line, start, holes);
    let head = text_around_sources[0].trim_start();
    text_around_sources[0] =
        head.strip_prefix("intrinsic ").map_or(head.into(), |rest| smol_str::format_smolstr!("@{rest}"));
    Op::Opaque(Box::new(Opaque { name: name.into(), text_around_sources, imported: None }))
}

fn text_around(line: Line, mut start: usize, holes: impl IntoIterator<Item = Span>) -> Vec<SmolStr> {
    let end = line.code_range().len();
    let holes = holes.into_iter().map(Span::range).chain(std::iter::once(end..end));
    holes
        .map(|hole| line.content.get(std::mem::replace(&mut start, hole.end)..hole.start).unwrap_or_default().into())
        .collect()
}

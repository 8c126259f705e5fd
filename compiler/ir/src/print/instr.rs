//! Spelling one instruction or declaration.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use nir_syntax::{DerefStep, Operation};
use smol_str::SmolStr;

use super::names::Numbers;
use super::style::Style;
use crate::attribute::{Attribute, InterpMode};
use crate::literal::Spelling;
use crate::ops::{AluOp, Intrinsic, Kind, TexOp, TexSource};
use crate::source::{Line, stale_constants};
use crate::variable::COMPACT;
use crate::{
    AluFlags, Block, Body, Deref, DerefKind, Imported, Indices, Instr, Jump, Op, Role, Shader, Shape, Source, Src,
    Value, Var, Variable,
};

pub(super) struct Speller<'a> {
    pub(super) source: &'a Source,
    pub(super) shader: &'a Shader,
    pub(super) body: &'a Body,
    pub(super) numbers: Numbers,
    pub(super) variable_names: &'a SecondaryMap<Var, SmolStr>,
    pub(super) style: Style,
    readings: RefCell<SecondaryMap<Value, Option<Readings>>>,
}

/// How the uses of a constant read it, which decides the spellings that are worth showing.
#[derive(Clone, Copy, Default)]
struct Readings {
    as_float: bool,
    as_integer: bool,
}

impl<'a> Speller<'a> {
    pub(super) fn new(
        source: &'a Source,
        shader: &'a Shader,
        body: &'a Body,
        numbers: Numbers,
        variable_names: &'a SecondaryMap<Var, SmolStr>,
        style: Style,
    ) -> Self {
        Self { source, shader, body, numbers, variable_names, style, readings: RefCell::default() }
    }

    /// The content of the line for `instr`. It keeps the comment of the line that it `replaces`.
    pub(super) fn instr(&self, instr: Instr, replaces: Option<Line>) -> String {
        let (body, data) = (self.body, &self.body[instr]);
        let sources: Vec<String> = body.srcs(instr).map(|src| self.src(src, replaces)).collect();
        let mut comment = replaces.and_then(|line| line.comment()).map(|text| format!("  // {text}"));
        let name = data.op.name();
        let mut alu = |flags: AluFlags| {
            let bang = self.style.exact_is_a_bang && flags.contains(AluFlags::EXACT);
            let others =
                replaces.and_then(|line| line.comment()).map_or(Vec::new(), |text| AluFlags::from_comment(text).1);
            let words = (flags - if bang { AluFlags::EXACT } else { AluFlags::empty() }).to_comment(&others);
            comment = (!words.is_empty()).then(|| format!(" // {words}"));
            let suffix = |flag, text| if flags.contains(flag) { text } else { "" };
            let (nsw, nuw) = (suffix(AluFlags::NO_SIGNED_WRAP, ".nsw"), suffix(AluFlags::NO_UNSIGNED_WRAP, ".nuw"));
            format!("{name}{}{nsw}{nuw} {}", if bang { "!" } else { "" }, sources.join(", "))
        };
        let intrinsic = |indices: &Indices| {
            let list = |text: String| if text.is_empty() && !self.style.is_23_3 { text } else { format!(" ({text})") };
            format!("@{name}{}{}", list(sources.join(", ")), list(indices.to_string()))
        };
        let operation = match &data.op {
            Op::Alu(_, flags) => alu(*flags),
            Op::Const(components) => match replaces.and_then(|line| self.written_constant(instr, line)) {
                Some(written) => format!("load_const {written}"),
                None => format!("load_const {}", self.definition_of_constant(instr, components)),
            },
            Op::Intrinsic(intrinsic, indices)
                if indices.check_understood().is_err() && self.positional(instr).is_some() =>
            {
                comment = None;
                format!(
                    "intrinsic {intrinsic} ({}) ({}",
                    sources.join(", "),
                    self.positional(instr).unwrap_or_default()
                )
            }
            Op::Intrinsic(_, indices) => intrinsic(indices),
            // As written, so that those of a newer Mesa stay.
            #[allow(clippy::disallowed_fields)]
            Op::Tex(tex) => {
                let name = if tex.op == TexOp::tex_prefetch { "tex (pre-dispatchable)" } else { tex.op.name() };
                let parts: Vec<&str> =
                    sources.iter().map(String::as_str).chain(tex.attributes.iter().map(SmolStr::as_str)).collect();
                format!("({}){name} {}", tex.result, parts.join(", "))
            }
            Op::Deref(deref) => {
                if !matches!(deref.kind, DerefKind::Var(_) | DerefKind::Cast(_)) {
                    comment = self.path(instr).map(|path| format!("  // &{path}"));
                }
                self.deref(instr, deref)
            }
            Op::Phi => format!("phi {}", sources.join(", ")),
            Op::Call { callee, indirect } => {
                let (pointer, arguments) = sources.split_at(usize::from(*indirect).min(sources.len()));
                let pointer: String = pointer.iter().map(|pointer| format!(" (indirect {pointer})")).collect();
                let name = &self.shader.functions[*callee].name;
                format!("call {name}{pointer} {}", self.with_parameter_names(instr, name, arguments).join(", "))
            }
            Op::Jump(Jump::Goto(target)) => format!("goto {}", self.block(*target)),
            Op::Jump(Jump::GotoIf(then, otherwise)) => {
                format!("goto {} if {} else {}", self.block(*then), sources.concat(), self.block(*otherwise))
            }
            Op::If => format!("if {}", sources.concat()),
            Op::Opaque(opaque) => match &opaque.imported {
                Some(Imported::Alu(_, flags)) => alu(*flags),
                Some(Imported::Intrinsic(_, indices)) => intrinsic(indices),
                None => {
                    let sources = sources.iter().map(String::as_str).chain([""]);
                    let pieces = opaque.text_around_sources.iter().zip(sources);
                    pieces.flat_map(|(text, source)| [text.as_str(), source]).collect()
                }
            },
            op @ (Op::Undef | Op::Jump(_) | Op::Gap | Op::Input) => op.name().into(),
        };
        // A comment on the flags of an ALU instruction means nothing on what replaces it.
        let was_flags =
            replaces.and_then(|line| line.comment()).is_some_and(|text| AluFlags::from_comment(text).1.is_empty());
        let comment = comment.filter(|_| !matches!(data.op, Op::If) && (data.op.alu_flags().is_some() || !was_flags));
        let size = |shape: Shape| if shape.is_known() { format!("{shape} ") } else { String::new() };
        let def = data.def.map(|shape| format!("{}{}{} = ", mark(data.divergent), size(shape), self.value(instr)));
        let line = format!("{}{}{}", def.unwrap_or_default(), operation.trim_end(), comment.unwrap_or_default());
        match replaces.and_then(|line| line.pass_flags()) {
            // An opaque instruction's own text may reach over them.
            Some(flags) if !line.ends_with(flags) => line + flags,
            _ => line,
        }
    }

    /// The line that `instr` was read from or is a copy of. It has the notes that no pass reads or changes.
    fn origin(&self, instr: Instr) -> Option<(Line<'a>, &'a Operation)> {
        let line = self.source.line(self.body[instr].line?)?;
        Some((line, &line.instruction()?.operation))
    }

    /// Today's syntax cannot spell these, so they stay as written.
    fn positional(&self, intrinsic: Instr) -> Option<&'a str> {
        self.origin(intrinsic)?.0.positional_indices()
    }

    fn with_parameter_names(&self, call: Instr, callee_name: &str, arguments: &[String]) -> Vec<String> {
        let name = |position: usize| {
            let (line, Operation::Call { callee, indirect, arguments }) = self.origin(call)? else { return None };
            let name = arguments.get(position)?.name?;
            if position > 0 || indirect.is_some() {
                return Some(line.text(name));
            }
            // The syntax takes all but the first word of the callee for the first parameter.
            Some(line.text(callee.to(name)).strip_prefix(callee_name)?.trim_start()).filter(|name| !name.is_empty())
        };
        let named = |(position, value): (usize, &String)| match name(position) {
            Some(name) => format!("{name} {value}"),
            None => value.clone(),
        };
        arguments.iter().enumerate().map(named).collect()
    }

    /// The `  (in bounds)` of an array deref.
    fn promises(&self, deref: Instr) -> Option<String> {
        let (line, Operation::Deref(syntax)) = self.origin(deref)? else { return None };
        let is_array = matches!(syntax.step, DerefStep::Array { .. } | DerefStep::PointerAsArray { .. });
        let span = syntax.indices.first()?.span.to(syntax.indices.last()?.span);
        is_array.then(|| format!("  ({})", line.text(span)))
    }

    /// A path gives a member of pixel local storage its format: `color (r32_uint)`.
    fn member_in_path(&self, deref: Instr, member: &str) -> String {
        let format = || {
            let (line, Operation::Deref(syntax)) = self.origin(deref)? else { return None };
            let (path, format) = line.text(syntax.path?).strip_suffix(')')?.rsplit_once(" (")?;
            path.ends_with(member).then_some(format)
        };
        format().map_or(member.into(), |format| format!("{member} ({format})"))
    }

    pub(super) fn block(&self, block: Block) -> String {
        format!("b{}", self.numbers.blocks[block])
    }

    fn value(&self, value: Value) -> String {
        let number = self.numbers.values[value].unwrap_or_default();
        match self.body.debug_names[value].as_str() {
            name if name.is_empty() || self.body.is_old_syntax => format!("%{number}"),
            name => format!("%{number}.{name}"),
        }
    }

    fn src(&self, src: Src, replaces: Option<Line>) -> String {
        let (value, components) = (self.body[src].value, self.body.shape(self.body[src].value).components);
        let text = format!("{}{}", self.value(value), self.repeat(src, replaces).unwrap_or_default());
        match self.body[src].role {
            Role::Alu(swizzle) if !swizzle.is_whole(components) => format!("{text}.{}", swizzle.letters(components)),
            Role::Phi(predecessor) => format!("{}: {text}", self.block(predecessor)),
            Role::Tex(role) => format!("{text} ({role})"),
            Role::Alu(_) | Role::Plain => text,
        }
    }

    /// The constant that is repeated after a source.
    fn repeat(&self, src: Src, replaces: Option<Line>) -> Option<String> {
        let value = self.body[src].value;
        let written = replaces.and_then(|line| {
            let is_same =
                |operand: &&nir_syntax::Operand| operand.value.name.number(line.content) == self.numbers.values[value];
            Some((line, line.operands().get(self.body.src_index(src)).copied().filter(is_same)?.constant.as_deref()?))
        });
        let Some(components) = self.body.constant(value) else {
            // Only the text knows that an input is a constant.
            return written
                .filter(|_| matches!(self.body.op(value), Op::Input))
                .map(|(line, constant)| format!(" {}", line.text(constant.span)));
        };
        let bits = self.body.shape(value).bits;
        let was_float = written.and_then(|(line, constant)| {
            Some(Spelling::of(line.text(*constant.components.first()?)) == Spelling::ShortFloat)
        });
        let is_float = || {
            was_float.unwrap_or_else(|| matches!(self.readings(value), Readings { as_float: true, as_integer: false }))
        };
        let spelling = match self.declared_kind(src) {
            _ if bits == 1 => Spelling::Bool,
            Some(Kind::Bool) => Spelling::Bool,
            Some(Kind::Float) if bits > 8 => self.float_spelling(),
            None if bits > 8 && is_float() => self.float_spelling(),
            _ => Spelling::Hex,
        };
        self.style.repeats_constants.then(|| format!(" ({})", spelling.spell_all(bits, components)))
    }

    /// How `line` spells `constant`, if that is still right.
    fn written_constant<'l>(&self, constant: Value, line: Line<'l>) -> Option<&'l str> {
        let Operation::Constant { span, .. } = &line.instruction()?.operation else { return None };
        let shape = self.body.shape(constant);
        let (func, _) = self.source.instr_at(line.index)?;
        let was = self.source.shader.functions[func].body.as_ref()?;
        let is_same = was.op(constant) == self.body.op(constant) && was.shape(constant) == shape;
        (is_same && stale_constants(line, self.body, constant).next().is_none()).then(|| line.text(*span))
    }

    fn definition_of_constant(&self, constant: Value, components: &[u64]) -> String {
        let shape = self.body.shape(constant);
        let Readings { as_float, as_integer } = self.readings(constant);
        let may_be_integer = shape.bits > 1 && (as_integer || !as_float);
        let spellings = [
            (if shape.bits == 1 { Spelling::Bool } else { Spelling::PaddedHex }, true),
            (self.float_spelling(), shape.bits > 8 && (as_float || !as_integer)),
            (Spelling::Signed, may_be_integer && components.iter().any(|&component| shape.signed(component) < 0)),
            (Spelling::Unsigned, may_be_integer && components.iter().any(|&component| component >= 10)),
        ];
        let shown: Vec<String> = spellings
            .iter()
            .filter(|(_, shown)| *shown)
            .map(|(spelling, _)| spelling.spell_all(shape.bits, components))
            .collect();
        format!("({})", shown.join(if components.len() > 1 { ") = (" } else { " = " }))
    }

    fn float_spelling(&self) -> Spelling {
        if self.style.is_23_3 { Spelling::Float } else { Spelling::ShortFloat }
    }

    /// How the instruction of `src` says that it reads it.
    fn declared_kind(&self, src: Src) -> Option<Kind> {
        let position = self.body.src_index(src);
        match (self.body.op(self.body.user(src)), self.body[src].role) {
            (op, Role::Alu(_)) => Some(op.alu_signatures().first()?.inputs.get(position)?.ty.kind),
            // Mesa's printer heeds the `src_type` of no other intrinsic.
            (Op::Intrinsic(Intrinsic::store_output, indices), _) if position == 0 => indices.src_type().known()?.kind,
            (_, Role::Tex(TexSource::backend1 | TexSource::backend2)) => None,
            (Op::Tex(tex), Role::Tex(role)) => {
                use TexSource::*;
                let fetches = matches!(tex.op, TexOp::txf | TexOp::txf_ms | TexOp::txs);
                let is_float = matches!(role, projector | comparator | bias | min_lod | ddx | ddy)
                    || matches!(role, coord | lod) && !fetches;
                Some(if is_float { Kind::Float } else { Kind::Int })
            }
            (Op::Deref(_), _) if position == 1 => Some(Kind::Int),
            _ => None,
        }
    }

    fn readings(&self, constant: Value) -> Readings {
        *self.readings.borrow_mut()[constant].get_or_insert_with(|| {
            // Moves and selects are declared as integers, but pass on whatever they get.
            let only_moves = |src| {
                self.body
                    .op(self.body.user(src))
                    .alu()
                    .is_some_and(|op| op.is_vec() || matches!(op, AluOp::mov | AluOp::bcsel))
            };
            let kinds =
                self.body.uses(constant).filter(|&src| !only_moves(src)).filter_map(|src| self.declared_kind(src));
            kinds.fold(Readings::default(), |seen, kind| Readings {
                as_float: seen.as_float || kind == Kind::Float,
                as_integer: seen.as_integer || kind != Kind::Float,
            })
        })
    }

    fn deref(&self, instr: Instr, Deref { kind, modes, ty }: &Deref) -> String {
        let parent = self.body.srcs(instr).next().map(|src| self.src(src, None)).unwrap_or_default();
        let (step, indices) = match kind {
            DerefKind::Var(var) => (format!("&{}", self.variable_names[*var]), String::new()),
            DerefKind::Cast(indices) if indices.is_empty() => (format!("({} *){parent}", ty.name()), String::new()),
            DerefKind::Cast(indices) => (format!("({} *){parent}", ty.name()), format!("  ({indices})")),
            DerefKind::Struct(field) => (format!("&{parent}->{field}"), String::new()),
            _ => (format!("&(*{parent})[{}]", self.subscript(instr)), self.promises(instr).unwrap_or_default()),
        };
        format!("{} {step} ({modes} {ty}){indices}", kind.name())
    }

    fn subscript(&self, deref: Instr) -> String {
        let Some(index) = self.body.sources(deref).nth(1) else { return "*".into() };
        match self.body.constant(index) {
            Some(&[literal]) => self.body.shape(index).signed(literal).to_string(),
            _ => self.value(index),
        }
    }

    /// The whole chain of a deref, as its comment gives it. `None` if the text doesn't have all of it.
    pub(super) fn path(&self, deref: Instr) -> Option<String> {
        const LONGEST_PATH: usize = 64;
        let mut steps = Vec::new();
        let mut link = deref;
        let (mut path, mut is_pointer) = loop {
            let Deref { kind, ty, .. } = self.body.op(link).deref().filter(|_| steps.len() < LONGEST_PATH)?;
            match kind {
                DerefKind::Var(var) => break (self.variable_names[*var].to_string(), false),
                DerefKind::Cast(_) => {
                    break (format!("({} *){}", ty.name(), self.src(self.body.srcs(link).next()?, None)), true);
                }
                _ => steps.push((link, kind)),
            }
            link = self.body.sources(link).next()?;
        };
        for (link, kind) in steps.into_iter().rev() {
            path = match (kind, std::mem::take(&mut is_pointer)) {
                (DerefKind::Struct(field), true) => format!("({path})->{}", self.member_in_path(link, field)),
                (DerefKind::Struct(field), false) => format!("{path}.{}", self.member_in_path(link, field)),
                (_, true) => format!("(*{path})[{}]", self.subscript(link)),
                (_, false) => format!("{path}[{}]", self.subscript(link)),
            };
        }
        Some(path)
    }
}

pub(super) fn mark(divergent: Option<bool>) -> &'static str {
    divergent.map_or("", |divergent| if divergent { "div " } else { "con " })
}

/// Spells a `decl_var` from the words as written, so that those of a newer Mesa stay.
#[allow(clippy::disallowed_fields)]
pub(super) fn declaration(variable: &Variable, name: &str) -> String {
    let Variable { mode, ty, qualifiers, location, initializer, .. } = variable;
    let mode = if mode.is_temporary() { String::new() } else { mode.to_string() };
    let (compact, qualifiers) = match qualifiers.split_last() {
        Some((last, others)) if last == COMPACT && !location.is_empty() => (format!(" {COMPACT}"), others),
        _ => (String::new(), &qualifiers[..]),
    };
    let interpolation = qualifiers.iter().position(|word| InterpMode::decode(word).is_some());
    let (flags, rest) = qualifiers.split_at(interpolation.unwrap_or(qualifiers.len()));
    let flags: String = flags.iter().map(|flag| format!("{flag} ")).collect();
    let rest = if rest.is_empty() { "INTERP_MODE_NONE none".into() } else { rest.join(" ") };
    let location = if location.is_empty() { String::new() } else { format!(" ({})", location.join(", ")) };
    let initializer = initializer.as_ref().map_or(String::new(), |initializer| format!(" = {initializer}"));
    format!("decl_var {flags}{mode} {rest} {ty} {name}{location}{compact}{initializer}")
}

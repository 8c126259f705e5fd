//! Reading the declarations of structs and variables, and finding the variable that a deref names.

use nir_syntax::{Entity, Initializer, Kind, Salvage, Span};
use smol_str::{SmolStr, format_smolstr};

use super::attributes::ELISION;
use super::body::BodyReader;
use super::{MOST_WORDS, Reader};
use crate::attribute::{AttributeError, Mode};
use crate::ops::Release;
use crate::source::{Item, Line};
use crate::variable::COMPACT;
use crate::{Code, Declaration, Diagnostic, Member, Modes, Type, Var, Variable};

/// From this release on, Mesa declares one input or output for each slot and component. It leaves out one that has no
/// location, and one of two that share theirs, as the sources of a dual blend do.
const OMITS_DECLARATIONS: Release = Release(24, 1);

impl Reader<'_> {
    /// Reads `struct name {` and its members, and returns the line after them.
    pub(super) fn declare_struct(&mut self, first: Line, name: Span) -> u32 {
        let (mut members, mut is_whole) = (Vec::new(), true);
        for line in self.text.lines(first.index + 1..self.text.line_count()) {
            match &line.statement.kind {
                kind if kind.closes() => {
                    if is_whole {
                        self.types.declare_struct(first.text(name), members);
                    }
                    self.report_note(line);
                    return line.index + 1;
                }
                Kind::Member { type_name, name } => {
                    members.push(Member { name: line.text(*name).into(), ty: self.types.get(line.text(*type_name)) })
                }
                Kind::Blank => {}
                Kind::Elision | Kind::Broken(_) => {
                    is_whole = false;
                    self.report_if_broken(line)
                }
                _ => return line.index,
            }
        }
        self.text.line_count()
    }

    /// Reads a `decl_var`, or what is left of a broken one.
    pub(super) fn declare_variable(&mut self, line: Line, temporary: Modes) -> Option<Var> {
        let variable = match &line.statement.kind {
            Kind::Variable(syntax) => self.read_variable(line, syntax, temporary),
            Kind::Broken(broken) if broken.salvage == Salvage::Declaration(Entity::Variable) => {
                let name = line.statement.mentions.first()?.span;
                Variable { mode: Modes::new(""), ..Variable::local(line.text(name), self.types.get("")) }
            }
            _ => return None,
        };
        if let Kind::Variable(syntax) = &line.statement.kind {
            self.findings.extend(self.check_spelling(line, syntax, &variable));
        }
        let var = self.shader.variables.push(Variable { line: Some(line.index), ..variable });
        self.map.items[line.index as usize] = Item::Var(var);
        Some(var)
    }

    fn read_variable(&mut self, line: Line, syntax: &nir_syntax::Variable, temporary: Modes) -> Variable {
        let mut qualifiers: Vec<SmolStr> = syntax.qualifiers.iter().map(|&word| line.text(word).into()).collect();
        qualifiers.extend(syntax.location.as_ref().is_some_and(|location| location.compact).then(|| COMPACT.into()));
        let mode = qualifiers.iter().position(|word| Modes::new(word).known().is_some());
        let location = syntax.location.iter().flat_map(|location| {
            let slot = location.components.map_or(location.slot, |components| location.slot.to(components));
            [Some(slot), location.driver_location, location.binding].into_iter().flatten()
        });
        Variable {
            name: line.text(syntax.name).into(),
            mode: mode.map_or(temporary, |position| Modes::new(&qualifiers.remove(position))),
            ty: self.types.get(line.text(syntax.type_name)),
            location: location.map(|span| line.text(span).into()).collect(),
            initializer: syntax.initializer.as_ref().map(|initializer| match initializer {
                Initializer::Null => "null".into(),
                Initializer::Constant { span, .. } => line.text(*span).into(),
                Initializer::Pointer { variable } => format_smolstr!("&{}", line.text(*variable)),
            }),
            qualifiers,
            line: None,
        }
    }

    /// Warns of a slot or a number that is not understood. An unknown qualifier may be a newer Mesa's, or part of a name
    /// with spaces, so that gets a warning only if it is close to a known one.
    fn check_spelling(&self, line: Line, syntax: &nir_syntax::Variable, variable: &Variable) -> Option<Diagnostic> {
        let Err(AttributeError::NotUnderstood(word)) = variable.declaration() else { return None };
        let warning =
            |span, noun| Diagnostic::new(Code::UnknownAttribute, line.range(span), format!("unknown {noun} `{word}`"));
        match syntax.qualifiers.iter().find(|&&span| line.text(span) == word) {
            Some(&span) => Some(self.suggest(warning(span, "qualifier"), &word, Declaration::words()))
                .filter(|it| it.fix.is_some()),
            // Mesa adds system values as often as opcodes, and what reads one is refused by name.
            None if variable.mode.is(Mode::SYSTEM_VALUE) || word.contains(ELISION) => None,
            None => syntax.location.as_ref().map(|it| warning(it.slot.to(it.binding.unwrap_or(it.slot)), "location")),
        }
    }

    fn may_omit_declaration(&self, modes: &Modes) -> bool {
        let is_too_old =
            self.shader.header.releases.and_then(|it| it.last).is_some_and(|last| last < OMITS_DECLARATIONS);
        !is_too_old && modes.is(Mode::SHADER_IN | Mode::SHADER_OUT)
    }
}

impl BodyReader<'_, '_> {
    /// The variable of that name. One that the text doesn't declare is taken to be as its deref says.
    pub(super) fn use_variable(&mut self, line: Line, name: Span, mode: &Modes, ty: &Type) -> Var {
        let written = line.text(name);
        let declared = self.map.locals.get(written).or(self.reader.map.globals.get(written)).copied();
        let has_whole_type = |&var: &Var| self.reader.shader.variables[var].ty == *ty || !ty.name().contains(' ');
        if let Some(var) = declared.filter(has_whole_type) {
            return var;
        }
        let var = self.split_declaration_again(written, ty).or(declared).unwrap_or_else(|| {
            self.report_undeclared(line, name, mode);
            self.reader.shader.variables.push(Variable { mode: mode.clone(), ..Variable::local(written, ty.clone()) })
        });
        let scope = if *mode == Modes::FUNCTION_TEMP { &mut self.map.locals } else { &mut self.reader.map.globals };
        scope.insert(written.into(), var);
        var
    }

    /// Where a type or a name has spaces, a declaration alone doesn't show where each starts. A deref does, so this
    /// finds and mends the declaration that ends in the same words.
    #[allow(clippy::disallowed_fields)]
    fn split_declaration_again(&mut self, name: &str, ty: &Type) -> Option<Var> {
        let ending = format!("{} {name}", ty.name());
        let mut names_as_read = ending.match_indices(' ').take(MOST_WORDS).map(|(space, _)| &ending[space + 1..]);
        let var = names_as_read.find_map(|read| {
            let var = *self.map.locals.get(read).or(self.reader.map.globals.get(read))?;
            let line = self.reader.text.line(self.reader.shader.variables[var].line?);
            let Kind::Variable(syntax) = &line.statement.kind else { return None };
            line.content[..syntax.name.end as usize].strip_suffix(&ending)?.ends_with(' ').then_some(var)
        })?;
        let variable = &mut self.reader.shader.variables[var];
        let words = |ty: &Type, name: &str| format!("{} {name}", ty.name()).split(' ').count();
        let words_taken_for_qualifiers = words(ty, name).saturating_sub(words(&variable.ty, &variable.name));
        let end = variable.qualifiers.iter().position(|word| word == COMPACT).unwrap_or(variable.qualifiers.len());
        variable.qualifiers.drain(end.saturating_sub(words_taken_for_qualifiers)..end);
        (variable.name, variable.ty) = (name.into(), self.reader.types.get(ty.name()));
        Some(var)
    }

    fn report_undeclared(&mut self, line: Line, name: Span, mode: &Modes) {
        if !self.reader.is_whole_shader() || self.body.is_fragment || self.reader.may_omit_declaration(mode) {
            return;
        }
        let written = line.text(name);
        let declared = self.map.locals.keys().chain(self.reader.map.globals.keys()).map(SmolStr::as_str);
        let message = format!("no variable `{written}` is declared");
        let error = Diagnostic::new(Code::UndefinedVariable, line.range(name), message);
        self.report(self.reader.suggest(error, written, declared));
    }
}

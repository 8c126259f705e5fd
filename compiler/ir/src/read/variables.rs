//! Reading the declarations of structs and variables, and finding the variable that a deref names.

use nir_syntax::{Entity, Initializer, Kind, Salvage, Span};
use smol_str::{SmolStr, format_smolstr};

use super::Reader;
use super::body::BodyReader;
use crate::attribute::Mode;
use crate::ops::Release;
use crate::source::{Item, Line};
use crate::variable::COMPACT;
use crate::{Code, Diagnostic, Member, Modes, Type, Var, Variable};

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

    fn may_omit_declaration(&self, modes: &Modes) -> bool {
        let is_too_old = self.shader.releases.and_then(|it| it.last).is_some_and(|last| last < OMITS_DECLARATIONS);
        !is_too_old && modes.is(Mode::SHADER_IN | Mode::SHADER_OUT)
    }
}

impl BodyReader<'_, '_> {
    /// The variable of that name. One that the text doesn't declare is taken to be as its deref says.
    pub(super) fn use_variable(&mut self, line: Line, name: Span, mode: &Modes, ty: &Type) -> Var {
        let written = line.text(name);
        if let Some(&var) = self.map.locals.get(written).or(self.reader.map.globals.get(written)) {
            return var;
        }
        let var = self.split_declaration_again(written, ty).unwrap_or_else(|| {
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
        let mut names_as_read = ending.match_indices(' ').map(|(space, _)| &ending[space + 1..]);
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

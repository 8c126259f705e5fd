//! From the IR to text.
//!
//! The printer walks the IR, and takes from the source each line that would say the same again, so whatever a pass
//! left alone keeps its spelling, its number and its comments. `body` decides which lines those are, `instr` spells
//! the others in the shader's own `style`, `names` numbers what is new, and `output` lays it all out.

mod body;
mod instr;
mod names;
mod output;
mod style;

use nir_syntax::Kind;

use self::body::BodyPrinter;
use self::output::Piece;
use self::style::Style;
use crate::source::Item;
use crate::{Shader, Source, Var};

impl Source {
    /// The text of `shader`, which is this source's shader or a changed clone of it.
    pub fn print(&self, shader: &Shader) -> String {
        let style = Style::of(self);
        let pieces = self.pieces(shader, style, true);
        if !self.map.is_desugared {
            self.lay_out(&pieces, true)
        } else if pieces == self.pieces(&self.shader, style, true) {
            self.text.string.clone()
        } else {
            self.lay_out(&self.pieces(shader, style, false), false)
        }
    }

    /// The text of `shader` with every instruction and block spelled anew, in today's syntax.
    pub fn print_afresh(&self, shader: &Shader) -> String {
        self.lay_out(&self.pieces(shader, Style::of(self), false), false)
    }

    fn pieces(&self, shader: &Shader, style: Style, reuse_lines: bool) -> Vec<Piece> {
        let variable_names = names::variable_names(shader);
        let mut is_global = vec![false; shader.variables.len()];
        shader.globals.iter().for_each(|var| is_global[var.as_u32() as usize] = true);
        let declare = |var, depth| self.declaration(shader, var, &variable_names[var], depth);
        let was_global = |var: &Var| {
            self.shader
                .variables
                .get(*var)
                .is_some_and(|old| old.line.is_some_and(|line| self.map.body_at(line).is_none()))
        };
        let mut new_globals = shader.globals.iter().copied().filter(|var| !was_global(var));

        let mut pieces = Vec::new();
        let mut index = 0;
        while index < self.text.line_count() {
            let map = self.map.body_at(index);
            if map.is_some() || matches!(self.text.statement(index).kind, Kind::Function(_)) {
                pieces.extend(new_globals.by_ref().map(|var| declare(var, 0)));
            }
            match (map, self.map.items[index as usize]) {
                (Some(map), _) => {
                    if let (Some(old), Some(new)) =
                        (&self.shader.functions[map.func].body, &shader.functions[map.func].body)
                    {
                        let locals = new.locals.iter().map(|&var| declare(var, 1));
                        let speller = instr::Speller::new(
                            self,
                            shader,
                            new,
                            names::Numbers::new(new, old),
                            &variable_names,
                            style,
                        );
                        BodyPrinter::new(speller, map, old, reuse_lines, &mut pieces).print(locals);
                    }
                    index = map.lines.end - 1;
                }
                (None, Item::Var(var)) => pieces.extend(is_global[var.as_u32() as usize].then(|| declare(var, 0))),
                (None, _) => pieces.push(Piece::kept(index, 0)),
            }
            index += 1;
        }
        pieces
    }

    fn declaration(&self, shader: &Shader, var: Var, name: &str, depth: usize) -> Piece {
        let variable = &shader.variables[var];
        let old = self.shader.variables.get(var);
        match old.and_then(|old| old.line) {
            Some(line) if old == Some(variable) && variable.name == name => Piece::kept(line, depth),
            line => Piece::new(line, instr::declaration(variable, name), depth),
        }
    }
}

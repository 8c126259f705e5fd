//! From typed syntax to the IR.
//!
//! This file reads what stands outside functions. `extent` finds where a body ends and whether it is whole, `body`
//! builds its blocks, `alu` and `instruction` its instructions, `values` resolves their names, and `desugar` spells out what
//! the `ssa_5` syntax folds into one line. `array_index` and `inputs` then recover what the text only implies.

mod alu;
mod array_index;
mod attributes;
mod body;
mod desugar;
mod extent;
mod inputs;
mod instruction;
mod numbered;
mod values;

pub use self::extent::MAX_NESTING;
use nir_syntax::{Entity, Initializer, Kind, Operation, Parameters, Salvage, Size};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub(crate) use numbered::Numbered;

use crate::ops::{HeaderKey, Intrinsic};
use crate::source::{Item, Line, SourceMap, Text};
use crate::{Code, Diagnostic, Func, Function, Indices, Modes, Shader, Shape, Type, Var, Variable};

/// The highest number of a value, register or block.
pub(crate) const MAX_NUMBER: u32 = i32::MAX as u32;

/// The words of a `decl_var` that are its mode. Temporaries print none.
const MODES: [&str; 22] = [
    "shader_in",
    "shader_out",
    "uniform",
    "ubo",
    "system",
    "ssbo",
    "shared",
    "global",
    "push_const",
    "constant",
    "image",
    "shader_call_data",
    "ray_hit_attrib",
    "task_payload",
    "node_payload",
    "node_payload_in",
    "generic",
    "pixel_local",
    "pixel_local_in",
    "pixel_local_out",
    "function_temp",
    "shader_temp",
];

struct Reader<'a> {
    text: &'a Text,
    shader: Shader,
    map: SourceMap,
    findings: Vec<Diagnostic>,
    /// By the shape of the line.
    alu_forms: Vec<Option<alu::AluForm>>,
    /// The lists of indices that were read with no warning, by their intrinsic and their text.
    clean_indices: FxHashMap<(Option<Intrinsic>, &'a str), Indices>,
    /// The text stops inside a function.
    is_cut_off: bool,
    /// Some declarations may be missing or unreadable, so a name that lacks one is no error.
    may_lack_declarations: bool,
    has_broken_lines: bool,
}

pub(crate) fn read(text: &Text, is_cut_off: bool) -> (Shader, SourceMap, Vec<Diagnostic>) {
    let map = SourceMap { items: vec![Item::None; text.line_count() as usize], ..SourceMap::default() };
    let may_lack_declarations = text.syntax.statements.iter().any(|statement| match &statement.kind {
        Kind::Broken(broken) => matches!(broken.salvage, Salvage::Declaration(_)),
        kind => matches!(kind, Kind::Elision),
    });
    let mut reader = Reader {
        text,
        shader: Shader::default(),
        map,
        findings: Vec::new(),
        alu_forms: vec![None; text.syntax.statements.len()],
        clean_indices: FxHashMap::default(),
        is_cut_off,
        may_lack_declarations,
        has_broken_lines: text.syntax.statements.iter().any(|statement| matches!(statement.kind, Kind::Broken(_))),
    };
    let mut index = 0;
    while index < text.line_count() {
        index = reader.read_top_level(text.line(index));
    }
    reader.report_undeclared_functions();
    reader.shader.entry_point = reader.shader.find_entry_point();
    (reader.shader, reader.map, reader.findings)
}

impl Reader<'_> {
    /// Reads what starts at `line`, and returns the line after it.
    fn read_top_level(&mut self, line: Line) -> u32 {
        match &line.statement.kind {
            Kind::Header { key, value } => self.read_header(line, *key, *value),
            Kind::Function(declaration) => self.declare_function(line, declaration),
            Kind::Struct { .. } => return self.skip_struct(line),
            _ if extent::starts_body(self.text, line) => return self.read_body(line),
            _ => {
                self.report_if_broken(line);
                if let Some(var) = self.declare_variable(line, Modes::SHADER_TEMP) {
                    self.map.globals.insert(self.shader.variables[var].name.clone(), var);
                    self.shader.globals.push(var);
                }
            }
        }
        line.index + 1
    }

    /// The text gives no offsets or strides, so the members of a struct tell the IR nothing.
    fn skip_struct(&mut self, first: Line) -> u32 {
        for line in self.text.lines(first.index + 1..self.text.line_count()) {
            match &line.statement.kind {
                kind if kind.closes() => return line.index + 1,
                Kind::Member { .. } | Kind::Blank | Kind::Elision | Kind::Broken(_) => self.report_if_broken(line),
                _ => return line.index,
            }
        }
        self.text.line_count()
    }

    fn report_if_broken(&mut self, line: Line) {
        if let Kind::Broken(broken) = &line.statement.kind {
            self.findings.push(Diagnostic::new(
                Code::Syntax,
                line.range(broken.error.span),
                broken.error.message(line.content),
            ));
        }
    }

    /// Reads a `decl_var`, or what is left of a broken one.
    fn declare_variable(&mut self, line: Line, temporary: Modes) -> Option<Var> {
        let variable = match &line.statement.kind {
            Kind::Variable(syntax) => read_variable(line, syntax, temporary),
            Kind::Broken(broken) if broken.salvage == Salvage::Declaration(Entity::Variable) => {
                let name = line.statement.mentions.first()?.span;
                Variable { mode: Modes::new(""), ..Variable::local(line.text(name), Type::new("")) }
            }
            _ => return None,
        };
        let var = self.shader.variables.push(Variable { line: Some(line.index), ..variable });
        self.map.items[line.index as usize] = Item::Var(var);
        Some(var)
    }

    fn declare_function(&mut self, line: Line, syntax: &nir_syntax::Function) {
        let params = match &syntax.parameters {
            // A number in the text must not decide how much memory we take. Calls with more go unchecked.
            Parameters::Count(count) => count
                .number(line.content)
                .filter(|&count| count <= 1024)
                .map(|count| vec![Shape::UNKNOWN; count as usize]),
            Parameters::List(list) => {
                Some(list.iter().map(|param| read_size(line, param.size).unwrap_or_default()).collect())
            }
        };
        let func = self.function_to_define(line.text(syntax.name), |function| function.line.is_none());
        let function = &mut self.shader.functions[func];
        function.flags = syntax.flags.iter().map(|&flag| line.text(flag).into()).collect();
        (function.params, function.line) = (params, Some(line.index));
    }

    /// The function of that name, which need not be declared yet.
    fn function(&mut self, name: &str) -> Func {
        self.function_to_define(name, |_| true)
    }

    /// The function of that name if it `is_free`, or else a new one: Mesa doesn't make function names unique.
    fn function_to_define(&mut self, name: &str, is_free: impl Fn(&Function) -> bool) -> Func {
        self.map.functions.get(name).copied().filter(|&func| is_free(&self.shader.functions[func])).unwrap_or_else(
            || {
                let func = self.shader.functions.push(Function { name: name.into(), ..Function::default() });
                self.map.functions.insert(name.into(), func);
                func
            },
        )
    }

    /// Whether the text claims to be a whole shader, so that all that it names must be declared.
    fn is_whole_shader(&self) -> bool {
        self.shader.header.has(HeaderKey::shader) && !self.may_lack_declarations
    }

    fn report_undeclared_functions(&mut self) {
        let is_undeclared = |function: &Function| function.line.is_none() && function.body.is_none();
        if !self.is_whole_shader() || self.shader.is_fragment() || !self.shader.functions.values().any(is_undeclared) {
            return;
        }
        // An indirect call names only a signature, which Mesa doesn't print.
        let is_indirect = |line: &Line| {
            line.instruction().is_some_and(|call| matches!(call.operation, Operation::Call { indirect: Some(_), .. }))
        };
        for line in self.text.lines(0..self.text.line_count()).filter(|line| !is_indirect(line)) {
            for mention in line.statement.mentions.iter().filter(|mention| mention.entity == Entity::Function) {
                let name = line.text(mention.span);
                if self.map.functions.get(name).is_some_and(|&func| is_undeclared(&self.shader.functions[func])) {
                    let message = format!("the shader declares no function `{name}`");
                    self.findings.push(Diagnostic::new(Code::UndefinedFunction, line.range(mention.span), message));
                }
            }
        }
    }
}

fn read_variable(line: Line, syntax: &nir_syntax::Variable, temporary: Modes) -> Variable {
    let mut qualifiers: Vec<SmolStr> = syntax.qualifiers.iter().map(|&word| line.text(word).into()).collect();
    let mode = qualifiers.iter().position(|word| MODES.contains(&word.as_str()));
    let location = syntax.location.iter().flat_map(|location| {
        let slot = location.components.map_or(location.slot, |components| location.slot.to(components));
        [Some(slot), location.driver_location, location.binding].into_iter().flatten()
    });
    Variable {
        name: line.text(syntax.name).into(),
        mode: mode.map_or(temporary, |position| Modes::new(&qualifiers.remove(position))),
        ty: Type::new(line.text(syntax.type_name)),
        location: location.map(|span| line.text(span).into()).collect(),
        initializer: syntax.initializer.as_ref().map(|initializer| match initializer {
            Initializer::Null => "null".into(),
            Initializer::Constant { span, .. } => line.text(*span).into(),
            Initializer::Pointer { variable } => smol_str::format_smolstr!("&{}", line.text(*variable)),
        }),
        qualifiers,
        line: None,
    }
}

/// The size, if NIR can have it.
#[inline]
fn read_size(line: Line, size: Size) -> Option<Shape> {
    let bits = match line.content.as_bytes()[size.bits.range()] {
        [b'3', b'2'] => 32,
        [b'1'] => 1,
        [b'1', b'6'] => 16,
        [b'6', b'4'] => 64,
        [b'8'] => 8,
        _ => return None,
    };
    let components = size.components.map_or(Some(1), |components| components.number(line.content))?;
    matches!(components, 1..=5 | 8 | 16).then_some(Shape::new(bits, components as u8))
}

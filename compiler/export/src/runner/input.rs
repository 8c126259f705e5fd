//! A shader as the commands that `runner.c` reads.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use nir_ir::ops::{HeaderKey, Release};
use nir_ir::{Body, Func, Instr, Jump, Op, Role, Source, Var};
use nir_passes::Refusal;

use crate::Mesa;
use crate::c::{Constant, Setting};
use crate::steps::{self, Step};
use crate::translate::{Argument, DerefStep, GlslType, IndexValue, Initializer, Operation, Translator, refuse};

/// Mesa sizes tables by the highest number of a value. Above this, values are numbered anew.
const HIGHEST_KEPT_NUMBER: u32 = 1 << 22;

/// From then on the printer may give a variable with an empty name a number, which could be one that another has.
const NUMBERS_EMPTY_NAMES: Release = Release(24, 0);

pub struct Input {
    commands: String,
    /// What was made up for the text to be a shader. Each is a clause: "%5 reads a 2D texture".
    pub assumptions: Vec<String>,
    /// What the text lacks and a pass may need, such as "the layout of `Light`". See [`Input::commands`].
    pub missing: Vec<String>,
}

impl Input {
    /// What to give the program. The two fillings differ in all that is [missing](Input::missing), so a result that is
    /// the same for both doesn't rest on it.
    pub fn commands(&self, is_second_filling: bool) -> String {
        format!("filling {}\n{}", u8::from(is_second_filling), self.commands)
    }
}

/// The shader need not be valid, only whole.
pub fn input(source: &Source, mesa: Mesa) -> Result<Input, Refusal> {
    let shader = source.shader();
    if let Some((_, body)) = shader.bodies().find(|(_, body)| body.is_fragment()) {
        let reason = "Mesa needs a whole shader, and this is a fragment. `export` makes a test of one".into();
        return Err(Refusal { reason, line: body.first_unknown_line() });
    }
    let mut writer = Writer { translator: Translator::new(source, shader, mesa), text: String::new() };
    writer.header()?;
    let start = std::mem::take(&mut writer.text);
    writer.declarations()?;
    for (func, body) in shader.bodies() {
        writer.body(func, body)?;
    }
    // The types are known last, and needed first.
    let rest = std::mem::replace(&mut writer.text, start);
    writer.types();
    let missing = missing(&writer.translator);
    Ok(Input { commands: writer.text + &rest, assumptions: writer.translator.assumptions, missing })
}

fn missing(translator: &Translator) -> Vec<String> {
    let mut missing = Vec::new();
    for (_, body) in translator.shader.bodies() {
        for deref in body.instrs().filter_map(|instr| body.op(instr).deref()) {
            let what = match deref.ty.struct_name() {
                Some(_) if deref.ty.members().is_none() => "members and the layout",
                Some(_) => "layout",
                None if deref.ty.is_array() => "stride",
                None => continue,
            };
            let fact = format!("the {what} of `{}`", deref.ty.name());
            missing.extend(Some(fact).filter(|fact| !missing.contains(fact)));
        }
    }
    if translator.shader.header.count(HeaderKey::constants).known().is_some_and(|size| size > 0) {
        missing.push("the constant data".into());
    }
    missing
}

struct Writer<'a> {
    translator: Translator<'a>,
    text: String,
}

macro_rules! command {
    ($writer:expr, $($format:tt)*) => { _ = writeln!($writer.text, $($format)*) };
}

fn constant(constant: &Constant) -> String {
    let mut terms = constant.names.clone();
    terms.push(constant.number.to_string());
    terms.join("|")
}

fn string(text: &str) -> String {
    format!("{}:{text}", text.len())
}

/// A `div` or `con` mark, or -1 for none.
fn mark(divergent: Option<bool>) -> i8 {
    divergent.map_or(-1, i8::from)
}

impl Writer<'_> {
    fn set(&mut self, settings: &[Setting]) {
        for setting in settings {
            command!(self, "set {} {}", setting.field, constant(&setting.value));
        }
    }

    fn header(&mut self) -> Result<(), Refusal> {
        let (header, shader) = (self.translator.header()?, self.translator.shader);
        command!(self, "shader {} {} {}", constant(&header.stage), shader.variables.len(), shader.functions.len());
        for (command, text) in [("name", &header.name), ("label", &header.label)] {
            if let Some(text) = text {
                command!(self, "{command} {}", string(text));
            }
        }
        self.set(&header.hash);
        self.set(&header.settings);
        Ok(())
    }

    fn types(&mut self) {
        command!(self, "types {}", self.translator.types.len());
        for ty in self.translator.types.clone() {
            match ty {
                GlslType::Call(function, arguments) => {
                    let spell = |argument: &Argument| match argument {
                        Argument::Constant(value) => constant(value),
                        Argument::Type(id) => id.to_string(),
                    };
                    let spelled: Vec<String> = arguments.iter().map(spell).collect();
                    command!(self, "type {function} {} {}", spelled.len(), spelled.join(" "));
                }
                GlslType::Struct { name, members, is_whole } => {
                    command!(self, "struct {} {} {}", string(&name), u8::from(is_whole), members.len());
                    for (name, id) in members {
                        command!(self, "{} {id}", string(&name));
                    }
                }
                GlslType::CooperativeMatrix(settings) => {
                    command!(self, "matrix");
                    self.set(&settings);
                    command!(self, "matrix_type");
                }
            }
        }
    }

    fn declarations(&mut self) -> Result<(), Refusal> {
        let shader = self.translator.shader;
        let globals = self.translator.globals();
        self.variables(&globals)?;
        let mut functions: Vec<_> = shader.functions.iter().collect();
        functions.sort_by_key(|(_, function)| function.line);
        for (func, function) in functions {
            let translated = self.translator.function(func)?;
            command!(self, "function {} {} {}", func.index(), string(&function.name), translated.parameters.len());
            let line = function.line.and_then(|line| self.translator.source.line(line));
            let mut names = line.map(|line| line.parameter_names()).unwrap_or_default().into_iter();
            for shape in translated.parameters {
                let name = names.next().flatten().unwrap_or_default();
                command!(self, "{} {} {}", shape.components, shape.bits, string(name));
            }
            self.set(&translated.settings);
        }
        Ok(())
    }

    /// Names keep their `#1`, so that they print as they did whichever variables a pass removes.
    fn variables(&mut self, vars: &[Var]) -> Result<(), Refusal> {
        let mut pointers = Vec::new();
        for &var in vars {
            let (translated, name) = (self.translator.variable(var)?, &self.name_of(var));
            command!(
                self,
                "variable {} {} {} {}",
                var.index(),
                constant(&translated.mode),
                translated.ty,
                string(name)
            );
            self.set(&translated.settings);
            match translated.initializer {
                Some(Initializer::Scalars(scalars)) => {
                    command!(self, "initializer {} {}", var.index(), scalars.len());
                    self.numbers(scalars);
                }
                Some(Initializer::Pointer(target)) => pointers.push((var, target)),
                None => {}
            }
        }
        for (var, target) in pointers {
            command!(self, "pointer {} {}", var.index(), target.index());
        }
        Ok(())
    }

    fn name_of(&self, var: Var) -> String {
        let variables = &self.translator.shader.variables;
        let is_free = |name: &String| variables.values().all(|variable| variable.name != *name);
        match &*variables[var].name {
            "" if self.translator.mesa.release() >= NUMBERS_EMPTY_NAMES => {
                (0..).map(|number| format!("#{number}")).find(is_free).unwrap_or_default()
            }
            name => name.into(),
        }
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) {
        for number in numbers {
            _ = write!(self.text, "{number} ");
        }
        self.text.push('\n');
    }

    fn body(&mut self, func: Func, body: &Body) -> Result<(), Refusal> {
        let (steps, preamble) = (steps::of(body), body.preamble.map_or(-1, |func| func.index() as i64));
        let (values, blocks, is_structured) = (body.instr_capacity(), body.block_capacity(), body.is_structured());
        command!(self, "impl {} {values} {blocks} {} {preamble}", func.index(), u8::from(is_structured));
        command!(self, "end_block {}", body.end_block().index());
        self.variables(&body.locals)?;
        let kept_number = |instr: Instr| body[instr].number.filter(|&number| number <= HIGHEST_KEPT_NUMBER);
        let mut next_number = body.instrs().filter_map(kept_number).max().map_or(0, |highest| highest + 1);
        for step in steps {
            match step {
                Step::Block(block) => {
                    command!(self, "block {} {}", block.index(), mark(body[block].divergent));
                    for instr in body.instrs_of(block) {
                        let number = kept_number(instr).unwrap_or(next_number);
                        next_number += u32::from(number == next_number && body[instr].def.is_some());
                        self.instruction(body, instr, number)?;
                    }
                }
                Step::PushIf(construct) => {
                    let lost =
                        || Refusal { reason: "the `if` has no condition".into(), line: body[construct].lines[0] };
                    let condition = body.condition(construct).ok_or_else(lost)?;
                    let control = self.translator.control(&body[construct])?;
                    command!(self, "if {} {}", condition.index(), constant(&control));
                }
                Step::PushLoop(construct) => {
                    let control = self.translator.control(&body[construct])?;
                    command!(self, "loop {} {}", mark(body[construct].divergent), constant(&control));
                }
                Step::PushElse(_) => command!(self, "else"),
                Step::PushContinue => command!(self, "continue"),
                Step::PopIf => command!(self, "end_if"),
                Step::PopLoop => command!(self, "end_loop"),
            }
        }
        command!(self, "end_impl");
        Ok(())
    }

    fn instruction(&mut self, body: &Body, instr: Instr, number: u32) -> Result<(), Refusal> {
        if matches!(body.op(instr), Op::Gap) {
            return Err(refuse(body, instr, "leaves a part of the shader out"));
        }
        let Some(operation) = self.translator.instruction(body, instr)? else { return Ok(()) };
        if let Some(shape) = body[instr].def {
            let mark = mark(body[instr].divergent);
            command!(self, "def {} {number} {} {} {mark}", instr.index(), shape.components, shape.bits);
        }
        let count = body.srcs(instr).len();
        let sources = || body.sources(instr).map(|value| value.index() as u64);
        match operation {
            Operation::Alu { name, settings } => {
                command!(self, "alu nir_op_{name} {count}");
                for operand in body.operands(instr) {
                    let head = [operand.value.index() as u64, operand.swizzle.lanes().into()];
                    self.numbers(head.into_iter().chain(operand.swizzle.iter().map(u64::from)));
                }
                self.set(&settings);
            }
            Operation::Const(components) => {
                command!(self, "const {}", components.len());
                self.numbers(components.iter().copied());
            }
            Operation::Undef => command!(self, "undef"),
            Operation::Intrinsic { name, indices } => {
                command!(self, "intrinsic nir_intrinsic_{name} {count}");
                self.numbers(sources());
                for index in indices {
                    match &index.value {
                        IndexValue::Integer(value) => {
                            command!(self, "index {} {}", index.enumerator(), constant(value))
                        }
                        IndexValue::Record(record, settings) => {
                            command!(self, "record_index {} {}", index.enumerator(), record.name());
                            self.set(settings);
                        }
                    }
                }
            }
            Operation::Tex { roles, settings } => {
                command!(self, "tex {count}");
                for (value, role) in sources().zip(roles) {
                    command!(self, "{value} {}", constant(&role));
                }
                self.set(&settings);
            }
            Operation::Deref { step, modes, ty, settings } => {
                let (kind, target) = match step {
                    DerefStep::Var(var) => ("var", var.index()),
                    DerefStep::Array => ("array", 0),
                    DerefStep::Wildcard => ("array_wildcard", 0),
                    DerefStep::PtrAsArray => ("ptr_as_array", 0),
                    DerefStep::Struct(position) => ("struct", position),
                    DerefStep::Cast => ("cast", 0),
                };
                let ty = ty.map_or(-1, |id| id as i64);
                command!(self, "deref nir_deref_type_{kind} {} {ty} {target} {count}", constant(&modes));
                self.numbers(sources());
                self.set(&settings);
            }
            Operation::Phi => {
                command!(self, "phi {count}");
                for src in body.srcs(instr) {
                    let Role::Phi(block) = body[src].role else { return Err(refuse(body, instr, "lacks a block")) };
                    command!(self, "{} {}", block.index(), body[src].value.index());
                }
            }
            Operation::Call(callee) => {
                command!(self, "call {} {count}", callee.index());
                self.numbers(sources());
            }
            Operation::Jump(jump, kind) => {
                let targets = match jump {
                    Jump::Goto(target) => vec![target],
                    Jump::GotoIf(then, otherwise) => vec![then, otherwise],
                    _ => Vec::new(),
                };
                command!(self, "jump {} {} {count}", constant(&kind), targets.len());
                self.numbers(targets.into_iter().map(|block| block.index() as u64).chain(sources()));
            }
        }
        Ok(())
    }
}

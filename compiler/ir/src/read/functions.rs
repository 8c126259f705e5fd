//! Reading the declarations of functions, and finding the function that a call names.

use nir_syntax::{Argument, Entity, Kind, Operation, Parameters, Span};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::instruction::opaque;
use super::{MOST_WORDS, Reader, read_size};
use crate::source::Line;
use crate::{Code, Diagnostic, Func, Function, Instr, Op, Shape};

/// A number in the text must not decide how much memory we take. Calls with more go unchecked.
const MOST_PARAMETERS: u32 = 1024;

impl Reader<'_> {
    #[allow(clippy::disallowed_fields)]
    pub(super) fn declare_function(&mut self, line: Line, syntax: &nir_syntax::Function) {
        let params = match &syntax.parameters {
            Parameters::Count(count) => count
                .number(line.content)
                .filter(|&count| count <= MOST_PARAMETERS)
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
    pub(super) fn function(&mut self, name: &str) -> Func {
        self.function_to_define(name, |_| true)
    }

    /// The function of that name if it `is_free`, or else a new one: Mesa doesn't make function names unique.
    pub(super) fn function_to_define(&mut self, name: &str, is_free: impl Fn(&Function) -> bool) -> Func {
        self.map.functions.get(name).copied().filter(|&func| is_free(&self.shader.functions[func])).unwrap_or_else(
            || {
                let func = self.shader.functions.push(Function { name: name.into(), ..Function::default() });
                self.map.functions.insert(name.into(), func);
                func
            },
        )
    }

    /// In `call a b %1`, only a declaration tells whether `b` is part of the callee's name or names its parameter.
    pub(super) fn callee(&mut self, line: Line, first_word: Span, arguments: &[Argument]) -> Func {
        let Some(more) = arguments.first().and_then(|argument| argument.name) else {
            return self.function(line.text(first_word));
        };
        let declared = self.declared_functions.get_or_init(|| {
            let name = |line: Line<'_>| match &line.statement.kind {
                Kind::Function(function) => Some(line.text(function.name).into()),
                _ => None,
            };
            self.text.lines(0..self.text.line_count()).filter_map(name).collect()
        });
        let words = line.text(first_word.to(more));
        let mut longest_first =
            std::iter::once(words).chain(words.rmatch_indices(' ').take(MOST_WORDS).map(|(end, _)| &words[..end]));
        let name = longest_first.find(|&name| declared.contains(name));
        self.function(name.unwrap_or(line.text(first_word)))
    }

    /// Functions may share a name: overloads do, and all those of stripped SPIR-V are `(null)`. Then the number of
    /// arguments must single one out. Otherwise the call becomes opaque, so that nothing checks, runs or inlines a guess.
    pub(super) fn resolve_namesakes(&mut self) {
        if self.map.functions.len() == self.shader.functions.len() {
            return;
        }
        let mut namesakes = FxHashMap::<SmolStr, usize>::default();
        let mut by_signature = FxHashMap::<(SmolStr, Option<usize>), Vec<Func>>::default();
        for (func, function) in &self.shader.functions {
            *namesakes.entry(function.name.clone()).or_default() += 1;
            by_signature.entry((function.name.clone(), function.params.as_ref().map(Vec::len))).or_default().push(func);
        }
        let mut changes: Vec<(Func, Instr, Op)> = Vec::new();
        for (caller, body) in self.shader.bodies() {
            for instr in body.instrs() {
                let (&Op::Call { callee, indirect }, Some(line)) = (body.op(instr), body[instr].line) else { continue };
                let name = &self.shader.functions[callee].name;
                let arguments = body.srcs(instr).len() - usize::from(indirect);
                let op = match by_signature.get(&(name.clone(), Some(arguments))).map(Vec::as_slice) {
                    _ if namesakes[name] == 1 => continue,
                    Some(&[callee]) if !by_signature.contains_key(&(name.clone(), None)) => {
                        Op::Call { callee, indirect }
                    }
                    _ => opaque(self.text.line(line), "call"),
                };
                changes.push((caller, instr, op));
            }
        }
        for (caller, instr, op) in changes {
            if let Some(body) = &mut self.shader.functions[caller].body {
                body[instr].op = op;
            }
        }
    }

    pub(super) fn report_undeclared_functions(&mut self) {
        let is_undeclared = |function: &Function| function.line.is_none() && function.body.is_none();
        let may_lack_functions = !self.is_whole_shader() || self.has_elision || self.shader.is_fragment();
        if may_lack_functions || !self.shader.functions.values().any(is_undeclared) {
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

#[test]
fn a_call_finds_its_namesake_or_becomes_opaque() {
    let declarations =
        "decl_function f (32)\ndecl_function f (32, 32)\ndecl_function f (32, 16)\ndecl_function g h (32 i)\n";
    let calls = "32 %0 = undefined\ncall f %0\ncall f %0, %0\ncall g h i %0\n";
    let source = crate::Source::parse(&format!("{declarations}impl main {{\nblock b0:\n{calls}}}\n")).unwrap();
    let (shader, mut declared_on) = (source.shader(), Vec::new());
    let (_, body) = shader.bodies().next().unwrap();
    for call in body.instrs().skip(1) {
        declared_on.push(if let Op::Call { callee, .. } = body.op(call) {
            shader.functions[*callee].line
        } else {
            None
        });
    }
    assert_eq!(declared_on, [Some(0), None, Some(3)]);
    let mention = source.mention_at(source.text().rfind("h i").unwrap()).unwrap();
    assert_eq!(&source.text()[mention.range], "g h");
}

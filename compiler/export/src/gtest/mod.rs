//! A shader as `nir_builder` calls in a unit test, in the manner of those in `src/compiler/nir/tests`.
//!
//! A value keeps its number, so `%5` is `v5`. Text from the dump appears only in string literals and comments, and
//! as the letters and digits of a variable's name after a prefix.

mod control;
mod declarations;
mod instructions;
mod intrinsics;

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use nir_ir::ops::Release;
use nir_ir::{Source, Value};
use nir_passes::Refusal;

use crate::c::{self, Constant, Setting};
use crate::translate::Translator;
use crate::{Mesa, fragment};

/// From then on `nir_test` takes a stage, and has options that a test may set.
const FLEXIBLE_FIXTURE: Release = Release(25, 0);
const INDENT: &str = "   ";

const ALU_HELPER: &str = include_str!("alu.cpp");
const INITIALIZER_HELPER: &str = include_str!("../initializer.c");

/// What the test is called, and what it does with the shader.
#[derive(Default)]
#[non_exhaustive]
pub struct Test<'a> {
    pub name: &'a str,
    /// The user's C statements on `nir`.
    pub call: Option<&'a str>,
    /// Fields of `nir_shader_compiler_options`, with the user's C for their values.
    pub options: &'a [(String, String)],
    /// A comment above the test.
    pub remark: Option<&'a str>,
}

/// The text of a C++ file. The shader or fragment must be valid.
pub fn gtest(source: &Source, mesa: Mesa, test: &Test) -> Result<String, Refusal> {
    let mut assumptions = Vec::new();
    let shader = fragment::complete(source, &mut assumptions)?;
    let mut writer = Writer {
        translator: Translator::new(source, &shader, mesa),
        text: String::new(),
        depth: 1,
        names: SecondaryMap::new(),
        needs_alu_helper: false,
        needs_initializer_helper: false,
    };
    let header = writer.translator.header()?;
    writer.set("b->shader->", &header.settings);
    writer.options(test.options);
    let start = std::mem::take(&mut writer.text);
    writer.shader()?;
    writer.ending(test.call);
    // The structs are known last, and needed first.
    let rest = std::mem::replace(&mut writer.text, start);
    writer.named_types();
    assumptions.append(&mut writer.translator.assumptions);
    writer.blank_line();
    let statements = std::mem::take(&mut writer.text) + &rest;
    Ok(writer.file(test, &header.stage, &assumptions, &statements))
}

struct Writer<'a> {
    translator: Translator<'a>,
    text: String,
    depth: usize,
    /// The C++ name of each value of the current function that has been defined.
    names: SecondaryMap<Value, Option<String>>,
    needs_alu_helper: bool,
    needs_initializer_helper: bool,
}

impl Writer<'_> {
    fn line(&mut self, statement: impl AsRef<str>) {
        _ = writeln!(self.text, "{}{}", INDENT.repeat(self.depth), statement.as_ref());
    }

    fn blank_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") && !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
    }

    /// `owner` ends with `.` or `->`.
    fn set(&mut self, owner: &str, settings: &[Setting]) {
        for Setting { field, value } in settings {
            self.line(format!("{owner}{field} = {value};"));
        }
    }

    fn has_flexible_fixture(&self) -> bool {
        self.translator.mesa.release() >= FLEXIBLE_FIXTURE
    }

    fn options(&mut self, options: &[(String, String)]) {
        if !options.is_empty() && !self.has_flexible_fixture() {
            self.line("static nir_shader_compiler_options options = {};");
            self.line("b->shader->options = &options;");
        }
        for (field, value) in options {
            self.line(format!("options.{field} = {value};"));
        }
    }

    fn ending(&mut self, call: Option<&str>) {
        self.blank_line();
        self.line("nir_validate_shader(b->shader, \"before the pass\");");
        self.blank_line();
        match call {
            None => self.line("/* Call the pass here, and assert what it should have done. */"),
            Some(call) => {
                self.line("nir_shader *nir = b->shader;");
                self.line(format!("{};", call.trim().trim_end_matches(';')));
                self.line("nir_validate_shader(nir, \"after the pass\");");
            }
        }
    }

    fn file(&self, test: &Test, stage: &Constant, assumptions: &[String], statements: &str) -> String {
        let name = Some(c::word(test.name)).filter(|name| !name.is_empty()).unwrap_or("exported".into());
        let fixture = format!("nir_{name}_test");
        let mut file = String::from("#include \"nir_test.h\"\n\nnamespace {\n\n");
        if self.needs_initializer_helper {
            _ = writeln!(file, "{INITIALIZER_HELPER}");
        }
        _ = writeln!(file, "class {fixture} : public nir_test {{\nprotected:\n   {fixture}()");
        if self.has_flexible_fixture() {
            _ = writeln!(file, "      : nir_test::nir_test(\"{fixture}\", {stage})\n   {{\n   }}");
        } else {
            _ = writeln!(
                file,
                "      : nir_test::nir_test(\"{fixture}\")\n   {{\n      b->shader->info.stage = {stage};\n   }}"
            );
        }
        if self.needs_alu_helper {
            _ = write!(file, "\n{ALU_HELPER}");
        }
        file += "};\n\n} /* namespace */\n\n";
        for remark in test.remark.iter().flat_map(|remark| remark.lines()) {
            _ = writeln!(file, "{}", c::comment(remark));
        }
        for assumption in assumptions {
            _ = writeln!(file, "{}", c::comment(&format!("Assumed: {assumption}.")));
        }
        file + &format!("TEST_F({fixture}, shader)\n{{\n{statements}}}\n")
    }
}

//! File tests of reading and validation.
//!
//! Each file in `files/` is NIR with its diagnostics written in: under a faulty line, a comment underlines the range
//! and gives the code and the message. Hints are left out, except in `hints.nir`.
//! `UPDATE_EXPECT=1 cargo test` rewrites the comments.

use nir_ir::{Diagnostic, Severity, Source};
use nir_syntax::{Cache, find_shaders};

fn is_expectation(line: &str) -> bool {
    line.starts_with("//") && line[2..].trim_start().starts_with('^')
}

fn expectation(source: &Source, found: &Diagnostic) -> String {
    let line_start = source.text()[..found.range.start].rfind('\n').map_or(0, |end| end + 1);
    let (padding, carets) =
        (" ".repeat((found.range.start - line_start).saturating_sub(2)), "^".repeat(found.range.len().max(1)));
    let fix = found.fix.as_ref().map_or(String::new(), |fix| format!(" [{}]", fix.title));
    format!("//{padding}{carets} {}: {}{fix}\n", found.code.name(), found.message)
}

#[test]
fn diagnostics_are_as_written_in_the_files() {
    let cache = Cache::default();
    for path in glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/**/*.nir")).unwrap().map(Result::unwrap) {
        let written = std::fs::read_to_string(&path).unwrap();
        let text: String = written.split_inclusive('\n').filter(|line| !is_expectation(line)).collect();
        let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
        assert!(find_shaders(&text).next().is_some(), "no shader in {}", path.display());
        for shader in find_shaders(&text) {
            let source = Source::read(text[shader.range.clone()].into(), &shader, &cache);
            for found in source.diagnostics() {
                if found.code.severity() != Severity::Hint || path.ends_with("hints.nir") {
                    lines[shader.first_line + source.line_at(found.range.start).unwrap().index as usize] +=
                        &expectation(&source, &found);
                }
            }
            if path.parent().is_some_and(|folder| folder.ends_with("valid")) {
                assert_eq!(source.print(source.shader()), source.text());
                let afresh = source.print_afresh(source.shader());
                let complaints = Source::parse(&afresh).unwrap().diagnostics();
                assert!(complaints.iter().all(|found| !found.is_error()), "{afresh}\n{complaints:#?}");
            }
        }
        expect_test::expect_file![path].assert_eq(&lines.concat());
    }
}

/// Otherwise the cost would be the square of the text's size.
#[test]
fn very_many_errors_each_stay_cheap() {
    let messages = |body: String| -> Vec<String> {
        let source =
            Source::parse(&format!("shader: MESA_SHADER_COMPUTE\nimpl main {{\nblock b0:\n{body}}}\n")).unwrap();
        source.diagnostics().into_iter().filter(Diagnostic::is_error).map(|error| error.message).collect()
    };
    let undeclared = messages((0..300).map(|n| format!("32 %{n} = deref_var &variable{n} (shared uint)\n")).collect());
    assert_eq!([1, 299].map(|index| undeclared[index].contains("did you mean")), [true, false]);

    let breaks: String = (1..50).map(|n| format!("if %0 {{\nblock b{n}:\nbreak\n}}\n")).collect();
    assert_eq!(
        messages(format!("1 %0 = undefined\nloop {{\n{breaks}}}\nblock b50:\n1 %1 = phi b0: %0\n")),
        ["b0 is not a predecessor of b50, which has b1, b2, b3, b4, b5, b6, b7, b8, and more"]
    );
}

/// Passes count on definitions coming first, so they must not take this, although it gets no diagnostic.
#[test]
fn a_fragment_that_reads_ahead_is_not_valid_ir() {
    let source = Source::parse("32 %0 = undefined\n32 %1 = ineg %2\n...\n32 %2 = mov %0\n").unwrap();
    assert_eq!(source.diagnostics(), []);
    assert_eq!(nir_ir::validate(source.shader())[0].message, "%2 is used before its definition");
}

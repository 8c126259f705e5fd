//! Tests of the three ways to reduce, on small shaders and on generated ones.

mod by_test;
mod pairs;
mod properties;
mod slices;

use nir_ir::Source;

/// A complete compute shader around the lines of `main`, which may close it and open further functions.
fn shader(main: &str) -> Source {
    valid(&format!("shader: MESA_SHADER_COMPUTE\nworkgroup_size: 8, 1, 1\nshared_size: 64\nimpl main {{\n{main}\n}}\n"))
}

fn valid(text: &str) -> Source {
    let source = Source::parse(text).expect("the text has a shader");
    let errors: Vec<_> = source.diagnostics().into_iter().filter(|found| found.is_error()).collect();
    assert!(errors.is_empty(), "{errors:?}\n{text}");
    source
}

/// The lines below the header without their padding, but for those that only name blocks.
fn code(text: &str) -> String {
    let is_header = |line: &&str| line.split_once(": ").is_some_and(|(key, _)| !key.contains(' ') && !key.is_empty());
    let lines = text.lines().skip_while(is_header).map(|line| line.split("//").next().unwrap_or_default().trim());
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("block "));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

//! Naming the cause where a line was misread for what a web page or a terminal has left in it.
//!
//! No-break spaces and colour codes count as blanks, which is wrong within a word, or where Mesa prints just one space.

use nir_ir::{Code, Diagnostic, Fix, Source};

use crate::lines;

/// Each fix has a copy of its line, and a longer one may have thousands of warnings.
const LONGEST_LINE: usize = 1000;

pub(super) fn name_the_cause(source: &Source, found: &mut Diagnostic) {
    let is_misreading = matches!(found.code, Code::Syntax | Code::UnknownOpcode | Code::UnknownAttribute);
    let line = source.line_at(found.range.start).filter(|line| is_misreading && line.content.len() <= LONGEST_LINE);
    let Some(line) = line else { return };
    let plain = lines::undecorated(line.content);
    if plain != line.content {
        found.message += " (this line has no-break spaces or colour codes, which may be the cause)";
        let (title, range) = ("Make the line plain text".into(), line.offset..line.offset + line.content.len());
        found.fix = Some(Fix { title, range, text: plain.into() });
    }
}

#[cfg(test)]
mod tests {
    use crate::document::Document;

    #[test]
    fn the_fix_of_a_decorated_line_is_the_plain_one() {
        const PLAIN: &str = "decl_var ubo INTERP_MODE_NONE none float u (0, 0, 0)";
        for line in [PLAIN.replace(' ', "\u{a0}"), PLAIN.replace("(0,", "(\x1b[31m0\x1b[0m,")] {
            let text = format!("shader: MESA_SHADER_COMPUTE\n{line}\nimpl main {{\n  block b0:\n  block b1:\n}}\n");
            let shader = Document::new(&text).shader(0).unwrap();
            let [found] = shader.diagnostics() else { panic!("{:?}", shader.diagnostics()) };
            assert!(found.message.contains("no-break spaces or colour codes"), "{found:?}");
            let fix = found.fix.as_ref().unwrap();
            assert_eq!((&text[fix.range.clone()], fix.text.as_str()), (line.as_str(), PLAIN));
        }
    }
}

//! The features write Markdown. A client that cannot show it gets the same text without the marks.

use lsp_types::{Documentation, MarkupContent, MarkupKind};

pub(super) fn content(markdown: String, takes_markdown: bool) -> MarkupContent {
    if takes_markdown {
        MarkupContent { kind: MarkupKind::Markdown, value: markdown }
    } else {
        MarkupContent { kind: MarkupKind::PlainText, value: plain(&markdown) }
    }
}

pub(super) fn documentation(markdown: &str, takes_markdown: bool) -> Documentation {
    if takes_markdown {
        Documentation::MarkupContent(content(markdown.into(), true))
    } else {
        Documentation::String(plain(markdown))
    }
}

/// Removes the marks that the features use: fences, inline code, bold and hard line breaks.
fn plain(markdown: &str) -> String {
    let (mut lines, mut open_fence) = (Vec::new(), None);
    for line in markdown.lines() {
        let (fence, rest) = split_backticks(line);
        match open_fence {
            Some(open) if line == open => open_fence = None,
            Some(_) => lines.push(line.into()),
            None if fence.len() >= 3 && !rest.contains('`') => open_fence = Some(fence),
            None => lines.push(plain_line(line.trim_end())),
        }
    }
    lines.join("\n")
}

fn plain_line(mut line: &str) -> String {
    let mut plain = String::new();
    while let Some(start) = line.find('`') {
        let (fence, rest) = split_backticks(&line[start..]);
        let Some((code, after)) = rest.split_once(fence) else { break };
        plain += &line[..start].replace("**", "");
        plain += code.strip_prefix(' ').and_then(|code| code.strip_suffix(' ')).unwrap_or(code);
        line = after;
    }
    plain + &line.replace("**", "")
}

/// The backticks that `text` starts with, and the rest.
fn split_backticks(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches('`').len())
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn the_marks_go_and_code_stays_as_it_is() {
        assert_eq!(plain("**Uniform**: `a ** b`  \nand ``x`y``, `` ` ``"), "Uniform: a ** b\nand x`y, `");
        assert_eq!(plain("````nir\n**%1 // `a`\n```\n````\n\nafter"), "**%1 // `a`\n```\n\nafter");
        assert_eq!(plain("```a``b``` and a lone `"), "a``b and a lone `");
    }
}

//! Tells a shader's caption from the other output that happens to stand above it.

/// The pass or step that a shader's [title](crate::Shader::title) names, if it names one.
///
/// `NIR_DEBUG=print` writes a pass's bare name. Drivers and people write a heading, which ends with a colon, or starts
/// with a comment's mark or with a word such as "after".
pub fn pass_name(title: &str) -> Option<&str> {
    const OPENERS: [&str; 6] = ["#", "//", "before", "after", "nir ", "final "];
    // Mesa names a pass again above its shader if other passes ran inside it.
    let title = title.trim();
    let title = title.strip_suffix("(finished)").map_or(title, str::trim_end);
    let is_name = title.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | ':' | '-'));
    let opens_heading = |opener: &&str| title.get(..opener.len()).is_some_and(|it| it.eq_ignore_ascii_case(opener));
    let is_heading = title.ends_with(':') || OPENERS.iter().any(opens_heading);
    (title.contains(char::is_alphabetic) && (is_name || is_heading)).then_some(title)
}

#[test]
fn chatter_names_no_pass() {
    for title in ["nir_opt_dce", "r600::lower_io", "NIR for compute shader:", "After lowering"] {
        assert_eq!(pass_name(title), Some(title));
    }
    assert_eq!(pass_name("nir_lower_io (finished)"), Some("nir_lower_io"));
    for title in ["(finished)", "```", "WARNING: this driver is experimental.", "3c: 8800  stop", "check(R\"(", "*/"] {
        assert_eq!(pass_name(title), None, "{title}");
    }
}

//! Finding shaders amid other output, and laying them out.

use nir_syntax::{Cache, Kind, Shader, find_shaders, format, parse};

const SHADER: &str = include_str!("fixtures/shader.nir");
const RUN: &str = "32 %1 = iadd %0, %0\n@store_shared (%1, %0) (base=0)\n";
const LISTING: &str = "After RA:\nBB0\n/* logical preds: / kind: uniform, */\n\t s1: %96:s[2] = p_startpgm\n\
                       block0 {\n   r0 = iadd r1, 2\n}\n  %5 = add i32 %3, %4\nimpl Display for Foo {\n}\n";

fn body() -> &'static str {
    let start = SHADER.find("impl main").unwrap();
    &SHADER[start..SHADER.find("\ndecl_function helper").unwrap()]
}

fn prefixed(text: &str, prefix: impl Fn(usize) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| format!("{}{line}\n", prefix(number))).collect()
}

fn only_shader(text: &str) -> Shader {
    let shaders: Vec<_> = find_shaders(text).collect();
    assert_eq!(shaders.len(), 1, "{shaders:?} in\n{text}");
    shaders[0].clone()
}

/// The contents of the shader's lines, and how many are broken.
fn read(text: &str, shader: &Shader) -> (Vec<String>, usize) {
    let text = &text[shader.range.clone()];
    let syntax = parse(text, &shader.prefix, &Cache::default());
    let broken = syntax.lines.iter().filter(|line| matches!(syntax.statement(line).kind, Kind::Broken(_)));
    (syntax.lines.iter().map(|line| squeeze(line.content(text))).collect(), broken.count())
}

fn contents(text: &str) -> Vec<String> {
    text.lines().map(squeeze).collect()
}

fn squeeze(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn texts(text: &str) -> Vec<&str> {
    find_shaders(text).map(|shader| &text[shader.range]).collect()
}

#[test]
fn every_wrapping_reads_the_same() {
    for code in [SHADER, body(), RUN] {
        for wrapped in [
            format!("Look:\n\n```\n{code}```\nWhy?\n"),
            format!("\u{feff}{}", code.replace('\n', "\r\n")),
            code.replace('\n', "\r"),
            code.replace("    ", "\t"),
            code.replace("    ", "\u{a0}\u{a0}"),
            format!("Odd:\n{}\nIndeed.\n", prefixed(code, |_| "> > ".into())),
            format!("/* Given:\n *\n{} */\n}}\n", prefixed(code, |_| " *   ".into())),
            format!("   check(R\"(\n{}   )\");\n}}\n", prefixed(code, |_| "      ".into())),
            format!("check(R\"({code})\");\n"),
            prefixed(code, |_| "// ".into()),
            prefixed(code, |_| "+".into()),
            prefixed(code, |number| format!("[{:4}.{number}] I MESA    : ", 99 + number)),
            prefixed(code, |number| format!("{}:", number + 8)),
            prefixed(code, |_| "\x1b[32mMESA: info:\x1b[0m ".into()).replace('\n', "\x1b[0m\x1b[K\n"),
            format!("{LISTING}\n{code}\n{LISTING}"),
        ] {
            let shader = only_shader(&wrapped);
            assert_eq!(read(&wrapped, &shader), (contents(code), 0), "{wrapped}");
            assert!(!shader.cut_off && !shader.elided, "{wrapped}");
        }
    }
}

#[test]
fn other_output_holds_no_shader() {
    let prose = "The line 32 %1 = iadd %0, %0 is wrong.\n@someone look\nimpl Foo {\n    fn new() {}\n}\n";
    assert_eq!(texts(&format!("{LISTING}{prose}NIR for shader: MESA_SHADER_VERTEX\nfailed\n")), [""; 0]);
}

#[test]
fn shaders_have_titles_and_line_numbers() {
    let log = format!("nir_opt_cse\r\nnir_opt_dce\r\n{SHADER}{SHADER}{LISTING}After:\n{}", body());
    let found = find_shaders(&log).map(|shader| (shader.first_line, shader.title.map(|title| &log[title])));
    assert_eq!(found.collect::<Vec<_>>(), [(2, Some("nir_opt_dce")), (42, None), (93, Some("After:"))]);
}

#[test]
fn before_and_after_are_two_shaders() {
    assert_eq!(texts(&format!("{0}\n{0}", body())), [body(); 2]);
    assert_eq!(texts(&format!("{SHADER}\nAfter:\n{}", body())), [SHADER, body()]);
    assert_eq!(texts(&format!("{RUN}\nbecomes\n\n{RUN}")), [RUN; 2]);
    assert_eq!(texts(&format!("Before:\n{RUN}After:\n{RUN}")), [RUN; 2]);
}

#[test]
fn other_loggers_may_interrupt() {
    let log =
        prefixed(SHADER, |number| format!("{}I MESA: ", if number % 7 == 3 { "W audio: underrun\n" } else { "" }));
    let (lines, broken) = read(&log, &only_shader(&log));
    assert_eq!((lines.len(), broken), (log.lines().count(), 0));
}

#[test]
fn a_log_may_stop_anywhere() {
    for end in SHADER.find("workgroup_size").unwrap()..SHADER.len() {
        let log = &SHADER[..end];
        assert_eq!(read(log, &only_shader(log)).1, 0, "{log}");
    }
    let cut = &SHADER[..SHADER.find("break").unwrap()];
    for log in [cut.to_owned(), format!("{}\n\n{LISTING}", cut.trim_end()), format!("{cut}32 %5 = ia{SHADER}")] {
        let shaders: Vec<_> = find_shaders(&log).collect();
        assert_eq!(shaders.iter().map(|shader| read(&log, shader).1).sum::<usize>(), 0, "{log}");
        assert!(shaders[0].cut_off && shaders[1..].iter().all(|shader| !shader.cut_off), "{log}");
    }
}

#[test]
fn a_log_that_stops_before_the_code_is_cut_off() {
    for end in SHADER.find("workgroup_size").unwrap()..SHADER.find("block b0").unwrap() {
        assert!(only_shader(&SHADER[..end]).cut_off, "{}", &SHADER[..end]);
    }
}

#[test]
fn a_fence_is_no_title() {
    assert_eq!(only_shader(&format!("```nir\n{SHADER}```\n")).title, None);
}

#[test]
fn only_the_end_blocks_label_awaits_the_last_brace() {
    let start = "impl main {\n\tblock block_0:\n\tvec1 1 ssa_0 = undefined\n";
    assert!(only_shader(&format!("{start}\tif ssa_0 {{\n\t\tblock block_1:\n")).cut_off);
    for rest in ["", "decl_function next (0 params)\n"] {
        assert!(!only_shader(&format!("{start}\tblock block_1:\n{rest}")).cut_off);
    }
}

#[test]
fn elisions_are_noticed() {
    let text = body().replace("    loop {", "    [...]");
    let shader = only_shader(&text);
    assert!(shader.elided && shader.range == (0..text.len()));
    for mark in ["...", "… more", "<snip>", "// ..."] {
        assert!(only_shader(&format!("impl main {{\n{RUN}{mark}\n{RUN}}}\n")).elided, "{mark}");
    }
}

/// Replaces one line of `code` in the midst of a log, and checks that it is still found whole.
fn check_change(code: &str, number: usize, replacement: &str) -> usize {
    let mut lines: Vec<&str> = code.lines().collect();
    lines[number] = replacement;
    let changed = lines.join("\n") + "\n";
    let log = format!("nir_opt_dce\n{changed}\n{LISTING}");
    let shaders: Vec<_> = find_shaders(&log).collect();
    let is_whole = |shader: &Shader| log[shader.range.clone()].trim() == changed.trim() && !shader.cut_off;
    assert!(shaders.len() == 1 && is_whole(&shaders[0]), "line {number} as {replacement:?}: {shaders:?}");
    read(&log, &shaders[0]).1
}

#[test]
fn a_typo_stays_in_its_line() {
    // Nothing can tell a fragment's mistyped first or last line from prose.
    let fragment = &SHADER[SHADER.find("    block b0").unwrap()..SHADER.find("    block b6").unwrap()];
    for (code, margin) in [(SHADER, 0), (body(), 0), (fragment, 1)] {
        for (number, line) in code.lines().enumerate().take(code.lines().count() - margin).skip(margin) {
            let indentation = line.len() - line.trim_start().len();
            for at in indentation..line.len() {
                let (before, after) = line.split_at(at);
                let half_typed = &line[..=at];
                for typo in [half_typed, &format!("{before}{}", &after[1..]), &format!("{half_typed}?{}", &after[1..])]
                {
                    assert!(check_change(code, number, typo) <= 1, "{typo}");
                }
            }
        }
    }
}

#[test]
fn braces_may_be_lost_or_extra() {
    let flat: String = SHADER.lines().map(|line| format!("{}\n", line.trim())).collect();
    for code in [SHADER, body(), &flat] {
        let first_impl = code.lines().position(|line| line.starts_with("impl")).unwrap();
        for (number, line) in code.lines().enumerate().skip(first_impl).filter(|(_, line)| !line.is_empty()) {
            assert_eq!(check_change(code, number, &format!("{line}\n}}")), 0);
            if line.trim() == "}" {
                assert_eq!(check_change(code, number, ""), 0);
            }
        }
    }
}

#[test]
fn garbled_shaders_spoil_only_themselves() {
    let mut random = fastrand::Rng::with_seed(2);
    let cache = Cache::default();
    for _ in 0..200 {
        let (mut threads, mut log) = ([SHADER, SHADER], format!("{SHADER}\n"));
        while threads != ["", ""] {
            let thread = &mut threads[random.usize(..2)];
            let (written, rest) = thread.split_at(random.usize(1..200).min(thread.len()));
            (log, *thread) = (log + written, rest);
        }
        log += &format!("\nnir_opt_dce\n{SHADER}");
        let shaders: Vec<_> = find_shaders(&log).collect();
        assert!(log[shaders[0].range.clone()].starts_with(SHADER), "{log}");
        assert_eq!(&log[shaders[shaders.len() - 1].range.clone()], SHADER);
        for (index, shader) in shaders.iter().enumerate() {
            let start = shader.range.start;
            let again = find_shaders(&log[start..]).map(|again| start + again.range.end);
            assert!(again.eq(shaders[index..].iter().map(|shader| shader.range.end)), "{log}");
        }
        _ = format(&log, &cache);
    }
}

fn formatted(text: &str) -> String {
    format(text, &Cache::default()).unwrap()
}

#[test]
fn the_layout_is_restored() {
    let squeeze = |line| squeeze(line) + "\n";
    assert_eq!(formatted(&SHADER.lines().map(squeeze).collect::<String>()), SHADER);
    let old = "impl main {\n\tblock block_0:\n\t/* preds: */\n\tvec1  1 con ssa_4 = undefined\n\tbreak\n}\n";
    assert_eq!(formatted(&old.lines().map(squeeze).collect::<String>()), old);
}

#[test]
fn formatting_keeps_all_but_the_layout() {
    let wrap = |code: &str| {
        format!("  Odd:  \n{}\n{LISTING}", prefixed(code, |number| format!("{number}> "))).replace('\n', "\r\n")
    };
    let flat: String = SHADER.lines().map(|line| format!("{}\n", line.trim())).collect();
    assert_eq!(formatted(&wrap(&flat)), wrap(SHADER));
    let embedded = format!("check(R\"(\n{})\");\n", prefixed(SHADER, |_| "   ".into()));
    assert_eq!(formatted(&embedded), embedded);
    assert_eq!(formatted("1 %1=undefined\n}\nbreak"), "        1     %1 = undefined\n    }\n    break");
}

#[test]
fn a_broken_shader_is_not_formatted() {
    let error = format(&format!("title\n{}", SHADER.replace("break", "brek")), &Cache::default()).unwrap_err();
    assert_eq!((error.line, &*error.message), (18, "expected an instruction, a block or a declaration, not `brek`"));
}

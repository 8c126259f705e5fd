//! Each kind of statement and of broken line. `UPDATE_EXPECT=1` rewrites the expected files.

use expect_test::expect_file;
use nir_syntax::{Cache, Kind, Layout, Operation, Prefix, Statement, parse};

const STATEMENTS: &str = include_str!("fixtures/statements.txt");
const BROKEN: &str = include_str!("fixtures/broken.txt");

/// The debug form of `value` with each span's text in its place, and without the fields that say nothing.
fn show(value: impl std::fmt::Debug, line: &str) -> String {
    let debug = format!("{value:?}");
    let mut shown = String::new();
    for piece in debug.split_inclusive([' ', ',', '(', ')', '[', ']']) {
        let (word, separator) = piece.split_at(piece.len() - 1);
        match word.split_once("..") {
            Some((start, end)) => {
                shown += &format!("‹{}›{separator}", &line[start.parse().unwrap()..end.parse().unwrap()])
            }
            None => shown += piece,
        }
    }
    for default in [": None", ": false", ": []"] {
        while let Some(end) = shown.find(default) {
            let start = shown[..end].trim_end_matches(|c: char| c.is_ascii_lowercase() || c == '_').len();
            shown.replace_range(start - 1..end + default.len(), "\0");
        }
    }
    shown.replace(",\0", "").replace("\0,", "").replace('\0', "")
}

fn mentions(statement: &Statement, line: &str) -> String {
    let each = statement.mentions.iter().map(|it| format!("{:?} {:?} {}", it.entity, it.role, &line[it.span]));
    each.map(|mention| format!("    {mention}\n")).collect()
}

#[test]
fn statements() {
    let (cache, mut shown) = (Cache::default(), String::new());
    for line in STATEMENTS.lines() {
        let statement = cache.statement(line);
        assert!(!matches!(statement.kind, Kind::Broken(_)), "{line}: {:?}", statement.kind);
        shown += &format!("{line}\n    {}\n", show(&statement.kind, line));
        shown.extend(statement.comment.map(|comment| format!("    comment ‹{}›\n", &line[comment.text])));
        shown.extend(statement.annotation.map(|annotation| format!("    annotation ‹{}›\n", &line[annotation])));
        shown += &mentions(&statement, line);
    }
    expect_file!["fixtures/statements.expected"].assert_eq(&shown);
}

#[test]
fn broken_lines() {
    let (cache, mut shown) = (Cache::default(), String::new());
    for line in BROKEN.lines() {
        let statement = cache.statement(line);
        let Kind::Broken(broken) = &statement.kind else { panic!("{line} should be broken") };
        let span = broken.error.span.range();
        let marks = " ".repeat(span.start) + &"^".repeat(line[span].chars().count());
        let salvage = format!("{:?}", broken.salvage);
        let salvage = salvage.split(" {").next().unwrap().replace("(Some(Def", " with a def");
        shown +=
            &format!("{line}\n{marks} {}\n    {}\n", broken.error.message(line), show(format_args!("{salvage}"), line));
        shown += &mentions(&statement, line);
    }
    expect_file!["fixtures/broken.expected"].assert_eq(&shown);
}

#[test]
fn a_swizzle_depends_on_the_debug_name() {
    let swizzle = |source: &str, debug_name| {
        let line = format!("32 %2 = mov {source}");
        let statement = Cache::default().statement(&line);
        let Kind::Instruction(instruction) = &statement.kind else { panic!() };
        let Operation::Alu(nir_syntax::Alu { sources, .. }) = &instruction.operation else { panic!() };
        sources[0].swizzle(&line, debug_name).map(|span| line[span.range()].to_owned())
    };
    assert_eq!(swizzle("%1.i", None).as_deref(), Some("i"));
    assert_eq!(swizzle("%1.i", Some("i")), None);
    assert_eq!(swizzle("%1.x.xy", Some("x")).as_deref(), Some("xy"));
    assert_eq!(swizzle("%1.xy", Some("x")).as_deref(), Some("xy"));
    assert_eq!(swizzle("%1.a.b (0x1, 0x2).y", Some("a.b")).as_deref(), Some("y"));
}

#[test]
fn lines_of_one_shape_share_a_statement() {
    let text =
        "32 %1 = load_const (0xbeef)\r\n\t16 %7 = load_const (0x0123)\r\x1b[1m32 %10 = \x1b[31mundefined\x1b[0m \n";
    let syntax = parse(text, &Prefix::default(), &Cache::default());
    let lines: Vec<_> = syntax.lines.iter().map(|line| (line.content(text), line.shape)).collect();
    assert_eq!(
        lines,
        [("32 %1 = load_const (0xbeef)", 0), ("16 %7 = load_const (0x0123)", 0), ("32 %10 = \x1b[31mundefined", 1)]
    );
    assert!(syntax.statements.iter().all(|statement| matches!(statement.kind, Kind::Instruction(_))));
}

#[test]
fn a_line_may_be_very_long() {
    let line = format!("32 %1 = phi b1: %2{}", ", b2: %3".repeat(20_000));
    let syntax = parse(&format!("break\n{line}\nbreak"), &Prefix::default(), &Cache::default());
    let last = syntax.statement(&syntax.lines[1]).mentions.last().unwrap();
    assert_eq!((syntax.lines.len(), last.span.range()), (3, line.len() - 2..line.len()));
}

/// Also checks that the grammar needs no error recovery, which would show as an error about the whole line.
#[test]
fn any_damage_gives_spans_within_the_line() {
    let (cache, mut random) = (Cache::default(), fastrand::Rng::with_seed(1));
    let lines: Vec<Vec<char>> = STATEMENTS.lines().chain(BROKEN.lines()).map(|line| line.chars().collect()).collect();
    for _ in 0..20_000 {
        let mut piece = || {
            let line = &lines[random.usize(..lines.len())];
            let cut = random.usize(..=line.len());
            (line[..cut].iter().collect::<String>(), line[cut..].iter().collect::<String>())
        };
        let (front, back) = (piece().0, piece().1);
        let line = front + ["", "", "\u{a0}", "é", "\x1b[0m"][random.usize(..5)] + &back;
        let line = line.trim();
        let statement = cache.statement(line);
        show(&statement.mentions, line);
        let mut laid_out = String::new();
        Layout { number_width: 2, padded: true, ..Layout::default() }.write(line, &statement, &mut laid_out);
        assert_eq!(laid_out.replace([' ', '\t'], ""), line.replace([' ', '\t'], ""));
        match &statement.kind {
            Kind::Broken(broken) => {
                assert!(!line[broken.error.span.range()].is_empty(), "{line}");
                assert!(!broken.error.message(line).contains("{}") || line.contains("{}"), "{line}");
                assert!(!broken.error.message(line).contains("control character"), "{line}");
            }
            kind => _ = show(kind, line),
        }
    }
}

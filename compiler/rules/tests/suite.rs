//! Reading, checking and finding rules.

use expect_test::expect;
use nir_eval::alu::FloatControls;
use nir_ir::Source;
use nir_rules::{Effort, Rule, Table, Verdict};

fn report(rule: &str) -> String {
    Rule::parse(rule).unwrap().check(Effort::QUICK).to_string()
}

#[test]
fn each_rule_gets_its_verdict() {
    let lines = include_str!("verdicts.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let misjudged = |line: &str| {
        let (verdict, rule) = line.split_once(' ').unwrap();
        let report = report(rule);
        (!report.starts_with(verdict)).then(|| format!("{line}\n{report}"))
    };
    let failures: Vec<String> = lines.filter_map(misjudged).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_table_needs_its_marks() {
    for (line, verdict) in [
        ("fadd(a, 0.0) => a", Verdict::Wrong),
        ("fmul(a, 0.0) => 0.0 ~sz ~inf", Verdict::Wrong),
        ("fmul(a, 0.0) => 0.0 ~sz ~nan", Verdict::Right),
        ("fadd(fmul(a, b), c) => ffma(a, b, c) ~sz ~inf ~nan", Verdict::Wrong),
        ("fadd(fmul(a, b), c) => ffma(a, b, b) ~inexact", Verdict::Wrong),
        ("idiv(a, #b:power_of_two) => ishr(a, find_lsb(b))", Verdict::Wrong),
        // Only with one bit.
        ("imul(a, 2) => ishl(a, 1)", Verdict::Wrong),
    ] {
        let table = Table::parse(line).unwrap();
        assert_eq!(table.rules().next().unwrap().check(Effort::QUICK).verdict(), verdict, "{line}");
    }
}

#[test]
fn all_inputs_are_tried_up_to_24_bits() {
    let check = |rule| Rule::parse(rule).unwrap().check(Effort::FULL).to_string();
    let right = check("(('iadd', ('iadd', 'a@8', b), c), ('iadd', a, ('iadd', b, c)))");
    // One input fails, and it is near no constant.
    let word = "('ior', ('ishl', ('u2u32', 'a@8'), 16), ('u2u32', 'b@16'))";
    let rule = format!("(('ieq', ('imul', {word}, 0x9e3779b1), {}), False)", 0xc3_5a77_u32.wrapping_mul(0x9e37_79b1));
    expect![[r#"
        right
          a@8  holds for all 16777216 inputs
        wrong
          a@8 b@16  fails
        counterexample for a@8 b@16:
          a           = 0xc3 (195)
          b           = 0x5a77 (23159)
          pattern     = true
          replacement = false
    "#]]
    .assert_eq(&(right + &check(&rule)));
}

#[test]
fn a_report_says_what_was_tried_and_what_to_watch() {
    let rules = [
        "(('ushr', ('ishl', a, 24), 24), ('iand', a, 0xff))",
        "(('inot', ('flt', 'a@32', b)), ('fge', a, b))",
        "(('fadd', 'a@32', -0.0), a)",
        "(('fmul', 'a@32', 0.1), ('fmul', 0.1, a))",
        "(('b2i32', ('ine', a, 0)), ('umin', a, 1))",
        "(('~fmul', 'a@16', 0.0), 0.0)",
        "(('f2u32', ('ftrunc', 'a@32(is_tame)')), ('f2u32', a))",
    ];
    expect![[r#"
        wrong
          a@8   holds for all 256 inputs
          a@16  holds for 1149 edge and random inputs
          a@32  holds for 1259 edge and random inputs
          a@64  fails
        counterexample for a@64:
          a           = 0xffffffffffffffff (-1)
          pattern     = 0x000000ffffffffff (1099511627775)
          replacement = 0x00000000000000ff (255)

        wrong
          a@32  fails
        counterexample for a@32:
          a           = 0x7fc00000 (NaN)
          b           = 0x00000000 (0.0)
          pattern     = true
          replacement = false
        note: the mark `nnan` would allow this one difference

        right
          a@32  holds for 1243 edge and random inputs
        note: it fails on the other zero, which Mesa's matcher takes for the same:
          a           = 0x80000000 (-0.0)
          zero        = 0x00000000 (0.0)
          pattern     = 0x00000000 (0.0)
          replacement = 0x80000000 (-0.0)
        note: it fails in a shader that flushes denormals:
          a           = 0x00000001 (1e-45)
          pattern     = 0x00000000 (0.0)
          replacement = 0x00000001 (1e-45)

        right
          a@32  holds for 1252 edge and random inputs
        note: it never matches in Mesa: no float of that size equals its constant as a double

        right
          a@32  holds for 1243 edge and random inputs
        note: the replacement fits fewer bit sizes than the pattern, so Mesa's build wants an `@` size

        right, up to rounding, infinities, NaNs and the sign of zero
          a@16  holds for 1133 edge and random inputs

        undecided: it fails, unless the unknown condition `is_tame` rules that out
          a@32  fails
        counterexample for a@32:
          a           = 0x80000001 (-1e-45)
          pattern     = 0x00000000 (0)
          replacement = 0xd5a5d5a5 (3584415141)
          the replacement's `f2u32` is undefined here, and may give anything
    "#]]
    .assert_eq(&rules.map(report).join("\n"));
}

#[test]
fn a_rule_reads_as_it_is_pasted() {
    let plain = report("(('imul', 'a@8', -1), ('ineg', a))");
    for pasted in [
        "   (('imul', 'a@8',  # it's (a\r\n    -1),\r\n    ('ineg', a), 'options->a && \\\r\n options->b'),\r\n",
        "+   (('imul', 'a@8',\n+     -1), ('ineg', a)),\n",
        "> +   (('imul', 'a@8',\n>      -1), ('ineg', a)),\n",
    ] {
        assert_eq!(report(pasted), plain, "{pasted}");
    }
}

#[test]
fn an_error_names_its_place() {
    let describe = |rule: &str| {
        let error = Rule::parse(rule).err().expect(rule);
        format!("{}: {error}\n", &rule[error.span.clone()])
    };
    let rules = [
        "(('iadd', a, 0), a",
        "(('iadd', a, 0), a))",
        "(('iadd', a 0), a)",
        "(('iadd, a, 0), a)",
        "('iadd', a, 0)",
        "((iadd, a, 0), a)",
        "(('iadd', a, 0), a), (('ior', a, 0), a)",
        "(('iad', a, 0), a)",
        "(('iadd', a), a)",
        "(('iadd', a, 0), b)",
        "(('iadd', a, sign_bit), a)",
        "(('iadd', a, 1 << 200), a)",
        "(('iadd', a, 1 << 64), a)",
        "(('iadd', 'a@{}'.format(s), 0), a)",
        "(('iadd', 'a@24', 0), a)",
        "(('iadd', 'a@16', 'b@32'), a)",
        "(('iadd', '#a', 0), '#a')",
        "(('iadd', 'a.y', 0), a)",
        "(('ieq', a, b), ('iadd', 'a@8', b))",
        "(('ineg', 'a@32'), ('f2i32', ('i2f', a)))",
        "(('fdot2', a, b), ('fmul', 'a.z', b))",
        &"(".repeat(100),
    ];
    expect![[r#"
        (: this is never closed
        ): this closes nothing
        0: expected a comma or `)`
        ': this string is never closed
        'iadd': a rule is `(pattern, replacement)` or `(pattern, replacement, 'options')`, and a pattern is a tuple like `('iadd', a, 0)`
        iadd: an operation starts with its opcode in quotes, as in `('iadd', a, b)`
        (('ior', a, 0), a): give one rule at a time
        'iad': unknown opcode `iad`; did you mean `iadd`?
        ('iadd', a): `iadd` takes 2 sources, not 1
        b: the pattern has no such variable
        sign_bit: write out what `sign_bit` stands for, or put it in quotes to make it a variable
        1 << 200: cannot calculate this; write out its value
        1 << 64: this number has more than 64 bits
        .: write out the string that this makes
        'a@24': after `@` comes 1, 8, 16, 32, 64, or a type like `bool32`
        'b@32': this has 32 bits, but must have 16 bits here
        '#a': only the pattern can give a variable a `#`, a type or a condition
        'a.y': only the replacement can take components of a variable
        ('iadd', 'a@8', b): this has 8 bits, but must have 1 bit here
        ('i2f', a): nothing decides the bit size of this
        'a.z': this has 2 components, but 3 are needed here
        (: a rule may have 2000 values, nested 64 deep
    "#]].assert_eq(&rules.map(describe).concat());
}

#[test]
fn no_damaged_rule_panics() {
    let rule =
        "(('~bcsel@32(nsz).x', ignore_exact('flt', '#a@float(is_finite)', -1e3), ('fdot2', b, 1.0), 2), 'b.y', 'é')";
    let (mut rng, letters) = (fastrand::Rng::with_seed(1), rule.chars().collect::<Vec<_>>());
    let mut checked = 0;
    for _ in 0..2000 {
        let mut damaged = letters.clone();
        damaged[rng.usize(..letters.len())] = letters[rng.usize(..letters.len())];
        damaged.truncate(rng.usize(..4 * letters.len()));
        let text: String = damaged.into_iter().collect();
        match Rule::parse(&text) {
            Ok(rule) => checked += usize::from(rule.check(Effort::QUICK).verdict() == Verdict::Wrong),
            Err(error) => assert!(text.get(error.span).is_some(), "{text}"),
        }
    }
    assert!(checked > 0);
}

#[test]
fn a_pattern_matches_as_in_mesa() {
    let source = Source::parse(
        "32x2 %1 = unpack_64_2x32 %0
         32   %2 = load_const (0x80000000)
         32   %3 = fadd %2, %1.y
         32   %4 = fadd! %1.x, %2
         32   %5 = fadd %3, %2 // preserve:sz
         32   %6 = fabs %5
         32   %7 = fdot2 %1.yx, %1
         16   %8 = f2f16 %7
         32   %9 = fmul %4, %6",
    )
    .unwrap();
    let (_, body) = source.shader().bodies().next().unwrap();
    let find = |pattern: &str| {
        let rule = Rule::parse(&format!("({pattern}, 0)")).unwrap();
        let mut text = format!("{pattern}:");
        for found in rule.find(body, FloatControls::default()) {
            text += &format!(" {}", body.value_name(found.instr));
            found.assumptions.iter().for_each(|(condition, _)| text += &format!(" if {condition}"));
        }
        text + "\n"
    };
    let patterns = [
        "('fadd', a, 0.0)",
        "('fadd', a, 0)",
        "('~fadd', a, '#b')",
        "('fadd(nsz)', a, '#b(is_negative_zero)')",
        "('fadd', ('unpack_64_2x32', a), b)",
        "('fadd', ('unpack_64_2x32.y', a), b)",
        "('fdot2', a, a)",
        "('f2f', ('fdot2', a, ('unpack_64_2x32', b)))",
        "('fabs@16', a)",
        "('fabs', 'a(is_finite)')",
        "('fabs', ('fadd(is_used_once)', 'a@float', b))",
        "('~fmul', ('fadd', a, b), c)",
        "('~fmul', ignore_exact('fadd', a, b), c)",
    ];
    expect![[r#"
        ('fadd', a, 0.0): %3 %4 %5
        ('fadd', a, 0):
        ('~fadd', a, '#b'): %3
        ('fadd(nsz)', a, '#b(is_negative_zero)'): %3 %4
        ('fadd', ('unpack_64_2x32', a), b): %4
        ('fadd', ('unpack_64_2x32.y', a), b): %3
        ('fdot2', a, a):
        ('f2f', ('fdot2', a, ('unpack_64_2x32', b))): %8
        ('fabs@16', a):
        ('fabs', 'a(is_finite)'): %6 if is_finite
        ('fabs', ('fadd(is_used_once)', 'a@float', b)): %6 if is_used_once
        ('~fmul', ('fadd', a, b), c):
        ('~fmul', ignore_exact('fadd', a, b), c): %9
    "#]]
    .assert_eq(&patterns.map(find).concat());
}

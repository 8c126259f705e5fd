//! Mesa's own passes, with a build of the stand-in tree. These need Python, which reads the tree's tables.

use std::fs;
use std::process::Command;

use expect_test::expect;
use serde_json::{Value, json};

use crate::command_line::{Ended, run_command};
use crate::stand_in::{NIR, Tree, files_in};

const SHADER: &str = include_str!("../mesa/toy.nir");

/// A tree and its build. The compiler is `build/counting-cc`, which leaves a line in `compilations` for each run.
struct Built(Tree);

impl Built {
    fn new() -> Self {
        let built = Self::configured("");
        built.make();
        built
    }

    fn configured(flags: &str) -> Self {
        let built = Self(Tree::new());
        built.0.write("build/counting-cc", "echo >>../compilations\nexec cc \"$@\"\n");
        built.script(&["configure", "build", &format!("sh counting-cc {flags}")]);
        built
    }

    fn make(&self) {
        self.script(&["make", "build"]);
    }

    fn script(&self, arguments: &[&str]) {
        assert!(
            Command::new("sh")
                .arg("mesa/build.sh")
                .args(arguments)
                .current_dir(&self.0.home)
                .status()
                .unwrap()
                .success()
        );
    }

    /// Paths are shortened to `~`.
    fn run(&self, arguments: &str, input: &str) -> Ended {
        let Ended { status, stdout, stderr } =
            run_command(&mut self.0.command(&format!("--mesa build {arguments}")), input);
        Ended { status, stdout, stderr: stderr.replace(self.0.home.to_str().unwrap(), "~") }
    }

    fn call(&self, call: &str, input: &str) -> Ended {
        self.run(&format!("opt --call {call} -"), input)
    }

    fn compilations(&self) -> usize {
        fs::read(self.0.home.join("compilations")).map_or(0, |lines| lines.len())
    }

    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.home.join(path)).unwrap();
        assert!(text.contains(old));
        self.0.write(path, &text.replace(old, new));
    }
}

fn first_line(ended: &Ended) -> (i32, &str) {
    (ended.status, ended.stderr.lines().next().unwrap_or_default())
}

#[test]
#[ignore = "needs Python"]
fn stand_in_a_call_changes_only_its_lines_and_is_checked() {
    let built = Built::new();
    let trees = || ["mesa", "build"].map(|folder| files_in(&built.0.home.join(folder)));
    let before = trees();
    let ended = built.run("opt --call nir_toy_remove_dead(nir) --compiler-option lower_toy=true -", SHADER);
    assert_eq!((ended.status, ended.stdout), (0, SHADER.replace("    32 %12 = ineg %10\n", "")));
    assert!(ended.stderr.starts_with("lowering the toy\n-: no difference in "), "{}", ended.stderr);

    let ended = built.call("nir_toy_miscompile(nir)", SHADER);
    assert_eq!((ended.status, ended.stdout), (1, SHADER.replace("imul %10, %11 (0x4)", "iadd %10, %11")));
    assert!(ended.stderr.contains("result:10: `%13 = iadd %10, %11` gives"), "{}", ended.stderr);

    let ended = built.call("puts(nir->info.name)", SHADER);
    assert_eq!((&*ended.stdout, &*ended.stderr), (SHADER, "\"); abort(); /* %s\n-: the call changed nothing\n"));
    assert_eq!(trees(), before);
}

#[test]
#[ignore = "needs Python"]
fn stand_in_a_program_is_compiled_once_for_each_call_and_build() {
    let built = Built::new();
    let compilations_for = |call: &str, input: &str| {
        let before = built.compilations();
        (built.call(call, input), built.compilations() - before)
    };
    // The headers, the main part, the call and the link.
    assert_eq!(compilations_for("nir_toy_miscompile(nir)", SHADER).1, 4);
    assert_eq!(compilations_for("nir_toy_miscompile(nir)", &SHADER.replace("ineg", "mov")).1, 0);
    assert_eq!(compilations_for("nir_toy_remove_dead(nir)", SHADER).1, 2);

    built.edit(&format!("mesa/{NIR}/nir.c"), "->op = nir_op_iadd", "->op = nir_op_imul");
    let (stale, count) = compilations_for("nir_toy_miscompile(nir)", SHADER);
    assert_eq!(
        (first_line(&stale), count),
        ((1, "warning: nir.c has changed since NIR was built. Run `ninja -C ~/build`"), 0)
    );
    built.make();
    let (mended, count) = compilations_for("nir_toy_miscompile(nir)", SHADER);
    assert_eq!((first_line(&mended), count), ((0, "-: the call changed nothing"), 4));
    let programs = files_in(&built.0.home.join("cache/nir-lsp/programs"));
    assert_eq!(programs.len(), 3, "the earlier build's are gone: {programs:?}");
}

#[test]
#[ignore = "needs Python"]
fn stand_in_a_fault_in_mesa_is_shown_with_its_message() {
    let built = Built::new();
    let crash = built.call("nir_toy_crash(nir)", SHADER);
    assert!(
        crash.stderr.starts_with("error: -: the call crashed: ")
            && crash.stderr.contains("!as_alu(instr, nir_op_ineg)")
    );
    let others = ["*(char*)1=0", "nir_toy_corrupt(nir)", "nir_toy_hang(nir) --timeout 3"];
    let others = others.map(|call| built.call(call, SHADER));
    assert!(others.iter().chain([&crash]).all(|ended| ended.status == 1 && ended.stdout.is_empty()));
    expect![[r#"
        error: -: the call crashed: signal: 11 (SIGSEGV)
        error: -: the call left the shader invalid: sizes agree (nir_validate.c:1)
          at 16 %12 = ineg %10
        error: -: the call hangs: it was stopped after 3 seconds
    "#]]
    .assert_eq(&others.map(|ended| ended.stderr.replace(" (core dumped)", "")).concat());
}

#[test]
#[ignore = "needs Python"]
fn stand_in_what_cannot_be_handed_over_is_refused_by_name() {
    let built = Built::new();
    let with_data = SHADER.replace("\n\nimpl", "\nconstants: 8\n\nimpl");
    assert_eq!(built.call("nir_toy_remove_dead(nir)", &with_data).status, 0);
    let refusals = [
        built.call("nir_toy_fold_data(nir,4)", &with_data),
        built.call("nir_toy_crash(nir)", &SHADER.replace("ineg", "iabs")),
        built.call("nir_toy_crash(nir)", &SHADER.replace("ineg", "inegg")),
        built.call("nir_toy_crash(nir)", &SHADER.replace("access=none", "access=coherent")),
        built.call("nir_toy_crash(nir)", &SHADER.replace("\n\nimpl", "\nnum_ssbos: 4\n\nimpl")),
        built.call("nir_toy_crash(nir)", "32 %1 = ineg %0\n"),
    ];
    assert!(refusals.iter().all(|ended| ended.status == 1 && ended.stdout.is_empty()), "{refusals:?}");
    expect![[r#"
        error: -: the result depends on what the text lacks: the constant data. NIR_DEBUG=print_struct_decls makes Mesa print the members of structs. For layouts and data, take a copy from after the pass that uses them, such as nir_lower_explicit_io
        error: -:9: `iabs` needs `nir_op_iabs`, which this Mesa lacks. Use the Mesa that printed the shader
        error: -:9: `inegg` is not known. Name the Mesa that has it with --mesa or `nir.mesa`
        error: -:14: `@store_ssbo` needs `ACCESS_COHERENT`, which this Mesa lacks. Use the Mesa that printed the shader
        error: -: the call was not made. Mesa cannot build the shader: this Mesa's `info.num_ssbos` cannot hold 4
        error: -: Mesa needs a whole shader, and this is a fragment. `export` makes a test of one
    "#]].assert_eq(&refusals.map(|ended| ended.stderr).concat());
}

#[test]
#[ignore = "needs Python"]
fn stand_in_a_build_that_cannot_be_used_says_what_to_do() {
    let built = Built::configured("");
    let mut refusals = vec![run_command(&mut built.0.command("opt --call f(nir) -"), SHADER)];
    refusals.push(run_command(&mut built.0.command("--mesa mesa check --real -"), SHADER));
    refusals.push(built.call("f(nir)", SHADER));
    built.make();
    refusals.extend(["nir_toy_missing(nir)", "nir_toy_never_defined(nir)"].map(|call| built.call(call, SHADER)));
    assert!(refusals[3].stderr.contains("nir_toy_missing") && refusals[4].stderr.contains("nir_toy_never_defined"));
    for (path, old, new) in [
        ("build/compile_commands.json", "sh counting-cc", "no-such-cc"),
        ("build/build.ninja", "libnir", "libother"),
        ("build/compile_commands.json", "nir.c", "other.c"),
        ("mesa/VERSION", "26.0", "23.1"),
    ] {
        built.edit(path, old, new);
        refusals.push(built.call("f(nir)", SHADER));
    }
    let optimized = Built::configured("-DNDEBUG");
    optimized.make();
    refusals.push(optimized.run("check --real -", SHADER));
    assert!(refusals.iter().all(|ended| ended.status == 2), "{refusals:?}");
    let said = refusals.iter().map(|ended| first_line(ended).1.replace(built.0.home.to_str().unwrap(), "~") + "\n");
    expect![[r#"
        error: --call runs your own Mesa. Name its build folder with --mesa DIR
        error: ~/mesa has no build folder in it, or several. Name the one to use in its place
        error: src/compiler/nir/libnir.a is not built. Run `ninja -C ~/build`
        error: the call cannot be built. It is C on `nir_shader *nir`. `sh` failed:
        error: the call cannot be built. It is C on `nir_shader *nir`. `sh` failed:
        error: cannot read NIR's headers. cannot run `no-such-cc`, the compiler of ~/build: No such file or directory (os error 2). Install it, or put it on PATH
        error: nothing in ~/build links NIR. Configure it with a driver, or with -Dbuild-tests=true
        error: cannot read ~/build/compile_commands.json: it has no command for compiler/nir/nir.c. Run `meson setup --reconfigure` there
        error: ~/mesa is Mesa 23.1. Its own passes can be run from 23.3 on
        warning: the build has no assertions, so `nir_validate` does nothing. Set -Db_ndebug=false
    "#]].assert_eq(&said.collect::<String>());
}

#[test]
#[ignore = "needs Python"]
fn stand_in_check_gives_the_real_verdict_at_the_users_line() {
    let built = Built::new();
    let verdict = |input: &str| {
        let ended = built.run("check --real --format json -", input);
        let report: Value = serde_json::from_str(&ended.stdout).expect(&ended.stderr);
        let found =
            report["diagnostics"].as_array().unwrap().iter().map(|it| json!([it["line"], it["code"], it["message"]]));
        json!([ended.status, found.collect::<Value>(), report["undecided"]])
    };
    assert_eq!(verdict(SHADER), json!([0, [], null]));
    let error = "Mesa's validator failed: sizes agree (nir_validate.c:1)";
    let invalid = SHADER.replace("32 %12", "// a remark\n16 %12");
    assert_eq!(verdict(&invalid), json!([1, [[10, "mesa-error", error]], null]));
    let reason =
        "-: Mesa could not be asked: Mesa needs a whole shader, and this is a fragment. `export` makes a test of one";
    assert_eq!(verdict("32 %1 = ineg %0\n"), json!([3, [], [reason]]));
}

#[test]
#[ignore = "needs Python"]
fn stand_in_reduce_keeps_the_fault_and_exports_a_test() {
    let built = Built::new();
    let opcodes = |ended: &Ended| -> Vec<String> {
        let words =
            ended.stdout.split_whitespace().filter(|word| ["ineg", "imul", "shear_toy", "@store_ssbo"].contains(word));
        words.map(String::from).collect()
    };
    let crash = built.run("reduce --call nir_toy_crash(nir) -", SHADER);
    assert_eq!((crash.status, opcodes(&crash)), (0, vec!["ineg".into()]), "{crash:?}");
    let wrong = built.run("reduce --call nir_toy_miscompile(nir) --export toy.cpp -", SHADER);
    assert_eq!((wrong.status, opcodes(&wrong)), (0, vec!["imul".into(), "@store_ssbo".into()]), "{wrong:?}");
    let test = fs::read_to_string(built.0.home.join("toy.cpp")).unwrap();
    for part in
        ["/* the call changes what the shader does: `%13 = iadd", "nir_op_imul", "   nir_toy_miscompile(nir);\n"]
    {
        assert!(test.contains(part), "{test}");
    }
    let fine = built.run("reduce --call nir_toy_remove_dead(nir) -", SHADER);
    assert_eq!(first_line(&fine), (1, "error: -: nothing to reduce: the call's result does what the shader does"));
}

#[test]
#[ignore = "needs Python"]
fn stand_in_the_server_offers_mesas_passes_and_outlives_a_crash() {
    let built = Built::new();
    let settings =
        json!({ "mesa": "build", "mesaCalls": ["nir_toy_fold_data(nir, 0)"], "mesaOptions": { "lower_toy": true } });
    let mut client = built.0.server("", settings);
    client.open(SHADER);
    while client.diagnostics().iter().any(|found| found["code"] == "unknown-opcode") {}
    let passes = client.command("nir.passes", json!({}))["passes"].take();
    let names = passes
        .as_array()
        .unwrap()
        .iter()
        .filter(|pass| pass["mesa"] == true)
        .map(|pass| pass["name"].as_str().unwrap());
    expect!["nir_toy_fold_data(nir, 0) nir_toy_corrupt(nir) nir_toy_crash(nir) nir_toy_hang(nir) nir_toy_miscompile(nir) nir_toy_never_defined(nir) nir_toy_remove_dead(nir)"].assert_eq(&names.collect::<Vec<_>>().join(" "));

    let crash = client.try_command("nir.passDiff", json!({ "pass": "nir_toy_crash(nir)" }));
    assert!(crash["error"]["message"].as_str().unwrap().starts_with("nir_toy_crash(nir): the call crashed: "));
    let wrong = client.command("nir.passDiff", json!({ "pass": "nir_toy_miscompile(nir)" }));
    assert_eq!(json!([wrong["check"]["verdict"], wrong["check"]["line"]]), json!(["different", 9]));
    let right = client.command("nir.passDiff", json!({ "pass": "nir_toy_remove_dead(nir)" }));
    assert_eq!(
        json!([right["check"]["verdict"], right["after"]]),
        json!(["same", SHADER.replace("    32 %12 = ineg %10\n", "")])
    );
}

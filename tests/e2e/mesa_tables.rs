//! A checkout's opcodes and rules. The ignored tests need Python: `stand_in` uses `tests/mesa`, and `real` the Mesa
//! that `NIR_LSP_MESA` names.

use std::fs;
use std::process::Command;

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::{Client, Positions, URI};
use crate::command_line::{Ended, run_command};
use crate::stand_in::{NIR, Tree, files_in};

/// The errors and warnings of `check --format json`.
fn findings(ended: &Ended) -> String {
    let report: Value = serde_json::from_str(&ended.stdout).expect(&ended.stderr);
    let found = report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] != "hint");
    found.map(|found| format!("{}: {}\n", found["line"], found["message"].as_str().unwrap())).collect()
}

/// Waits until the document's diagnostics call so many things unknown.
fn wait_for_unknown(client: &mut Client, count: usize) {
    while client.diagnostics().iter().filter(|found| found["code"] == "unknown-opcode").count() != count {}
}

#[test]
fn a_folder_that_cannot_be_used_says_what_to_do() {
    let tree = Tree::new();
    let refusal = |folder: &str| tree.refusal(&mut tree.command(&format!("check - --mesa {folder}")));
    let mut said = [refusal("missing"), refusal("mesa/src")].concat();
    said += &tree.refusal(tree.command("--mesa mesa check -").env("PATH", &tree.home));
    said += &tree.refusal(tree.command("check -").env("NIR_LSP_MESA", "mesa").env("NIR_LSP_PYTHON_TIMEOUT", "soon"));
    said += &tree.refusal(&mut tree.command("rule --all"));
    for version in ["21.3.9\n", "next\n"] {
        tree.write("mesa/VERSION", version);
        said += &refusal("mesa");
    }
    tree.add_build("build");
    fs::rename(tree.home.join("mesa"), tree.home.join("moved")).unwrap();
    said += &refusal("build");
    tree.write("build/meson-info/meson-info.json", "{");
    said += &refusal("build");
    expect![[r#"
        error: cannot open missing: No such file or directory (os error 2). Name the top folder of a Mesa checkout, or its meson build folder
        error: ~/mesa/src is not Mesa: it has neither src/compiler/nir/nir_opcodes.py nor compile_commands.json and meson-info/meson-info.json. Name the top folder of a Mesa checkout, or its meson build folder
        error: cannot run python3: No such file or directory (os error 2). Install Python 3.8 or later, and put it on the PATH
        error: NIR_LSP_PYTHON_TIMEOUT is `soon`. Set it to a number of seconds
        error: --all needs a checkout: give --mesa DIR, or set NIR_LSP_MESA
        error: ~/mesa is Mesa 21.3. Name a checkout of 22.3 or later
        error: ~/mesa/VERSION does not hold a release, such as `26.0.0-devel`. Restore it
        error: ~/build is a build of ~/mesa, which is not a Mesa checkout, or has moved. Name the top folder of a Mesa checkout, or its meson build folder
        error: ~/build/meson-info/meson-info.json names no source folder. Run `meson setup --reconfigure` there
    "#]].assert_eq(&said);
}

#[test]
fn a_server_goes_on_without_a_folder_that_is_not_mesa() {
    let tree = Tree::new();
    let mut client = tree.server("", json!({ "mesa": "mesa/src" }));
    let told = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("mesa/src is not Mesa"), "{told}");
    client.open("32 %1 = blend_toy %0, %0\n");
    wait_for_unknown(&mut client, 1);
}

#[test]
fn neither_a_dump_nor_the_working_folder_turns_it_on() {
    let tree = Tree::new();
    let dump =
        format!("NIR_LSP_MESA={0}\n// nir.mesa: {0}\n32 %1 = blend_toy %0, %0\n", tree.home.join("mesa").display());
    let mut command = tree.command("check --format json -");
    let ended = run_command(command.current_dir(tree.home.join("mesa")).env("NIR_LSP_MESA", ""), dump);
    assert_eq!(findings(&ended), "3: unknown opcode `blend_toy`\n");
}

mod stand_in {
    use super::*;

    const USES_ALL: &str = "\
32 %0 = @load_local_invocation_index
32x4 %1 = @load_palette_toy (%0) (base=4, bank_toy=1)
32x2 %2 = blend_toy %1.xy, %1.wz
32 %3 = fold3_toy %1.xyz
32 %4 = bitfield_reverse %3, %0
32 %5 = @load_shared (%4) (base=0, align_mul=4, align_offset=0, bank_toy=2)
32 %6 = @load_subgroup_id (%5)
";

    fn shader(lines: &str) -> String {
        let header = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 4, 1, 1\ndecl_function main () (entrypoint)\n";
        let start = "32 %0 = load_const (0x00000000)\n32 %1 = @load_local_invocation_index\n\
                     32x4 %2 = @load_ssbo (%0, %0) (access=none, align_mul=16, align_offset=0)\n";
        let store = "32 %90 = load_const (0x00000004)\n32 %91 = iadd %1, %90\n32 %92 = imul %91, %90\n\
                     @store_ssbo (%9, %90, %92) (wrmask=x, access=none, align_mul=4, align_offset=0)\n";
        format!("{header}impl main {{\nblock b0:\n{start}{}\n{store}block b1:\n}}\n", lines.replace("; ", "\n"))
    }

    #[test]
    #[ignore = "needs Python"]
    fn its_opcodes_validate() {
        let tree = Tree::new();
        let without = run_command(&mut tree.command("check --format json -"), USES_ALL);
        assert_eq!(findings(&without).lines().count(), 6, "{}", findings(&without));
        let of_releases = "32 %7 = bitfield_reverse %0\n32 %8 = @load_subgroup_id\n32 %9 = fsat %8\n";
        assert_eq!(findings(&tree.run("check --format json -", &[USES_ALL, of_releases].concat())), "");
        let mistakes = "\
32 %10 = blend_toy %0
16 %11 = blend_toy %0, %0
32 %12 = fold3_toy %1.xy
32 %13 = blend_toi %0, %0
64 %14 = @load_palette_toy (%0) (base=0, bank_toy=0)
32 %15 = @load_palette_toy (%1) (base=0, bank_toy=0)
32 %16 = @load_palette_toy (%0) (base=0, bank_toy=left)
32 %17 = @load_palette_toy (%0) (base=0, bank_toi=0)
32 %18 = @load_palette_toy (%0) (range=0)
32 %19 = @load_ssbo (%0, %0) (bank_toy=0)
32 %20 = @load_pallete_toy (%0)
32 %21 = @load_subgroup_id (%0, %0)
@load_counter_toy
";
        expect![[r#"
            8: `blend_toy` takes 2 sources, not 1
            9: `blend_toy` gives 32 bits, but %11 is 16-bit
            10: `fold3_toy` reads 3 components here, but `.xy` picks 2
            11: unknown opcode `blend_toi`; did you mean `blend_toy`?
            12: `@load_palette_toy` gives 16 or 32 bits, but %14 is 64-bit
            13: this source of `@load_palette_toy` needs 1 component, but %1 has 4
            14: `bank_toy` takes a number, not `left`
            15: unknown index `bank_toi`; did you mean `bank_toy`?
            16: `@load_palette_toy` has no index `range`
            17: `@load_ssbo` has no index `bank_toy`
            18: unknown intrinsic `load_pallete_toy`; did you mean `load_palette_toy`?
            19: `@load_subgroup_id` takes 1 source, not 2
            20: `@load_counter_toy` has a result, which needs a size and a name
        "#]]
        .assert_eq(&findings(&tree.run("check --format json -", &[USES_ALL, mistakes].concat())));
    }

    #[test]
    #[ignore = "needs Python"]
    fn its_flags_decide_what_is_removed_and_merged() {
        let tree = Tree::new();
        let changes = |passes: &str, lines: &str| {
            let ended = tree.run(&format!("opt --diff -p {passes} -"), &shader(lines));
            assert_eq!(ended.status, 0, "{}", ended.stderr);
            let changed = ended.stdout.lines().skip(2).filter(|line| line.starts_with(['-', '+']));
            changed.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect::<String>()
        };
        let unused = "32 %3 = blend_toy %1, %1; 32 %4 = @load_counter_toy; 32 %5 = @bump_counter_toy (%1) (bank_toy=0); \
                      32 %6 = @load_shared (%1) (base=0, bank_toy=1); 32 %7 = @load_num_subgroups; 32 %9 = mov %2.x";
        expect![[r#"
            -32 %3 = blend_toy %1, %1
            -32 %4 = @load_counter_toy
            -32 %6 = @load_shared (%1) (base=0, bank_toy=1)
        "#]]
        .assert_eq(&changes("opt_dce", unused));

        let is_merged = |first: &str, second: &str| {
            changes("opt_cse", &format!("32 %3 = {first}; 32 %4 = {second}; 32 %9 = iadd %3, %4")).contains("%3, %3")
        };
        let palette = "@load_palette_toy (%1) (base=0, bank_toy=1)";
        let scratch = "@load_scratch (%1) (align_mul=4, align_offset=0)";
        assert!(is_merged(palette, palette) && is_merged(scratch, scratch));
        assert!(is_merged("blend_toy %2.x, %1", "blend_toy %1, %2.x"));
        assert!(!is_merged("shear_toy %2.x, %1", "shear_toy %1, %2.x"));
        assert!(!is_merged("blend_toy %2.x, %1", "blend_toy %2.y, %1"));
        assert!(!is_merged(palette, &palette.replace("toy=1", "toy=2")));
        assert!(!is_merged("@load_counter_toy", "@load_counter_toy"));

        let copied = "32 %3 = mov %2.z; 32 %4 = mov %1; 32 %5 = @bump_counter_toy (%4) (bank_toy=3); 32 %9 = shear_toy.nuw %3, %5";
        expect![[r#"
            -32 %3 = mov %2.z
            -32 %4 = mov %1
            -32 %5 = @bump_counter_toy (%4) (bank_toy=3)
            -32 %9 = shear_toy.nuw %3, %5
            +32 %5 = @bump_counter_toy (%1) (bank_toy=3)
            +32 %9 = shear_toy.nuw %2.z, %5
        "#]]
        .assert_eq(&changes("copy_prop", copied));
    }

    #[test]
    #[ignore = "needs Python"]
    fn a_pure_opcode_is_a_function_of_its_sources() {
        let tree = Tree::new();
        let verdict = |before: &str, after: &str| {
            tree.write("before.nir", &shader(before));
            let ended = tree.run("equiv --format json before.nir -", &shader(after));
            serde_json::from_str::<Value>(&ended.stdout).expect(&ended.stderr)["verdict"].take()
        };
        let blend = "32 %9 = blend_toy %2.x, %2.y";
        assert_eq!(verdict(blend, "32 %3 = blend_toy %1, %1; 32 %9 = blend_toy %2.y, %2.x"), "same");
        assert_eq!(verdict("32x2 %3 = blend_toy %2.zx, %2.wy; 32 %9 = mov %3.y", blend), "same");
        assert_eq!(verdict(blend, "32 %9 = blend_toy %2.x, %2.z"), "different");
        assert_eq!(verdict("32 %9 = shear_toy %2.x, %1", "32 %9 = shear_toy %1, %2.x"), "different");
        assert_eq!(verdict("32 %9 = fold3_toy %2.xyz", "32 %9 = fold3_toy %2.xyw"), "different");
        // Mesa knows what it computes, so may be right to fold it.
        assert_eq!(verdict(blend, "32 %9 = ior %2.x, %2.y"), "undecided");
        assert_eq!(
            verdict("32 %3 = shear_toy %1, %0; 32 %9 = shear_toy %3, %1", "32 %9 = shear_toy %1, %1"),
            "undecided"
        );

        let palette = "32 %9 = @load_palette_toy (%1) (base=0, bank_toy=1)";
        assert_eq!(verdict(&format!("{}; {palette}", palette.replace("%9", "%3")), palette), "same");
        assert_eq!(verdict(palette, &palette.replace("toy=1", "toy=2")), "different");
        let (load, bump) = ("32 %9 = @load_counter_toy", "32 %3 = @bump_counter_toy (%1) (bank_toy=0)");
        assert_eq!(verdict(&format!("{load}; {bump}"), &format!("{bump}; {load}")), "different");
        assert_eq!(verdict(&format!("{load}; {bump}"), &format!("{load}; {}", bump.replace("%1", "%0"))), "different");
        assert_eq!(verdict(&format!("32 %3 = @atomic_counter_inc (%0) (base=0); {blend}"), blend), "same");

        assert!(tree.run("run --trace -", &shader(blend)).stdout.contains("%9 = 0x"));
        // Real buffers must not be filled with made-up values.
        let refused = tree.run("run - --groups 1 --buffer 0=zeros:64 --buffer 4=zeros:64", &shader(blend));
        assert!(refused.status == 1 && refused.stderr.contains("blend_toy"), "{refused:?}");
    }

    #[test]
    #[ignore = "needs Python"]
    fn reducing_and_compiling_take_its_opcodes() {
        let tree = Tree::new();
        let text =
            shader("32x2 %3 = blend_toy %2.zx, %2.wy; 32 %4 = fold3_toy %2.xyz; 32 %9 = bitfield_reverse %3.y, %4");
        let reduced = tree.run("reduce - --test grep --test-arg blend_toy", &text);
        assert!(reduced.stdout.contains("blend_toy") && !reduced.stdout.contains("fold3_toy"), "{reduced:?}");
        assert_eq!(findings(&tree.run("check --format json -", &reduced.stdout)), "");
        for target in ["gfx1030", "g13"] {
            let refused = tree.run(&format!("compile --target {target} --emit bin -o out -"), &text);
            assert!(refused.status == 1 && refused.stderr.contains("_toy"), "{refused:?}");
        }
    }

    #[test]
    #[ignore = "needs Python"]
    fn the_tables_are_cached_by_content_and_the_tree_is_left_alone() {
        let tree = Tree::new();
        tree.add_build("build");
        tree.append("nir_opcodes.py", "import nir_intrinsics\nprint('chatter')\nopen('scribble', 'w').close()");
        let files = files_in(&tree.home.join("mesa"));
        let status = |folder: &str, has_python: bool| {
            let mut command = tree.command(&format!("check - --mesa {folder}"));
            run_command(if has_python { &mut command } else { command.env("PATH", &tree.home) }, USES_ALL).status
        };
        assert_eq!([status("mesa", false), status("mesa", true), status("mesa", false)], [2, 0, 0]);
        assert_eq!(status("build", false), 0);
        assert_eq!(files_in(&tree.home.join("mesa")), files);

        fs::rename(tree.home.join("mesa"), tree.home.join("moved")).unwrap();
        assert_eq!(status("moved", false), 0);
        fs::rename(tree.home.join("moved"), tree.home.join("mesa")).unwrap();
        tree.append("nir_intrinsics.py", "# A change.");
        assert_eq!([status("mesa", false), status("mesa", true)], [2, 0]);

        let cache = tree.home.join("cache");
        files_in(&cache).iter().for_each(|file| fs::write(cache.join(file), "{\"alu\": ").unwrap());
        assert_eq!([status("mesa", true), status("mesa", false)], [0, 0]);
        fs::remove_dir_all(&cache).unwrap();
        tree.write("cache", "not a folder");
        assert_eq!(status("mesa", true), 0);
    }

    #[test]
    #[ignore = "needs Python"]
    fn a_fault_in_its_python_is_shown_with_its_line() {
        let refusal = |file: &str, lines: &str, call: &str, seconds: &str| {
            let tree = Tree::new();
            let line = tree.append(file, lines);
            let said =
                tree.refusal(tree.command(&format!("--mesa mesa {call}")).env("NIR_LSP_PYTHON_TIMEOUT", seconds));
            said.replace(&format!(".py:{line}:"), ".py:LAST:").replace(&format!("~/mesa/{NIR}"), "NIR")
        };
        let faults = [
            "define('load_ssbo', [], 1)",
            "define('load_toy', [], 1, BAKN)",
            "raise SystemExit('\\x1b[2J')",
            "del INTR_OPCODES",
            "define('load_toy', ['wide'], 1)",
            "import os; os.kill(os.getpid(), 9)",
        ];
        let said = faults.map(|lines| refusal("nir_intrinsics.py", lines, "check -", "600")).concat();
        // Python's words differ between its versions, and so do the columns of the JSON.
        let said: String =
            said.lines().map(|line| line.split(" at line 1").next().unwrap().to_owned() + "\n").collect();
        expect![[r#"
            error: NIR/nir_intrinsics.py:LAST: AssertionError: assert name not in INTR_OPCODES. Mend that line
            error: NIR/nir_intrinsics.py:LAST: NameError: name 'BAKN' is not defined. Mend that line
            error: NIR/nir_intrinsics.py:LAST: SystemExit: \u001b[2J. Mend that line
            error: the Python files of NIR are not laid out as in any release that nir-lsp knows (AttributeError: module 'nir_intrinsics' has no attribute 'INTR_OPCODES'). Update nir-lsp, or name another checkout
            error: the Python files of NIR hold what no known release does (invalid type: string "wide", expected i8
            error: python3 ended with signal: 9 (SIGKILL) on the files of NIR. Check that it runs them
        "#]].assert_eq(&said);
        assert!(
            refusal("nir_opcodes.py", "per_component(]", "check -", "600").contains("opcodes.py:LAST: SyntaxError")
        );
        let hang = refusal("nir_opcodes.py", "import time; time.sleep(9999)", "check -", "0.5");
        assert!(hang.contains("still running") && hang.contains("NIR_LSP_PYTHON_TIMEOUT"), "{hang}");
        assert!(
            refusal("nir_opt_algebraic.py", "1 / 0", "rule --all", "600").contains("algebraic.py:LAST: ZeroDivision")
        );

        let tree = Tree::new();
        tree.write("hidden/sitecustomize.py", "import sys\nsys.modules['mako'] = None\n");
        let said = tree.refusal(tree.command("--mesa mesa rule --all").env("PYTHONPATH", tree.home.join("hidden")));
        assert!(said.contains("python3 -m pip install mako"), "{said}");
        fs::remove_file(tree.home.join(format!("mesa/{NIR}/nir_intrinsics.py"))).unwrap();
        assert!(tree.refusal(&mut tree.command("--mesa mesa check -")).contains("nir_intrinsics.py: No such file"));
    }

    #[test]
    #[ignore = "needs Python"]
    fn each_rule_is_reported_by_its_line() {
        let tree = Tree::new();
        let ended = tree.run("rule --all", "");
        assert_eq!(ended.status, 1, "{}", ended.stderr);
        expect![[r#"
            nir_opt_algebraic.py:13: right
            nir_opt_algebraic.py:14: wrong
                (('ushr', ('ishl', 'a@32', 8), 8), ('iand', 'a', 65535))
                  a@32  fails
                counterexample for a@32:
                  a           = 0xffffffff (-1)
                  pattern     = 0x00ffffff (16777215)
                  replacement = 0x0000ffff (65535)
            nir_opt_algebraic.py:16: right
            nir_opt_algebraic.py:17: undecided: at 'shear_toy': the meaning of the checkout's `shear_toy` is not known
                (('shear_toy', 'a', 0), 'a')
            nir_opt_algebraic.py:19: right (2 rules)
            nir_opt_algebraic.py:21: wrong
                (('iand', 'a@16', 255), 'a', 'options->has_toy')
                  a@16  fails
                counterexample for a@16:
                  a           = 0xffff (65535)
                  pattern     = 0x00ff (255)
                  replacement = 0xffff (65535)
            nir_opt_algebraic.py:21: right (1 rule)
            nir_opt_algebraic.py:23: right
            nir_opt_algebraic.py:24: wrong, but only for signed zeros, infinities or NaNs
                (('fmul', 'a@32', 0.0), 0.0)
                  a@32  fails
                counterexample for a@32:
                  a           = 0xbf800000 (-1.0)
                  pattern     = 0x80000000 (-0.0)
                  replacement = 0x00000000 (0.0)
                note: the mark `nsz` would allow this one difference
            nir_opt_algebraic.py:25: undecided: at 'fsat!': unknown opcode `fsat!`; did you mean `fsat`?
                (('fsat!', 'a'), 'a')
            nir_opt_algebraic.py:26: right
            12 rules: 7 right, 3 wrong (1 only for signed zeros, infinities or NaNs), 2 undecided
        "#]]
        .assert_eq(&ended.stdout.replace(&format!("{}/mesa/{NIR}/", tree.home.display()), ""));
    }

    #[test]
    #[ignore = "needs Python"]
    fn an_editor_explains_completes_and_finds_its_names() {
        let tree = Tree::new();
        let mut client = tree.server("--mesa mesa", Value::Null);
        let text = format!(
            "nir_opt_algebraic_late\nnir_opt_none\ntoy_lower_palette\n{}",
            shader(&USES_ALL.replace('%', "%1"))
        );
        let places = Positions::utf16(&text);
        client.open(&text);
        wait_for_unknown(&mut client, 0);

        let mut hover = |needle| client.request("textDocument/hover", places.at(needle))["contents"]["value"].take();
        let hovers = ["blend_toy", "load_palette", "bank_toy", "load_subgroup_id"].map(&mut hover);
        expect![[r#"
            ```text
            blend_toy(a: uint32, b: uint32) -> uint32
            ```
            `Blends [two](colours).`
            ALU · per component · commutative · from your checkout

            ```text
            @load_palette_toy(entry: scalar) -> vecN, 16/32-bit
            ```
            `Reads the toy's palette. src[] = { entry }.`
            Intrinsic · removed if unused · can be reordered · from your checkout

            Index `bank_toy`
            `Which of the toy's memory banks.`
            `unsigned` · from your checkout

            ```text
            @load_subgroup_id(scalar) -> scalar  // your checkout
            @load_subgroup_id() -> scalar, 32-bit  // Mesa 22.3 and later
            ```
            Intrinsic · removed if unused · can be reordered · from your checkout
        "#]]
        .assert_eq(&hovers.map(|text| text.as_str().unwrap().replace("\n\n", "\n") + "\n").join("\n"));

        let help = client.request("textDocument/signatureHelp", places.at("%11.wz"));
        assert_eq!(help["signatures"][0]["label"], "blend_toy(a: uint32, b: uint32) -> uint32");
        for (needle, label) in [("nd_toy", "blend_toy"), ("ette_toy", "load_palette_toy"), ("k_toy=2", "bank_toy")] {
            let list = client.request(
                "textDocument/completion",
                json!({ "textDocument": { "uri": URI }, "position": places.of(needle)["start"] }),
            );
            assert!(list["items"].as_array().unwrap().iter().any(|item| item["label"] == label), "{label}: {list}");
        }

        let mut defining_line = |needle| {
            let found = client.request("textDocument/definition", places.at(needle))[0].clone();
            let Some(uri) = found["uri"].as_str() else { return "none".into() };
            let (path, line) =
                (uri.strip_prefix("file://").unwrap(), found["range"]["start"]["line"].as_u64().unwrap());
            fs::read_to_string(path).unwrap().lines().nth(line as usize).unwrap().trim().to_owned()
        };
        let names = ["blend_toy", "iadd", "@load_pal", "bank_toy", "wrmask", "algebraic", "toy_lower", "opt_none"];
        expect![[r#"
            per_component("blend_toy", "uint32", ["uint32", "uint32"], "2src_commutative ", "Blends [two](colours).")
            per_component(arithmetic, "int", ["int", "int"], "2src_commutative associative ")
            define("load_palette_toy", [1], 0, BASE, BANK, ELIMINATE, REORDER, bits=(16, 32))
            BANK = index("unsigned", "bank_toy")
            WRITE_MASK = index("unsigned", "write_mask")
            print(nir_algebraic.AlgebraicPass("nir_opt_algebraic_late", late).render())
            toy_lower_palette(nir_shader *shader)
            none
        "#]]
        .assert_eq(&names.iter().map(|name| defining_line(name) + "\n").collect::<String>());
    }

    #[test]
    #[ignore = "needs Python"]
    fn open_documents_follow_the_files_and_the_setting() {
        let tree = Tree::new();
        let mut client = tree.server("", json!({ "mesa": "mesa" }));
        client.open("32 %1 = blend_toy %0, %0\n32 %2 = twist_toy %1\n");
        wait_for_unknown(&mut client, 1);
        tree.append("nir_opcodes.py", "per_component('twist_toy', 'uint', ['uint'])");
        wait_for_unknown(&mut client, 0);

        tree.append("nir_opcodes.py", "unfinished");
        let told = client.wait_for(|message| message["method"] == "window/showMessage").to_string();
        assert!(told.contains("keeps the opcodes that it last read") && told.contains("NameError"), "{told}");
        client.open("32 %2 = twist_toy %1\n");
        assert!(client.diagnostics().iter().all(|found| found["code"] != "unknown-opcode"));

        client.notify("workspace/didChangeConfiguration", json!({ "settings": { "nir": { "mesa": "" } } }));
        wait_for_unknown(&mut client, 1);
    }
}

mod real {
    use super::*;

    fn command(arguments: &[&str]) -> Command {
        assert!(std::env::var_os("NIR_LSP_MESA").is_some(), "set NIR_LSP_MESA to a Mesa checkout");
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        command.args(arguments);
        command
    }

    #[test]
    #[ignore = "needs a Mesa checkout"]
    fn its_tables_leave_the_examples_as_valid_as_they_were() {
        for text in [crate::SUM, include_str!("../../examples/mistakes.nir"), include_str!("../../examples/passes.log")]
        {
            let mut check = command(&["check", "--format", "json", "-"]);
            assert_eq!(run_command(&mut check, text), run_command(check.env_remove("NIR_LSP_MESA"), text));
        }
    }

    #[test]
    #[ignore = "needs a Mesa checkout"]
    fn its_opcodes_and_passes_are_found() {
        let mut client = Client::spawn_command(&mut command(&[]));
        client.request("initialize", json!({ "capabilities": {} }));
        let text = "nir_opt_algebraic\nradv_nir_lower_abi\nnir_opt_dce\n32 %1 = fadd %0, %0\n32 %2 = @ballot (%3)\n";
        client.open(text);
        for name in ["fadd", "ballot", "nir_opt_algebraic", "radv_nir_lower_abi", "nir_opt_dce"] {
            let found = client.request("textDocument/definition", Positions::utf16(text).at(name))[0].take();
            let file = fs::read_to_string(found["uri"].as_str().expect(name).strip_prefix("file://").unwrap()).unwrap();
            let line = file.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
            assert!(line.contains(name), "{name}: {line}");
        }
    }

    #[test]
    #[ignore = "needs a Mesa checkout"]
    fn nearly_all_of_its_rules_are_right() {
        let ended = run_command(&mut command(&["rule", "--all"]), "");
        let totals = ended.stdout.lines().last().expect(&ended.stderr);
        let counts: Vec<usize> = totals.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert!(counts[0] > 1_000 && counts[1] * 10 > counts[0] * 9, "{totals}");
    }
}

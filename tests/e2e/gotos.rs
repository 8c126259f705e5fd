//! Functions with `goto` compile to code that does what the interpreter does.

use crate::command_line::run;

const BLOCKS: usize = 9;

/// Each block mixes its number into a sum, and jumps by a bit of that. Ways back end once a count has run out.
/// They go only to a dominator, so that every loop has one way in.
fn random_shader(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut predecessors = vec![Vec::new(); BLOCKS + 1];
    let mut dominators: Vec<Vec<usize>> = vec![vec![0]];
    let mut targets = Vec::new();
    predecessors[1].push(0);
    for block in 1..BLOCKS {
        let mut own: Vec<_> = (0..block).collect();
        own.retain(|it| predecessors[block].iter().all(|&from: &usize| dominators[from].contains(it)));
        own.push(block);
        let is_unreached = |it: &usize| predecessors[*it].is_empty();
        let forward = if is_unreached(&(block + 1)) { block + 1 } else { random.usize(block + 1..=BLOCKS) };
        let other = if random.bool() { own[random.usize(1..own.len())] } else { random.usize(block + 1..=BLOCKS) };
        dominators.push(own);
        predecessors[forward].push(block);
        predecessors[other].extend((other != forward).then_some(block));
        targets.push((other, forward));
    }
    let mut text = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1\ndecl_function main () (entrypoint)\nimpl main {\n\
        block b0:\n32 %0 = @load_local_invocation_index\n32 %1 = load_const (0x00000014)\n32 %2 = load_const (0x00000000)\n\
        32 %3 = load_const (0x00000004)\n32 %4 = imul %0, %3\n32 %5 = load_const (0xffffffff)\ngoto b1\n"
        .to_owned();
    let mut postorder = Vec::new();
    visit(1, &targets, &mut Vec::new(), &mut postorder);
    for &block in postorder.iter().rev() {
        let from = &predecessors[block];
        // A block leaves the sum in `%N0` and the count in `%N1`.
        let phi = |offset| from.iter().map(|it| format!("b{it}: %{}", 10 * it + offset)).collect::<Vec<_>>().join(", ");
        text += &format!("block b{block}:\n32 %{block}2 = phi {}\n32 %{block}3 = phi {}\n", phi(0), phi(1));
        let Some(&(other, forward)) = targets.get(block - 1) else {
            let indices = "(wrmask=x, access=none, align_mul=4, align_offset=0)";
            text += &format!("@store_ssbo (%{block}2, %2, %4) {indices}\ngoto b{}\n", block + 1);
            continue;
        };
        let dominator = 10 * dominators[block][random.usize(..dominators[block].len() - 1)];
        text += &format!(
            "32 %{block}4 = load_const ({:#010x})\n32 %{block}5 = imul %{block}2, %{block}4\n32 %{block}0 = iadd %{block}5, %{dominator}\n\
             32 %{block}1 = iadd %{block}3, %5\n1 %{block}6 = ilt %{block}0, %2\n1 %{block}7 = ilt %2, %{block}1\n\
             1 %{block}8 = iand %{block}6, %{block}7\n",
            random.u32(..) | 1
        );
        let condition = if other == forward { String::new() } else { format!("b{other} if %{block}8 else ") };
        text += &format!("goto {condition}b{forward}\n");
    }
    text + &format!("block b{}:\n}}\n", BLOCKS + 1)
}

/// Mesa's order of blocks is the reverse of this.
fn visit(block: usize, targets: &[(usize, usize)], seen: &mut Vec<usize>, postorder: &mut Vec<usize>) {
    if !seen.contains(&block) {
        seen.push(block);
        if let Some(&(then, otherwise)) = targets.get(block - 1) {
            visit(otherwise, targets, seen, postorder);
            visit(then, targets, seen, postorder);
        }
        postorder.push(block);
    }
}

#[test]
fn random_graphs_run_as_they_are_interpreted() {
    for seed in 0..16 {
        let shader = random_shader(seed);
        let result = |more: &[&str]| {
            let ended = run(&[&["run", "-", "--buffer", "0=zeros:256"], more].concat(), &shader);
            assert_eq!((ended.status, ended.stderr.as_str()), (0, ""), "seed {seed}\n{shader}");
            ended.stdout
        };
        let target = ["gfx1030", "g13"][seed as usize % 2];
        assert_eq!(result(&["--target", target]), result(&[]), "seed {seed}\n{shader}");
    }
}

#[test]
fn a_loop_with_two_ways_in_is_refused() {
    let shader = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 64, 1, 1\nimpl main {\nblock b0:\n1 %0 = @elect\n\
        goto b2 if %0 else b1\nblock b1:\ngoto b2\nblock b2:\ngoto b1 if %0 else b3\nblock b3:\n}\n";
    for flags in [&[][..], &["--partial"]] {
        let ended = run(&[&["compile", "--target", "g13", "-"], flags].concat(), shader);
        assert!(ended.status == 1 && ended.stderr.contains("closes a loop that has two ways in"), "{}", ended.stderr);
    }
}

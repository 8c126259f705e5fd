//! The control-flow graph of each function of a shader.
//!
//! ```text
//! block b0:              b0 ─then→ b1 ─next→ b3
//! if %1 { block b1: }    b0 ─else→ b2 ─next→ b3
//! else  { block b2: }
//! block b3:
//! ```

use std::fmt;

use nir_ir::{Block, Body, Jump, Op, Src, count};
use serde::Serialize;

use super::brief;
use crate::document::{Function, Shader};

#[derive(Debug, Serialize)]
pub(crate) struct Graph {
    name: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    label: String,
    line: Option<usize>,
    instructions: usize,
    summary: Vec<String>,
    loop_depth: usize,
    /// Threads may take different edges out of it.
    divergent: bool,
    reachable: bool,
}

/// Between places among the nodes. Edges are in the order of `from`.
#[derive(Debug, Serialize)]
struct Edge {
    from: usize,
    to: usize,
    kind: &'static str,
}

pub(crate) fn graphs(shader: &Shader) -> Vec<Graph> {
    shader.functions().map(|function| graph(shader, function)).collect()
}

fn graph(shader: &Shader, function: Function) -> Graph {
    let body = function.body;
    let blocks: Vec<Block> = body.blocks().collect();
    let mut places = vec![None; body.block_capacity()];
    blocks.iter().enumerate().for_each(|(place, block)| places[block.as_u32() as usize] = Some(place));
    let mut edges = Vec::new();
    for (from, &block) in blocks.iter().enumerate() {
        let successors = function.cfg().successors(block).iter().map(|successor| places[successor.as_u32() as usize]);
        for (to, arm) in successors.zip(["then", "else"]) {
            edges.extend(to.map(|to| Edge { from, to, kind: kind_of_edge(body, block, arm, to <= from) }));
        }
    }
    let nodes = blocks.into_iter().map(|block| node(shader, function, block)).collect();
    Graph { name: shader.ir().functions[function.func].name.to_string(), nodes, edges }
}

fn kind_of_edge(body: &Body, from: Block, arm: &'static str, leads_up: bool) -> &'static str {
    match body.last_instr(from).map(|last| body.op(last)) {
        Some(Op::If | Op::Jump(Jump::GotoIf(..))) => arm,
        Some(Op::Jump(jump)) => jump.name(),
        _ if leads_up => "back",
        _ => "next",
    }
}

fn node(shader: &Shader, function: Function, block: Block) -> Node {
    const MOST_SHOWN: usize = 6;
    let body = function.body;
    let mut lines: Vec<u32> = body.instrs_of(block).filter_map(|instr| body[instr].line).collect();
    lines.dedup();
    let shown = |lines: &[u32]| lines.iter().map(|&line| shorten(shader, line)).collect::<Vec<_>>();
    let summary = match lines.len().checked_sub(MOST_SHOWN).filter(|&hidden| hidden > 1) {
        None => shown(&lines),
        Some(hidden) => {
            [shown(&lines[..MOST_SHOWN - 1]), vec![format!("… {hidden} more")], shown(&lines[lines.len() - 1..])]
                .concat()
        }
    };
    let branch = body.last_instr(block).filter(|&last| matches!(body.op(last), Op::If | Op::Jump(Jump::GotoIf(..))));
    let condition = branch.and_then(|branch| body.srcs(branch).next());
    // Mesa's own mark counts for more than our analysis, since the driver knows what its hardware keeps uniform.
    let is_divergent = |condition: Src| {
        body[body[condition].value].divergent.unwrap_or_else(|| function.divergence().is_divergent_use(body, condition))
    };
    Node {
        label: body.block_name(block),
        line: body[block].line.or(lines.first().copied()).map(|line| shader.first_line + line as usize),
        instructions: brief::instructions_in(body, block),
        summary,
        loop_depth: body.loop_depth(block),
        divergent: condition.is_some_and(is_divergent),
        reachable: function.dominance().is_reachable(block),
    }
}

/// A line without its size, comment and brace, cut to fit a box.
fn shorten(shader: &Shader, line: u32) -> String {
    const LONGEST: usize = 48;
    let Some(line) = shader.source.line(line) else { return String::new() };
    let start = match &line.statement.kind {
        nir_syntax::Kind::Instruction(instruction) => instruction.def.as_ref().map_or(0, |def| def.value.name.start),
        _ => 0,
    };
    let code = line.content.get(start as usize..line.code_range().len()).unwrap_or(line.content);
    brief::shortened(code.trim_end_matches([' ', '{']), LONGEST)
}

impl fmt::Display for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "impl {}", self.name)?;
        let mut edges = self.edges.iter().peekable();
        for (place, node) in self.nodes.iter().enumerate() {
            let notes = [
                node.line.map(|line| format!("line {}", line + 1)),
                Some(count(node.instructions, "instruction")),
                (node.loop_depth > 0).then(|| format!("loop depth {}", node.loop_depth)),
                node.divergent.then(|| "divergent branch".into()),
                (!node.reachable).then(|| "unreachable".into()),
            ];
            writeln!(formatter, "\n{}: {}", node.label, notes.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
            node.summary.iter().try_for_each(|line| writeln!(formatter, "    {line}"))?;
            while let Some(edge) = edges.next_if(|edge| edge.from == place) {
                writeln!(formatter, "  -> {} ({})", self.nodes[edge.to].label, edge.kind)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::document::Document;

    fn check(text: &str, expected: Expect) {
        let shader = Document::new(text).shader(0).unwrap();
        expected.assert_eq(&graphs(&shader).iter().map(Graph::to_string).collect::<String>());
    }

    #[test]
    fn a_loop_with_a_divergent_exit() {
        let text = "a title
impl main {
    block b0:
    32 %0 = @load_local_invocation_index
    loop {
        block b1:
        32 %1 = phi b0: %0, b4: %6
        32 %2 = ineg %1  // a comment
        32 %3 = ineg %2
        32 %4 = ineg %3
        32 %5 = ineg %4
        32 %6 = ineg %5
        1  %7 = ieq %6, %0
        if %7 {
            block b2:
            break
        } else {
            block b3:
        }
        block b4:
    }
    block b5:
    block b6:
}";
        check(
            text,
            expect![[r#"
            impl main

            b0: line 3, 1 instruction
                %0 = @load_local_invocation_index
              -> b1 (next)

            b1: line 6, 7 instructions, loop depth 1, divergent branch
                %1 = phi b0: %0, b4: %6
                %2 = ineg %1
                %3 = ineg %2
                %4 = ineg %3
                %5 = ineg %4
                … 2 more
                if %7
              -> b2 (then)
              -> b3 (else)

            b2: line 15, 1 instruction, loop depth 1
                break
              -> b5 (break)

            b3: line 18, 0 instructions, loop depth 1
              -> b4 (next)

            b4: line 20, 0 instructions, loop depth 1
              -> b1 (back)

            b5: line 22, 0 instructions
        "#]],
        );
    }

    #[test]
    fn a_branch_is_as_divergent_as_mesa_marks_its_condition() {
        for (mark, is_divergent) in [("", true), ("div", true), ("con", false)] {
            let shader = Document::new(&format!("{mark} 1 %0 = @load_front_face\nif %0 {{\n}}\n")).shader(0).unwrap();
            assert_eq!(graphs(&shader)[0].nodes[0].divergent, is_divergent, "{mark}");
        }
    }

    #[test]
    fn gotos_and_an_unreachable_block() {
        let text = "impl main {
    block b0:
    1 %0 = load_const (true)
    goto b2 if %0 else b0
    block b1:
    goto b2
    block b2:
    goto b3
    block b3:
}";
        check(
            text,
            expect![[r#"
            impl main

            b0: line 2, 2 instructions
                %0 = load_const (true)
                goto b2 if %0 else b0
              -> b2 (then)
              -> b0 (else)

            b1: line 5, 1 instruction, unreachable
                goto b2
              -> b2 (goto)

            b2: line 7, 1 instruction
                goto b3
        "#]],
        );
    }
}

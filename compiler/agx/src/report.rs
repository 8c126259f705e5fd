//! The listing and the statistics of a compiled shader.

use nir_backend::{Binary, Compilation, Listing, Prepared};
use nir_ir::Stage;
use smallvec::smallvec;

use crate::compile::Code;
use crate::isa::{Opcode, Operand};
use crate::statement::{Statement, StatementKind, Text};

/// The most half registers at which a core still runs so many threads.
const OCCUPANCY: [(u32, u32); 10] = [
    (104, 1024),
    (112, 896),
    (128, 832),
    (136, 768),
    (144, 704),
    (160, 640),
    (184, 576),
    (208, 512),
    (232, 448),
    (256, 384),
];

impl Code {
    fn count(&self, is_counted: impl Fn(Opcode) -> bool) -> u32 {
        self.statements.iter().filter_map(Statement::opcode).filter(|&opcode| is_counted(opcode)).count() as u32
    }

    /// One past the last half of the uniform file that it names.
    fn uniform_halves(&self) -> u32 {
        let instructions = self.statements.iter().filter_map(Statement::instruction);
        let operands = instructions.flat_map(|instruction| instruction.sources.iter().chain([&instruction.result]));
        operands
            .map(|operand| if let Operand::Uniform(span) = operand { span.range().end as u32 } else { 0 })
            .max()
            .unwrap_or(0)
    }

    fn list(&self, listing: &mut Listing) {
        let text = Text { statements: &self.statements, prefix: self.name };
        listing.push_text(format!("{}:", self.name));
        for statement in &self.statements {
            match statement.kind {
                StatementKind::Label(_) => listing.push_text(text.of(statement)),
                _ => listing.push_instruction(
                    text.of(statement),
                    statement.origin.line,
                    smallvec![statement.origin.live_halves],
                ),
            }
        }
    }
}

pub(crate) fn report(
    nir: &Prepared,
    stage: Stage,
    interface: &[String],
    main: Code,
    preamble: Option<Code>,
) -> Compilation {
    let mut listing = Listing { register_names: vec!["halves"], lines: Vec::new() };
    let runs_as = match nir.shader.header.stage().filter(|&own| own != stage && own != Stage::Kernel) {
        Some(own) => format!("{} shader as a {} shader", own.name(), stage.name()),
        None => format!("{} shader", stage.name()),
    };
    listing.push_text(format!(
        "; A {runs_as} for G13, from nir-lsp's compiler and not Asahi's. docs/reference/agx.md has the ABI."
    ));
    nir.assumption_comments().for_each(|comment| listing.push_text(format!("; {comment}")));
    for directive in interface {
        listing.push_text(directive);
    }
    main.list(&mut listing);
    if main.falls_through {
        listing.push_text(if stage == Stage::Fragment {
            "; The driver's epilog follows."
        } else {
            "; The main shader follows."
        });
    }
    if let Some(preamble) = &preamble {
        listing.push_text("");
        preamble.list(&mut listing);
    }

    let programs = || [&main].into_iter().chain(&preamble);
    let total = |figure: fn(&Code) -> u32| programs().map(figure).sum::<u32>();
    let threads = OCCUPANCY.iter().find(|level| main.half_registers <= level.0).map_or(0, |level| level.1);
    let statistics = vec![
        ("instructions", total(|code| code.count(|_| true))),
        ("preamble instructions", preamble.as_ref().map_or(0, |code| code.count(|_| true))),
        ("code bytes", total(|code| code.bytes.len() as u32)),
        ("half registers", main.half_registers),
        ("uniform halves", programs().map(Code::uniform_halves).max().unwrap_or(0)),
        ("threads per core", threads),
        ("threadgroup memory bytes", nir.shared_bytes),
        ("stack bytes", main.stack_bytes),
        ("spill bytes", main.spill_bytes),
        ("waits", total(|code| code.count(|opcode| opcode == Opcode::Wait))),
        ("push_exec", total(|code| code.count(|opcode| opcode == Opcode::PushExec))),
        ("push_exec omitted at top level", total(|code| code.omitted_pushes.top_level)),
        ("push_exec omitted by divergence analysis", total(|code| code.omitted_pushes.converged)),
    ];
    let local_size = nir.shader.header.workgroup_size().unwrap_or([1; 3]);
    let preamble = preamble.map(|code| code.bytes).unwrap_or_default();
    Compilation { listing, statistics, binary: Binary { code: main.bytes, preamble, local_size, wave_size: None } }
}

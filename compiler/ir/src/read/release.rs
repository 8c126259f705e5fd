//! Which Mesa releases could have printed a shader. A dump doesn't name its release, but its spelling dates it.
//!
//! The dates are those of Mesa's history, or else the release after the last one known to lack the spelling.

use nir_syntax::{Instruction, Kind, Operation, Parameters, Span};

use crate::AluFlags;
use crate::attribute::{Attribute, SamplerDim};
use crate::ops::{AluOp, Intrinsic, Release, Releases};
use crate::source::Line;

pub(crate) const OLDEST_KNOWN: Release = Release(22, 3);

/// What the printer of 26.2 has no string for.
const WORDS_OF_26_3: [&str; 8] = [
    "is-speculated",
    "input attachment depth",
    "input attachment stencil",
    "External-2D-Y2Y",
    "txs_lod0_intel",
    "dual_pan",
    "var_handle_pan",
    "dpp8_swizzle_amd",
];

/// What one line shows.
#[derive(Clone, Copy)]
enum Evidence {
    Since(Release),
    Until(Release),
}

use Evidence::{Since, Until};

pub(super) fn possible_releases(of_each_shape: &[Line]) -> Releases {
    let (mut first, mut last) = (OLDEST_KNOWN, None);
    for &line in of_each_shape {
        for evidence in [of_size(line), of_spelling(line), of_opcode(line)].into_iter().flatten() {
            match evidence {
                Since(release) => first = first.max(release),
                Until(release) => last = Some(release.min(last.unwrap_or(release))),
            }
        }
    }
    // A line in today's spelling, typed into an old dump, doesn't make the rest of it newer.
    Releases { first: first.min(last.unwrap_or(first)), last }
}

fn of_size(line: Line) -> Option<Evidence> {
    let size = line.instruction()?.def.as_ref()?.size?;
    Some(if size.is_old_syntax() { Until(Release(23, 1)) } else { Since(Release(23, 2)) })
}

fn of_spelling(line: Line) -> Option<Evidence> {
    match &line.statement.kind {
        Kind::Header { key, .. } => match line.text(*key) {
            "source_sha1" => Some(Until(Release(24, 1))),
            "source_blake3" => Some(Since(Release(24, 2))),
            "subgroup_size" => Some(Until(Release(25, 2))),
            "max_subgroup_size" => Some(Since(Release(25, 3))),
            _ => None,
        },
        Kind::Function(function) if matches!(function.parameters, Parameters::List(_)) => Some(Since(Release(25, 0))),
        Kind::Struct { .. } => Some(Since(Release(25, 2))),
        Kind::Instruction(instruction) => of_instruction(line, instruction),
        _ => None,
    }
}

fn of_instruction(line: Line, instruction: &Instruction) -> Option<Evidence> {
    let has_flags = || line.comment().is_some_and(|comment| !AluFlags::from_comment(comment).0.is_empty());
    Some(match &instruction.operation {
        _ if has_word_of_26_3(line, instruction) => Since(Release(26, 3)),
        Operation::Texture(texture)
            if texture.attributes.last().is_some_and(|it| SamplerDim::decode(line.text(it.span)).is_some()) =>
        {
            Since(Release(26, 0))
        }
        Operation::Alu(_) if has_flags() => Since(Release(26, 0)),
        Operation::Intrinsic { indices, .. } if indices.iter().any(|it| line.text(it.key) == "arg_num_lsb_zero") => {
            Since(Release(26, 0))
        }
        Operation::Intrinsic { sources, indices, lists: 2 } if sources.is_empty() || indices.is_empty() => {
            Until(Release(24, 0))
        }
        Operation::Intrinsic { lists: ..2, .. } => Since(Release(24, 1)),
        Operation::Deref(deref) if deref.precision.is_some() => Since(Release(25, 2)),
        _ => return None,
    })
}

fn has_word_of_26_3(line: Line, instruction: &Instruction) -> bool {
    let is_new = |span: Span| line.text(span).split('|').any(|word| WORDS_OF_26_3.contains(&word));
    is_new(instruction.opcode)
        || match &instruction.operation {
            Operation::Intrinsic { indices, .. } => indices.iter().any(|index| is_new(index.value)),
            Operation::Texture(texture) => {
                texture.attributes.iter().any(|it| is_new(it.span)) || texture.sources.iter().any(|it| is_new(it.label))
            }
            _ => false,
        }
}

fn of_opcode(line: Line) -> Option<Evidence> {
    let instruction = line.instruction()?;
    // Lines of one shape may differ in an opcode's digits, and which of them we see must not matter.
    let name = Some(line.text(instruction.opcode)).filter(|name| !name.bytes().any(|byte| byte.is_ascii_digit()))?;
    let oldest_table = match instruction.operation {
        Operation::Alu(_) => AluOp::from_name(name)?.signatures().last()?.releases.first,
        Operation::Intrinsic { .. } => Intrinsic::from_name(name)?.signatures().last()?.releases.first,
        _ => return None,
    };
    // The tables sample only some releases, so the opcode may have come just after the sample before.
    [(Release(26, 2), Release(25, 1)), (Release(25, 0), Release(24, 0))]
        .into_iter()
        .find_map(|(sample, since)| (oldest_table >= sample).then_some(Since(since)))
}

#[test]
fn the_spelling_dates_a_shader() {
    let oldest = |text: &str| crate::Source::parse(text).unwrap().shader().oldest_release().to_string();
    assert_eq!(oldest("vec1 32 ssa_0 = undefined\n"), "22.3");
    assert_eq!(oldest("32 %0 = @load_vertex_id () ()\n"), "23.2");
    assert_eq!(oldest("32 %0 = @load_vertex_id\n"), "24.1");
    assert_eq!(oldest("32 %1 = ffma_weak %0, %0, %0\n"), "25.1");
    assert_eq!(oldest("shader: MESA_SHADER_VERTEX\nmax_subgroup_size: 64\n"), "25.3");
    assert_eq!(oldest("32x4 %1 = (float32)tex %0 (coord), 0 (texture), 0 (sampler), 2D\n"), "26.0");
    assert_eq!(oldest("32 %1 = @load_global (%0) (access=readonly|is-speculated)\n"), "26.3");
    assert_eq!(oldest("32 %1 = fneg %0 // preserve:sz\n"), "26.0");
    assert_eq!(oldest("32 %0 = @load_vertex_id () ()\n32 %1 = fneg %0 // exact\n"), "24.0");
}

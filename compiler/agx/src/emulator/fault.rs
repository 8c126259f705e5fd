//! Why the code cannot go on.

use nir_eval::machine;

use super::place::Place;

/// The steps that one workgroup may take. They are counted as the interpreter's, so both give up about as soon.
pub(super) const STEP_LIMIT: u64 = if cfg!(test) { 8_000_000 } else { 200_000_000 };

/// Why an instruction cannot run.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("unknown instruction")]
    Undecodable,
    #[error("the code ends without a `stop`")]
    NoStop,
    #[error("uses r{} before `wait {slot}`", half / 2)]
    NotWaitedFor { half: usize, slot: usize },
    #[error("is one access too many for scoreboard slot {0}")]
    SlotOverflow(usize),
    #[error("divides by a coefficient register that is not that of W")]
    NotW,
    #[error("sign-extends an index that the NIR may take as unsigned, which matters only 8 GiB or more into a buffer")]
    SignedIndex,
    #[error(transparent)]
    Missing(MissingData),
    #[error("reaches outside {}, at address {:#x}", .0.space, .0.address)]
    OutOfBounds(Place),
    #[error("is misaligned, at address {0:#x}")]
    Misaligned(u64),
    #[error("is not emulated")]
    Unsupported,
    #[error("needs a texture or a draw, which only `verify` makes up")]
    NoPipeline,
    #[error("is still running after {STEP_LIMIT} steps of its workgroup; is this loop endless?")]
    StepLimit,
    #[error("{}", .0.reason)]
    World(machine::Fault),
}

/// Data that the shader is right to expect, and that neither the text nor the dispatch gives.
#[derive(Debug, thiserror::Error)]
pub(crate) enum MissingData {
    #[error("reads u{0}, which no preamble wrote. The driver uploads such uniforms, and the text doesn't give them")]
    Uniform(usize),
    #[error(
        "reads u{0}, a constant that Asahi uploads and does not print, and that its IR does not tie to one of the NIR's"
    )]
    Constant(usize),
    #[error("reads byte {0} of the push constants, which the text doesn't give: pass them as the buffer `push`")]
    PushConstant(u64),
    #[error("reads byte {0} of the root table, which is driver state that the text doesn't give")]
    RootTable(u64),
    #[error("needs a buffer at binding {0}, and none was passed")]
    Buffer(u64),
    #[error("reads the shader's constant data, which NIR's text does not hold")]
    ConstantData,
}

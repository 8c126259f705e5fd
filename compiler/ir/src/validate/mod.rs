//! Checks all that `nir_validate` does and that text can show. What any known release allows is valid.
//!
//! - `alu`: source count, bit sizes, swizzles
//! - `intrinsic`: signatures, write masks, alignment, and the rules of single intrinsics
//! - `io`: the slots, components, flags and types of lowered inputs and outputs
//! - `deref`: the modes and types along a chain
//! - `memory`: loads and stores through derefs; registers
//! - `texture`: sources, and the size and type of the result
//! - `flow`: dominance, phis, jumps, conditions, the order of blocks
//! - `function`: calls, parameters, preambles
//! - `header`: subgroup sizes
//! - `variable`: the modes and types of declarations
//! - the IR's own use lists, in `body::use_check`
//!
//! Reading has already checked what the IR cannot get wrong: single definitions, literals and the nesting of braces.
//!
//! One mistake gives one problem. An instruction is reported once, its result then counts as unknown, and nothing is
//! said about a size that is unknown.

mod alu;
mod deref;
mod flow;
mod function;
mod header;
mod intrinsic;
mod io;
mod memory;
mod texture;
mod variable;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

pub(crate) use texture::result_components;

use crate::body::Corruption;
use crate::ops::Release;
use crate::{Body, Code, Func, Imported, Instr, Op, Place, Shader, Shape, Src, Value, Var, count};

/// Something that makes a shader invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub place: Place,
    pub(crate) related: Vec<(Place, String)>,
    /// The size that the instruction's result should have, where that is the evident mend.
    pub(crate) right_shape: Option<Shape>,
    /// Its two places are in different blocks of a fragment, which may have been pasted from different functions.
    pub(crate) spans_a_fragment: bool,
}

impl Problem {
    fn new(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place, related: Vec::new(), right_shape: None, spans_a_fragment: false }
    }
}

type Checked = Result<(), Problem>;

pub fn validate(shader: &Shader) -> Vec<Problem> {
    let broken = shader.bodies().find_map(|(func, body)| Some(describe(body.check_use_lists().err()?, func, body)));
    broken.map_or_else(|| validate_as_read(shader), |problem| vec![problem])
}

/// All but the use lists, which only an edit to the IR can break.
pub(crate) fn validate_as_read(shader: &Shader) -> Vec<Problem> {
    let mut problems = variable::check_declarations(shader);
    problems.extend(header::check_subgroup_sizes(&shader.header).err());
    let globals = shader.globals.iter().copied().collect();
    shader.bodies().for_each(|(func, body)| Checker::new(shader, &globals, func, body).check(&mut problems));
    problems
}

fn describe(corruption: Corruption, func: Func, body: &Body) -> Problem {
    let message = match corruption {
        Corruption::WrongEntry(value) => format!(
            "the use list of {} has a source that reads another value, or a broken link",
            body.value_name(value)
        ),
        Corruption::RepeatedEntry(value) => format!("the use list of {} holds a source twice", body.value_name(value)),
        Corruption::MissingEntry(instr) => format!("a source of `{}` is in no use list", body.op(instr).name()),
        Corruption::StaleEntries(stale) => {
            format!("the use lists hold {} of removed instructions", count(stale, "source"))
        }
    };
    Problem::new(Code::UseList, Place::Function(func), message)
}

struct Checker<'a> {
    shader: &'a Shader,
    func: Func,
    body: &'a Body,
    flow: flow::Facts,
    /// The instructions that the walk has passed.
    seen: FixedBitSet,
    /// The size of each value that is not in doubt: so far seen, and found valid.
    trusted: Vec<Option<Shape>>,
    globals: &'a FxHashSet<Var>,
    locals: FxHashSet<Var>,
}

impl<'a> Checker<'a> {
    fn new(shader: &'a Shader, globals: &'a FxHashSet<Var>, func: Func, body: &'a Body) -> Self {
        let seen = FixedBitSet::with_capacity(body.instr_capacity());
        let locals = body.locals.iter().copied().collect();
        Self {
            shader,
            func,
            body,
            flow: flow::Facts::new(body),
            trusted: vec![None; seen.len()],
            seen,
            globals,
            locals,
        }
    }

    fn check(mut self, problems: &mut Vec<Problem>) {
        let (mut reading_ahead, earlier_problems) = (Vec::new(), problems.len());
        for block in self.body.blocks() {
            for instr in self.body.instrs_of(block) {
                if self.is_plainly_valid(instr, block) {
                    debug_assert_eq!(self.check_operation(instr).and_then(|()| self.check_place(instr, block)), Ok(()));
                    self.trusted[bit(instr)] = self.body[instr].def;
                    self.seen.insert(bit(instr));
                    continue;
                }
                let checked = self.check_operation(instr);
                self.trusted[bit(instr)] = checked.is_ok().then(|| self.body.shape(instr));
                match checked.and_then(|()| self.check_place(instr, block)) {
                    Err(problem) => problems.push(problem),
                    Ok(()) if self.body.sources(instr).all(|value| self.seen[bit(value)]) => {}
                    Ok(()) => reading_ahead.push(instr),
                }
                self.seen.insert(bit(instr));
            }
            problems.extend(self.check_block(block).err());
        }
        problems.extend(reading_ahead.into_iter().filter_map(|instr| self.check_operation(instr).err()));
        // A wrong jump would upset the order too.
        if problems.len() == earlier_problems {
            problems.extend(self.check_block_order().err());
        }
        problems.extend(self.check_preamble().err());
    }

    /// Checks an instruction against its sources.
    fn check_operation(&self, instr: Instr) -> Checked {
        match self.body.op(instr) {
            Op::Alu(..) => self.check_alu(instr),
            Op::Intrinsic(intrinsic, indices) => self.check_intrinsic(instr, *intrinsic, indices),
            Op::Tex(tex) => self.check_texture(instr, tex),
            Op::Deref(deref) => self.check_deref(instr, deref),
            Op::Phi => self.check_phi_values(instr),
            Op::Call { callee, indirect } => self.check_call(instr, *callee, *indirect),
            Op::If | Op::Jump(_) => self.check_condition(instr),
            Op::Const(components) => {
                self.expect_result(instr, Shape::new(0, components.len() as u8), || "this constant has".into())
            }
            op @ Op::Opaque(_) => match op.imported() {
                Some(Imported::Alu(..)) => self.check_alu(instr),
                Some(Imported::Intrinsic(info, indices)) => self.check_signatures(instr, info.signatures, indices),
                None => Ok(()),
            },
            Op::Undef | Op::Gap | Op::Input => Ok(()),
        }
    }

    /// Whether the text shows that it comes from that release or a later one.
    fn has_rules_of(&self, release: Release) -> bool {
        self.shader.oldest_release() >= release
    }

    /// The size of a value, unless that is in doubt.
    fn shape(&self, value: Value) -> Shape {
        self.trusted[bit(value)].unwrap_or(Shape::UNKNOWN)
    }

    /// The instruction of a value, unless that is in doubt.
    fn definition(&self, value: Value) -> Option<&'a Op> {
        let is_known = |op: &Op| !matches!(op, Op::Opaque(_)) || op.imported().is_some();
        Some(self.body.op(value)).filter(|op| self.trusted[bit(value)].is_some() && is_known(op))
    }

    fn name(&self, value: Value) -> String {
        self.body.value_name(value)
    }

    /// The opcode, ready for a message.
    fn opcode(&self, instr: Instr) -> String {
        format!("`{}`", self.body.op(instr).written_name())
    }

    /// A problem with a source, with its definition as a related place.
    fn at_src(&self, code: Code, src: Src, message: String) -> Problem {
        self.with_definition(Problem::new(code, Place::Src(self.func, src), message), self.body[src].value)
    }

    fn with_definition(&self, mut problem: Problem, value: Value) -> Problem {
        problem.related.push((Place::Def(self.func, value), format!("{} is defined here", self.name(value))));
        problem
    }

    fn expect_source_count(&self, instr: Instr, expected: usize) -> Checked {
        let actual = self.body.srcs(instr).len();
        if actual == expected {
            return Ok(());
        }
        let message = format!("{} takes {}, not {actual}", self.opcode(instr), count(expected, "source"));
        Err(Problem::new(Code::Signature, Place::Opcode(self.func, instr), message))
    }

    /// Checks the size of a source. A zero in `expected` allows anything. `demand` is such as "`@load_ubo` needs".
    fn expect_source(&self, src: Src, expected: Shape, demand: impl FnOnce() -> String) -> Checked {
        let value = self.body[src].value;
        let Some((code, [expected, actual], verb)) = mismatch(expected, self.shape(value)) else { return Ok(()) };
        Err(self.at_src(code, src, format!("{} {expected}, but {} {verb} {actual}", demand(), self.name(value))))
    }

    /// Checks the size of a result, likewise. `claim` is such as "`flt` gives".
    fn expect_result(&self, instr: Instr, expected: Shape, claim: impl FnOnce() -> String) -> Checked {
        let shape = self.body.shape(instr);
        let Some((code, [wanted, actual], verb)) = mismatch(expected, shape) else { return Ok(()) };
        let message = format!("{} {wanted}, but {} {verb} {actual}", claim(), self.name(instr));
        Err(Problem {
            right_shape: Some(expected.or(shape)),
            ..Problem::new(code, Place::Size(self.func, instr), message)
        })
    }
}

fn bit(instr: Instr) -> usize {
    instr.as_u32() as usize
}

fn differ(expected: u8, actual: u8) -> bool {
    expected != actual && expected != 0 && actual != 0
}

/// How two sizes differ: the code, both in words, and the verb that goes with the second.
fn mismatch(expected: Shape, actual: Shape) -> Option<(Code, [String; 2], &'static str)> {
    if differ(expected.bits, actual.bits) {
        Some((Code::BitSize, [count(expected.bits.into(), "bit"), format!("{}-bit", actual.bits)], "is"))
    } else if differ(expected.components, actual.components) {
        Some((Code::Components, [count(expected.components.into(), "component"), actual.components.to_string()], "has"))
    } else {
        None
    }
}

/// "16, 32 or 64"
fn one_of<T: ToString>(choices: impl IntoIterator<Item = T>) -> String {
    let choices: Vec<String> = choices.into_iter().map(|choice| choice.to_string()).collect();
    match choices.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}

/// Tries each release's signature. If none fits, the problem is that of the newest one that `is_close`.
fn any_signature<S>(signatures: &[S], is_close: impl Fn(&S) -> bool, check: impl Fn(&S) -> Checked) -> Checked {
    if signatures.iter().any(|signature| check(signature).is_ok()) {
        return Ok(());
    }
    signatures.iter().find(|signature| is_close(signature)).or(signatures.first()).map_or(Ok(()), check)
}

//! The typed syntax of one line. Examples give today's spelling first, then that of the `ssa_5` syntax.

use crate::{Def, Instruction, Operand, Size, Span};

/// What one line says.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: Kind,
    /// The comment that ends the line, or stands before the `{` of an `if` or `loop`. It may be a
    /// [note](Statement::note).
    pub comment: Option<Comment>,
    /// The text after `error: `, which `nir_validate` puts on a line of its own or after the faulty instruction.
    pub annotation: Option<Span>,
    /// Every value, register, block, variable and function that the line names, from left to right.
    /// Broken lines have them too, as far as they could be read.
    pub mentions: Box<[Mention]>,
}

impl Statement {
    /// The comment, if it has none of C's marks and so is not Mesa's: `; lane number` or `<- wrong`.
    pub fn note(&self, content: &str) -> Option<Comment> {
        self.comment.filter(|comment| !content[comment.span].starts_with('/'))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Nothing, a comment alone (debug information such as `// 0x7b0 a.comp:3:1` too), `Unhandled stage 6`, or other
    /// output amid a prefixed shader.
    Blank,
    /// `...`, `[...]` or `// ...`: someone left lines out.
    Elision,
    /// `error: entry (nir_validate.c:140)` alone: [`Statement::annotation`] is about the line above.
    Annotation,
    /// `workgroup_size: 64, 1, 1` or `spec[0] = 0x0000002a`. The key has no `:` or `=`, and the value may be empty.
    Header { key: Span, value: Span },
    /// `struct Light {`, closed by [`Kind::Close`].
    Struct { name: Span },
    /// `vec4 color;`
    Member { type_name: Span, name: Span },
    /// `decl_var shader_in INTERP_MODE_NONE none vec4 color (VARYING_SLOT_VAR0.xyzw, 0, 0)`
    Variable(Box<Variable>),
    /// `decl_function main () (entrypoint)`
    Function(Function),
    /// `decl_reg vec4 32 div r0[8]`, of the `ssa_5` syntax. Today's `@decl_reg` is an intrinsic.
    Register { size: Size, divergence: Option<Divergence>, name: Span, length: Option<Span> },
    /// `impl main {`
    Impl { name: Span },
    /// `preamble @preamble`
    Preamble { name: Span },
    /// `div block b3:  // preds: b1 b2, succs: b4` or `block block_3:`
    Block { divergence: Option<Divergence>, name: Span, edges: Edges },
    /// `// succs: b1 b2`, `/* preds: block_0 */` or `/* succs: block_1 */` alone.
    Edges(Edges),
    /// `if %9 {` or `if %9  // don't flatten {`, where the hint is the [`Statement::comment`].
    If { condition: Operand },
    /// `} else {`
    Else,
    /// `div loop {` or `loop  // unroll {`
    Loop { divergence: Option<Divergence> },
    /// `} continue {`
    ContinueConstruct,
    /// `}`
    Close,
    /// `32 %3 = iadd %1, %2`
    Instruction(Instruction),
    /// A line that is none of these.
    Broken(Broken),
}

impl Kind {
    /// Why the line is broken, if it is.
    pub fn cause(&self) -> Option<Cause> {
        if let Kind::Broken(broken) = self { Some(broken.error.cause) } else { None }
    }

    /// Whether the line starts with a closing brace, or was meant to.
    pub fn closes(&self) -> bool {
        match self {
            Kind::Broken(broken) => matches!(broken.salvage, Salvage::Else | Salvage::Close),
            _ => matches!(self, Kind::Else | Kind::ContinueConstruct | Kind::Close),
        }
    }

    /// Whether the line ends with an opening brace, or was meant to.
    pub fn opens(&self) -> bool {
        use Kind::*;
        match self {
            Broken(broken) => {
                matches!(broken.salvage, Salvage::Impl(_) | Salvage::If | Salvage::Loop | Salvage::Open | Salvage::Else)
            }
            _ => matches!(self, Struct { .. } | Impl { .. } | If { .. } | Else | Loop { .. } | ContinueConstruct),
        }
    }
}

/// `// exact, preserve:inf` or `/* inPos */`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comment {
    /// With the comment's marks.
    pub span: Span,
    /// Without them, trimmed.
    pub text: Span,
}

/// `con` or `div`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Divergence {
    pub span: Span,
    pub divergent: bool,
}

/// What a comment says of a block's neighbours.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edges {
    pub predecessors: Option<BlockList>,
    pub successors: Option<BlockList>,
}

/// `preds: b1 b2`
#[derive(Clone, Debug, PartialEq)]
pub struct BlockList {
    /// From the keyword to the last block, or to the colon if there is none.
    pub span: Span,
    pub blocks: Box<[Span]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Every word before the type: flags, the mode (temporaries print none), interpolation, access, image format
    /// and precision.
    pub qualifiers: Box<[Span]>,
    /// `vec4`, `Light[4]` or `mat4x4a16BRM`
    pub type_name: Span,
    /// May be empty, and may hold any character.
    pub name: Span,
    pub location: Option<Location>,
    pub initializer: Option<Initializer>,
}

/// `(VARYING_SLOT_VAR0.xy, 1, 0) compact` or `(SYSTEM_VALUE_VERTEX_ID)`
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    /// `VARYING_SLOT_VAR0`, `3` or `~0`
    pub slot: Span,
    /// `xy`
    pub components: Option<Span>,
    pub driver_location: Option<Span>,
    pub binding: Option<Span>,
    pub compact: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// `= null`
    Null,
    /// `= { { 1.000000, 0.000000 }, { 0x00000001 } }`, or an inline sampler's `= { repeat, true, linear }`.
    /// The literals are in order, whatever their nesting.
    Constant { span: Span, literals: Box<[Span]> },
    /// `= &other`
    Pointer { variable: Span },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Span,
    pub parameters: Parameters,
    /// `entrypoint`, `noinline` or `8x8x1`, without the parentheses.
    pub flags: Box<[Span]>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Parameters {
    /// The number in `(2 params)`.
    Count(Span),
    /// `(32x3 origin, 32, 32 return)`
    List(Box<[Parameter]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub size: Size,
    /// `return` for a result with no name.
    pub name: Option<Span>,
}

/// A name in a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mention {
    /// The whole name (`%5`, `block_3`), without a debug name or swizzle.
    pub span: Span,
    pub entity: Entity,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Value,
    Register,
    Block,
    Variable,
    Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A def, a block's label, an `impl`, or a `decl_` line.
    Definition,
    /// A source, a jump's target, a phi's predecessor, a callee, or a register that is read or written.
    Use,
    /// In a comment that Mesa derives: `preds:`, `succs:`, or a deref's path. Or in a note.
    Comment,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Broken {
    pub error: SyntaxError,
    pub salvage: Salvage,
}

/// What a broken line was meant to be, so that its error need not cause others.
#[derive(Clone, Debug, PartialEq)]
pub enum Salvage {
    Nothing,
    /// An instruction, perhaps a jump, with its def if it names one. The def may lack its size.
    Instruction(Option<Def>),
    /// A block's label, with its name.
    Block(Option<Span>),
    /// A declaration. Its name, if it could be read, is the mention with [`Role::Definition`].
    Declaration(Entity),
    Impl(Option<Span>),
    If,
    Loop,
    /// Something else that ends with `{`.
    Open,
    /// `} else {` or `} continue {`
    Else,
    Close,
}

/// The first thing wrong with a line.
#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    /// The offending text, or the last token if the line ends too early. Never empty.
    pub span: Span,
    /// The message, with `{}` where the subject goes.
    pub(crate) template: &'static str,
    pub(crate) subject: Span,
    pub(crate) cause: Cause,
}

/// How a line came to be broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A lost comma or bracket, a half-typed line, or anything else that nobody would leave so.
    Mistake,
    /// The line is past a limit, and was not parsed.
    TooLong,
    /// `32 %5 = ...`
    Ellipsis,
    /// Something stands for a part, or a part is left out: `iand %1, 0x3f`, `if ready {`, `deref_var &x`.
    Shorthand,
    /// `u2u8 %4Segmentation fault`
    Interrupted,
    /// A sentence, or another program's message.
    Prose,
}

impl Cause {
    /// Whether a fragment may have such a line.
    pub fn is_informal(self) -> bool {
        !matches!(self, Cause::Mistake | Cause::TooLong)
    }
}

impl SyntaxError {
    /// The message for the line with this content, such as "expected `)` after the sources of @load_ubo".
    pub fn message(&self, content: &str) -> String {
        const LONGEST_SUBJECT: usize = 60;
        self.template.replacen("{}", &content[self.subject].chars().take(LONGEST_SUBJECT).collect::<String>(), 1)
    }
}

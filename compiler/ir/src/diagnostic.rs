//! What can be wrong with a shader. Codes are stable: tools may match on them.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
            Severity::Hint => "hint",
        }
    }
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $summary:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $summary] $variant),*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name),* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity),* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Code::$variant => $summary),* }
            }
        }
    };
}

codes! {
    Syntax "syntax" Error "A line is not NIR, or a brace has no partner."
    Limit "limit" Error "The input is past a stated limit."
    NoShader "no-shader" Error "The file holds no NIR shader."
    Redefined "redefined" Error "A value, block or register is defined twice."
    UndefinedValue "undefined-value" Error "A complete function uses a value or register that it doesn't define."
    UndefinedBlock "undefined-block" Error "A phi or `goto` names a block that the function doesn't have."
    UndefinedVariable "undefined-variable" Error "A deref names a variable that is not declared."
    Dominance "dominance" Error "A value is used where its definition may not have run."
    BitSize "bit-size" Error "A source or result has a bit size that its instruction doesn't allow."
    Components "components" Error "A source or result has the wrong number of components."
    Swizzle "swizzle" Error "A swizzle is malformed, has the wrong length, or reads past its value."
    Signature "signature" Error "An instruction has the wrong number of sources, or lacks or has a result."
    Constant "constant" Error "A literal is malformed or doesn't fit its bit size."
    WriteMask "write-mask" Error "A write mask names a component that the value lacks."
    Alignment "alignment" Error "`align_mul` is not a power of two, or `align_offset` is not below it."
    Index "index" Error "An intrinsic's index has a value that the instruction doesn't allow."
    PhiPlacement "phi-placement" Error "A phi follows an instruction that is not a phi."
    PhiSources "phi-sources" Error "A phi's sources are not one for each predecessor."
    Jump "jump" Error "A jump is not last in its block, or has nowhere to go."
    ControlFlow "control-flow" Error "Blocks, ifs and loops don't nest as NIR requires."
    Deref "deref" Error "A deref doesn't follow from its parent, or is used as no deref may be."
    Mode "mode" Error "A variable or deref has a mode that is not allowed there."
    Type "type" Error "A type doesn't match that of a variable, parent or value."
    Register "register" Error "A register is declared, loaded or stored wrongly."
    Texture "texture" Error "A texture instruction has a repeated, missing or unfitting source."
    Call "call" Error "A call, a `@load_param` or a preamble doesn't suit the function's declaration."
    Header "header" Error "A subgroup size in the header is impossible, or contradicts another."
    UseList "use-list" Error "The IR's own use lists are broken. This is a bug in nir-lsp."
    MesaError "mesa-error" Error "Mesa's own validator printed an error here."
    UnknownOpcode "unknown-opcode" Warning "No known release has this opcode. It is taken to do anything."
    UnknownAttribute "unknown-attribute" Warning "An index, texture attribute, header value, qualifier or location is malformed, or no known release has it there."
    UndefinedFunction "undefined-function" Warning "A call names a function that the text doesn't declare."
    StaleEdges "stale-edges" Warning "A `preds:` or `succs:` comment doesn't match the control flow."
    StaleConstant "stale-constant" Warning "A constant is repeated, or spelled again, with another value."
    Empty "empty" Info "In an editor, the file is empty. Its quick fixes insert a skeleton."
    Unused "unused" Hint "Nothing uses this value, and `opt_dce` would remove it."
    NonTrivialRegister "non-trivial-register" Hint "A register access needs the copy that `trivialize_registers` adds."
    Informal "informal" Hint "A fragment has what Mesa never prints, so something about that line is unknown."
    Coordinates "coordinates" Warning "A texture instruction's coordinate doesn't suit the type of its texture."
}

/// A finding in the text of a shader. Ranges are in bytes, from the start of that text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub range: Range<usize>,
    /// Other places that explain it.
    pub related: Vec<(Range<usize>, String)>,
    pub fix: Option<Fix>,
}

/// An evident mend: `text` in place of `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub range: Range<usize>,
    pub text: String,
}

impl Diagnostic {
    pub fn new(code: Code, range: Range<usize>, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), range, related: Vec::new(), fix: None }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }

    pub(crate) fn related(mut self, range: Range<usize>, message: impl Into<String>) -> Self {
        self.related.push((range, message.into()));
        self
    }

    /// Offers `text` in place of the diagnostic's own range.
    pub(crate) fn replace_with(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.fix = Some(Fix { title: format!("Change to `{text}`"), range: self.range.clone(), text });
        self
    }
}

//! A shader: its header, variables and functions.

use cranelift_entity::{PrimaryMap, entity_impl};
use smol_str::SmolStr;

use crate::ops::Intrinsic;
use crate::{Body, Header, Modes, Shape, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Func(u32);
entity_impl!(Func, "func");

#[derive(Clone, Debug, Default)]
pub struct Shader {
    pub header: Header,
    /// Every variable that there has been. Those that are declared are in `globals` or in a body's `locals`.
    pub variables: PrimaryMap<Var, Variable>,
    pub globals: Vec<Var>,
    pub functions: PrimaryMap<Func, Function>,
    /// Settled on reading, since after inlining the calls no longer tell.
    pub(crate) entry_point: Option<Func>,
}

impl Shader {
    pub fn bodies(&self) -> impl Iterator<Item = (Func, &Body)> {
        self.functions.iter().filter_map(|(func, function)| Some((func, function.body.as_ref()?)))
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        self.functions.values_mut().filter_map(|function| function.body.as_mut())
    }

    /// The function that runs first.
    pub fn entry_point(&self) -> Option<Func> {
        self.entry_point
    }

    /// Before 25.0 the text doesn't mark it, so there it is `main`, or else the first that is neither called nor a
    /// preamble.
    pub(crate) fn find_entry_point(&self) -> Option<Func> {
        let defined = || self.bodies().map(|(func, _)| func);
        let marked = defined().find(|&func| self.functions[func].has_flag("entrypoint"));
        marked.or_else(|| defined().find(|&func| self.functions[func].name == "main")).or_else(|| {
            let mut is_used = vec![false; self.functions.len()];
            for callee in self.bodies().flat_map(|(_, body)| body.callees().chain(body.preamble)) {
                is_used[callee.as_u32() as usize] = true;
            }
            defined().find(|func| !is_used[func.as_u32() as usize])
        })
    }

    /// Whether part of the text is missing. See [`Body::is_fragment`].
    pub fn is_fragment(&self) -> bool {
        self.bodies().any(|(_, body)| body.is_fragment())
    }

    pub fn instruction_count(&self) -> usize {
        self.bodies().map(|(_, body)| body.instruction_count()).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// As printed, with any `#1` that tells it from its namesakes. The printer adds one where a pass makes a clash.
    pub name: SmolStr,
    pub mode: Modes,
    pub ty: Type,
    /// The other words before the type: `flat`, `readonly`, `INTERP_MODE_NONE`.
    pub qualifiers: Vec<SmolStr>,
    /// What is in the parentheses after the name: the location, and mostly the driver location and the binding.
    pub location: Vec<SmolStr>,
    /// What follows `=`.
    pub initializer: Option<SmolStr>,
    /// The line of its `decl_var`, counting from 0.
    pub line: Option<u32>,
}

impl Variable {
    pub(crate) fn local(name: &str, ty: Type) -> Self {
        let (qualifiers, location) = Default::default();
        Self { name: name.into(), mode: Modes::FUNCTION_TEMP, ty, qualifiers, location, initializer: None, line: None }
    }

    /// The intrinsic that loads the same as this `system` variable.
    pub fn system_value(&self) -> Option<Intrinsic> {
        let name = self.location.first()?.strip_prefix("SYSTEM_VALUE_")?;
        Intrinsic::from_name(&format!("load_{}", name.to_ascii_lowercase()))
    }

    /// A mode newer than our list reads as one more qualifier, before the interpolation, of a temporary.
    pub fn has_known_mode(&self) -> bool {
        self.mode != Modes::SHADER_TEMP || self.qualifiers.first().is_none_or(|word| word.starts_with("INTERP_MODE_"))
    }

    pub fn binding(&self) -> Option<u32> {
        self.location.get(2)?.parse().ok()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: SmolStr,
    /// `None` without a `decl_function`. Before 25.0 that gives only the count, so the shapes are unknown.
    pub params: Option<Vec<Shape>>,
    /// The words in parentheses after the parameters: `entrypoint`, `exported`, `noinline`.
    pub flags: Vec<SmolStr>,
    pub body: Option<Body>,
    /// The line of its `decl_function`, counting from 0.
    pub line: Option<u32>,
}

impl Function {
    pub(crate) fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|written| written == flag)
    }
}

#[test]
fn the_entry_point_stays_when_its_calls_go() {
    let source =
        crate::Source::parse("impl helper {\nblock b0:\n}\n\nimpl kernel {\nblock b0:\ncall helper\n}\n").unwrap();
    let mut shader = source.shader().clone();
    let caller = shader.bodies_mut().last().unwrap();
    caller.remove(caller.first_instr(caller.entry()).unwrap());
    assert_eq!(shader.functions[shader.entry_point().unwrap()].name, "kernel");
}

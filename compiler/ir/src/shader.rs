//! A shader: its header, variables and functions.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::ops::{Release, Releases, Tables};
use crate::{Body, Function, FunctionFlag, Header, Op, Variable};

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
    pub(crate) tables: Tables,
}

impl Shader {
    pub fn bodies(&self) -> impl Iterator<Item = (Func, &Body)> {
        self.functions.iter().filter_map(|(func, function)| Some((func, function.body.as_ref()?)))
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        self.functions.values_mut().filter_map(|function| function.body.as_mut())
    }

    /// The operation of each instruction of each function.
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.bodies().flat_map(|(_, body)| body.instrs().map(|instr| body.op(instr)))
    }

    /// Those that it was read with. Its text must be read again with the same.
    pub fn tables(&self) -> Tables {
        self.tables
    }

    /// The function that runs first.
    pub fn entry_point(&self) -> Option<Func> {
        self.entry_point
    }

    /// Before 25.0 the text doesn't mark it, so there it is `main`, or else the first that is neither called nor a
    /// preamble.
    pub(crate) fn find_entry_point(&self) -> Option<Func> {
        let defined = || self.bodies().map(|(func, _)| func);
        let marked = defined().find(|&func| self.functions[func].has_flag(FunctionFlag::EntryPoint));
        marked.or_else(|| defined().find(|&func| self.functions[func].name == "main")).or_else(|| {
            let mut is_used = vec![false; self.functions.len()];
            for callee in self.bodies().flat_map(|(_, body)| body.callees().chain(body.preamble)) {
                is_used[callee.as_u32() as usize] = true;
            }
            defined().find(|func| !is_used[func.as_u32() as usize])
        })
    }

    /// The oldest Mesa release that could have printed the text. A rule that came later may not hold for it.
    pub fn oldest_release(&self) -> Release {
        self.possible_releases().first
    }

    /// The releases that could have printed the text.
    pub fn possible_releases(&self) -> Releases {
        self.header.releases.unwrap_or(Releases { first: crate::read::OLDEST_KNOWN, last: None })
    }

    /// Whether part of the text is missing. See [`Body::is_fragment`].
    pub fn is_fragment(&self) -> bool {
        self.bodies().any(|(_, body)| body.is_fragment())
    }

    /// A fragment that a run could get to: the entry point, its preamble, or a function that they call.
    pub fn reachable_fragment(&self) -> Option<&Body> {
        let mut is_seen = vec![false; self.functions.len()];
        let mut unvisited: Vec<Func> = self.entry_point.into_iter().collect();
        while let Some(func) = unvisited.pop() {
            let Some(body) = &self.functions[func].body else { continue };
            if body.is_fragment() {
                return Some(body);
            }
            if !std::mem::replace(&mut is_seen[func.as_u32() as usize], true) {
                unvisited.extend(body.callees().chain(body.preamble));
            }
        }
        None
    }

    pub fn instruction_count(&self) -> usize {
        self.bodies().map(|(_, body)| body.instruction_count()).sum()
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

//! Every attribute of the corpus decodes, and its typed value alone gives back Mesa's text.
#![allow(clippy::disallowed_fields)]

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use nir_ir::{DerefKind, Indices, Modes, Op, Shader, Type, Variable};

use super::{assert_none, shaders, valid_shaders};

#[derive(Default)]
struct Tally {
    counts: BTreeMap<&'static str, usize>,
    failures: BTreeSet<String>,
}

impl Tally {
    /// `respelled` is `None` if the text is not understood.
    fn compare(&mut self, what: &'static str, written: impl Display, respelled: Option<impl Display>) {
        *self.counts.entry(what).or_default() += 1;
        let (written, respelled) = (written.to_string(), respelled.map(|text| text.to_string()));
        if respelled.as_ref() != Some(&written) {
            self.failures.insert(format!("{what}: `{written}` gives {respelled:?}"));
        }
    }

    fn shader(&mut self, shader: &Shader) {
        for (key, written, respelled) in shader.header.respelled() {
            self.compare("header values", format!("{key}: {written}"), respelled.map(|it| format!("{key}: {it}")));
        }
        shader.variables.values().for_each(|variable| self.variable(variable));
        for function in shader.functions.values() {
            for (written, flag) in function.flags.iter().zip(function.decoded_flags()) {
                self.compare("function flags", written, flag.known());
            }
        }
        for (_, body) in shader.bodies() {
            body.instrs().for_each(|instr| self.operation(body.op(instr)));
        }
    }

    fn variable(&mut self, variable: &Variable) {
        self.pointee(&variable.mode, &variable.ty);
        let written = [variable.qualifiers.join(" "), variable.location.join(", ")];
        let respelled =
            variable.declaration().map(|it| [it.spell_qualifiers().join(" "), it.spell_location().join(", ")]);
        self.compare("declarations", written.join("; "), respelled.ok().map(|parts| parts.join("; ")));
        if let Some(written) = &variable.initializer {
            self.compare("initializers", written, variable.initial_value().known());
        }
    }

    fn operation(&mut self, op: &Op) {
        match op {
            Op::Intrinsic(_, indices) => self.indices(indices),
            Op::Tex(tex) => {
                let respelled = tex.decode().ok().map(|attributes| attributes.spell().join(", "));
                self.compare("lists of texture attributes", tex.attributes.join(", "), respelled);
            }
            Op::Deref(deref) => {
                self.pointee(&deref.modes, &deref.ty);
                if let DerefKind::Cast(indices) = &deref.kind {
                    self.indices(indices);
                }
            }
            _ => {}
        }
    }

    fn indices(&mut self, indices: &Indices) {
        if indices.decoded().next().is_some() {
            self.compare("lists of indices", indices, indices.respelled().ok());
        }
    }

    fn pointee(&mut self, modes: &Modes, ty: &Type) {
        self.compare("modes", modes, modes.known());
        self.compare("types", ty, ty.is_understood().then(|| ty.spell()));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_attribute_prints_back_from_its_value() {
    let mut tally = Tally::default();
    for (_, source) in valid_shaders().chain(shaders("verdicts")) {
        *tally.counts.entry("shaders").or_default() += 1;
        tally.shader(source.shader());
    }
    println!("{:#?}", tally.counts);
    assert_none(tally.failures.into_iter());
}

//! Carries out the instructions that a comparison adds: the markers of a lowering, and the boundary of a fragment.

use nir_ir::Shape;

use super::state::{Name, Trial};
use crate::alu::Components;
use crate::equiv::interface::Marker;
use crate::fingerprint;
use crate::interpreter::Site;

impl Trial<'_, '_> {
    pub(super) fn pass_marker(&mut self, site: Site<'_>, marker: Marker, value: &[u64], is_helper: bool) -> Components {
        let (Marker::Give(number) | Marker::Take(number) | Marker::Stored(number, _)) = marker;
        let key = fingerprint::of((number, site.thread, self.count_call(site, number.into())));
        match marker {
            // The second shader is compared with the usual run of the first, and not with its variations.
            Marker::Give(_) if self.choice.freedom.is_some() => {}
            Marker::Give(_) => _ = self.inputs.handed_over.insert(key, value.into()),
            Marker::Take(_) => return self.inputs.handed_over.get(&key).cloned().unwrap_or_else(|| value.into()),
            Marker::Stored(..) if is_helper => {}
            Marker::Stored(_, line) => {
                let text = || format!("the store on line {} of the first shader", line.map_or(0, |line| line + 1));
                let bits = site.body.shape(site.body.source(site.instr, 0)).bits;
                self.event(site, Name(key, &text), bits, value.first().copied().unwrap_or(0));
            }
        }
        Components::new()
    }

    /// Carries out an [`Op::Input`]: gives an input, or notes a result.
    pub(super) fn cross_boundary(&mut self, site: Site<'_>, arguments: &[Components]) -> Components {
        let Site { body, instr, .. } = site;
        let Shape { bits, components } = body.shape(body.sources(instr).next().unwrap_or(instr));
        let value_name = body.value_name(instr);
        let mut inputs = Components::new();
        for component in 0..components {
            let letter = nir_ir::Swizzle::splat(component, 1).letters(components);
            let text = || if components == 1 { value_name.clone() } else { format!("{value_name}.{letter}") };
            let (site, name) = (Site { component, ..site }, Name(fingerprint::of((&value_name, component)), &text));
            match arguments.first() {
                Some(result) => self.write_output(site, name, bits, result[usize::from(component)]),
                None => inputs.push(self.input(site, name, self.usage.result(site), false)),
            }
        }
        inputs
    }
}

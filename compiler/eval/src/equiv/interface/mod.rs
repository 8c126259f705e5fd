//! Follows the interface of a shader through a lowering, so that the copies before and after it get the same inputs.
//!
//! Inputs and outputs by location, memory by address, and most system values need nothing here. Exports and cube
//! coordinates are rewritten to one form. For all else the text doesn't say what the new contacts mean, so
//! `matching` finds what each replaced, `handover` gives it the old value, and `layout` checks what can be checked.
//! If a change is left that none of them explains, a difference in the results proves nothing.

mod contacts;
mod coordinates;
mod exports;
mod handover;
mod layout;
mod linking;
mod matching;
mod scalars;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use nir_ir::{Body, Shader};

use super::verdict::{Counterexample, Doubt, Side, Verdict};
use contacts::{Contact, Contacts};
pub(super) use handover::{Marker, Marks};
pub(super) use layout::{Member, Visits};
use matching::Matching;

/// Two versions of a shader, rewritten as needed. Their instructions keep their ids and lines.
pub(super) struct Interface<'a> {
    pub shaders: [Cow<'a, Shader>; 2],
    pub marks: [Marks; 2],
    pub assumptions: Vec<String>,
    linking: linking::Change,
    matching: Option<Matching>,
    /// A change that nothing here explains. It completes "they differ, but …".
    unexplained: Option<Doubt>,
    /// What is wrong with the descriptors, whatever the inputs.
    misplaced_descriptor: Option<Counterexample>,
}

impl<'a> Interface<'a> {
    /// Of a shader and its own machine code.
    pub(super) fn unchanged(shader: &'a Shader) -> Self {
        Self::between([shader; 2])
    }

    fn between(shaders: [&'a Shader; 2]) -> Self {
        let (marks, assumptions, linking, matching, unexplained, misplaced_descriptor) = Default::default();
        let shaders = shaders.map(Cow::Borrowed);
        Self { shaders, marks, assumptions, linking, matching, unexplained, misplaced_descriptor }
    }

    /// `linked` has the versions of the pipeline's other stages, if they are to run too.
    pub(super) fn new(shaders: [&'a Shader; 2], linked: &[[&Shader; 2]]) -> Self {
        let mut interface = Self::between(shaders);
        if let Some((shaders, assumption)) = exports::raise(&interface.shaders[0], &interface.shaders[1]) {
            interface.rewrite(shaders, Some(assumption));
        }
        if let Some((shaders, assumption)) = coordinates::convert(&interface.shaders[0], &interface.shaders[1]) {
            interface.rewrite(shaders, assumption);
        }
        let stages = |side: usize| linked.iter().map(move |versions| versions[side]);
        let contacts = [0, 1].map(|side| Contacts::of(stages(side).chain([interface.shaders()[side]])));
        if linked.is_empty() && interface.hand_over(&contacts).is_some() {
            return interface;
        }
        interface.unexplained = change_of_contacts(&contacts);
        if linked.is_empty() {
            let is_drivers_lowering = contacts[1].iter().any(|(it, _)| it.is_drivers() && !contacts[0].has(it));
            interface.linking = linking::Change::between(interface.shaders(), is_drivers_lowering);
            interface.unexplained = interface.unexplained.or(interface.linking.sign.map(Doubt::new));
        }
        interface
    }

    pub(super) fn shaders(&self) -> [&Shader; 2] {
        self.shaders.each_ref().map(|shader| &**shader)
    }

    /// Whether linking may be why the comparison came out as it did, or may have changed what it cannot see.
    pub(super) fn changes_varyings(&self, verdict: &Verdict) -> bool {
        if matches!(verdict, Verdict::NoDifference { .. }) {
            self.linking.adds_outputs
        } else {
            self.linking.is_possible
        }
    }

    fn bodies(&self) -> Option<[&Body; 2]> {
        let [first, second] = self.shaders().map(|shader| shader.bodies().next());
        Some([first?.1, second?.1])
    }

    fn rewrite(&mut self, shaders: [Shader; 2], assumption: Option<String>) {
        self.shaders = shaders.map(Cow::Owned);
        self.assumptions.extend(assumption);
    }

    fn hand_over(&mut self, contacts: &[Contacts; 2]) -> Option<()> {
        let matching = matching::find(self.shaders(), contacts).filter(|it| !it.replaced.is_empty())?;
        let mut shaders = self.shaders().map(Shader::clone);
        self.marks = handover::mark(&mut shaders, &matching)?;
        self.misplaced_descriptor = layout::check_descriptors(&self.shaders[0], self.bodies()?, &matching);
        let mut names: Vec<_> = matching.replaced.iter().map(Contact::to_string).collect();
        names.sort();
        names.dedup();
        self.rewrite(shaders, Some(format!("the second shader's new code stands for {}", names.join(", "))));
        self.matching = Some(matching);
        Some(())
    }

    /// What no layout explains, in the descriptors or in the accesses of one run of each.
    pub(super) fn misplaced(&self, visits: [&Visits; 2]) -> Option<Counterexample> {
        let member = || layout::check_blocks(self.bodies()?, self.matching.as_ref()?, visits);
        self.misplaced_descriptor.clone().or_else(member)
    }

    /// The change that may account for `counterexample`, if there is one.
    pub(super) fn excuse(&self, counterexample: &Counterexample) -> Option<Doubt> {
        let Doubt { reason, line } = self.unexplained.as_ref()?;
        Some(Doubt { reason: format!("they differ at {}, but {reason}", counterexample.place), line: *line })
    }
}

fn change_of_contacts([before, after]: &[Contacts; 2]) -> Option<Doubt> {
    let added: Vec<_> = after.iter().filter(|(contact, _)| !before.has_kind_of(contact)).collect();
    // One system value may be computed from others, and the interpreter knows how.
    let is_derived = |contact: &Contact| contact.is_modelled_value() && added.iter().any(|it| it.0.is_modelled_value());
    let gone = before.iter().filter(|(contact, _)| {
        contact.can_be_resolved() && !after.has_kind_of(contact) && !(after.has_idle(contact) && added.is_empty())
    });
    let changes = added.iter().map(|&it| (Side::Second, "second", it)).chain(gone.map(|it| (Side::First, "first", it)));
    for (side, which, (contact, line)) in changes {
        if !is_derived(contact) {
            let reason = format!("the interface changed: only the {which} shader uses {contact}");
            return Some(Doubt { reason, line: line.map(|line| (side, line)) });
        }
    }
    let (contact, line) = before.iter().find(|(contact, _)| before.differs_in_uses(after, contact))?;
    let reason = format!("uses of {contact} came or went, and its meaning is not known");
    Some(Doubt { reason, line: line.map(|line| (Side::First, line)) })
}

//! A trial as the interpreter's [`World`].

use nir_ir::Modes;
use nir_ir::attribute::Mode;

use super::state::{Name, Trial};
use crate::alu::{Components, Source};
use crate::equiv::interface::Member;
use crate::interpreter::{Address, Outcome, Place, Problem, Site, World};

impl World for Trial<'_, '_> {
    fn read(&mut self, site: Site<'_>, address: Address, size: u8) -> Outcome<u64> {
        self.visit_address(site, address, size);
        let address = self.on_hardware(site, address, size);
        Ok(self.load_bytes(site, address, size))
    }

    fn write(&mut self, site: Site<'_>, address: Address, size: u8, value: u64) -> Outcome {
        self.visit_address(site, address, size);
        let address = self.on_hardware(site, address, size);
        self.store_bytes(site, address, size, value);
        Ok(())
    }

    fn load(&mut self, site: Site<'_>, place: &Place<'_>) -> Outcome<u64> {
        let text = || format!("`{}`", (place.name)());
        let name = Name(place.fingerprint, &text);
        if let Some(varying) = self.varying_at(site, place) {
            return Ok(self.read_varying(site, varying, &text, place.ty));
        }
        let variable = place.variable.filter(|_| place.modes.is(Mode::SYSTEM_VALUE));
        if let Some(intrinsic) = variable.and_then(|var| self.subject.program.shader.variables[var].system_value()) {
            let component = (place.route)().indices.last().copied().unwrap_or(0);
            return Ok(self.system_value(site, intrinsic, component, place.ty));
        }
        self.visit_member(site, place);
        Ok(match place.modes {
            modes if modes.is(Mode::SHADER_IN | Mode::SYSTEM_VALUE) => self.input(site, name, place.ty, false),
            modes if is_per_thread(modes) => {
                self.written(self.output(site, name.0)).unwrap_or_else(|| self.unwritten_output(site, name, place.ty))
            }
            _ => self.read_named(site, name, place.ty),
        })
    }

    fn store(&mut self, site: Site<'_>, place: &Place<'_>, value: u64) -> Outcome {
        let text = || format!("`{}`", (place.name)());
        let name = Name(place.fingerprint, &text);
        self.visit_member(site, place);
        if let Some(varying) = self.varying_at(site, place) {
            self.write_varying(site, varying, &text, place.ty.bits, value);
        } else if is_per_thread(place.modes) {
            self.write_output(site, name, place.ty.bits, value);
        } else {
            self.write_named(site, name, place.ty, value);
        }
        Ok(())
    }

    fn unmodelled(&mut self, site: Site<'_>, arguments: &[Components], is_helper: bool) -> Outcome<Components> {
        match self.subject.hardware {
            Some(_) => self.stand_in_on_hardware(site, arguments, is_helper),
            None => Ok(self.stand_in(site, arguments, is_helper)),
        }
    }

    fn needs_neighbours(&self) -> bool {
        self.subject.hardware.is_some_and(|hardware| hardware.has_whole_quads)
    }

    fn undefined(&mut self) -> u64 {
        self.choice.undefined()
    }

    fn inactive_lane(&mut self, value: u64) -> u64 {
        // A compiler keeps a value only in the lanes that need it.
        if self.subject.hardware.is_some() { self.choice.undefined() } else { value }
    }

    fn out_of_bounds(&mut self, is_store: bool, access: &dyn Fn() -> String) -> Outcome {
        if is_store {
            self.effects.stray_store.get_or_insert_with(|| Problem::OutOfBounds(access().into()).into());
        }
        Ok(())
    }

    fn discard(&mut self, site: Site<'_>) {
        self.discard_thread(site);
    }

    fn computed(&mut self, site: Site<'_>, sources: &[Source<'_>], results: &mut [u64]) {
        self.choice.vary(site, self.controls, sources, results);
    }

    fn printed_float(&mut self, value: f64) -> f64 {
        self.choice.printed_float(value)
    }
}

fn is_per_thread(modes: &Modes) -> bool {
    modes.is(Mode::SHADER_OUT | Mode::SHADER_CALL_DATA | Mode::RAY_HIT_ATTRIB)
}

impl Trial<'_, '_> {
    fn visit_address(&mut self, site: Site<'_>, address: Address, size: u8) {
        if self.is_lowered_access(site) {
            let visits = self.effects.visits.addresses.entry((site.instr, site.component, site.thread));
            visits.or_default().push((address, size));
        }
    }

    fn visit_member(&mut self, site: Site<'_>, place: &Place<'_>) {
        if self.is_lowered_access(site) && !place.modes.is(Mode::SHADER_IN | Mode::SHADER_OUT) {
            let visits = self.effects.visits.members.entry((site.instr, site.component, site.thread));
            visits.or_default().push(Member { route: (place.route)(), name: format!("`{}`", (place.name)()) });
        }
    }
}

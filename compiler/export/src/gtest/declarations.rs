//! A test's types, variables and functions.

use cranelift_entity::EntityRef;
use nir_ir::{Func, Var};
use nir_passes::Refusal;

use super::Writer;
use crate::c;
use crate::translate::{Argument, GlslType, Initializer, TypeId, named_variables, without_suffix};

impl Writer<'_> {
    pub(super) fn shader(&mut self) -> Result<(), Refusal> {
        let shader = self.translator.shader;
        self.blank_line();
        let globals = self.translator.globals();
        self.variables(&globals, false)?;
        let main = shader.entry_point().or(shader.bodies().map(|(func, _)| func).next());
        let has_others = shader.functions.len() > 1;
        for func in shader.functions.keys() {
            self.function(func, Some(func) == main, has_others)?;
        }
        // The fixture's function comes last, so that the builder is left in it.
        let mut bodies: Vec<_> = shader.bodies().collect();
        bodies.sort_by_key(|&(func, _)| Some(func) == main);
        for (func, body) in bodies {
            self.blank_line();
            if has_others {
                let name = self.function_name(func);
                let body = if Some(func) == main {
                    format!("{name}->impl")
                } else {
                    format!("nir_function_impl_create({name})")
                };
                self.line(format!("*b = nir_builder_at(nir_after_impl({body}));"));
                self.line("{");
                self.depth += 1;
            }
            if let Some(preamble) = body.preamble {
                self.line(format!("b->impl->preamble = {};", self.function_name(preamble)));
            }
            self.variables(&self.translator.locals(body), true)?;
            self.blank_line();
            self.body(body)?;
            if has_others {
                self.depth -= 1;
                self.line("}");
            }
        }
        Ok(())
    }

    pub(super) fn function_name(&self, func: Func) -> String {
        numbered("func", func.index(), &self.translator.shader.functions[func].name)
    }

    pub(super) fn variable_name(&self, var: Var) -> String {
        numbered("var", var.index(), without_suffix(&self.translator.shader.variables[var].name))
    }

    fn function(&mut self, func: Func, is_main: bool, has_others: bool) -> Result<(), Refusal> {
        let (function, name) = (self.translator.function(func)?, self.function_name(func));
        // The fixture's function is the entry point already.
        let mut settings = function.settings;
        settings.retain(|setting| !is_main || setting.field != "is_entrypoint");
        if is_main && !has_others && settings.is_empty() && function.parameters.is_empty() {
            return Ok(());
        }
        let created =
            format!("nir_function_create(b->shader, {})", c::string(&self.translator.shader.functions[func].name));
        self.blank_line();
        self.line(format!("nir_function *{name} = {};", if is_main { "b->impl->function" } else { &created }));
        self.set(&format!("{name}->"), &settings);
        if !function.parameters.is_empty() {
            self.line(format!("{name}->num_params = {};", function.parameters.len()));
            self.line(format!("{name}->params = rzalloc_array(b->shader, nir_parameter, {name}->num_params);"));
        }
        for (position, shape) in function.parameters.iter().enumerate() {
            self.line(format!("{name}->params[{position}].num_components = {};", shape.components));
            self.line(format!("{name}->params[{position}].bit_size = {};", shape.bits));
        }
        Ok(())
    }

    fn variables(&mut self, vars: &[Var], are_local: bool) -> Result<(), Refusal> {
        let (shader, mut pointers) = (self.translator.shader, Vec::new());
        for &var in vars {
            let (variable, name) = (self.translator.variable(var)?, self.variable_name(var));
            let ty = self.type_expression(variable.ty);
            let written = without_suffix(&shader.variables[var].name);
            let written = if written.is_empty() { "NULL".into() } else { c::string(written) };
            let creation = match are_local {
                true => format!("nir_local_variable_create(b->impl, {ty}, {written})"),
                false => format!("nir_variable_create(b->shader, {}, {ty}, {written})", variable.mode),
            };
            let is_set_up = !variable.settings.is_empty() || variable.initializer.is_some();
            self.line(format!(
                "{}nir_variable *{name} = {creation};",
                if is_set_up || self.is_named(var) { "" } else { "UNUSED " }
            ));
            self.set(&format!("{name}->"), &variable.settings);
            match variable.initializer {
                Some(Initializer::Scalars(scalars)) => self.initializer(&name, &scalars),
                Some(Initializer::Pointer(target)) => pointers.push((name, self.variable_name(target))),
                None => {}
            }
        }
        for (name, target) in pointers {
            self.line(format!("{name}->pointer_initializer = {target};"));
        }
        Ok(())
    }

    fn is_named(&self, var: Var) -> bool {
        self.translator.shader.bodies().any(|(_, body)| named_variables(body).any(|named| named == var))
    }

    fn initializer(&mut self, name: &str, scalars: &[u64]) {
        self.needs_initializer_helper = true;
        let mut next = "NULL".to_owned();
        if !scalars.is_empty() {
            let scalars: Vec<String> = scalars.iter().map(|bits| format!("{bits:#x}")).collect();
            self.line(format!("const uint64_t bits_of_{name}[] = {{ {} }};", scalars.join(", ")));
            self.line(format!("const uint64_t *next_of_{name} = bits_of_{name};"));
            next = format!("&next_of_{name}");
        }
        self.line(format!("{name}->constant_initializer = make_constant(b->shader, {name}->type, {next});"));
    }

    pub(super) fn type_expression(&self, id: TypeId) -> String {
        match &self.translator.types[id] {
            GlslType::Call(function, arguments) => {
                let spell = |argument: &Argument| match argument {
                    Argument::Constant(constant) => constant.to_string(),
                    Argument::Type(part) => self.type_expression(*part),
                };
                format!("{function}({})", arguments.iter().map(spell).collect::<Vec<_>>().join(", "))
            }
            GlslType::Struct { name, .. } => numbered("type", id, without_suffix(name)),
            GlslType::CooperativeMatrix(_) => format!("glsl_cmat_type(&matrix{id})"),
        }
    }

    /// Declares the types that are more than one call.
    pub(super) fn named_types(&mut self) {
        for (id, ty) in self.translator.types.clone().into_iter().enumerate() {
            match ty {
                GlslType::Call(..) => {}
                GlslType::CooperativeMatrix(settings) => {
                    self.blank_line();
                    self.line(format!("glsl_cmat_description matrix{id} = {{}};"));
                    self.set(&format!("matrix{id}."), &settings);
                }
                GlslType::Struct { name, members, is_whole } => self.structure(id, &name, &members, is_whole),
            }
        }
    }

    fn structure(&mut self, id: TypeId, name: &str, members: &[(String, TypeId)], is_whole: bool) {
        self.blank_line();
        let lacking = if is_whole { "the offsets" } else { "the offsets, the order and any unused members" };
        self.line(c::comment(&format!("The dump lacks {lacking}.")));
        let mut fields = "NULL".to_owned();
        if !members.is_empty() {
            fields = format!("members{id}");
            self.line(format!("const glsl_struct_field {fields}[] = {{"));
            for (name, ty) in members {
                self.line(format!("   glsl_struct_field({}, {}),", self.type_expression(*ty), c::string(name)));
            }
            self.line("};");
        }
        let (variable, name) = (self.type_expression(id), c::string(without_suffix(name)));
        self.line(format!(
            "const glsl_type *{variable} = glsl_struct_type({fields}, {}, {name}, false);",
            members.len()
        ));
    }
}

/// `var3_colour`. The number keeps it from every other name.
fn numbered(prefix: &str, number: usize, name: &str) -> String {
    let word = c::word(name);
    format!("{prefix}{number}{}{word}", if word.is_empty() { "" } else { "_" })
}

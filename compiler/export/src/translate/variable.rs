//! A variable's declaration.

use nir_ir::attribute::{InterpMode, Location, Mode};
use nir_ir::ops::{AluType, Intrinsic};
use nir_ir::{AddressingMode, Body, Declaration, DerefKind, InlineSampler, Op, Precision, Type, TypeKind, Var};
use nir_passes::Refusal;

use super::{Reason, Translator, TypeId, names};
use crate::c::{Constant, Record, Setting};

/// A variable has five bits for its set.
const MOST_SETS: u32 = 32;

pub(crate) struct Variable {
    pub(crate) mode: Constant,
    pub(crate) ty: TypeId,
    pub(crate) settings: Vec<Setting>,
    pub(crate) initializer: Option<Initializer>,
}

pub(crate) enum Initializer {
    /// The bits of each scalar in turn. With none, it is a null constant.
    Scalars(Vec<u64>),
    Pointer(Var),
}

/// `name#1` gives `name`. Mesa's printer adds the number to a name that is taken or empty.
pub(crate) fn without_suffix(name: &str) -> &str {
    name.rsplit_once('#').filter(|(_, digits)| digits.parse::<u32>().is_ok()).map_or(name, |(name, _)| name)
}

/// The variable of each `deref_var`.
pub(crate) fn named_variables(body: &Body) -> impl Iterator<Item = Var> {
    body.instrs().filter_map(|instr| match body.op(instr).deref()?.kind {
        DerefKind::Var(var) => Some(var),
        _ => None,
    })
}

impl Translator<'_> {
    /// Also those that only a deref names. A fragment may leave any out, and Mesa prints no input or output that has
    /// no location.
    pub(crate) fn globals(&mut self) -> Vec<Var> {
        let mut globals = self.shader.globals.clone();
        for (_, body) in self.shader.bodies() {
            for var in named_variables(body) {
                let mode = &self.shader.variables[var].mode;
                let may_be_unprinted = body.is_fragment() || mode.is(Mode::SHADER_IN | Mode::SHADER_OUT);
                if may_be_unprinted && !mode.is(Mode::FUNCTION_TEMP) && !globals.contains(&var) {
                    globals.push(var);
                    self.assume(format!("`{}` has no location and no qualifiers", self.shader.variables[var].name));
                }
            }
        }
        globals
    }

    /// Likewise.
    pub(crate) fn locals(&self, body: &Body) -> Vec<Var> {
        let mut locals = body.locals.clone();
        for var in named_variables(body).filter(|&var| self.shader.variables[var].mode.is(Mode::FUNCTION_TEMP)) {
            locals.extend(Some(var).filter(|var| body.is_fragment() && !locals.contains(var)));
        }
        locals
    }

    pub(crate) fn variable(&mut self, var: Var) -> Result<Variable, Refusal> {
        let variable = &self.shader.variables[var];
        let refuse = |reason| Refusal { reason: format!("`{}` {reason}", variable.name), line: variable.line };
        self.declare(variable).map_err(refuse)
    }

    fn declare(&mut self, variable: &nir_ir::Variable) -> Result<Variable, Reason> {
        let declaration = variable.declaration().map_err(|error| error.to_string())?;
        let mut fields = self.data(variable, &declaration)?;
        let initializer = match variable.initial_value().optional().map_err(|error| error.to_string())? {
            None => None,
            Some(nir_ir::Initializer::Null) => Some(Initializer::Scalars(Vec::new())),
            Some(nir_ir::Initializer::Value(value)) => Some(self.initial_scalars(variable, &value.scalars())?),
            Some(nir_ir::Initializer::Pointer(name)) => {
                let target = self.shader.globals.iter().find(|&&var| self.shader.variables[var].name == name);
                Some(Initializer::Pointer(*target.ok_or_else(|| format!("points to `{name}`, which is no global"))?))
            }
            Some(nir_ir::Initializer::Sampler(sampler)) => {
                fields.extend(inline_sampler(sampler));
                None
            }
        };
        let in_data = fields.into_iter().map(|(field, value)| (format!("data.{field}"), value));
        let settings = self.settings(Record::Variable, in_data)?;
        let mode = self.known(names::written_modes(&variable.mode)?)?;
        Ok(Variable { mode, ty: self.ty(&variable.ty)?, settings, initializer })
    }

    fn data(&self, variable: &nir_ir::Variable, declared: &Declaration) -> Result<Vec<(String, Constant)>, Reason> {
        let location = match (declared.system_value, declared.location) {
            (Some(value), _) => Constant::named(value.to_string()),
            (None, Some(location)) => names::location(location)?,
            (None, None) if variable.mode.is(Mode::SHADER_IN | Mode::SHADER_OUT) => {
                names::location(Location::Unassigned)?
            }
            (None, None) => Constant::default(),
        };
        // A new input or output starts as smooth.
        let is_varying = variable.mode.is(Mode::SHADER_IN | Mode::SHADER_OUT);
        let interpolation = declared.interpolation.filter(|&mode| is_varying || mode != InterpMode::None);
        let precision = declared.precision.map(|precision| match precision {
            Precision::High => "GLSL_PRECISION_HIGH",
            Precision::Medium => "GLSL_PRECISION_MEDIUM",
            Precision::Low => "GLSL_PRECISION_LOW",
        });
        let is_descriptor = variable.mode.is(Mode::UBO | Mode::SSBO);
        let set = declared.binding.filter(|_| is_descriptor).and_then(|binding| self.set_of(binding));
        let fields = [
            ("location", location),
            ("location_frac", Constant::number(declared.components.as_ref().map_or(0, |range| range.start))),
            ("driver_location", Constant::number(declared.driver_location.unwrap_or(0))),
            ("descriptor_set", Constant::number(set.unwrap_or(0))),
            ("binding", Constant::number(declared.binding.unwrap_or(0))),
            ("interpolation", interpolation.map(|mode| Constant::named(mode.to_string())).unwrap_or_default()),
            ("access", Constant { cast: None, ..names::access(declared.access.unwrap_or_default())? }),
            ("image.format", names::format(declared.format.unwrap_or_default())),
            ("precision", precision.map(Constant::named).unwrap_or_default()),
        ];
        let flags = declared.flags.iter_names().map(|(name, _)| (name.to_lowercase(), Constant::bool(true)));
        Ok(fields.into_iter().map(|(field, value)| (field.into(), value)).chain(flags).collect())
    }

    /// A declaration doesn't print its descriptor set, but the accesses to its binding do.
    fn set_of(&self, binding: u32) -> Option<u32> {
        let mut sets = Vec::new();
        for (_, body) in self.shader.bodies() {
            for instr in body.instrs() {
                if let Op::Intrinsic(Intrinsic::vulkan_resource_index, indices) = body.op(instr)
                    && indices.binding().known() == Some(binding)
                {
                    sets.extend(indices.desc_set().known());
                }
            }
        }
        sets.first().copied().filter(|&first| first < MOST_SETS && sets.iter().all(|&set| set == first))
    }

    fn initial_scalars(
        &mut self,
        variable: &nir_ir::Variable,
        written: &[nir_ir::Literal],
    ) -> Result<Initializer, Reason> {
        let mut types = Vec::new();
        if scalar_types(&variable.ty, &mut types, written.len()).is_none() || types.len() != written.len() {
            return Err("has an initializer for a struct whose members the text lacks. \
                        Dump the shader with NIR_DEBUG=print_struct_decls"
                .into());
        }
        if written.iter().any(|literal| matches!(literal, nir_ir::Literal::Float(value) if value.fract() != 0.0)) {
            self.assume(format!("`{}` starts with just the floats that are printed, which are rounded", variable.name));
        }
        let bits = written.iter().zip(types).map(|(literal, ty)| literal.bits(ty).ok_or_else(|| literal.to_string()));
        Ok(Initializer::Scalars(bits.collect::<Result<_, _>>().map_err(super::not_understood)?))
    }
}

/// Adds the type of each scalar of `ty`. `None` if the text doesn't show them all, or they are more than `most`.
fn scalar_types(ty: &Type, types: &mut Vec<AluType>, most: usize) -> Option<()> {
    match ty.kind() {
        _ if ty.scalar_count().is_some_and(|count| count == 0 || count > most as u64) => return None,
        TypeKind::Numeric(it) => types.extend((0..it.rows * it.columns).map(|_| it.base.alu_type())),
        TypeKind::CooperativeMatrix(matrix) => types.push(matrix.element.alu_type()),
        TypeKind::Array { element, length } if *length as usize <= most => {
            (0..*length).try_for_each(|_| scalar_types(element, types, most))?;
        }
        _ => ty.members()?.iter().try_for_each(|member| scalar_types(&member.ty, types, most))?,
    }
    (types.len() <= most).then_some(())
}

fn inline_sampler(sampler: InlineSampler) -> [(String, Constant); 4] {
    let addressing = match sampler.addressing {
        AddressingMode::None => "NONE",
        AddressingMode::ClampToEdge => "CLAMP_TO_EDGE",
        AddressingMode::Clamp => "CLAMP",
        AddressingMode::Repeat => "REPEAT",
        AddressingMode::RepeatMirrored => "REPEAT_MIRRORED",
    };
    let filter = if sampler.filters_linearly { "LINEAR" } else { "NEAREST" };
    let fields = [
        ("is_inline_sampler", Constant::bool(true)),
        ("addressing_mode", Constant::named(format!("SAMPLER_ADDRESSING_MODE_{addressing}"))),
        ("normalized_coordinates", Constant::bool(sampler.has_normalized_coordinates)),
        ("filter_mode", Constant::named(format!("SAMPLER_FILTER_MODE_{filter}"))),
    ];
    fields.map(|(field, value)| (format!("sampler.{field}"), value))
}

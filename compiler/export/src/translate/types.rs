//! GLSL types, as the calls that make them.

use nir_ir::{CooperativeMatrix, MatrixUse, Numeric, Resource, ResourceKind, Type, TypeKind};

use super::{Reason, Translator, names, not_understood};
use crate::c::{Constant, Record, Setting};

/// Recursion through members stops here. No real type nests deeper.
const DEEPEST_STRUCT: usize = 64;

/// A position in [`Translator::types`].
pub(crate) type TypeId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum GlslType {
    Call(&'static str, Vec<Argument>),
    Struct {
        name: String,
        members: Vec<(String, TypeId)>,
        /// The text declares it. Otherwise these are just the members that the shader names.
        is_whole: bool,
    },
    CooperativeMatrix(Vec<Setting>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    Constant(Constant),
    Type(TypeId),
}

impl Translator<'_> {
    pub(super) fn ty(&mut self, ty: &Type) -> Result<TypeId, Reason> {
        let translated = match ty.kind() {
            TypeKind::Numeric(numeric) => self.numeric(*numeric)?,
            TypeKind::Resource(resource) => self.resource(*resource)?,
            TypeKind::Array { element, length } => {
                let element = self.structs.element(ty).map_or(element.clone(), |(element, _)| element);
                let [length, stride] = [*length, 0].map(|number| Argument::Constant(Constant::number(number)));
                GlslType::Call("glsl_array_type", vec![Argument::Type(self.ty(&element)?), length, stride])
            }
            TypeKind::Struct { .. } => return self.structure(ty),
            TypeKind::CooperativeMatrix(matrix) => GlslType::CooperativeMatrix(self.cooperative_matrix(*matrix)?),
            TypeKind::AtomicUint => GlslType::Call("glsl_atomic_uint_type", Vec::new()),
            TypeKind::Void => GlslType::Call("glsl_void_type", Vec::new()),
            _ => return Err(not_understood(ty)),
        };
        Ok(self.intern(translated))
    }

    fn intern(&mut self, ty: GlslType) -> TypeId {
        *self.type_ids.entry(ty).or_insert_with_key(|ty| {
            self.types.push(ty.clone());
            self.types.len() - 1
        })
    }

    fn call(&self, function: &'static str, arguments: Vec<Constant>) -> Result<GlslType, Reason> {
        let arguments = arguments.into_iter().map(|constant| self.known(constant).map(Argument::Constant));
        Ok(GlslType::Call(function, arguments.collect::<Result<_, _>>()?))
    }

    fn numeric(&self, Numeric { base, rows, columns, layout }: Numeric) -> Result<GlslType, Reason> {
        let mut arguments = vec![names::base_type(base), Constant::number(rows), Constant::number(columns)];
        let function = match (layout, rows, columns) {
            (Some(layout), ..) => {
                arguments.push(Constant::number(layout.stride));
                arguments.push(Constant::bool(layout.is_row_major));
                arguments.push(Constant::number(layout.alignment));
                "glsl_simple_explicit_type"
            }
            (None, 1, 1) => {
                arguments.truncate(1);
                "glsl_scalar_type"
            }
            (None, _, 1) => {
                arguments.truncate(2);
                "glsl_vector_type"
            }
            (None, ..) => "glsl_matrix_type",
        };
        self.call(function, arguments)
    }

    fn resource(&self, Resource { kind, dim, is_array, is_shadow, sampled }: Resource) -> Result<GlslType, Reason> {
        let Some(dim) = dim.map(names::sampler_dim) else {
            return self
                .call(if is_shadow { "glsl_bare_shadow_sampler_type" } else { "glsl_bare_sampler_type" }, vec![]);
        };
        let sampled = sampled.map_or_else(|| Constant::named("GLSL_TYPE_VOID"), names::base_type);
        let (is_array, is_shadow) = (Constant::bool(is_array), Constant::bool(is_shadow));
        match kind {
            ResourceKind::Sampler => self.call("glsl_sampler_type", vec![dim, is_shadow, is_array, sampled]),
            ResourceKind::Texture => self.call("glsl_texture_type", vec![dim, is_array, sampled]),
            ResourceKind::Image => self.call("glsl_image_type", vec![dim, is_array, sampled]),
        }
    }

    fn structure(&mut self, ty: &Type) -> Result<TypeId, Reason> {
        let name = self.structs.key(ty).to_owned();
        let depth = self.struct_ids.values().filter(|id| id.is_none()).count();
        match self.struct_ids.get(&name) {
            Some(&Some(id)) => return Ok(id),
            None if depth < DEEPEST_STRUCT => _ = self.struct_ids.insert(name.clone(), None),
            _ => {
                return Err(format!(
                    "has the type `{name}`, which seems to hold itself. Give its namesake another name"
                ));
            }
        }
        let mut members = Vec::new();
        for member in self.structs.members(ty).to_vec() {
            members.push((member.name.to_string(), self.ty(&member.ty)?));
        }
        let id = self.intern(GlslType::Struct { name: name.clone(), members, is_whole: ty.members().is_some() });
        self.struct_ids.insert(name, Some(id));
        Ok(id)
    }

    pub(super) fn cooperative_matrix(&self, matrix: CooperativeMatrix) -> Result<Vec<Setting>, Reason> {
        let usage = match matrix.usage {
            MatrixUse::None => "GLSL_CMAT_USE_NONE",
            MatrixUse::A => "GLSL_CMAT_USE_A",
            MatrixUse::B => "GLSL_CMAT_USE_B",
            MatrixUse::Accumulator => "GLSL_CMAT_USE_ACCUMULATOR",
        };
        let fields = [
            ("element_type", names::base_type(matrix.element)),
            ("scope", names::scope(matrix.scope)),
            ("rows", Constant::number(matrix.rows)),
            ("cols", Constant::number(matrix.columns)),
            ("use", Constant::named(usage)),
        ];
        self.settings(Record::CooperativeMatrix, fields)
    }
}

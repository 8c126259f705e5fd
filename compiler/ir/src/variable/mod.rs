//! A variable, and what its `decl_var` means.

mod declaration;
mod initializer;
mod system_value;

use smol_str::SmolStr;

pub use self::declaration::{Declaration, VariableFlags};
pub use self::initializer::{AddressingMode, InitialValue, Initializer, InlineSampler, Literal};
pub use self::system_value::SystemValue;
use crate::attribute::{Attribute, AttributeError, Decoded, InterpMode, parse_number};
use crate::ops::Intrinsic;
use crate::{Modes, Type};

/// The fields hold the spelling. [`Variable::declaration`] and [`Variable::initial_value`] give the meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(clippy::disallowed_fields)]
pub struct Variable {
    /// As printed, with any `#1` that tells it from its namesakes. The printer adds one where a pass makes a clash.
    pub name: SmolStr,
    pub mode: Modes,
    pub ty: Type,
    /// The other words before the type, such as `centroid`, `INTERP_MODE_NONE` and `readonly`, and then any `compact`.
    pub qualifiers: Vec<SmolStr>,
    /// What is in the parentheses after the name: the location, and mostly the driver location and the binding.
    pub location: Vec<SmolStr>,
    /// What follows `=`.
    pub initializer: Option<SmolStr>,
    /// The line of its `decl_var`, counting from 0.
    pub line: Option<u32>,
}

/// The one qualifier that Mesa prints after the location.
pub(crate) const COMPACT: &str = "compact";

// Callers may set the public fields, so a decoded copy beside them could be stale.
#[allow(clippy::disallowed_fields)]
impl Variable {
    pub(crate) fn local(name: &str, ty: Type) -> Self {
        let (qualifiers, location) = Default::default();
        Self { name: name.into(), mode: Modes::FUNCTION_TEMP, ty, qualifiers, location, initializer: None, line: None }
    }

    /// The qualifiers and the location. Each call decodes them, so keep the result.
    pub fn declaration(&self) -> Result<Declaration, AttributeError> {
        Declaration::decode(&self.qualifiers, &self.location)
    }

    /// The initializer. Each call decodes it, so keep the result.
    pub fn initial_value(&self) -> Decoded<Initializer> {
        let Some(text) = &self.initializer else { return Decoded::Absent("initializer") };
        let decoded = Initializer::decode(text).filter(|initializer| initializer.fills(&self.ty));
        decoded.map_or_else(|| Decoded::NotUnderstood(text.clone()), Decoded::Known)
    }

    /// How many scalars the initializer's braces hold, which need not suit the type.
    pub(crate) fn written_scalar_count(&self) -> Option<usize> {
        let Initializer::Value(value) = Initializer::decode(self.initializer.as_ref()?)? else { return None };
        Some(value.scalars().len())
    }

    pub fn has_initializer(&self) -> bool {
        self.initializer.is_some()
    }

    /// The intrinsic that loads the same as this `system` variable.
    pub fn system_value(&self) -> Option<Intrinsic> {
        SystemValue::decode(self.location.first()?)?.intrinsic()
    }

    /// A mode newer than our list reads as one more qualifier, before the interpolation, of a temporary.
    pub fn has_known_mode(&self) -> bool {
        let mut words = self.qualifiers.iter().take_while(|word| InterpMode::decode(word).is_none());
        self.mode != Modes::SHADER_TEMP || words.all(|word| VariableFlags::from_word(word).is_some())
    }

    /// For outside callers. Our own code asks [`Variable::declaration`], which tells a malformed binding from none.
    pub fn binding(&self) -> Option<u32> {
        parse_number(self.location.get(2)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::attribute::{Access, Location};
    use crate::{Precision, Source};

    fn variable(line: &str) -> Variable {
        let source = Source::parse(&format!("decl_var {line}\n")).unwrap();
        source.shader().variables.values().next().unwrap().clone()
    }

    #[test]
    fn a_declaration_is_decoded() {
        let input =
            variable("centroid shader_in INTERP_MODE_FLAT none highp float[2] a (VARYING_SLOT_VAR1.zw, 3, 0) compact");
        let declaration = input.declaration().unwrap();
        assert_eq!(declaration.flags, VariableFlags::CENTROID | VariableFlags::COMPACT);
        assert_eq!((declaration.interpolation, declaration.precision), (Some(InterpMode::Flat), Some(Precision::High)));
        assert_eq!((declaration.location, declaration.components), (Some(Location::Var(1)), Some(2..4)));
        assert_eq!((declaration.driver_location, declaration.format), (Some(3), None));

        let image = variable("image INTERP_MODE_NONE restrict readonly r32_uint uimage2D a (~0, 0, 7)");
        let declaration = image.declaration().unwrap();
        assert_eq!((declaration.access, declaration.binding), (Some(Access::RESTRICT | Access::READONLY), Some(7)));
        assert_eq!(declaration.format.unwrap().to_string(), "r32_uint");
    }

    #[test]
    fn a_newer_qualifier_is_neither_the_type_nor_ignored() {
        let buffer = variable("ssbo INTERP_MODE_NONE restrict novel Lights lights (~0, 0, 1)");
        assert_eq!((buffer.ty.to_string().as_str(), buffer.name.as_str()), ("Lights", "lights"));
        assert_eq!(buffer.declaration(), Err(AttributeError::NotUnderstood("novel".into())));
        assert!(!variable("novel INTERP_MODE_NONE none uint a").has_known_mode());
        assert!(variable("ray_query  INTERP_MODE_NONE none uint64_t a").has_known_mode());
    }

    #[test]
    fn a_system_value_need_not_have_its_intrinsics_name() {
        let intrinsic = |name| variable(&format!("system INTERP_MODE_NONE none int a ({name})")).system_value();
        assert_eq!(intrinsic("SYSTEM_VALUE_VERTICES_IN"), Some(Intrinsic::load_patch_vertices_in));
        assert_eq!([intrinsic("SYSTEM_VALUE_INSTANCE_INDEX"), intrinsic("SYSTEM_VALUE_SSBO")], [None, None]);
    }

    #[test]
    fn initializers_print_as_they_read() {
        for (ty, text) in [
            ("vec2[2]", "{ { 1.000000, -0.000000 }, { inf, -nan } }"),
            ("S", "{ { true }, { { 0x01 }, { 0x0002, 0x0003 } } }"),
            ("uint", "null"),
            ("uint64_t", "&other#1"),
            ("sampler", "{ clamp_to_edge, true, nearest }"),
            ("coopmat<float, SCOPE_SUBGROUP, 8, 8, A>", "{ coopmat<float, SCOPE_SUBGROUP, 8, 8, A>(2.000000) }"),
        ] {
            let initializer = variable(&format!(" INTERP_MODE_NONE none {ty} a = {text}")).initial_value();
            assert_eq!(initializer.required().unwrap().to_string(), text);
        }
    }

    /// Of a vector of 64-bit integers Mesa prints only the first.
    #[test]
    fn an_initializer_with_scalars_missing_is_not_understood() {
        let vectors = variable(" INTERP_MODE_NONE none u64vec2[2] a = { { 0x00000001 }, { 0x00000003 } }");
        assert!(matches!(vectors.initial_value(), Decoded::NotUnderstood(_)));
    }
}

//! Validation.

use crate::{Code, Place, Shader, Shape};

/// Something that `nir_validate` would reject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub place: Place,
    pub(crate) related: Vec<(Place, String)>,
    pub(crate) right_shape: Option<Shape>,
}

pub fn validate(shader: &Shader) -> Vec<Problem> {
    let broken = shader.bodies().filter_map(|(func, body)| Some((func, body.check_use_lists().err()?)));
    broken.map(|(func, corruption): (_, crate::body::Corruption)| Problem { code: Code::UseList, message: format!("{corruption:?}"), place: Place::Function(func), related: Vec::new(), right_shape: None }).collect()
}

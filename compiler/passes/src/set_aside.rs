//! Hides the functions that a pass cannot take, so that they don't keep it from the others.

use nir_ir::{Body, Func, Shader};

use crate::Refusal;

/// Bodies that were taken out of a shader. Until they are put back, their functions are only declared.
pub(crate) struct SetAside(Vec<(Func, Body)>);

impl SetAside {
    /// Takes each body that has an obstacle. If that would leave none, the first obstacle is the refusal.
    pub(crate) fn take(
        shader: &mut Shader,
        obstacle: impl Fn(Func, &Body) -> Option<Refusal>,
    ) -> Result<Self, Refusal> {
        let mut obstacles: Vec<(Func, Refusal)> =
            shader.bodies().filter_map(|(func, body)| Some((func, obstacle(func, body)?))).collect();
        if !obstacles.is_empty() && obstacles.len() == shader.bodies().count() {
            return Err(obstacles.swap_remove(0).1);
        }
        let take = |(func, _): (Func, Refusal)| Some((func, shader.functions[func].body.take()?));
        Ok(Self(obstacles.into_iter().filter_map(take).collect()))
    }

    pub(crate) fn put_back(self, shader: &mut Shader) {
        for (func, body) in self.0 {
            shader.functions[func].body = Some(body);
        }
    }
}

//! A stage that the target cannot launch, such as one of ray tracing, is shown as a compute shader.

use nir_ir::ops::HeaderKey;
use nir_ir::{Shader, Source, Stage};

use crate::Error;

/// Changes the header of a shader that was refused as a whole, and gives the gap that this leaves.
/// The `refusal` stands if its stage is one that every target has.
pub(super) fn launch_as_compute(shader: &mut Shader, refusal: Error) -> Result<Error, Error> {
    if matches!(shader.header.stage(), None | Some(Stage::Vertex | Stage::Fragment | Stage::Compute)) {
        return Err(refusal);
    }
    let [x, y, z] = shader.header.workgroup_size().filter(|size| !size.contains(&0)).unwrap_or([64, 1, 1]);
    let mut text = format!("shader: MESA_SHADER_COMPUTE\nworkgroup_size: {x}, {y}, {z}\n");
    for (key, value, _) in shader.header.respelled() {
        if !matches!(HeaderKey::from_spelling(key), Some(HeaderKey::shader | HeaderKey::workgroup_size)) {
            text += &format!("{key}: {value}\n");
        }
    }
    let Some(source) = Source::parse(&text) else { return Err(refusal) };
    shader.header = source.shader().header.clone();
    Ok(Error::new(None, format!("{refusal}. Its body is shown as that of a compute shader")))
}

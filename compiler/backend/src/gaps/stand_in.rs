//! A stage that the target cannot launch, such as one of ray tracing, is shown as a compute shader.

use nir_ir::{Shader, Stage};

use crate::Error;

const ONE_WAVE: [u32; 3] = [32, 1, 1];

/// Changes the header of a shader that was refused as a whole, and gives the gap that this leaves.
/// The `refusal` stands if its stage is one that every target has.
pub(super) fn launch_as_compute(shader: &mut Shader, refusal: Error) -> Result<Error, Error> {
    if matches!(shader.header.stage(), None | Some(Stage::Vertex | Stage::Fragment | Stage::Compute)) {
        return Err(refusal);
    }
    let size = shader.header.workgroup_size().filter(|size| !size.contains(&0));
    shader.header.make_compute(size.unwrap_or(ONE_WAVE));
    Ok(Error::new(None, format!("{refusal}. Its body is shown as that of a compute shader")))
}

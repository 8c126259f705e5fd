//! What the command line and the server ask of a target.

use nir_eval::Dispatch;
use nir_eval::machine::Code;
use nir_ir::Shader;

use crate::{Binary, Compilation, Error, Stages};

pub trait Target: Sync {
    /// What `--target` takes.
    fn name(&self) -> &'static str;

    /// Compiles a valid shader, and records in `stages` how far it got.
    fn compile(&self, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error>;

    /// Runs machine code under the driver's compute ABI, with all the shared and scratch memory that the target has.
    fn emulate(&self, binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error>;

    /// Makes what it has compiled of `shader` ready to be [verified](nir_eval::machine::verify).
    fn load(&self, _shader: &Shader, _compilation: &Compilation) -> Result<Box<dyn Code>, Error> {
        Err(Error::new(None, format!("code for {} cannot be verified", self.name())))
    }

    /// The same for two stages that the hardware runs as one program, in the order in which they run.
    fn load_merged(&self, _halves: [(&Shader, &Compilation); 2]) -> Result<Box<dyn Code>, Error> {
        Err(Error::new(None, format!("code for {} has no merged stages", self.name())))
    }
}

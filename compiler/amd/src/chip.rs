//! The one target, which has the generation as a parameter.

use nir_backend::{Binary, Compilation, Error, Stages, Target};
use nir_eval::Dispatch;
use nir_eval::machine::Code;
use nir_ir::Shader;

use crate::abi::Placement;
use crate::{Generation, Listing, compile, emulator};

/// The GPU that names a [`Generation`].
pub struct Chip {
    pub(crate) generation: Generation,
    /// The driver's code for the shader that is to be compiled.
    dump: Option<Listing>,
}

impl Chip {
    pub const fn new(generation: Generation) -> Self {
        Self { generation, dump: None }
    }

    /// For the shader of a log that has the driver's code too. That tells which generation the NIR was lowered for, and
    /// where its arguments are.
    pub fn beside(generation: Generation, dump: &Listing) -> Self {
        Self { generation, dump: Some(dump.clone()) }
    }

    /// Where the driver's code for this very generation has the arguments that `shader` reads.
    pub(crate) fn placement(&self, shader: &Shader) -> Option<Placement> {
        self.dump.as_ref().filter(|dump| dump.generation() == Some(self.generation))?.placement(shader)
    }

    /// What the listing must say if `shader` was lowered for another generation.
    pub(crate) fn mismatch(&self, shader: &Shader) -> Option<String> {
        let logged = self.dump.as_ref().and_then(Listing::generation);
        let own = logged.map_or_else(|| Generation::lowered_for(shader), |logged| logged..=logged);
        if own.contains(&self.generation) {
            return None;
        }
        let names: Vec<_> = Generation::ALL.into_iter().filter(|it| own.contains(it)).map(Generation::name).collect();
        let (theirs, ours) = (names.join(" or "), self.name());
        Some(format!("This NIR was lowered for {theirs}. On {ours} the driver would lower the shader differently."))
    }
}

impl Target for Chip {
    fn name(&self) -> &'static str {
        self.generation.name()
    }

    fn compile(&self, shader: &Shader, stages: &mut Stages) -> Result<Compilation, Error> {
        compile::compile(self, shader, stages)
    }

    fn emulate(&self, binary: &Binary, dispatch: &mut Dispatch) -> Result<(), Error> {
        emulator::emulate(self.generation, binary, dispatch)
    }

    fn load(&self, shader: &Shader, compilation: &Compilation) -> Result<Box<dyn Code>, Error> {
        emulator::load_own(shader, compile::launch_of(self, shader)?, &compilation.binary)
    }

    fn load_merged(&self, [first, second]: [(&Shader, &Compilation); 2]) -> Result<Box<dyn Code>, Error> {
        let [first, second] = [first, second]
            .map(|(shader, compilation)| compile::launch_of(self, shader).map(|it| (shader, it, &compilation.binary)));
        emulator::load_merged([first?, second?])
    }
}

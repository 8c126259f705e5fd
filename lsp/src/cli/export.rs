//! `nir-lsp export`

use std::path::PathBuf;

use super::call::CallFlags;
use super::input::{Input, Pick};
use super::{Outcome, print};
use crate::features::export;
use crate::mesa::Checkout;

/// Print a shader or a fragment as nir_builder calls, in a unit test for Mesa
#[derive(clap::Args)]
pub(super) struct Export {
    #[command(flatten)]
    call: CallFlags,
    #[command(flatten)]
    pick: Pick,
    /// A dump; `-` is standard input
    file: PathBuf,
}

impl Export {
    pub(super) fn run(self, mesa: Option<&Checkout>) -> Outcome {
        let input = Input::read(&self.file)?;
        let shader = input.valid_shader(self.pick)?;
        let test = export::test(&shader.source, mesa, &input.name, self.call.read().as_ref(), None, &|| false);
        print(test.map_err(|refusal| input.refuse(&shader, refusal.line, refusal.reason))?)
    }
}

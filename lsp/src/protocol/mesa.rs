//! Following the checkout that the flag, the settings or the environment name.

use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::MessageType;

use super::session::Session;
use crate::lock;
use crate::mesa::Checkout;

impl Session {
    /// The flag comes first, then the setting, then the environment.
    fn mesa_folder(&self) -> Option<PathBuf> {
        self.mesa_flag.clone().or_else(|| self.settings().mesa.clone()).or_else(Checkout::named_by_environment)
    }

    pub(super) fn open_checkout(&self) {
        let opened = self.mesa_folder().map(|folder| Checkout::open(&folder)).transpose();
        let checkout = opened.unwrap_or_else(|mistake| {
            self.tell(MessageType::WARNING, format!("nir-lsp goes on without your Mesa: {mistake}"));
            None
        });
        *lock(&self.checkout) = checkout.map(Arc::new);
    }
}

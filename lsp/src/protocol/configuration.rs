//! Getting the settings from the client, which may send them, or only say that they changed.

use std::sync::Arc;

use lsp_types::notification::{DidChangeConfiguration, Notification};
use lsp_types::{ConfigurationItem, MessageType, Registration};
use serde_json::{Value, json};

use super::session::Session;
use crate::settings::{SECTION, Settings};

impl Session {
    /// Some clients tell of changes only a server that has asked for that.
    pub(super) async fn register_for_settings(&self) {
        if self.abilities().registers_for_settings {
            let method = DidChangeConfiguration::METHOD;
            let register_options = Some(json!({ "section": SECTION }));
            let registration = Registration { id: method.into(), method: method.into(), register_options };
            _ = self.client.register_capability(vec![registration]).await;
        }
    }

    pub(super) async fn settings_changed(self: &Arc<Self>, sent: &Value) {
        if Settings::are_in(sent) { self.configure(sent) } else { self.pull_settings().await }
    }

    pub(super) async fn pull_settings(self: &Arc<Self>) {
        if !self.abilities().configuration {
            return;
        }
        let section = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
        match self.client.configuration(vec![section]).await.unwrap_or_default().first() {
            None | Some(Value::Null) => {}
            Some(Value::Object(none)) if none.is_empty() => {
                self.configure(self.initial_settings.get().unwrap_or(&Value::Null))
            }
            Some(settings) => self.configure(settings),
        }
    }

    /// Takes new settings, unless they have a mistake, which the user is told.
    pub(super) fn configure(self: &Arc<Self>, json: &Value) {
        match Settings::from_json(json) {
            Ok(settings) => {
                let earlier = std::mem::replace(&mut *self.settings(), settings.clone().into());
                if earlier.mesa != settings.mesa {
                    drop(self.follow_checkout());
                }
                if *earlier != settings {
                    self.refresh_decorations();
                }
            }
            Err(mistake) => self.tell(MessageType::WARNING, format!("nir-lsp keeps its earlier settings: {mistake}")),
        }
    }
}

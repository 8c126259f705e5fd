//! What a user can set in an editor, under the key `nir`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nir_amd::Generation;
use serde::Deserialize;
use serde_json::Value;

use crate::targets::{self, ANY_AMD};

pub(crate) const SECTION: &str = "nir";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    /// What `--option` sets on the command line.
    pub(crate) pass_options: nir_passes::Options,
    pub(crate) inlay_hints: InlayHints,
    /// The targets whose code a hover on an instruction shows.
    pub(crate) hover_targets: Vec<&'static str>,
    amd_target: Option<Generation>,
    /// A checkout or its build folder.
    pub(crate) mesa: Option<PathBuf>,
    /// What `--call` and `--compiler-option` set on the command line.
    pub(crate) mesa_calls: Vec<String>,
    pub(crate) mesa_options: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct InlayHints {
    pub(crate) use_counts: bool,
    pub(crate) divergence: bool,
    pub(crate) live_values: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    pass_options: BTreeMap<String, Value>,
    inlay_hints: InlayHints,
    hover: WrittenHover,
    amd_target: Option<String>,
    mesa: Option<PathBuf>,
    mesa_calls: Vec<String>,
    mesa_options: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenHover {
    machine_code: Vec<String>,
}

impl Settings {
    /// Whether `json` says anything of our settings. A client may send none, or only those of other servers.
    pub(crate) fn are_in(json: &Value) -> bool {
        [SECTION, "passOptions", "inlayHints", "hover", "mesaOptions"].iter().any(|&key| json[key].is_object())
            || ["amdTarget", "mesa"].iter().any(|&key| json[key].is_string())
            || json["mesaCalls"].is_array()
    }

    /// What "AMD code" is for when the dump does not tell.
    pub(crate) fn amd_target(&self) -> Generation {
        self.amd_target.unwrap_or(Generation::Rdna2)
    }

    /// Reads the `nir` section, or an object that holds it. What is missing has its default.
    pub(crate) fn from_json(json: &Value) -> Result<Self, String> {
        let section = json.get(SECTION).unwrap_or(json);
        let written = Option::<Written>::deserialize(section).map_err(|error| error.to_string())?.unwrap_or_default();
        let mut settings = Self { inlay_hints: written.inlay_hints, ..Self::default() };
        settings.mesa = written.mesa.filter(|folder| !folder.as_os_str().is_empty());
        let as_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        if let Some(code) = written.mesa_calls.iter().find(|code| !code.contains('(')) {
            return Err(format!("`mesaCalls` has `{code}`, which is no call. Write it as `{code}(nir)`"));
        }
        settings.mesa_calls = written.mesa_calls;
        settings.mesa_options =
            written.mesa_options.into_iter().map(|(field, value)| (field, as_text(value))).collect();
        for (name, value) in written.pass_options {
            settings.pass_options.set(&name, &as_text(value)).map_err(|error| error.to_string())?;
        }
        for name in written.hover.machine_code {
            let found = if name == ANY_AMD { Ok(ANY_AMD) } else { targets::find(&name).map(|target| target.name()) };
            settings.hover_targets.push(found.map_err(|known| format!("there is no target `{name}`: {known}"))?);
        }
        if let Some(name) = written.amd_target {
            let known = Generation::ALL.map(Generation::name).join(", ");
            let mistake = || format!("`amdTarget` is `{name}`, and not one of {known}");
            settings.amd_target = Some(Generation::named(&name).ok_or_else(mistake)?);
        }
        Ok(settings)
    }
}

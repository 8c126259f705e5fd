//! The `key: value` lines at the top of a shader.

mod value;

use smol_str::SmolStr;

use self::value::Value;
pub use self::value::Value as HeaderValue;
use crate::Stage;
use crate::attribute::{AttributeError, Decoded, FloatMode, FloatModeLayout, parse_number};
use crate::ops::{HeaderKey, Release, Releases};

/// Each value is decoded once. Every line keeps its text, so that those of a newer Mesa survive every pass.
#[derive(Clone, Debug, Default)]
pub struct Header {
    entries: Vec<Entry>,
    /// Those that could have printed the shader's text, if there was one.
    pub(crate) releases: Option<Releases>,
}

#[derive(Clone, Debug)]
struct Entry {
    written_key: SmolStr,
    written_value: SmolStr,
    /// `None` if no known release has it.
    key: Option<HeaderKey>,
    /// `None` if it is not understood.
    value: Option<Value>,
}

impl Header {
    pub(crate) fn printed_by(releases: Releases) -> Self {
        Self { entries: Vec::new(), releases: Some(releases) }
    }

    /// Adds a line. If the key is known and the value doesn't suit it, gives what the value should be.
    pub(crate) fn push(&mut self, written_key: &str, written_value: &str) -> Result<(), &'static str> {
        let key = HeaderKey::from_spelling(written_key);
        let value = key.and_then(|key| Value::decode(key.form(), written_value));
        let malformed = key.filter(|_| value.is_none());
        self.entries.push(Entry { written_key: written_key.into(), written_value: written_value.into(), key, value });
        malformed.map_or(Ok(()), |key| Err(value::noun(key.form())))
    }

    /// Makes it the header of a compute shader with workgroups of that size. All else stays.
    pub fn make_compute(&mut self, [x, y, z]: [u32; 3]) {
        self.entries.retain(|entry| !matches!(entry.key, Some(HeaderKey::shader | HeaderKey::workgroup_size)));
        _ = self.push("shader", "MESA_SHADER_COMPUTE");
        _ = self.push("workgroup_size", &format!("{x}, {y}, {z}"));
        self.entries.rotate_right(2);
    }

    /// Each line's key and value, as written.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|entry| (entry.written_key.as_str(), entry.written_value.as_str()))
    }

    /// Each line's key and value as written, and the value printed from its decoded form if it is understood.
    pub fn respelled(&self) -> impl Iterator<Item = (&str, &str, Option<String>)> {
        let values = self.entries.iter().map(|entry| entry.value.as_ref().map(Value::to_string));
        self.lines().zip(values).map(|((key, written), respelled)| (key, written, respelled))
    }

    /// Each line's key and value, or its text if it is not understood.
    pub fn values(&self) -> impl Iterator<Item = Result<(HeaderKey, &HeaderValue), String>> {
        let text = |entry: &Entry| format!("{}: {}", entry.written_key, entry.written_value);
        self.entries.iter().map(move |entry| entry.key.zip(entry.value.as_ref()).ok_or_else(|| text(entry)))
    }

    fn entry(&self, key: HeaderKey) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == Some(key))
    }

    fn read<T>(&self, key: HeaderKey, convert: impl FnOnce(&Value) -> Option<T>) -> Decoded<T> {
        let Some(entry) = self.entry(key) else { return Decoded::Absent(key.name()) };
        match entry.value.as_ref().and_then(convert) {
            Some(value) => Decoded::Known(value),
            None => Decoded::NotUnderstood(format!("{}: {}", entry.written_key, entry.written_value).into()),
        }
    }

    pub fn has(&self, key: HeaderKey) -> bool {
        self.entry(key).is_some()
    }

    /// A number, such as `shared_size`. Newer releases leave most out when they are 0.
    pub fn count(&self, key: HeaderKey) -> Decoded<u32> {
        self.read(key, Value::count)
    }

    /// A boolean, such as `uses_discard`. Newer releases leave it out when it is false.
    pub fn flag(&self, key: HeaderKey) -> Decoded<bool> {
        self.read(key, Value::flag)
    }

    /// A set of small numbers, such as `inputs_read` or `system_values_read`, a bit each. It is left out when empty.
    pub fn bits(&self, key: HeaderKey) -> Decoded<u128> {
        self.read(key, Value::bits)
    }

    pub fn stage(&self) -> Option<Stage> {
        self.read(HeaderKey::shader, Value::stage).known()
    }

    /// The stage that reads this one's outputs, if the header names it.
    pub fn next_stage(&self) -> Option<Stage> {
        self.read(HeaderKey::next_stage, Value::stage).known()
    }

    /// `None` if the header doesn't give it, or says that it varies.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.read(HeaderKey::workgroup_size, Value::fixed_size).known()
    }

    /// `float_controls_execution_mode`. A header without it demands nothing.
    ///
    /// The text doesn't name its release, so its spelling must tell where the flags are. A header of 25.3 looks like one
    /// of 26.0, and is read so where its bits make sense. One that is too short to be dated is read as 23.3.
    pub fn float_mode(&self) -> Result<FloatMode, AttributeError> {
        use FloatModeLayout::*;
        /// Before 23.3 there were only 16 flags.
        const OLD_DIGITS: usize = 4;
        let is_since_24_1 = self.releases.is_some_and(|releases| releases.first >= Release(24, 1));
        let decode = |value: &Value| {
            let layouts: &[_] = if matches!(value, Value::Hex { digits: OLD_DIGITS, .. }) {
                &[Before23_3]
            } else if self.has(HeaderKey::min_subgroup_size) || self.has(HeaderKey::max_subgroup_size) {
                &[Since26_0, Since24_1]
            } else if self.has(HeaderKey::source_blake3) || self.has(HeaderKey::source_sha1) && is_since_24_1 {
                &[Since24_1]
            } else {
                &[Since23_3]
            };
            let bits = u64::try_from(value.bits()?).ok()?;
            layouts.iter().find_map(|&layout| FloatMode::decode(bits, layout))
        };
        self.read(HeaderKey::float_controls_execution_mode, decode).or_if_absent(FloatMode::default())
    }
}

/// The header as text, for outside callers. `clippy.toml` keeps these out of our own code.
#[allow(clippy::disallowed_methods)]
impl Header {
    /// Older releases write `-` where newer ones write `_`, so `key` stands for both.
    pub fn get(&self, key: &str) -> Option<&str> {
        let same = |written: &str| written.bytes().map(|byte| if byte == b'-' { b'_' } else { byte }).eq(key.bytes());
        self.lines().find(|(written, _)| same(written)).map(|(_, value)| value)
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        parse_number(self.get(key)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::attribute::BitSizes;

    fn header(text: &str) -> Header {
        let stage = if text.starts_with("shader") { "" } else { "shader: MESA_SHADER_COMPUTE\n" };
        crate::Source::parse(&format!("{stage}{text}\n")).unwrap().shader().header.clone()
    }

    #[test]
    fn every_form_prints_from_its_value() {
        let header = header(
            "shader: MESA_SHADER_MESH\nname: a: b\nnext_stage: 4\nworkgroup-size: 8, 8, 1 (variable)\nray queries: 1\n\
             inputs_read: 0,15-17,63\nsystem_values_read: 0x00000001'00000000'00000840\nbit_sizes_int: 0x21\n\
             uses_end_primitive: 1\nccw: true\nxfb_stride: {4, 0, 0, 0}\nsource_sha1: {0x0000000a, 0xffffffff}\n\
             primitive_type: LINES\ncolor0_interp: INTERP_MODE_FLAT",
        );
        for (key, written, respelled) in header.respelled() {
            assert_eq!(respelled.as_deref(), Some(written), "{key}");
        }
        assert_eq!(header.bits(HeaderKey::inputs_read), Decoded::Known(1 | 0b111 << 15 | 1 << 63));
        assert_eq!(header.bits(HeaderKey::system_values_read), Decoded::Known(1 << 64 | 0x840));
        assert_eq!((header.stage(), header.workgroup_size()), (Some(Stage::Mesh), None));
    }

    #[test]
    fn a_value_is_known_absent_or_not_understood() {
        let header = header("shared-size: 64\nscratch: 1o");
        assert_eq!(header.count(HeaderKey::shared_size), Decoded::Known(64));
        assert_eq!(header.count(HeaderKey::constants), Decoded::Absent("constants"));
        assert_eq!(header.count(HeaderKey::scratch), Decoded::NotUnderstood("scratch: 1o".into()));
    }

    #[test]
    fn each_release_has_its_own_float_flags() {
        let expected =
            FloatMode { flushes_denormals: BitSizes::F32, rounds_toward_zero: BitSizes::F16, ..Default::default() };
        for text in [
            "0x1010",
            "0x00040010\nsource_sha1: {0x0}\nsubgroup_size: 0",
            "0x00040010",
            "0x00042000\nsource_sha1: {0x0}\nsubgroup_size: 0\nimpl main {\n32 %0 = @load_subgroup_id\n}",
            "0x00042000\nsource_blake3: {0x0}\nsubgroup_size: 0",
            "0x00042000\nmin_subgroup_size: 64",
            "0x00000210\nmin_subgroup_size: 64",
        ] {
            assert_eq!(header(&format!("float_controls_execution_mode: {text}")).float_mode(), Ok(expected), "{text}");
        }
        assert!(header("float_controls_execution_mode: 0x80000000").float_mode().is_err());
    }
}

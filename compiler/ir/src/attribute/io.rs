//! What an input or output means to the API: `io location=VARYING_SLOT_POS slots=1`, and `xfb(…)`.

use smallvec::SmallVec;

use super::{Attribute, Location, parse_number};
use crate::ops::IndexValue;

words! {
    /// How a fragment input is interpolated.
    InterpMode "an interpolation mode" numbered {
        None "INTERP_MODE_NONE" "Not specified: smooth, or as the shade model says for legacy colours."
        Smooth "INTERP_MODE_SMOOTH" "With perspective correction."
        Flat "INTERP_MODE_FLAT" "Not at all: the provoking vertex gives the value."
        NoPerspective "INTERP_MODE_NOPERSPECTIVE" "Linearly in screen space."
        Explicit "INTERP_MODE_EXPLICIT" "By the shader, from each vertex's value."
        Color "INTERP_MODE_COLOR" "As the shade model says."
    }
}

flags! {
    /// The words after an `io location`.
    IoFlags "I/O flags", none "" {
        PER_PRIMITIVE = 0, "per_primitive" "There is one value for the whole primitive."
        EXPLICIT_STRICT = 1, "explicit_strict" "The vertices must come in the API's order."
        DUAL_SOURCE = 2, "dualsrc" "The second colour of dual-source blending."
        FB_FETCH = 3, "fbfetch" "Reading the output gives what is in the framebuffer."
        FB_FETCH_COHERENT = 4, "coherent" "That read sees all earlier primitives."
        PER_VIEW = 5, "perview" "Each view has its own value."
        MEDIUM_PRECISION = 6, "mediump" "16 bits of precision are enough."
        HIGH_16_BITS = 7, "high_16bits" "The value is the high half of each component."
        HIGH_DVEC2 = 8, "high_dvec2" "The value is the second half of a `dvec3` or `dvec4` attribute."
        INVARIANT = 9, "invariant" "Every shader that computes it in the same way must give the same bits."
        NO_VARYING = 10, "no_varying" "The next stage doesn't read it."
        NO_SYSVAL_OUTPUT = 11, "no_sysval_output" "The fixed-function hardware doesn't read it."
        NO_VALIDATE = 12, "no_validate" "The driver uses these fields in its own way, so they are not checked."
        NO_SIGNED_ZERO = 13, "no_signed_zero" "The sign of a zero doesn't matter."
    }
}

impl IoFlags {
    /// The flags that a consumer may ignore.
    pub const HINTS: Self = Self::MEDIUM_PRECISION
        .union(Self::INVARIANT)
        .union(Self::NO_VARYING)
        .union(Self::NO_SYSVAL_OUTPUT)
        .union(Self::NO_VALIDATE)
        .union(Self::NO_SIGNED_ZERO);
    /// Those that are printed after the streams.
    const LAST: Self = Self::NO_VALIDATE.union(Self::NO_SIGNED_ZERO);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IoSemantics {
    pub location: Location,
    /// How many slots an indirect access may reach.
    pub slots: u8,
    pub flags: IoFlags,
    /// For a geometry shader's store, the stream of each component.
    pub streams: Option<[u8; 4]>,
}

impl IoSemantics {
    pub fn new(location: Location, slots: u8) -> Self {
        Self { location, slots, flags: IoFlags::empty(), streams: None }
    }
}

impl Attribute for IoSemantics {
    const WORDS: &'static [IndexValue] = IoFlags::WORDS.split_at(1).1;
    const NOUN: &'static str = "`location=`, `slots=` and flags";

    fn decode(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace().peekable();
        let location = Location::decode(words.next()?.strip_prefix("location=")?)?;
        // Mesa always counts the slots. A location that is written by itself is one slot.
        let slots = words
            .next_if(|word| word.starts_with("slots="))
            .map_or(Some(1), |word| parse_number(&word["slots=".len()..]))?;
        let mut io = Self::new(location, slots);
        while let Some(word) = words.next() {
            if let Some(x) = word.strip_prefix("gs_streams(x=") {
                let y = words.next()?.strip_prefix("y=")?;
                let z = words.next()?.strip_prefix("z=")?;
                let w = words.next()?.strip_prefix("w=")?.strip_suffix(')')?;
                io.streams = Some([parse_number(x)?, parse_number(y)?, parse_number(z)?, parse_number(w)?]);
            } else {
                io.flags |= IoFlags::from_word(word)?;
            }
        }
        Some(io)
    }

    fn spell(&self) -> String {
        let start = format!("location={} slots={}", self.location, self.slots);
        let streams = self.streams.map(|[x, y, z, w]| format!("gs_streams(x={x} y={y} z={z} w={w})"));
        let mut words = vec![start.as_str()];
        words.extend((self.flags - IoFlags::LAST).words());
        words.extend(streams.as_deref());
        words.extend((self.flags & IoFlags::LAST).words());
        words.join(" ")
    }
}

/// Where transform feedback writes some neighbouring components of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct XfbOutput {
    pub first_component: u8,
    pub last_component: u8,
    pub buffer: u8,
    /// In bytes.
    pub offset: u16,
}

/// Empty if nothing is captured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Xfb(pub SmallVec<[XfbOutput; 2]>);

impl XfbOutput {
    fn decode(text: &str) -> Option<Self> {
        let [components, buffer, offset] = text.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let (first, last) = match components.strip_prefix("component=") {
            Some(only) => (only, only),
            None => components.strip_prefix("components=")?.split_once("..")?,
        };
        Some(Self {
            first_component: parse_number(first)?,
            last_component: parse_number(last)?,
            buffer: parse_number(buffer.strip_prefix("buffer=")?)?,
            offset: parse_number(offset.strip_prefix("offset=")?)?,
        })
    }

    fn spell(&self) -> String {
        let Self { first_component: first, last_component: last, buffer, offset } = self;
        let components =
            if first == last { format!("component={first}") } else { format!("components={first}..{last}") };
        format!("{components} buffer={buffer} offset={offset}")
    }
}

impl Attribute for Xfb {
    const NOUN: &'static str = "`(component=N buffer=N offset=N)`, or `()`";

    fn decode(text: &str) -> Option<Self> {
        let outputs = text.strip_prefix('(')?.strip_suffix(')')?;
        outputs.split_terminator(',').map(XfbOutput::decode).collect::<Option<_>>().map(Self)
    }

    fn spell(&self) -> String {
        format!("({})", self.0.iter().map(XfbOutput::spell).collect::<Vec<_>>().join(", "))
    }

    fn is_neutral(&self) -> bool {
        self.0.is_empty()
    }
}

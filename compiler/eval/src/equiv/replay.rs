//! A description of one run's inputs, from which the run can be done again.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// One run's inputs: a seed, and the values that do not follow from it. As text it is one opaque word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replay {
    pub(super) seed: u32,
    pub(super) scale: Scale,
    /// By the input's fingerprint.
    pub(super) pinned: BTreeMap<u64, u64>,
}

/// How much work a run's inputs may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    /// Integers of any size. Large ones make long loops, so the run is soon given up.
    Free,
    /// Tiny integers.
    Tame,
    /// Tiny integers and as few threads as will do, for a shader whose loops are long on any input.
    Sparse,
}

const SCALES: [(Scale, char); 3] = [(Scale::Free, 'f'), (Scale::Tame, 't'), (Scale::Sparse, 's')];

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not the description of a run")]
pub struct NotAReplay;

impl Replay {
    /// The generated inputs of the run with that number, counting from 1.
    pub fn of_run(number: u32) -> Self {
        let seed = number.saturating_sub(1);
        Self { seed, scale: if seed == 0 { Scale::Tame } else { Scale::Free }, pinned: BTreeMap::new() }
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = SCALES[self.scale as usize].1;
        write!(f, "{letter}{}", self.seed)?;
        self.pinned.iter().try_for_each(|(input, value)| write!(f, ".{input:x}-{value:x}"))
    }
}

impl FromStr for Replay {
    type Err = NotAReplay;

    fn from_str(text: &str) -> Result<Self, NotAReplay> {
        let pin = |text: &str| {
            let (input, value) = text.split_once('-')?;
            u64::from_str_radix(input, 16).ok().zip(u64::from_str_radix(value, 16).ok())
        };
        let parse = || {
            let (scale, rest) = SCALES.iter().find_map(|&(scale, letter)| Some((scale, text.strip_prefix(letter)?)))?;
            let mut parts = rest.split('.');
            let seed = parts.next()?.parse().ok()?;
            Some(Self { seed, scale, pinned: parts.map(pin).collect::<Option<_>>()? })
        };
        parse().ok_or(NotAReplay)
    }
}

#[test]
fn a_replay_reads_as_it_prints() {
    for (scale, _) in SCALES {
        let replay = Replay { seed: 7, scale, pinned: [(u64::MAX, 0), (3, 0x8000_0000)].into() };
        assert_eq!(replay.to_string().parse(), Ok(replay));
    }
    assert!(["", "7", "f", "f1.", "f1.2", "f1.2-x", "é"].iter().all(|text| text.parse::<Replay>().is_err()));
}

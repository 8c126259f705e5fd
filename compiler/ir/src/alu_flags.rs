//! The flags of an ALU instruction, and the comment that carries most of them: `// exact, preserve:inf,nan`.

bitflags::bitflags! {
    /// What limits, or allows, rewrites of an ALU instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AluFlags: u8 {
        const NO_SIGNED_WRAP = 1;
        const NO_UNSIGNED_WRAP = 1 << 1;
        const NO_CONTRACT = 1 << 2;
        const NO_REASSOC = 1 << 3;
        const NO_TRANSFORM = 1 << 4;
        const PRESERVE_SIGNED_ZERO = 1 << 5;
        const PRESERVE_INF = 1 << 6;
        const PRESERVE_NAN = 1 << 7;

        /// `fadd!` or `// exact`.
        const EXACT = Self::NO_CONTRACT.bits() | Self::NO_REASSOC.bits() | Self::NO_TRANSFORM.bits();
        /// The promises, which a rewrite may drop. All other flags are demands, which it must keep.
        const NO_WRAP = Self::NO_SIGNED_WRAP.bits() | Self::NO_UNSIGNED_WRAP.bits();
    }
}

/// `exact` is first, so that it is written in place of its parts.
const WORDS: [(&str, AluFlags); 4] = [
    ("exact", AluFlags::EXACT),
    ("no-contract", AluFlags::NO_CONTRACT),
    ("no-reassoc", AluFlags::NO_REASSOC),
    ("no-transform", AluFlags::NO_TRANSFORM),
];

const PRESERVED: [(&str, AluFlags); 3] =
    [("sz", AluFlags::PRESERVE_SIGNED_ZERO), ("inf", AluFlags::PRESERVE_INF), ("nan", AluFlags::PRESERVE_NAN)];

impl AluFlags {
    /// The flags that a comment gives, and its other parts.
    pub(crate) fn from_comment(comment: &str) -> (Self, Vec<&str>) {
        let lookup =
            |table: &[(&str, Self)], word: &str| table.iter().find(|(known, _)| *known == word).map(|(_, flag)| *flag);
        let (mut flags, mut others) = (Self::empty(), Vec::new());
        for part in comment.split(", ").flat_map(|part| part.split("//")).map(str::trim) {
            let preserved = |list: &str| list.split(',').map(|word| lookup(&PRESERVED, word)).collect::<Vec<_>>();
            let found = part.strip_prefix("preserve:").map_or_else(|| vec![lookup(&WORDS, part)], preserved);
            flags.extend(found.iter().flatten().copied());
            others.extend(found.contains(&None).then_some(part));
        }
        (flags, others)
    }

    pub(crate) fn to_comment(mut self, others: &[&str]) -> String {
        let mut take = |&(word, flag): &(&'static str, Self)| {
            let is_set = self.contains(flag);
            self -= if is_set { flag } else { Self::empty() };
            is_set.then_some(word)
        };
        let mut parts: Vec<String> = WORDS.iter().filter_map(&mut take).map(String::from).collect();
        let preserved: Vec<&str> = PRESERVED.iter().filter_map(take).collect();
        parts.extend((!preserved.is_empty()).then(|| format!("preserve:{}", preserved.join(","))));
        parts.extend(others.iter().map(|&other| other.to_owned()));
        parts.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_reads_as_it_prints() {
        for comment in ["exact, preserve:inf,nan", "no-contract", "preserve:sz, a note, and more"] {
            let (flags, others) = AluFlags::from_comment(comment);
            assert!(!flags.is_empty());
            assert_eq!(flags.to_comment(&others), comment);
        }
    }
}

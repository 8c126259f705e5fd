//! What ACO prints after a shader. Any line may have a logger's prefix.

/// The registers of the `p_startpgm` line: `s2: %24:s[0-1],  s1: %25:s[2],  v1: %30:v[0] = p_startpgm`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StartRegisters {
    pub scalars: u32,
    pub vectors: u32,
    /// Whether the first argument is a 64-bit address, as that of the rings is.
    pub starts_with_pair: bool,
}

/// What stands left of the first `= p_startpgm`, on its line.
pub(crate) fn arguments(log: &str) -> Option<&str> {
    log.split_once(" = p_startpgm")?.0.rsplit('\n').next()
}

pub(crate) fn start_registers(log: &str) -> Option<StartRegisters> {
    let definitions = arguments(log)?;
    let mut registers = StartRegisters::default();
    for (position, definition) in definitions.split(',').enumerate() {
        let class = definition.rsplit_once(": %")?.0.split_whitespace().next_back()?;
        let (file, size) = class.split_at_checked(1)?;
        let size: u8 = size.parse().ok()?;
        registers.starts_with_pair |= position == 0 && size == 2;
        let count = if file == "s" { &mut registers.scalars } else { &mut registers.vectors };
        *count = count.checked_add(size.into())?;
    }
    Some(registers)
}

/// The bytes of the rows such as `[000032] b14b69dc 4cb05ec1` under `/* constant data */`, as far as none is missing.
pub(crate) fn constant_data(log: &str) -> Option<Vec<u8>> {
    let (_, rows) = log.split_once("/* constant data */")?;
    let mut bytes = Vec::new();
    for row in rows.lines().skip(1) {
        let Some((_, words)) = row.split_once(&format!("[{:06}]", bytes.len())) else { break };
        for word in words.split_whitespace() {
            // A shorter one was cut off.
            let Some(word) = u32::from_str_radix(word, 16).ok().filter(|_| word.len() == 8) else { return Some(bytes) };
            bytes.extend(word.to_le_bytes());
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_are_counted_behind_a_prefix() {
        let log = "BB0\nE: \t s2: %24:s[0-1],  s1: %25:s[2],  v1: %30:v[0] = p_startpgm\n";
        assert_eq!(start_registers(log), Some(StartRegisters { scalars: 3, vectors: 1, starts_with_pair: true }));
        assert_eq!(start_registers("... = p_startpgm"), None);
    }

    #[test]
    fn constant_data_ends_where_a_row_or_a_digit_is_missing() {
        let data = |rows: &str| constant_data(&format!("> /* constant data */\n{rows}")).unwrap();
        assert_eq!(data("> [000000]  04030201\n> [000004] 00000005\n"), [1, 2, 3, 4, 5, 0, 0, 0]);
        assert_eq!(data("[000000] 04030201\n[000008] 00000005\n"), [1, 2, 3, 4]);
        assert_eq!(data("[000000] 04030201 0000"), [1, 2, 3, 4]);
    }
}

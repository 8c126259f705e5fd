//! The subgroup sizes of the header. Every release that prints them checks them.

use super::{Checked, Problem};
use crate::ops::HeaderKey::{api_subgroup_size, max_subgroup_size, min_subgroup_size};
use crate::{Code, Header, Place};

const LARGEST_SUBGROUP: u32 = 128;

pub(super) fn check_subgroup_sizes(header: &Header) -> Checked {
    let mut previous = None;
    for key in [min_subgroup_size, max_subgroup_size, api_subgroup_size] {
        let Some(size) = header.count(key).known() else { continue };
        let is_of_the_api = key == api_subgroup_size;
        let message = match previous.replace((key, size)) {
            // The API demands no size.
            _ if is_of_the_api && size == 0 => continue,
            _ if !size.is_power_of_two() => format!("`{key}` must be a power of two, not {size}"),
            _ if size > LARGEST_SUBGROUP && !is_of_the_api => format!("`{key}` cannot be above {LARGEST_SUBGROUP}"),
            Some((lower, bound)) if size < bound => format!("`{key}` cannot be below `{lower}`, which is {bound}"),
            _ => continue,
        };
        return Err(Problem::new(Code::Header, Place::Header(key), message));
    }
    Ok(())
}

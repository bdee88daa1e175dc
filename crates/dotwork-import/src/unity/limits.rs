//! The sizes past which a Unity file is refused. Below them, cost is linear.

use dotwork_authoring::SourceErrorKind;

use super::node::{ImportFault, YamlNode, YamlPosition};

/// Levels of maps and lists within one object, and steps in one override's path.
pub(super) const MAX_FIELD_DEPTH: usize = 48;

/// The weight of all prefab instances, at every level of nesting.
const MAX_INSTANCE_BYTES: usize = 2 << 30;

/// The weight of list elements that overrides add, and of managed objects used more than once.
const MAX_REPEATED_BYTES: usize = 128 << 20;

/// Of that, small files get only this much, and some more for each byte that has been read.
const FREE_REPEATED_BYTES: usize = 16 << 20;
const REPEATED_BYTES_PER_BYTE: usize = 128;

/// The weight of the copies that are made of components with no counterpart. A particle system has
/// thousands of fields, so past this only the names of such components are kept.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// What one import has used of its limits on data that no file's size accounts for.
#[derive(Default)]
pub(super) struct Budget {
    pub bytes_read: usize,
    instances: usize,
    repeats: usize,
    kept: usize,
}

impl Budget {
    /// Whether there is room for one more copy of a component that has no counterpart.
    pub fn may_keep(&mut self, body: &YamlNode) -> bool {
        self.kept <= MAX_KEPT_BYTES && spend(&mut self.kept, body.weight(), MAX_KEPT_BYTES).is_ok()
    }

    pub fn spend_on_instance(
        &mut self,
        weight: usize,
        place: YamlPosition,
    ) -> Result<(), ImportFault> {
        let remedy = "split the scene into subscenes, or spawn the instances at run time";
        spend(&mut self.instances, weight, MAX_INSTANCE_BYTES).map_err(|limit| {
            place.fault(SourceErrorKind::Limit, format!("prefabs expand {limit}"), remedy)
        })
    }

    pub fn spend_on_repeats(
        &mut self,
        weight: usize,
        place: YamlPosition,
    ) -> Result<(), ImportFault> {
        let earned = self.bytes_read.saturating_mul(REPEATED_BYTES_PER_BYTE);
        let limit = earned.saturating_add(FREE_REPEATED_BYTES).min(MAX_REPEATED_BYTES);
        spend(&mut self.repeats, weight, limit).map_err(|limit| {
            let cause =
                format!("resized lists and shared `[SerializeReference]` objects grow {limit}");
            place.fault(
                SourceErrorKind::Limit,
                cause,
                "check this value, or move the data to an asset",
            )
        })
    }
}

fn spend(used: &mut usize, weight: usize, limit: usize) -> Result<(), String> {
    *used = used.saturating_add(weight);
    if *used <= limit { Ok(()) } else { Err(format!("past the limit of {} MiB", limit >> 20)) }
}

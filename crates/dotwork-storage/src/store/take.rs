//! Removes components and hands their values to the caller, where an ordinary removal would drop
//! them.

use std::mem::MaybeUninit;
use std::ptr;

use super::{Store, TypeSet};
use crate::panics::HeldPanic;
use crate::{Bundle, Entity, Error};

#[doc(hidden)]
impl Store {
    /// Checks that the entity has all the types. The error names the first that it lacks.
    pub fn require_types(&self, entity: Entity, types: TypeSet) -> Result<(), Error> {
        let archetype = self.archetype_of(entity).ok_or(Error::NoSuchEntity(entity))?;
        match self.graph.types_of(types).iter().find(|&&id| !archetype.contains(id)) {
            Some(&missing) => Err(self.missing_id(entity, missing)),
            None => Ok(()),
        }
    }

    /// Removes the bundle's types and gives their values. If the entity lacks one, nothing changes.
    #[track_caller]
    pub fn take<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let (set, mut bundle) = (self.bundle_set::<B>(), MaybeUninit::<B>::uninit());
        self.require_types(entity, set)?;
        let (at, mut types) = (self.locate(entity)?, self.graph.types_of(set).iter());
        // SAFETY: the addresses come in the order of the bundle's set, so each has room for a value of
        // the next type. The entity's row holds one (ROWS), since a bundle's types are per-entity.
        unsafe {
            B::addresses(bundle.as_mut_ptr(), &mut |target| {
                let component = types.next().expect("a bundle's set has an id for each type");
                let table = self.registry.table(*component);
                let source = table.block(at.chunk).row(at.row, table.size);
                ptr::copy_nonoverlapping(source, target, table.size);
            });
        }
        self.remove_without_dropping(entity, set);
        // SAFETY: each of the bundle's values has been copied in, and the store has given them up.
        Ok(unsafe { bundle.assume_init() })
    }

    /// Removes the types in the usual way, but with their destructors switched off meanwhile. A
    /// removal drops only this entity's values, so no other value is leaked.
    fn remove_without_dropping(&mut self, entity: Entity, set: TypeSet) {
        self.allow_drops(set, false);
        // A chunk component's `Default` or `Drop` can panic here. The caller's copies are then
        // forgotten, so whether or not the entity has moved, nothing is dropped twice.
        let mut panic = HeldPanic::default();
        panic.guard(|| self.remove(entity, set));
        self.allow_drops(set, true);
        panic.release();
    }

    fn allow_drops(&mut self, set: TypeSet, allowed: bool) {
        for &component in self.graph.types_of(set) {
            let table = self.registry.table_mut(component);
            table.needs_drop = allowed && table.info.ops.drop.is_some();
        }
    }
}

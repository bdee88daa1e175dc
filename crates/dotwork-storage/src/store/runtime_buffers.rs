//! Access to one entity's buffer of a type defined at run time.

use super::Store;
use crate::{ComponentId, Entity, Error, RuntimeBuffer};

/// # Buffers defined at run time
impl Store {
    /// The entity's buffer of a type defined at run time.
    pub fn runtime_buffer(
        &self,
        entity: Entity,
        component: ComponentId,
    ) -> Result<&RuntimeBuffer, Error> {
        self.info(component).require_runtime_element()?;
        let value = self.address(self.locate(entity)?, component);
        let value = value.ok_or_else(|| self.missing_id(entity, component))?;
        // SAFETY: a buffer in use (TYPES, ROWS), which nothing writes while `self` is borrowed.
        Ok(unsafe { &*value.cast() })
    }

    /// As [`runtime_buffer`](Self::runtime_buffer), for writing. This counts as a change.
    pub fn runtime_buffer_mut(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> Result<&mut RuntimeBuffer, Error> {
        self.info(component).require_runtime_element()?;
        let value = self.address_for_writing(self.locate(entity)?, component, false);
        let value = value.ok_or_else(|| self.missing_id(entity, component))?;
        // SAFETY: a buffer in use (TYPES, ROWS), and `&mut self` excludes other views.
        Ok(unsafe { &mut *value.cast() })
    }
}

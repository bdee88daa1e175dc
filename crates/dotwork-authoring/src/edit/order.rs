//! Puts an edited scene's objects back in depth-first order, when somebody is to see them.

use std::sync::{Mutex, OnceLock, PoisonError};

use dotwork_storage::ColdSort;

use crate::expand::arranged;
use crate::{Object, Scene};

/// A scene that edits leave in any order, and that is in order whenever it is shown.
///
/// Exactly one of the two fields has it.
#[derive(Debug)]
pub(super) struct LazyScene {
    shown: OnceLock<Scene>,
    edited: Mutex<Option<Scene>>,
}

impl LazyScene {
    pub(super) fn new(scene: Scene) -> Self {
        Self { shown: scene.into(), edited: Mutex::new(None) }
    }

    pub(super) fn in_order(&self) -> &Scene {
        self.shown.get_or_init(|| {
            let edited = self.edited.lock().unwrap_or_else(PoisonError::into_inner).take();
            let mut scene = edited.expect("a scene that is not shown is being edited");
            scene.put_in_order();
            scene
        })
    }

    pub(super) fn in_any_order(&mut self) -> &mut Scene {
        let edited = self.edited.get_mut().unwrap_or_else(PoisonError::into_inner);
        edited
            .get_or_insert_with(|| self.shown.take().expect("a scene that is not edited is shown"))
    }
}

impl Scene {
    pub(super) fn put_in_order(&mut self) {
        if std::mem::replace(&mut self.is_in_order, true) {
            return;
        }
        let mut roots: Vec<&Object> = self.roots().collect();
        roots.cold_sort_by_key(|root| root.origin.listed);
        let roots = arranged(&roots, |root| root.origin.sibling_index);
        let mut pending: Vec<usize> =
            roots.iter().rev().map(|root| self.indices[&root.id]).collect();
        let (mut places, mut next) = (vec![0; self.objects.len()], 0);
        while let Some(index) = pending.pop() {
            places[index] = next;
            next += 1;
            pending.extend(self.objects[index].children.iter().rev().map(|id| self.indices[id]));
        }

        self.indices.values_mut().for_each(|index| *index = places[*index]);
        for object in &mut self.objects {
            object.parent.iter_mut().for_each(|(_, index)| *index = places[*index]);
            object.descendants = 0;
        }
        for index in 0..places.len() {
            // Each swap brings one object to its place.
            while places[index] != index {
                let place = places[index];
                self.objects.swap(index, place);
                places.swap(index, place);
            }
        }
        self.count_descendants();
    }
}

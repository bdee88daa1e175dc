//! Puts entities together in the baking world from their bakers' output and their placement.
//!
//! An entity is always rebuilt whole, which also drops whatever baking systems did to it.

use dotwork_authoring::{Object, Pose, Scene, SourceErrorKind};
use dotwork_scene::{Name, Section, Subscene};
use dotwork_storage::{Bundle, ColdSort, Component, Data, Disabled, Encoded, Entity, Prefab};
use dotwork_transform::{Children, LocalToWorld, Parent};

use crate::baking_world::BakingWorld;
use crate::placement::{TransformKind, TransformPlacement};
use crate::run::{BakerRun, BakerRunId};
use crate::unit::BakeUnit;
use crate::{BakeError, Bakery, BakingOnly, Step};

impl BakeUnit {
    pub(crate) fn assemble(
        &mut self,
        scene: &Scene,
        baking: &mut BakingWorld,
    ) -> Result<(), BakeError> {
        for entity in self.dropped.drain(..) {
            baking.retire(entity)?;
        }
        self.dirty.cold_sort_by_cached_key(|&id| std::cmp::Reverse((scene.index_of(id), id)));
        self.dirty.dedup();
        let total = self.dirty.len();
        while let Some(&id) = self.dirty.last() {
            let placement =
                self.records.get(&id).map(|record| record.placement).unwrap_or_default();
            let object = scene.object(id);
            match object.filter(|_| placement.kind != TransformKind::Absent) {
                Some(object) => self.assemble_primary(object, placement, scene, baking)?,
                None => baking
                    .handles
                    .find(self.prefab.as_ref(), id)
                    .map_or(Ok(()), |it| baking.retire(it))?,
            }
            for (object, (entity, usage)) in object.iter().cycle().zip(self.additional_of(id)) {
                let mut assembly = EntityAssembler { unit: self, object, entity, scene, baking };
                assembly.build(placement.of_additional(usage), Some(object), Pose::IDENTITY)?;
            }
            self.dirty.pop();
            baking.bakery.report(scene.file(), Step::Assembling, total - self.dirty.len(), total);
        }
        Ok(())
    }

    fn assemble_primary(
        &self,
        object: &Object,
        placement: TransformPlacement,
        scene: &Scene,
        baking: &mut BakingWorld,
    ) -> Result<(), BakeError> {
        let entity =
            baking.handles.primary(self.prefab.as_ref(), object.id(), baking.world.store_mut());
        let parent = object.parent_index().map(|parent| &scene.objects()[parent]);
        let subscene =
            object.subscene().map(|it| Subscene::new(baking.name_of(&it.file), it.auto_load));
        let children = self.children_of(object, placement, baking);
        let mut assembly = EntityAssembler { unit: self, object, entity, scene, baking };
        assembly.build(placement, parent, object.pose())?;
        assembly.append_elements()?;
        let Bakery { whole_mark, part_mark, .. } = &assembly.baking.bakery;
        let part_mark = part_mark.as_ref().filter(|_| self.is_whole);
        if let Some(mark) = if placement.is_whole { whole_mark.as_ref() } else { part_mark } {
            mark(assembly.baking.world.store_mut(), entity, object, self.prefab.is_some())?;
        }
        if !children.is_empty() {
            assembly.add_link::<Children>(&children)?;
        }
        if self.prefab.is_none() && !object.name().is_empty() {
            assembly.add_unless_baked(Name::new(object.name()))?;
        }
        subscene.map_or(Ok(()), |subscene| assembly.add_unless_baked(subscene))
    }

    /// The entities that load as its children along with it: its own additional ones come first.
    fn children_of(
        &self,
        object: &Object,
        placement: TransformPlacement,
        baking: &mut BakingWorld,
    ) -> Vec<Entity> {
        let is_listed = |child: TransformPlacement| {
            child.kind == TransformKind::Child
                && !child.is_apart
                && child.is_baking_only == placement.is_baking_only
        };
        let additional = self
            .additional_of(object.id())
            .filter(|&(_, usage)| is_listed(placement.of_additional(usage)));
        let has_followers = self.records[&object.id()].followers > 0;
        let children = if has_followers { object.children() } else { &[] };
        let objects = children.iter().filter(|child| is_listed(self.records[child].placement));
        let objects = objects.map(|&child| {
            baking.handles.primary(self.prefab.as_ref(), child, baking.world.store_mut())
        });
        additional.map(|(entity, _)| entity).chain(objects).collect()
    }
}

struct EntityAssembler<'a> {
    unit: &'a BakeUnit,
    object: &'a Object,
    entity: Entity,
    scene: &'a Scene,
    baking: &'a mut BakingWorld,
}

impl EntityAssembler<'_> {
    /// `parent` and `pose` count only if the placement is that of a child.
    fn build(
        &mut self,
        placement: TransformPlacement,
        parent: Option<&Object>,
        pose: Pose,
    ) -> Result<(), BakeError> {
        self.baking.reset(self.entity);
        self.add_transforms(placement, parent, pose)?;
        self.add_outputs()?;
        if placement.is_baking_only {
            self.add(BakingOnly)?;
        }
        if !self.object.is_active() {
            self.add(Disabled)?;
        }
        match (&self.unit.prefab, self.object.section()) {
            (Some(_), _) => self.add(Prefab),
            (None, 0) => Ok(()),
            (None, section) => self.add_unless_baked(Section(section)),
        }
    }

    fn add(&mut self, bundle: impl Bundle) -> Result<(), BakeError> {
        Ok(self.baking.world.store_mut().add(self.entity, bundle)?)
    }

    /// Links have no constructor, so they are made the way a loader makes them.
    fn add_link<T: Component + Data>(&mut self, stored: &impl Data) -> Result<(), BakeError> {
        self.add(
            Encoded::of(stored).decoder().read::<T>().expect("a link is stored as its entities"),
        )
    }

    fn add_unless_baked<T: Component>(&mut self, component: T) -> Result<(), BakeError> {
        let store = self.baking.world.store_mut();
        let id = store.register::<T>();
        if store.has(self.entity, id) { Ok(()) } else { self.add(component) }
    }

    fn add_transforms(
        &mut self,
        placement: TransformPlacement,
        parent: Option<&Object>,
        pose: Pose,
    ) -> Result<(), BakeError> {
        let world = LocalToWorld(self.object.world_matrix());
        let (local, scale) = match (placement.kind, parent) {
            (TransformKind::Absent | TransformKind::Bare, _) => return Ok(()),
            (TransformKind::Static, _) => return self.add(world),
            (TransformKind::Child, Some(parent)) => {
                let BakingWorld { handles, world, .. } = self.baking;
                let parent =
                    handles.primary(self.unit.prefab.as_ref(), parent.id(), world.store_mut());
                self.add_link::<Parent>(&parent)?;
                placement.split(pose)
            }
            _ => placement.split_in_world(self.object),
        };
        self.add((local, world))?;
        scale.map_or(Ok(()), |scale| self.add(scale))
    }

    fn append_elements(&mut self) -> Result<(), BakeError> {
        let runs = self.unit.runs_of(self.object.id()).iter();
        let mut runs: Vec<&BakerRun> = runs.filter(|run| !run.appends.is_empty()).collect();
        let components = self.object.components();
        runs.cold_sort_by_cached_key(|run| {
            components.iter().position(|it| it.id() == run.id.component)
        });
        let mut appends = runs.into_iter().flat_map(|run| &run.appends);
        Ok(appends.try_for_each(|append| append(self.baking.world.store_mut(), self.entity))?)
    }

    fn add_outputs(&mut self) -> Result<(), BakeError> {
        let runs = self.unit.runs_of(self.object.id()).iter();
        let outputs = runs.flat_map(|run| run.outputs.iter().map(move |output| (run.id, output)));
        let outputs = outputs.filter(|(_, output)| output.entity == self.entity);
        let store = self.baking.world.store_mut();
        for (place, (run, output)) in outputs.clone().enumerate() {
            let component = store.register_info(output.value.info())?;
            if store.has(self.entity, component) {
                let mut earlier = outputs.clone().take(place);
                let rival =
                    earlier.find(|(_, it)| it.value.info().is_same_type(output.value.info()));
                let name = |run: BakerRunId| {
                    self.baking.bakery.bakers_of(run.component.type_name)[run.baker].name
                };
                let error = added_twice(
                    output.value.info().name(),
                    self.object,
                    rival.map(|(it, _)| name(it)),
                    name(run),
                );
                let place = self.scene.component(run.component).map(|it| it.location());
                return Err(error.located(place.unwrap_or(self.object.location())));
            }
            store.add_value(self.entity, output.value.try_clone()?)?;
            if !output.is_enabled {
                store.set_enabled(self.entity, component, false)?;
            }
        }
        Ok(())
    }
}

/// With no `first` baker, it was transform baking that added the component.
fn added_twice(component: &str, object: &Object, first: Option<&str>, second: &str) -> BakeError {
    let (first, remedy) = match first {
        Some(first) => (
            format!("the baker `{first}`"),
            "remove one of the authoring components, or let only one baker add it",
        ),
        None => (
            "transform baking".to_owned(),
            "ask for `TransformUsage::MANUAL_OVERRIDE` to add transforms by hand",
        ),
    };
    let object = object.name();
    let cause = format!(
        "`{component}` is added to an entity of `{object}` by both {first} and the baker `{second}`"
    );
    BakeError::of_kind(SourceErrorKind::Duplicate, cause, remedy)
}

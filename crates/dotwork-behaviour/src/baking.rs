//! Bakes behaviours: each becomes a record of its type's name and its fields.

use std::collections::{BTreeMap, VecDeque};

use dotwork_authoring::{
    FieldInfo, FieldKind, FilePath, Object, ObjectRef, PrefabRef, SceneComponent,
    SourceData as Form, SourceError, SourceErrorKind, SourceValue,
};
use dotwork_bake::{BakeError, Baker, Bakery};
use dotwork_ecs::Entity;

use crate::Behaviours;
use crate::runtime::BehaviourType;
use crate::runtime::baked::{BakedBehaviour, BakedGameObject, BakedPrefab, TemplatePart};
use crate::tokens::TokenCodec;

impl Behaviours {
    /// Lets a bakery's scenes name these types, and has it bake them: into `.dws` files, subscenes
    /// and the prefabs that bakers ask for. A `Game` does this for its own bakery.
    ///
    /// A type that has an ordinary baker too is left to that. It is an error if two types share a
    /// name.
    ///
    /// ```
    /// use dotwork_authoring::{Fields, Loader, MemoryFiles};
    /// use dotwork_behaviour::{Behaviour, Behaviours, Handle};
    /// use dotwork_scene::Scenes;
    ///
    /// #[derive(Fields)]
    /// # #[dotwork(crate = dotwork_authoring)]
    /// struct Lamp {
    ///     watts: u32,
    /// }
    ///
    /// impl Behaviour for Lamp {}
    ///
    /// let mut behaviours = Behaviours::new();
    /// behaviours.add::<Lamp>();
    /// let files = MemoryFiles::new().with("room.toml", "[[object]]\nLamp = { watts = 60 }");
    /// let mut bakery = dotwork_bake::Bakery::new(Loader::new(files));
    /// behaviours.add_bakers(&mut bakery)?;
    /// let bytes = bakery.bake("room.toml")?.into_bytes();
    ///
    /// let mut world = dotwork_ecs::World::new();
    /// behaviours.install(&mut world);
    /// world.provide_scene("room", bytes);
    /// world.load_scene_now("room")?;
    /// world.update(0.02)?;
    /// assert_eq!(Handle::<Lamp>::find(&world).unwrap().get(&world)?.watts, 60);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_bakers(&self, bakery: &mut Bakery) -> Result<(), BakeError> {
        bakery.mark_whole_objects(bake_object);
        bakery.mark_prefab_parts(|object| TemplatePart(bake_object(object, true)));
        for kind in self.all_kinds() {
            let bake = move |component: &SceneComponent, baker: &mut Baker<'_>| {
                bake(&kind, component, baker)
            };
            bakery.add_script_baker((kind.component_type)(), bake)?;
        }
        Ok(())
    }
}

fn bake_object(object: &Object, is_in_prefab: bool) -> BakedGameObject {
    BakedGameObject {
        name_in_prefab: is_in_prefab.then(|| object.name().into()),
        is_active_self: object.is_active_self(),
        is_active: object.is_active(),
    }
}

fn bake(
    kind: &BehaviourType,
    component: &SceneComponent,
    baker: &mut Baker<'_>,
) -> Result<(), BakeError> {
    let object = baker.object();
    check_unique(kind, component, || object.name())?;
    let (mut fields, mut files) = (component.values().clone(), VecDeque::new());
    find_prefabs(&fields, (kind.field_kind)(), &mut files);
    let mut prefabs = BTreeMap::new();
    for file in files {
        let root = baker.whole_prefab(&PrefabRef::new(&file))?;
        prefabs.insert(baker.portable_path(&file), root);
    }
    let mut targets: Vec<Entity> = Vec::new();
    fields.map_references(|reference| {
        targets.push(baker.whole_object(reference));
        ObjectRef::Live(targets.len() as u64 - 1)
    });
    fields.map_files(|file| baker.portable_path(file));
    let prefabs =
        prefabs.into_iter().map(|(file, root)| BakedPrefab { file: file.as_str().into(), root });
    let baked = BakedBehaviour {
        type_name: kind.name.into(),
        index: component.id().index,
        is_enabled: component.is_enabled(),
        fields: baker.blob(TokenCodec::default().flatten(fields).map_err(BakeError::new)?),
        targets,
        prefabs: prefabs.collect(),
    };
    baker.whole_object(object);
    baker.append(baked);
    Ok(())
}

/// Refuses a second behaviour of a type that allows only one on an object.
pub(crate) fn check_unique<'a>(
    kind: &BehaviourType,
    component: &SceneComponent,
    object_name: impl FnOnce() -> &'a str,
) -> Result<(), SourceError> {
    if !kind.is_unique || component.id().index == 0 {
        return Ok(());
    }
    let cause = format!("`{}` has a second `{}`, and may have only one", object_name(), kind.name);
    Err(SourceError::new(SourceErrorKind::Duplicate, cause)
        .with_remedy("remove one")
        .located(component.location()))
}

/// Lists the files that the value's prefab fields name. Its other files are assets.
pub(crate) fn find_prefabs(value: &SourceValue, kind: FieldKind, found: &mut VecDeque<FilePath>) {
    let mut in_fields = |value: &SourceValue, fields: &[FieldInfo]| {
        for field in fields {
            // The one field of a tuple variant has no name, and stands for the whole.
            let inner = if field.name.is_empty() { Some(value) } else { value.get(field.name) };
            inner.into_iter().for_each(|inner| find_prefabs(inner, field.field_type.kind(), found));
        }
    };
    match (&value.data, kind) {
        (_, FieldKind::Struct(fields)) => in_fields(value, fields),
        (_, FieldKind::Enum(variants)) => {
            variants.iter().for_each(|it| {
                value.get(it.name).into_iter().for_each(|data| in_fields(data, it.fields))
            });
        }
        (Form::File(asset), FieldKind::Prefab) => found.extend(asset.file().cloned()),
        (Form::List(items), FieldKind::List(element) | FieldKind::Array(element, _)) => {
            items.iter().for_each(|item| find_prefabs(item, element.kind(), found));
        }
        (Form::None, _) => {}
        (_, FieldKind::Option(inner)) => find_prefabs(value, inner.kind(), found),
        _ => {}
    }
}

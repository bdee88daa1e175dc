//! Old files in a program whose types have changed.

use dotwork_ecs::World;
use dotwork_macros::{BufferElement, Component, Data};
use dotwork_scene::{Saves, SceneError, SceneErrorKind};
use dotwork_storage::{Blob, Buffer, Bundle, ComponentType, DataError, Entity, Store, Value};

use crate::support::*;

/// Writes an entity with `old`, and gives what loading it as a `New` makes of it.
///
/// The answer has to be the same for a scene and a save, and for a type that is registered before
/// the load and after it.
#[track_caller]
fn migrate<New>(old: impl Bundle) -> Result<New, String>
where
    New: ComponentType + Clone + PartialEq + std::fmt::Debug,
{
    let mut source = World::new();
    source.spawn(old);
    let (scene, save) = (bake(source.store()), source.save().unwrap());
    let loads: [&dyn Fn(&mut World) -> Result<(), SceneError>; 2] =
        [&|world| add_to(world.store_mut(), &scene).map(drop), &|world| world.load_save(&save)];
    let [from_scene, from_save] = loads.map(|load| {
        let [mut early, mut late] = [World::new(), World::new()];
        early.register::<New>();
        let result = load(&mut early).map(|()| only::<New>(early.store())).map_err(|error| {
            assert_eq!((error.kind(), early.entity_count()), (SceneErrorKind::Incompatible, 0));
            error.to_string()
        });
        load(&mut late).unwrap();
        late.register::<New>();
        assert_eq!(late.update(0.0).ok().map(|()| only::<New>(late.store())), result.clone().ok());
        result
    });
    assert_eq!(from_scene, from_save);
    from_save
}

fn only<T: ComponentType + Clone>(store: &Store) -> T {
    store.check_invariants().unwrap();
    store.get::<T>(store.entities().next().unwrap()).unwrap().clone()
}

mod old {
    use super::*;

    #[derive(Component)]
    pub struct Unit {
        pub health: u8,
        pub speed: f32,
        pub armour: i16,
    }

    pub const UNIT: Unit = Unit { health: 200, speed: 1.5, armour: -3 };

    #[derive(BufferElement)]
    pub struct Stop {
        pub x: f32,
    }

    #[derive(Component)]
    pub enum Order {
        Wait,
        Go { pace: u8 },
    }

    #[derive(Data)]
    pub struct Curve {
        pub keys: Vec<u16>,
    }

    #[derive(Component)]
    pub struct Ramp(pub Blob<Curve>);
}

#[test]
fn fields_are_added_reordered_and_the_type_moved_to_another_module() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Unit {
        armour: i16,
        morale: u8,
        speed: f32,
        health: u8,
    }

    impl Default for Unit {
        fn default() -> Self {
            Self { armour: 1, morale: 100, speed: 1.0, health: 1 }
        }
    }
    assert_eq!(migrate(old::UNIT), Ok(Unit { armour: -3, morale: 100, speed: 1.5, health: 200 }));
}

#[test]
fn fields_are_removed_widened_and_renamed_and_so_is_the_type() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(former_name = "Unit")]
    struct Soldier {
        #[data(former_name = "health")]
        life: i64,
        speed: f64,
        leader: Entity,
    }
    assert_eq!(migrate(old::UNIT), Ok(Soldier { life: 200, speed: 1.5, leader: Entity::NULL }));
}

#[test]
fn a_layout_of_the_same_size_is_never_misread() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Unit {
        health: i8,
        speed: f32,
        armour: i16,
    }
    let error = migrate::<Unit>(old::UNIT).unwrap_err();
    assert!(error.contains("in `Unit`: field `health`: 200 does not fit `i8`"), "{error}");
}

#[test]
fn a_hook_handles_the_rest_and_can_refuse() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(migrate = name_the_speed)]
    struct Unit {
        speed: String,
    }

    fn name_the_speed(unit: &mut Value) -> Result<(), DataError> {
        match unit.get("speed").and_then(Value::as_f64) {
            Some(1.0..) => unit.set_field("speed", Value::String("fast".into())),
            _ => Err(DataError::new("too slow to keep")),
        }
    }
    assert_eq!(migrate(old::UNIT), Ok(Unit { speed: "fast".into() }));
    let error = migrate::<Unit>(old::Unit { speed: 0.5, ..old::UNIT }).unwrap_err();
    assert!(error.contains("too slow to keep"), "{error}");
}

#[test]
fn buffers_and_enums_migrate_too() {
    #[derive(BufferElement, Clone, Debug, PartialEq)]
    struct Stop {
        z: f32,
        x: f64,
    }

    #[derive(Component, Clone, Debug, PartialEq)]
    enum Order {
        #[data(former_name = "Go")]
        March {
            pace: u32,
        },
        Flee,
        Wait,
    }
    let stops: Buffer<old::Stop> = (0..10u8).map(|x| old::Stop { x: x.into() }).collect();
    let expected: Buffer<Stop> = (0..10u8).map(|x| Stop { z: 0.0, x: x.into() }).collect();
    assert_eq!(migrate(stops), Ok(expected));
    assert_eq!(migrate(old::Order::Go { pace: 2 }), Ok(Order::March { pace: 2 }));
}

#[test]
fn a_migrated_blob_is_still_held_once() {
    #[derive(Data)]
    struct Curve {
        keys: Vec<u32>,
    }

    #[derive(Component)]
    struct Ramp(Blob<Curve>);

    let (mut source, mut target) = (Store::new(), Store::new());
    let curve = Blob::new(old::Curve { keys: vec![3, 4] });
    source.spawn(old::Ramp(curve.clone()));
    source.spawn((old::Ramp(curve), Alert));
    target.register::<Ramp>();
    let loaded = add_to(&mut target, &bake(&source)).unwrap();
    let [first, second] = [0, 1].map(|at| &*target.get::<Ramp>(loaded[at]).unwrap().0);
    assert!(std::ptr::eq(first, second) && first.keys == [3, 4]);
}

#[test]
fn a_type_cannot_change_its_role() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(shared, name = "Score")]
    struct SharedScore(u32);

    let error = migrate::<SharedScore>(Score(1)).unwrap_err();
    assert!(error.contains("`Score` was stored as PerEntity and cannot become Shared"), "{error}");
}

#[test]
fn a_former_name_yields_to_the_current_one_and_loses_nothing() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(name = "Points")]
    struct OldPoints(u32);

    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(former_name = "Score")]
    struct Points(u32);

    let (mut source, mut target) = (Store::new(), Store::new());
    source.spawn((Score(1), OldPoints(2)));
    target.register::<Points>();
    let entity = add_to(&mut target, &bake(&source)).unwrap()[0];
    assert_eq!((target.get(entity), target.get(entity)), (Ok(&Score(1)), Ok(&Points(2))));
}

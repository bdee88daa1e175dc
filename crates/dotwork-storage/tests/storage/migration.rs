//! Values that were written by an earlier version of their type.

use dotwork_macros::Data;
use dotwork_storage::{Blob, Data, DataError, Encoded, Encoder, Migration, MigrationHook, Value};
use glam::Quat;

fn migrate_with<Old: Data, New: Data>(
    old: &Old,
    hook: Option<MigrationHook>,
) -> Result<New, DataError> {
    let (from, to, mut output) = (Old::shape(), New::shape(), Encoder::new());
    Migration::new(&from, &to, hook).convert(&mut Encoded::of(old).decoder(), &mut output)?;
    let output = output.finish();
    let mut input = output.decoder();
    let new = input.read().expect("a migration writes the new shape");
    input.finish().map(|()| new)
}

fn migrate<Old: Data, New: Data>(old: Old) -> Result<New, DataError> {
    migrate_with(&old, None)
}

#[derive(Data)]
struct Before {
    health: u8,
    speed: f32,
    dropped: String,
    nick: String,
}

fn before() -> Before {
    Before { health: 200, speed: 0.1, dropped: "x".into(), nick: "Ann".into() }
}

#[test]
fn fields_can_be_added_removed_reordered_widened_and_renamed() {
    #[derive(Data, Debug, PartialEq)]
    struct After {
        #[data(former_name = "nick")]
        name: String,
        speed: f64,
        facing: Quat,
        health: Option<i32>,
    }

    let expected = After {
        name: "Ann".into(),
        speed: 0.1f32.into(),
        facing: Quat::IDENTITY,
        health: Some(200),
    };
    assert_eq!(migrate(before()), Ok(expected));
}

#[test]
fn a_new_field_takes_its_value_from_the_type_s_default() {
    #[derive(Data, Debug, PartialEq)]
    struct After {
        health: u8,
        lives: u8,
    }

    impl Default for After {
        fn default() -> Self {
            Self { health: 1, lives: 3 }
        }
    }

    assert_eq!(migrate(before()), Ok(After { health: 200, lives: 3 }));
}

#[test]
fn a_number_converts_only_if_it_stays_exact() {
    assert_eq!(migrate(255i64), Ok(255u8));
    assert_eq!(migrate(3.0f32), Ok(3u16));
    assert_eq!(migrate(0.5f64), Ok(0.5f32));
    assert!(migrate::<_, u8>(256i64).is_err() && migrate::<_, u32>(-1i8).is_err());
    assert!(migrate::<_, i32>(0.5f32).is_err() && migrate::<_, f32>(0.1f64).is_err());
    assert!(migrate::<_, f32>(16_777_217u32).is_err() && migrate::<_, f64>(u64::MAX).is_err());
    assert!(migrate::<_, i64>(f64::NAN).is_err() && migrate::<_, u64>(f32::INFINITY).is_err());
}

#[test]
fn lists_and_arrays_convert_where_nothing_is_lost() {
    assert_eq!(migrate([1u8, 2]), Ok(vec![1u32, 2]));
    assert_eq!(migrate(vec![1u8]), Ok([1u8, 0, 0]));
    assert!(migrate::<_, [u8; 1]>([1u8, 2]).is_err() && migrate::<_, u8>(None::<u8>).is_err());
}

#[test]
fn variants_are_found_by_name() {
    #[derive(Data)]
    enum Old {
        Idle,
        Run(u8),
        Fly,
    }

    #[derive(Data, Debug, PartialEq)]
    enum New {
        Run(u32),
        #[data(former_name = "Idle")]
        Rest,
    }

    assert_eq!(migrate([Old::Idle, Old::Run(4)]), Ok([New::Rest, New::Run(4)]));
    let error = migrate::<_, [New; 1]>([Old::Fly]).unwrap_err().to_string();
    assert!(error.starts_with("field `0`: the variant `Fly` does not fit"), "{error}");
}

#[test]
fn the_content_of_a_blob_is_migrated() {
    let new: Blob<Vec<u32>> = migrate(Blob::new(vec![1u8, 2])).unwrap();
    assert_eq!((new.as_slice(), new.id()), (&[1, 2][..], Blob::new(vec![1u32, 2]).id()));
}

#[test]
fn a_hook_handles_what_the_rules_refuse() {
    #[derive(Data, Debug, PartialEq)]
    struct After {
        speed: String,
    }

    let error = migrate::<_, After>(before()).unwrap_err();
    assert!(error.path() == "speed" && error.to_string().contains("migrate = "), "{error}");
    let hook: MigrationHook = |value| {
        let text = value.get("speed").unwrap().to_string();
        value.set_field("speed", Value::String(text))
    };
    assert_eq!(migrate_with(&before(), Some(hook)), Ok(After { speed: "0.1".into() }));
}

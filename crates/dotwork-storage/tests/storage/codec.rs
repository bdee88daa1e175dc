//! The encoding of values and of shapes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Debug;
use std::time::Duration;

use dotwork_macros::Data;
use dotwork_storage::{
    Blob, BlobSet, Data, DataError, Decoder, Encoded, Encoder, Entity, Shape, Value,
};
use glam::{Affine3A, Mat3A, Mat4, Quat, Vec3, Vec3A};

use crate::ledger::{Token, alive};
use crate::random::{Random, for_seeds};

#[derive(Data, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Walk(Vec3, bool),
    Follow { leader: Entity, gap: Option<f32> },
}

#[derive(Data, Clone, Debug, PartialEq)]
struct Nothing;

#[derive(Data, Clone, Debug, PartialEq)]
struct Everything {
    numbers: (u8, i16, u64, f64, usize, u128),
    letter: char,
    name: String,
    time: Duration,
    pose: (Quat, Mat4, Vec3A, Mat3A, Affine3A),
    orders: Vec<Order>,
    grid: [[u16; 2]; 2],
    empty: (Nothing, [Entity; 0], Vec<Nothing>),
    queue: VecDeque<Entity>,
    set: BTreeSet<Entity>,
    map: BTreeMap<String, Box<Entity>>,
    blob: Blob<(String, Blob<Vec<u8>>)>,
}

fn entity(index: u32) -> Entity {
    Entity::from_bits(1 << 32 | u64::from(index))
}

/// Its entities have the four slots from `first` on.
fn everything(first: u32) -> Everything {
    let turn = Quat::from_xyzw(0.0, 0.6, 0.0, 0.8);
    Everything {
        numbers: (255, -2, u64::MAX, 0.1, 9, u128::MAX - 1),
        letter: 'ж',
        name: "名前".into(),
        time: Duration::new(3, 999_999_999),
        pose: (turn, Mat4::from_quat(turn), Vec3A::Z, Mat3A::IDENTITY, Affine3A::from_quat(turn)),
        orders: vec![
            Order::Wait,
            Order::Walk(Vec3::X, true),
            Order::Follow { leader: entity(first), gap: Some(2.0) },
        ],
        grid: [[1, 2], [3, 4]],
        empty: (Nothing, [], vec![Nothing; 2]),
        queue: [entity(first + 1)].into(),
        set: [entity(first + 2)].into(),
        map: [("a".into(), Box::new(entity(first + 3)))].into(),
        blob: Blob::new(("outer".into(), Blob::new(vec![1, 2, 3]))),
    }
}

fn decode<T: Data>(bytes: &[u8], blobs: &BlobSet) -> Result<T, DataError> {
    let mut input = Decoder::new(bytes, blobs);
    let value = input.read()?;
    input.finish().map(|()| value)
}

#[test]
fn a_value_reads_back_by_its_type_by_its_shape_and_as_a_tree() {
    let (value, shape) = (everything(0), Everything::shape());
    let encoded = Encoded::of(&value);
    assert_eq!(decode(&encoded.bytes, &encoded.blobs), Ok(value.clone()));
    assert_eq!(shape.read_encoded(&mut encoded.decoder()), Ok(encoded.clone()));
    assert_eq!(Value::of(&value).encode_as(&shape), Ok(encoded));
    assert_eq!(Value::of(&value).get("orders.2.leader"), Some(&Value::Entity(entity(0))));
}

#[test]
fn the_encoding_is_packed_little_endian_and_in_the_order_declared() {
    #[derive(Data)]
    struct Padded(u8, u32, Order, String);

    let bytes = Encoded::of(&Padded(1, 0x0504_0302, Order::Wait, "a".into())).bytes;
    assert_eq!(bytes, [1, 2, 3, 4, 5, 0, 0, 1, 0, 0, 0, b'a']);
}

#[test]
fn a_column_is_copied_whole_only_where_memory_is_its_encoding() {
    #[derive(Data, Clone, Debug, PartialEq)]
    #[repr(C)]
    struct Dense(u32, [u16; 2], Entity);

    #[derive(Data, Clone, Debug, PartialEq)]
    #[repr(C)]
    struct Padded(u32, u8);

    /// Has no padding, but the compiler puts the wide field first.
    #[derive(Data, Clone, Debug, PartialEq)]
    struct Reordered(u16, u32, u16);

    #[derive(Data, Clone, Debug, PartialEq)]
    struct Checked(bool, u8);

    fn is_copied_whole<T: Data + Clone + Debug + PartialEq>(value: T) -> bool {
        let (column, mut output) = (vec![value.clone(); 3], Encoder::new());
        output.write_all(&column);
        assert_eq!(output.bytes(), Encoded::of(&value).bytes.repeat(3));
        assert_eq!(output.finish().decoder().read_all(3), Ok(column));
        T::PLAIN.is_some()
    }
    assert_eq!(is_copied_whole(Dense(1, [2, 3], entity(4))), cfg!(target_endian = "little"));
    assert!(!is_copied_whole(Padded(1, 2)) && !is_copied_whole(Checked(true, 2)));
    assert!(!is_copied_whole(Reordered(1, 2, 3)) || std::mem::offset_of!(Reordered, 0) == 0);
}

#[test]
fn every_entity_in_a_value_is_remapped() {
    let mut value = everything(0);
    value.map_entities(&mut |old| entity(old.index() + 10));
    assert_eq!(value, everything(10));
    assert!(Everything::shape().has_entities() && !<Blob<Entity>>::shape().has_entities());
}

#[test]
fn every_truncation_is_refused() {
    let (encoded, shape) = (Encoded::of(&everything(0)), Everything::shape());
    for len in 0..encoded.bytes.len() {
        let input = Decoder::new(&encoded.bytes[..len], &encoded.blobs);
        assert!(input.clone().read::<Everything>().is_err());
        assert!(shape.read_encoded(&mut input.clone()).is_err());
        assert!(Value::decode(&shape, &mut input.clone()).is_err());
    }
}

#[test]
fn damaged_bytes_are_refused_or_give_a_valid_value() {
    let (encoded, shape) = (Encoded::of(&everything(0)), Everything::shape());
    for_seeds(1, |seed| {
        let (mut random, mut refused) = (Random::new(seed), 0);
        for at in 0..encoded.bytes.len() {
            let mut bytes = encoded.bytes.clone();
            bytes[at] ^= 1 + random.below(255) as u8;
            let input = Decoder::new(&bytes, &encoded.blobs);
            let fits_shape = shape.read_encoded(&mut input.clone()).is_ok();
            assert_eq!(Value::decode(&shape, &mut input.clone()).is_ok(), fits_shape);
            match decode::<Everything>(&bytes, &encoded.blobs) {
                Ok(value) => assert!(fits_shape && Encoded::of(&value).bytes == bytes),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 30);
    });
}

#[test]
fn an_error_names_the_field_and_the_cause() {
    let none = BlobSet::default();
    let mut bytes = Encoded::of(&vec![Order::Wait, Order::Walk(Vec3::X, true)]).bytes;
    *bytes.last_mut().unwrap() = 2;
    let error = decode::<Vec<Order>>(&bytes, &none).unwrap_err();
    assert_eq!(error.to_string(), "field `1.1`: a boolean is 0 or 1, not 2");

    let message = |error: DataError| error.to_string();
    assert_eq!(
        decode::<Order>(&[3, 0], &none).map_err(message).unwrap_err(),
        "there is no variant 3 among 3"
    );
    assert!(decode::<char>(&0xd800u32.to_le_bytes(), &none).is_err());
    assert!(decode::<String>(&[1, 0, 0, 0, 0xff], &none).is_err());
    let blob = Encoded::of(&Blob::new(1u8)).bytes;
    assert!(decode::<Blob<u8>>(&blob, &none).map_err(message).unwrap_err().contains("is missing"));
}

#[test]
fn an_inflated_count_is_refused_before_anything_is_allocated_for_it() {
    let none = BlobSet::default();
    assert!(decode::<Vec<Mat4>>(&[0xff; 12], &none).is_err());
    assert!(Decoder::new(&[0; 8], &none).read_all::<u64>(usize::MAX).is_err());
    assert!(Decoder::new(&[0; 8], &none).read_all::<Nothing>(usize::MAX).is_err());
    let endless = Shape::Array(Box::new(Nothing::shape()), u32::MAX);
    assert!(Value::decode(&endless, &mut Decoder::new(&[0; 8], &none)).is_err());
}

#[test]
fn a_value_that_fails_halfway_drops_what_was_read() {
    assert!(decode::<([Token; 2], Vec<Token>)>(&[1; 15], &BlobSet::default()).is_err());
    assert_eq!(alive(), 0);
}

#[test]
fn a_shape_reads_back_and_prints_as_a_type() {
    let mut output = Encoder::new();
    Everything::shape().write_to(&mut output).unwrap();
    assert_eq!(Shape::read_from(&mut output.finish().decoder()), Ok(Everything::shape()));
    assert_eq!(
        <Vec<Order>>::shape().to_string(),
        "[Wait | Walk { 0: { x: f32, y: f32, z: f32 }, 1: bool } | \
         Follow { leader: entity, gap: option<f32> }]"
    );
}

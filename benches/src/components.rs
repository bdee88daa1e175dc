//! The component types and the per-entity arithmetic, shared so that every engine does equal work.

use glam::{Mat4, Quat, Vec3};

use crate::Checksum;

/// The length of a frame in seconds.
pub const DELTA_TIME: f32 = 1.0 / 60.0;

/// Declares types as components of every engine in this build.
#[macro_export]
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, dotwork::ecs::Component)]
        #[cfg_attr(
            feature = "rivals",
            derive(bevy_ecs::component::Component, flecs_ecs::macros::Component)
        )]
        $item
    )*};
}

/// The same for the single operations, which have more rivals and are saved.
macro_rules! saved_components {
    ($($item:item)*) => {components! {$(
        #[cfg_attr(
            feature = "peers",
            derive(shipyard::Component, serde::Serialize, serde::Deserialize)
        )]
        $item
    )*}};
}

saved_components! {
    /// The wide column of [`Four`].
    #[derive(Copy)]
    pub struct Matrix(pub Mat4);

    /// Where an entity is.
    #[derive(Copy)]
    pub struct Position(pub Vec3);

    /// A column of [`Four`] that iteration leaves alone.
    #[derive(Copy)]
    pub struct Rotation(pub Vec3);

    /// How far an entity moves in a step.
    #[derive(Copy)]
    pub struct Velocity(pub Vec3);

    /// The one `f32` that is added, removed, toggled or counted up.
    #[derive(Copy)]
    pub struct Value(pub f32);

    /// A cube's place: 32 bytes, like Unity's `LocalTransform`.
    #[derive(Copy)]
    pub struct Pose {
        /// The translation.
        pub position: Vec3,
        /// The uniform scale.
        pub scale: f32,
        /// The orientation.
        pub rotation: Quat,
    }

    /// A cube's speed about its Y axis, in radians per second.
    #[derive(Copy)]
    pub struct Spin(pub f32);

    /// A guard's progress along its route.
    #[derive(Copy)]
    pub struct Guard {
        /// Metres per second.
        pub speed: f32,
        /// The index of the waypoint it is walking to.
        pub next: u32,
    }

    /// A guard's waypoints, for engines that have no dynamic buffers.
    pub struct Route(pub Vec<Vec3>);
}

/// The usual entity: a `Mat4` and three `Vec3`, 100 bytes.
pub type Four = (Matrix, Position, Rotation, Velocity);

/// The [`Value`] that the add, remove, toggle and instantiate rows use.
pub const ADDED: Value = Value(7.0);

/// One of 26 types that each hold an `f32`, for rows that need many component types.
pub trait Letter: Copy + Send + Sync + 'static {
    /// Its place in the alphabet, from zero.
    const INDEX: usize;

    /// The value it is spawned with, which is its index.
    const INITIAL: Self;

    /// The number it holds.
    fn value(&mut self) -> &mut f32;
}

macro_rules! letters {
    ($($name:ident)*) => {
        enum Alphabet { $($name),* }
        $(
            saved_components! {
                /// A [`Letter`].
                #[derive(Copy)]
                pub struct $name(pub f32);
            }

            impl Letter for $name {
                const INDEX: usize = Alphabet::$name as usize;
                const INITIAL: Self = Self(Self::INDEX as f32);

                #[inline]
                fn value(&mut self) -> &mut f32 {
                    &mut self.0
                }
            }
        )*
    };
}

letters!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z);

/// Runs a body once for each [`Letter`] whose index is below a count, with a name bound to its
/// type.
///
/// `each_letter!(Marker in ..3 => world.spawn((Marker::INITIAL,)))` spawns an `A`, a `B` and a `C`.
#[macro_export]
macro_rules! each_letter {
    ($alias:ident in ..$count:expr => $body:expr) => {
        $crate::each_letter!(
            @ $alias, $count, $body, A B C D E F G H I J K L M N O P Q R S T U V W X Y Z
        )
    };
    (@ $alias:ident, $count:expr, $body:expr, $($letter:ident)*) => {{$({
        type $alias = $crate::components::$letter;
        if const { <$alias as $crate::components::Letter>::INDEX < $count } {
            $body;
        }
    })*}};
}

/// Runs a body once for each archetype of `systems_3_parallel`, with a name bound to its values.
#[macro_export]
macro_rules! each_swap_archetype {
    ($letters:ident => $body:expr) => {
        $crate::each_swap_archetype!(@ $letters, $body, (A B) (A B C) (A B C D) (A B C E))
    };
    (@ $letters:ident, $body:expr, $(($($letter:ident)*))*) => {{$(
        let $letters = ($(<$crate::components::$letter as $crate::components::Letter>::INITIAL),*);
        $body;
    )*}};
}

impl Pose {
    /// Turns a cube for one frame, by glam's scalar call.
    #[inline]
    pub fn turn(&mut self, spin: Spin) {
        self.rotation *= Quat::from_rotation_y(spin.0 * DELTA_TIME);
    }
}

impl Guard {
    /// Walks for one frame without overshooting, or takes the next waypoint on arrival.
    #[inline]
    pub fn walk(&mut self, position: &mut Vec3, route: &[impl Copy + Into<Vec3>]) {
        let ahead = route[self.next as usize].into() - *position;
        let squared_distance = ahead.length_squared();
        if squared_distance < 0.4 {
            self.next = (self.next + 1) % route.len() as u32;
        } else {
            *position += ahead * (self.speed * DELTA_TIME / squared_distance.sqrt()).min(1.0);
        }
    }
}

/// Moves an entity by one step.
#[inline]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0;
}

/// Folds one looked-up position into a total that depends on the order of the lookups.
#[inline]
pub fn fold_lookup(total: u64, position: &Position) -> u64 {
    total.rotate_left(1) ^ u64::from(position.0.x.to_bits())
}

/// One frame of a behaviour of type number `KIND`. No two kinds compile to the same code.
#[inline]
pub fn behave<const KIND: usize>(value: &mut f32, rate: f32) {
    *value += rate * ((KIND + 1) as f32 * DELTA_TIME);
}

/// The records that the rows' checksums are made of.
impl Checksum {
    /// Adds every value of a [`Four`].
    pub fn add_four(&mut self, four: (&Matrix, &Position, &Rotation, &Velocity)) {
        let (matrix, position, rotation, velocity) = four;
        let mut record = [0.0; 25];
        record[..16].copy_from_slice(&matrix.0.to_cols_array());
        record[16..].copy_from_slice(
            [position.0, rotation.0, velocity.0].map(Into::<[f32; 3]>::into).as_flattened(),
        );
        self.add_record(record);
    }

    /// Adds an entity's [`Value`], tied to its position.
    pub fn add_value(&mut self, position: &Position, value: &Value) {
        self.add_record(position.0.extend(value.0).to_array());
    }

    /// Adds a letter's number, tied to which letter it is.
    pub fn add_letter<Which: Letter>(&mut self, mut letter: Which) {
        self.add_record([Which::INDEX as f32, *letter.value()]);
    }

    /// Adds a cube. Only its rotation is approximate.
    pub fn add_pose(&mut self, pose: &Pose) {
        self.add_record(pose.position.extend(pose.scale).to_array());
        self.add_approximate(pose.rotation.to_array());
    }

    /// Adds a guard's place and progress.
    pub fn add_guard(&mut self, position: &Position, guard: &Guard) {
        self.add_record(position.0.extend(guard.next as f32).to_array());
    }
}

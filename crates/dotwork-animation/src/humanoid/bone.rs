//! The named bones of a humanoid. Unity's counterpart is `HumanBodyBones`.

use std::fmt;

macro_rules! bones {
    ($($variant:ident $name:literal,)*) => {
        /// A bone that humanoids have in common. Each is named for the part that starts at its
        /// joint, so the lower arm is the elbow. Fingers are numbered from the hand.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum HumanBone {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl HumanBone {
            /// Every bone, each after those that it hangs from.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name used in files and reports, such as `left_upper_arm`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

bones! {
    Hips "hips", Spine "spine", Chest "chest",
    UpperChest "upper_chest", Neck "neck", Head "head",
    LeftShoulder "left_shoulder", LeftUpperArm "left_upper_arm",
    LeftLowerArm "left_lower_arm", LeftHand "left_hand",
    LeftUpperLeg "left_upper_leg", LeftLowerLeg "left_lower_leg",
    LeftFoot "left_foot", LeftToes "left_toes",
    RightShoulder "right_shoulder", RightUpperArm "right_upper_arm",
    RightLowerArm "right_lower_arm", RightHand "right_hand",
    RightUpperLeg "right_upper_leg", RightLowerLeg "right_lower_leg",
    RightFoot "right_foot", RightToes "right_toes",
    LeftThumb1 "left_thumb1", LeftThumb2 "left_thumb2", LeftThumb3 "left_thumb3",
    LeftIndex1 "left_index1", LeftIndex2 "left_index2", LeftIndex3 "left_index3",
    LeftMiddle1 "left_middle1", LeftMiddle2 "left_middle2", LeftMiddle3 "left_middle3",
    LeftRing1 "left_ring1", LeftRing2 "left_ring2", LeftRing3 "left_ring3",
    LeftLittle1 "left_little1", LeftLittle2 "left_little2", LeftLittle3 "left_little3",
    RightThumb1 "right_thumb1", RightThumb2 "right_thumb2", RightThumb3 "right_thumb3",
    RightIndex1 "right_index1", RightIndex2 "right_index2", RightIndex3 "right_index3",
    RightMiddle1 "right_middle1", RightMiddle2 "right_middle2", RightMiddle3 "right_middle3",
    RightRing1 "right_ring1", RightRing2 "right_ring2", RightRing3 "right_ring3",
    RightLittle1 "right_little1", RightLittle2 "right_little2", RightLittle3 "right_little3",
}

use HumanBone::*;

impl HumanBone {
    /// The arms and legs, each as its upper bone, its lower bone, and its hand or foot.
    pub const LIMBS: [[Self; 3]; 4] = [
        [LeftUpperArm, LeftLowerArm, LeftHand],
        [RightUpperArm, RightLowerArm, RightHand],
        [LeftUpperLeg, LeftLowerLeg, LeftFoot],
        [RightUpperLeg, RightLowerLeg, RightFoot],
    ];

    /// Whether an avatar must have this bone: the hips, spine, head and [limbs](Self::LIMBS).
    pub fn is_required(self) -> bool {
        matches!(self, Hips | Spine | Head) || Self::LIMBS.as_flattened().contains(&self)
    }

    /// The bone that this one hangs from in a body that has them all.
    pub(super) fn parent(self) -> Option<Self> {
        let finger_joint = (self as usize).checked_sub(LeftThumb1 as usize);
        Some(match self {
            Hips => return None,
            LeftUpperLeg | RightUpperLeg => Hips,
            LeftShoulder | RightShoulder => UpperChest,
            _ if finger_joint.is_some_and(|number| number % 3 == 0) => {
                if self < RightThumb1 {
                    LeftHand
                } else {
                    RightHand
                }
            }
            _ => Self::ALL[self as usize - 1],
        })
    }

    /// The three bones of a finger, where the thumb is number zero.
    pub(super) fn finger(side: BodySide, finger: usize) -> &'static [Self] {
        let first = side.pick(LeftThumb1, RightThumb1) as usize + 3 * finger;
        &Self::ALL[first..first + 3]
    }
}

impl fmt::Display for HumanBone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BodySide {
    Left,
    Right,
}

impl BodySide {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn pick<T>(self, left: T, right: T) -> T {
        if self == Self::Left { left } else { right }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Limb {
    Arm,
    Leg,
}

impl Limb {
    /// In the order of [`HumanBone::LIMBS`].
    pub const ALL: [(Self, BodySide); 4] = [
        (Self::Arm, BodySide::Left),
        (Self::Arm, BodySide::Right),
        (Self::Leg, BodySide::Left),
        (Self::Leg, BodySide::Right),
    ];

    pub fn bones(self, side: BodySide) -> [HumanBone; 3] {
        HumanBone::LIMBS[2 * self as usize + side as usize]
    }
}

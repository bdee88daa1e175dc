//! Rapier has its own version of glam, so values cross as plain numbers.

use glam::{Quat, Vec3};
use rapier3d::math::{Pose, Rotation, Vector};

/// Gives the same value in the other side's type.
pub(crate) trait Convert {
    type Other;

    fn convert(self) -> Self::Other;
}

macro_rules! conversions {
    ($($from:ty => $to:ty),*) => {$(
        impl Convert for $from {
            type Other = $to;

            fn convert(self) -> $to {
                <$to>::from_array(self.to_array())
            }
        }
    )*};
}

conversions!(Vec3 => Vector, Vector => Vec3, Quat => Rotation, Rotation => Quat);

impl Convert for (Vec3, Quat) {
    type Other = Pose;

    fn convert(self) -> Pose {
        Pose::from_parts(self.0.convert(), self.1.convert())
    }
}

impl Convert for Pose {
    type Other = (Vec3, Quat);

    fn convert(self) -> (Vec3, Quat) {
        (self.translation.convert(), self.rotation.convert())
    }
}

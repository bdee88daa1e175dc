//! Humanoids: which joint is which bone, and how one body's pose becomes another's.
//!
//! [`automap`] finds the four limbs from the joints' names ([`by_name`]) or, where those say
//! nothing, from the skeleton's symmetry ([`by_shape`]). The trunk follows from where the limbs
//! meet. [`axes`] works out which way the body and its motion face, and [`avatar`] straightens it
//! into a T.

mod automap;
mod avatar;
mod axes;
mod bone;
mod by_name;
mod by_shape;
mod map;
mod names;
mod pin;
mod retarget;
mod tree;

pub use avatar::Avatar;
pub use bone::HumanBone;
pub use map::BoneMap;
pub use retarget::Retargeter;

//! A skeleton made of the paths that clips name.

use std::collections::HashMap;

use dotwork_animation::{Joint, JointPose, Skeleton};
use dotwork_authoring::{SourceError, SourceErrorKind};
use dotwork_storage::Blob;

const MAX_JOINTS: usize = 16_384;
const MAX_DEPTH: usize = 256;

/// The joint of the animator's own object, whose path is empty. The object's children are not below
/// it but beside it, since a pose is relative to the object.
pub(super) const OWN: usize = 0;

pub(super) struct Paths {
    joints: Vec<Joint>,
    depths: Vec<usize>,
    children: HashMap<(usize, String), usize>,
}

impl Paths {
    pub fn new() -> Self {
        let own = Joint::new("", None, JointPose::IDENTITY);
        Self { joints: vec![own], depths: vec![0], children: HashMap::new() }
    }

    /// The joint at a path such as `Body/Arm`.
    pub fn add_path(&mut self, path: &str) -> Result<usize, SourceError> {
        let mut names = path.split('/').filter(|_| !path.is_empty());
        names.try_fold(OWN, |parent, name| self.add(parent, name, JointPose::IDENTITY))
    }

    /// Adds the `wanted` joints of `skeleton` and those above them, and gives their new indices. Its
    /// first joint may stand for the animator's own object.
    pub fn graft(
        &mut self,
        skeleton: &Skeleton,
        first_is_own: bool,
        wanted: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<Option<usize>>, SourceError> {
        let joints = skeleton.joints();
        let mut is_needed = vec![false; joints.len()];
        wanted.into_iter().for_each(|joint| is_needed[joint] = true);
        for (index, joint) in joints.iter().enumerate().rev() {
            joint.parent().into_iter().for_each(|parent| is_needed[parent] |= is_needed[index]);
        }
        let mut indices: Vec<Option<usize>> = vec![None; joints.len()];
        for (index, joint) in joints.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
            let parent = joint.parent().and_then(|parent| indices[parent]).unwrap_or(OWN);
            let is_own = index == 0 && first_is_own;
            indices[index] =
                Some(if is_own { OWN } else { self.add(parent, joint.name(), joint.rest())? });
        }
        Ok(indices)
    }

    fn add(&mut self, parent: usize, name: &str, rest: JointPose) -> Result<usize, SourceError> {
        let (key, next) = ((parent, name.to_owned()), self.joints.len());
        if let Some(&known) = self.children.get(&key) {
            return Ok(known);
        } else if next == MAX_JOINTS || self.depths[parent] == MAX_DEPTH {
            let cause =
                format!("clips move more than {MAX_JOINTS} objects, or some over {MAX_DEPTH} deep");
            return Err(SourceError::new(SourceErrorKind::Limit, cause)
                .with_remedy("share them among animators"));
        }
        self.joints.push(Joint::new(name, Some(parent).filter(|&it| it != OWN), rest));
        self.depths.push(self.depths[parent] + 1);
        self.children.insert(key, next);
        Ok(next)
    }

    pub fn finish(self) -> Result<Blob<Skeleton>, SourceError> {
        Ok(Blob::new(Skeleton::new(self.joints)?))
    }
}

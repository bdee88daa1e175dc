//! Mixes of clips that follow parameters. Unity's counterpart is `BlendTree`.

use dotwork_macros::Data;
use glam::Vec2;

use super::condition::ParameterInput;
use super::weights::{self, MAX_CHILDREN};
use super::{Motion, Parameter};
use crate::AnimationError;
use crate::error::{REBAKE, require};

const MAX_DEPTH: usize = 16;
const MAX_NODES: usize = 1024;

/// Clips, or further trees, that are mixed by one or two numbers. A [`State`](crate::State) plays it.
///
/// Its clips stay in step: all are at the same fraction of their lengths, and a cycle takes the
/// weighted mean of those lengths. So feet that land together in each clip do so in any mix.
///
/// ```
/// use dotwork_animation::{AnimationPlayer, BlendTree, Controller, Parameter, State};
/// # use dotwork_animation::{Clip, Interpolation, Joint, JointPose, Motion, Skeleton, Track};
/// # use dotwork_storage::Blob;
/// # let skeleton = Blob::new(Skeleton::new(vec![Joint::new("hips", None, JointPose::IDENTITY)])?);
/// # let [stand, crouch] = [1.0, 0.5].map(|height| {
/// #     let track = Track::position(0, Interpolation::Step, vec![0.0], &[glam::Vec3::Y * height]);
/// #     Motion::new(Blob::new(Clip::new("", vec![track]).unwrap()))
/// # });
///
/// let tree = BlendTree::linear("stealth").with(0.0, stand).with(1.0, crouch);
/// let parameters = [("stealth", Parameter::Number(0.5))];
/// let controller = Controller::with_parameters(&skeleton, parameters, State::blending("Idle", tree))?;
/// assert_eq!(AnimationPlayer::new(Blob::new(controller)).pose()[0].position.y, 0.75);
/// # Ok::<(), dotwork_animation::AnimationError>(())
/// ```
#[derive(Data, Clone, Debug, PartialEq)]
pub struct BlendTree {
    /// Depth first, since a saved type cannot contain itself. The first is the root.
    nodes: Vec<BlendNode>,
}

#[derive(Data, Clone, Debug, PartialEq)]
struct BlendNode {
    /// Its place among its siblings. In one dimension, only X counts.
    point: Vec2,
    /// The number of nodes below it, which are those that follow it.
    descendants: u32,
    kind: BlendKind,
}

#[derive(Data, Clone, Debug, PartialEq)]
enum BlendKind {
    Clip { motion: Option<Motion>, speed: f32, cycle_offset: f32 },
    Linear { input: ParameterInput },
    Cartesian { inputs: [ParameterInput; 2] },
    Directional { inputs: [ParameterInput; 2] },
}

/// One clip's part in a state's mix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClipWeight {
    pub(super) node: usize,
    pub weight: f32,
}

impl BlendTree {
    /// A tree that mixes the two children between which the number `parameter` lies.
    pub fn linear(parameter: &str) -> Self {
        Self::of(BlendKind::Linear { input: ParameterInput::new(parameter) })
    }

    /// A tree whose children are points of a plane, for numbers that mean different things, such
    /// as speed and rate of turn.
    pub fn cartesian(x: &str, y: &str) -> Self {
        Self::of(BlendKind::Cartesian { inputs: [x, y].map(ParameterInput::new) })
    }

    /// A tree whose children are directions and lengths, for numbers that make up a velocity.
    pub fn directional(x: &str, y: &str) -> Self {
        Self::of(BlendKind::Directional { inputs: [x, y].map(ParameterInput::new) })
    }

    fn of(kind: BlendKind) -> Self {
        Self { nodes: vec![BlendNode { point: Vec2::ZERO, descendants: 0, kind }] }
    }

    /// Adds a child that plays alone when the first parameter is at `threshold`. It is a
    /// [`Motion`], another tree, or `None` for the rest pose.
    #[must_use]
    pub fn with(self, threshold: f32, child: impl Into<Self>) -> Self {
        self.with_point([threshold, 0.0], child)
    }

    /// Adds a child that plays alone when the two parameters are at `point`.
    #[must_use]
    pub fn with_point(mut self, point: impl Into<Vec2>, child: impl Into<Self>) -> Self {
        let mut added = child.into().nodes;
        added.iter_mut().take(1).zip([point.into()]).for_each(|(top, point)| top.point = point);
        self.nodes.append(&mut added);
        let descendants = self.nodes.len().saturating_sub(1) as u32;
        self.nodes.iter_mut().take(1).for_each(|root| root.descendants = descendants);
        self
    }

    /// Multiplies the rate of each clip that is in the tree so far. Below zero they run backwards.
    #[must_use]
    pub fn with_speed(mut self, factor: f32) -> Self {
        for node in &mut self.nodes {
            if let BlendKind::Clip { speed, .. } = &mut node.kind {
                *speed *= factor;
            }
        }
        self
    }

    /// Puts each looping clip that is in the tree so far ahead by a fraction of its cycle.
    #[must_use]
    pub fn with_cycle_offset(mut self, fraction: f32) -> Self {
        for node in &mut self.nodes {
            if let BlendKind::Clip { cycle_offset, .. } = &mut node.kind {
                *cycle_offset += fraction;
            }
        }
        self
    }

    /// Its clips, at every depth.
    pub fn motions(&self) -> impl Iterator<Item = &Motion> {
        (0..self.nodes.len()).filter_map(|node| self.clip(node).0)
    }

    #[cfg(feature = "bake")]
    pub(super) fn motions_mut(&mut self) -> impl Iterator<Item = &mut Motion> {
        self.nodes.iter_mut().filter_map(|node| match &mut node.kind {
            BlendKind::Clip { motion, .. } => motion.as_mut(),
            _ => None,
        })
    }

    pub(super) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut ParameterInput> {
        self.nodes.iter_mut().flat_map(|node| match &mut node.kind {
            BlendKind::Clip { .. } => &mut [][..],
            BlendKind::Linear { input } => std::slice::from_mut(input),
            BlendKind::Cartesian { inputs } | BlendKind::Directional { inputs } => &mut inputs[..],
        })
    }

    /// The motion, speed and cycle offset at a node. A blend with no children is the rest pose.
    pub(super) fn clip(&self, node: usize) -> (Option<&Motion>, f32, f32) {
        match &self.nodes[node].kind {
            BlendKind::Clip { motion, speed, cycle_offset } => {
                (motion.as_ref(), *speed, *cycle_offset)
            }
            _ => (None, 1.0, 0.0),
        }
    }

    fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end_of = |node: usize| node.saturating_add(self.nodes[node].descendants as usize);
        let end = end_of(parent);
        let within = move |last: usize| (last < end).then(|| last + 1);
        std::iter::successors(within(parent), move |&child| within(end_of(child)))
    }

    /// Divides `share` among the clips at or below its node, and adds those that get any to `shares`.
    pub(super) fn divide(
        &self,
        share: ClipWeight,
        parameters: &[Parameter],
        shares: &mut Vec<ClipWeight>,
    ) {
        let BlendNode { descendants: 1.., kind, .. } = &self.nodes[share.node] else {
            return shares.push(share);
        };
        let (mut points, mut weights) = ([Vec2::ZERO; MAX_CHILDREN], [0.0; MAX_CHILDREN]);
        let children = self.children(share.node).zip(&mut points);
        let count = children.map(|(child, point)| *point = self.nodes[child].point).count();
        let (points, weights) = (&points[..count], &mut weights[..count]);
        let read = |[x, y]: &[ParameterInput; 2]| Vec2::new(x.read(parameters), y.read(parameters));
        match kind {
            BlendKind::Clip { .. } => return shares.push(share),
            BlendKind::Linear { input } => weights::linear(points, input.read(parameters), weights),
            BlendKind::Cartesian { inputs } => weights::cartesian(points, read(inputs), weights),
            BlendKind::Directional { inputs } => {
                weights::directional(points, read(inputs), weights)
            }
        }
        for (node, weight) in self.children(share.node).zip(weights) {
            let weight = share.weight * *weight;
            if weight > 0.0 {
                self.divide(ClipWeight { node, weight }, parameters, shares);
            }
        }
    }

    /// Checks the tree of the state called `state`, before anything else reads it.
    pub(super) fn check(&self, state: &str) -> Result<(), AnimationError> {
        let refuse_unless = |holds: bool, fault: &dyn Fn() -> String, remedy: &'static str| {
            require(holds, || format!("the blend tree of the state `{state}` {}", fault()), remedy)
        };
        let too_many = |what: &'static str, limit: usize| {
            move || format!("has more than the limit of {limit} {what}")
        };
        let count = self.nodes.len();
        refuse_unless(count <= MAX_NODES, &too_many("parts", MAX_NODES), "split it")?;
        let is_whole = self.nodes.first().is_some_and(|it| it.descendants as usize == count - 1);
        refuse_unless(is_whole, &|| "is damaged".to_owned(), REBAKE)?;
        // For each blend that the current node is inside: its last node, and its children so far.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            open.retain(|&(last, _)| last >= index);
            let last = index.saturating_add(node.descendants as usize);
            if let Some((parents_last, children)) = open.last_mut() {
                *children += 1;
                refuse_unless(last <= *parents_last, &|| "is damaged".to_owned(), REBAKE)?;
                let fault = too_many("children in one blend", MAX_CHILDREN);
                refuse_unless(*children <= MAX_CHILDREN, &fault, "nest them")?;
            }
            refuse_unless(open.len() <= MAX_DEPTH, &too_many("levels", MAX_DEPTH), "flatten it")?;
            let is_clip = matches!(node.kind, BlendKind::Clip { .. });
            let fault = || "gives children to a clip".to_owned();
            refuse_unless(!is_clip || last == index, &fault, "add them to a blend")?;
            let (_, speed, offset) = self.clip(index);
            let fault = || "has a speed of zero, or a number that is not finite".to_owned();
            let is_finite = node.point.is_finite() && speed.is_normal() && offset.is_finite();
            refuse_unless(is_finite, &fault, "correct it")?;
            open.push((last, 0));
        }
        Ok(())
    }
}

impl From<Option<Motion>> for BlendTree {
    fn from(motion: Option<Motion>) -> Self {
        Self::of(BlendKind::Clip { motion, speed: 1.0, cycle_offset: 0.0 })
    }
}

impl From<Motion> for BlendTree {
    fn from(motion: Motion) -> Self {
        Some(motion).into()
    }
}

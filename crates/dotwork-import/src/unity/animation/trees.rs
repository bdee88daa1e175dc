//! What a state plays: a clip, a blend tree or nothing.
//!
//! A motion needs its skeleton, which is only known when every clip has been read. So states are
//! first read into plans, in which a clip is an index.

use dotwork_animation::{BlendTree, State};
use dotwork_authoring::{FilePath, SourceError, SourceErrorKind};

use super::assets::{ControllerAssets, class};
use super::clip::number;
use super::parameters::Parameters;
use super::rig::ControllerRig;
use crate::unity::node::{FileReference, YamlNode};
use crate::unity::notes::Loss;
use crate::unity::yaml::REPAIR;

const MAX_DEPTH: usize = 16;

/// A tree is copied wherever it is used, so this bounds what a small file can grow to.
const MAX_CHILDREN_IN_ALL: usize = 16_384;

/// A child's rate is held away from zero, at which a cycle would never end.
const SLOWEST: f32 = 0.001;

/// Settings of a state that do nothing at zero, and that have no counterpart.
const UNSUPPORTED: [&str; 5] = [
    "m_Mirror",
    "m_IKOnFeet",
    "m_MirrorParameterActive",
    "m_CycleOffsetParameterActive",
    "m_TimeParameterActive",
];

pub(super) enum MotionPlan {
    Rest,
    Clip(usize),
    /// A tree with no children yet, and those that it is to have.
    Tree(BlendTree, Vec<ChildPlan>),
}

pub(super) struct ChildPlan {
    point: [f32; 2],
    speed: f32,
    cycle_offset: f32,
    motion: MotionPlan,
}

pub(super) struct StatePlan {
    /// The state, with nothing to play yet.
    pub state: State,
    pub motion: MotionPlan,
}

impl StatePlan {
    pub fn empty(name: &str) -> Self {
        Self { state: State::new(name, None), motion: MotionPlan::Rest }
    }

    pub fn build(&self, rig: &ControllerRig) -> State {
        let mut state = self.state.clone();
        state.looping = self.motion.loops(rig);
        match self.motion {
            MotionPlan::Rest => {}
            MotionPlan::Clip(index) => {
                state.motion = Some(rig.clips[index].motion.clone());
                state.cycle_offset += rig.clips[index].cycle_offset;
            }
            MotionPlan::Tree(..) => state.tree = Some(self.motion.build(rig)),
        }
        state
    }
}

impl MotionPlan {
    /// In Unity it is each clip that loops or not, and not the state.
    fn loops(&self, rig: &ControllerRig) -> bool {
        match self {
            Self::Rest => false,
            Self::Clip(index) => rig.clips[*index].is_looping,
            Self::Tree(_, children) => children.iter().any(|child| child.motion.loops(rig)),
        }
    }

    fn build(&self, rig: &ControllerRig) -> BlendTree {
        match self {
            Self::Rest => BlendTree::from(None),
            Self::Clip(index) => {
                let clip = &rig.clips[*index];
                BlendTree::from(clip.motion.clone()).with_cycle_offset(clip.cycle_offset)
            }
            Self::Tree(tree, children) => children.iter().fold(tree.clone(), |tree, child| {
                let built = child.motion.build(rig).with_speed(child.speed);
                tree.with_point(child.point, built.with_cycle_offset(child.cycle_offset))
            }),
        }
    }
}

/// Reads the states of one controller.
pub(super) struct StateReader<'a, 'context> {
    assets: &'a mut ControllerAssets<'context>,
    parameters: &'a mut Parameters,
    children_left: usize,
}

impl<'a, 'context> StateReader<'a, 'context> {
    pub fn new(assets: &'a mut ControllerAssets<'context>, parameters: &'a mut Parameters) -> Self {
        Self { assets, parameters, children_left: MAX_CHILDREN_IN_ALL }
    }

    /// The state whose fields are `body`, in `file`.
    pub fn state(
        &mut self,
        name: &str,
        body: &YamlNode,
        file: &FilePath,
    ) -> Result<StatePlan, SourceError> {
        let used = UNSUPPORTED.into_iter().filter(|name| body.flag_of(name) == Some(true));
        let keeps_values = body.flag_of("m_WriteDefaultValues") == Some(false);
        for name in used.chain(keeps_values.then_some("m_WriteDefaultValues")) {
            self.assets.note(Loss::Setting, format!("AnimatorState.{name}"), body);
        }
        let mut state = State::new(name, None).with_speed(number(body, "m_Speed", 1.0));
        state.cycle_offset = number(body, "m_CycleOffset", 0.0);
        if body.flag_of("m_SpeedParameterActive") == Some(true) {
            state = state.with_speed_parameter(&self.parameters.number(body, "m_SpeedParameter"));
        }
        // Unity 4 has a list, with a motion for each synced layer.
        let motion = body.get("m_Motion").or(body.list_of("m_Motions").first());
        let reference = motion.map_or(FileReference::Null, YamlNode::reference);
        Ok(StatePlan { state, motion: self.motion(reference, body, file, 0)? })
    }

    fn motion(
        &mut self,
        reference: FileReference,
        user: &YamlNode,
        file: &FilePath,
        depth: usize,
    ) -> Result<MotionPlan, SourceError> {
        let (file, id) = match self.assets.address(reference, file) {
            None => return Ok(MotionPlan::Rest),
            Some(Ok(address)) => address,
            Some(Err(label)) => {
                self.assets.note(Loss::Clip, label, user);
                return Ok(MotionPlan::Rest);
            }
        };
        if matches!(&*file.extension(), "controller" | "asset" | "blendtree")
            && let Ok(documents) = self.assets.documents(&file)
            && let Some(tree) = documents.get(id, class::BLEND_TREE)
        {
            return self.tree(tree, &file, depth);
        }
        Ok(self.assets.clip((file, id), user).map_or(MotionPlan::Rest, MotionPlan::Clip))
    }

    fn tree(
        &mut self,
        body: &YamlNode,
        file: &FilePath,
        depth: usize,
    ) -> Result<MotionPlan, SourceError> {
        let written = body.list_of("m_Childs");
        if depth == MAX_DEPTH || written.len() > self.children_left {
            let cause = format!(
                "blend trees contain each other, nest more than {MAX_DEPTH} deep, or have more than \
                 {MAX_CHILDREN_IN_ALL} children"
            );
            return Err(self.assets.error(SourceErrorKind::Limit, cause, REPAIR, body));
        }
        self.children_left -= written.len();
        let kind = body.integer_of("m_BlendType").unwrap_or(0);
        let mut input = |field: &str| self.parameters.number(body, field);
        let (x, y) = ("m_BlendParameter", "m_BlendParameterY");
        let tree = match kind {
            _ if written.is_empty() => return Ok(MotionPlan::Rest),
            0 => BlendTree::linear(&input(x)),
            // Unity's simple and freeform directional trees.
            1 | 2 => BlendTree::directional(&input(x), &input(y)),
            3 => BlendTree::cartesian(&input(x), &input(y)),
            _ => {
                self.assets.note(Loss::Setting, "BlendTree.m_BlendType", body);
                return Ok(MotionPlan::Rest);
            }
        };
        let mut children = Vec::with_capacity(written.len());
        for child in written {
            if child.flag_of("m_Mirror") == Some(true) {
                self.assets.note(Loss::Setting, "BlendTree.m_Mirror", child);
            }
            let point = match kind {
                0 => [number(child, "m_Threshold", 0.0), 0.0],
                _ => ["m_Position.x", "m_Position.y"].map(|path| number(child, path, 0.0)),
            };
            let speed = number(child, "m_TimeScale", 1.0);
            children.push(ChildPlan {
                point,
                speed: speed.abs().max(SLOWEST).copysign(speed),
                cycle_offset: number(child, "m_CycleOffset", 0.0),
                motion: self.motion(child.reference_of(&["m_Motion"]), child, file, depth + 1)?,
            });
        }
        Ok(MotionPlan::Tree(tree, children))
    }
}

//! The parts of a controller's file that say what states play: clips, blend trees, events and root
//! motion.

use std::collections::HashMap;

use dotwork_authoring::{
    AuthoringField, FieldKind, Fields, Reader, SourceError, SourceErrorKind, SourceValue,
};
use dotwork_storage::BlobId;

use super::placed::{OneOrMore, Positioned};
use crate::{BlendTree, ClipEvent, Controller, Joint, Motion, RootMotionOptions, Skeleton};

/// A tree is copied wherever it is used, so these bound what a small file can grow to.
const MAX_TREE_PARTS: usize = 16_384;
const MAX_NESTING: usize = 16;
const MAX_EVENTS_OF_A_CLIP: usize = 256;

#[derive(Fields)]
pub(super) struct TreeEntry {
    name: String,
    by: OneOrMore<String>,
    directional: bool,
    children: OneOrMore<ChildEntry>,
}

#[derive(Fields)]
struct ChildEntry {
    at: OneOrMore<f32>,
    clip: Option<Positioned<String>>,
    tree: Option<Positioned<String>>,
    #[field(default = 1.0)]
    speed: f32,
    cycle_offset: f32,
}

#[derive(Fields)]
pub(super) struct EventEntry {
    clip: Positioned<String>,
    name: String,
    time: OneOrMore<f32>,
    number: f32,
    integer: i32,
    text: String,
}

#[derive(Fields, Clone, Copy, Default, PartialEq)]
enum RootPart {
    #[default]
    Ground,
    Height,
    Turn,
}

/// A state's `root_motion`: some of "ground", "height" and "turn", or `true` for the first.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct RootParts([bool; 3]);

impl RootParts {
    const ALL: [RootPart; 3] = [RootPart::Ground, RootPart::Height, RootPart::Turn];
}

impl AuthoringField for RootParts {
    fn kind() -> FieldKind {
        Vec::<RootPart>::kind()
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        if let Some(is_on) = value.as_bool() {
            self.0 = [is_on, false, false];
            return Ok(());
        }
        let mut named = OneOrMore::<RootPart>::initial();
        named.read(value, reader)?;
        self.0 = Self::ALL.map(|part| named.0.iter().any(|it| it.value == part));
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        let chosen = Self::ALL.iter().zip(self.0).filter(|&(_, is_chosen)| is_chosen);
        SourceValue::list(chosen.map(|(part, _)| part.to_value()))
    }
}

/// The root motion that a state asks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RootEntry {
    parts: RootParts,
    joint: Option<usize>,
}

impl RootEntry {
    pub fn read(
        parts: RootParts,
        joint: Option<&Positioned<String>>,
        skeleton: &Skeleton,
    ) -> Result<Option<Self>, SourceError> {
        let is_wanted = parts != RootParts::default();
        let find = |name: &Positioned<String>| {
            let joint = skeleton.find(&name.value).ok_or_else(|| {
                let cause = format!("no joint is called `{}`", name.value);
                SourceError::new(SourceErrorKind::DanglingReference, cause)
                    .suggesting(&name.value, skeleton.joints().iter().map(Joint::name))
                    .with_remedy("name one of the model's nodes")
            });
            let idle = || invalid("`root_joint` does nothing here", "set `root_motion` too");
            if is_wanted { joint } else { Err(idle()) }.map_err(|error| name.blame(error))
        };
        let joint = joint.map(find).transpose()?;
        Ok(is_wanted.then_some(Self { parts, joint }))
    }

    fn options(self) -> RootMotionOptions {
        let [ground, height, turn] = self.parts.0;
        RootMotionOptions { joint: self.joint, ground, height, turn, ..Default::default() }
    }
}

/// Makes the motions and trees that a file's states name.
pub(super) struct MotionBuilder<'a> {
    /// A controller with the file's skeleton and parameters.
    declared: &'a Controller,
    load: &'a mut dyn FnMut(&str) -> Result<Motion, SourceError>,
    trees: HashMap<&'a str, &'a Positioned<TreeEntry>>,
    /// By clip, however its path was written.
    events: HashMap<BlobId, Vec<ClipEvent>>,
    loaded: HashMap<String, Motion>,
    made: HashMap<(BlobId, Option<RootEntry>), Motion>,
    /// The trees that are being made, outermost first.
    open: Vec<&'a str>,
    parts_left: usize,
}

impl<'a> MotionBuilder<'a> {
    pub fn new(
        declared: &'a Controller,
        trees: &'a [Positioned<TreeEntry>],
        events: &[Positioned<EventEntry>],
        load: &'a mut dyn FnMut(&str) -> Result<Motion, SourceError>,
    ) -> Result<Self, SourceError> {
        let (by_name, by_clip, loaded, made, open) = Default::default();
        let mut motions = Self {
            declared,
            load,
            trees: by_name,
            events: by_clip,
            loaded,
            made,
            open,
            parts_left: MAX_TREE_PARTS,
        };
        for tree in trees {
            let name = &*tree.value.name;
            if name.is_empty() {
                return Err(tree.blame(invalid("the tree has no name", "give it a `name`")));
            } else if motions.trees.insert(name, tree).is_some() {
                let cause = format!("the controller has two trees called `{name}`");
                return Err(tree.blame(invalid(&cause, "rename one")));
            }
        }
        for event in events {
            motions.add_event(&event.value).map_err(|error| event.blame(error))?;
        }
        Ok(motions)
    }

    fn add_event(&mut self, entry: &EventEntry) -> Result<(), SourceError> {
        let EventEntry { clip, name, time: OneOrMore(times), number, integer, text } = entry;
        if name.is_empty() || clip.value.is_empty() || times.is_empty() {
            return Err(invalid(
                "the event is not whole",
                "give it a `name`, a `clip` and a `time`",
            ));
        }
        let clip = self.loaded(clip)?.clip().clone();
        let events = self.events.entry(clip.id()).or_default();
        let (name, length) = (ClipEvent::new(name, 0.0).name, clip.duration());
        let text: std::sync::Arc<str> = text.as_str().into();
        for time in times {
            // A length such as 41 frames cannot be typed exactly.
            if !(0.0..=length + 0.01).contains(&time.value) {
                let cause = format!("{} is outside the clip, which lasts {length} s", time.value);
                return Err(time.blame(invalid(&cause, "give seconds from its start")));
            } else if events.len() == MAX_EVENTS_OF_A_CLIP {
                let cause = format!("the clip has more than {MAX_EVENTS_OF_A_CLIP} events");
                return Err(
                    SourceError::new(SourceErrorKind::Limit, cause).with_remedy("split the clip")
                );
            }
            let (name, text, time) = (name.clone(), text.clone(), time.value);
            events.push(ClipEvent { name, time, number: *number, integer: *integer, text });
        }
        Ok(())
    }

    fn loaded(&mut self, clip: &Positioned<String>) -> Result<&Motion, SourceError> {
        if !self.loaded.contains_key(&clip.value) {
            let motion = (self.load)(&clip.value).map_err(|error| clip.blame(error))?;
            self.loaded.insert(clip.value.clone(), motion);
        }
        Ok(&self.loaded[&clip.value])
    }

    /// The clip that `text` names, with its events.
    pub fn clip(
        &mut self,
        text: &Positioned<String>,
        root: Option<RootEntry>,
    ) -> Result<Motion, SourceError> {
        let bare = self.loaded(text)?.clone();
        let key = (bare.clip().id(), root);
        // Two models can have the same clip and different skeletons.
        if let Some(known) = self.made.get(&key).filter(|known| known.plays_the_same_as(&bare)) {
            return Ok(known.clone());
        }
        let mut motion = bare.with_events(self.events.get(&key.0).into_iter().flatten().cloned());
        if let Some(root) = root {
            let rooted = motion.with_root_motion(self.declared.skeleton(), &root.options());
            motion = rooted.map_err(|error| text.blame(error))?;
        }
        self.made.insert(key, motion.clone());
        Ok(motion)
    }

    /// The tree called `name`.
    pub fn tree(
        &mut self,
        name: &Positioned<String>,
        root: Option<RootEntry>,
    ) -> Result<BlendTree, SourceError> {
        let wanted = &*name.value;
        let Some(&entry) = self.trees.get(wanted) else {
            let mut known: Vec<&str> = self.trees.keys().copied().collect();
            known.sort_unstable();
            let error = SourceError::new(
                SourceErrorKind::DanglingReference,
                format!("no tree is called `{wanted}`"),
            );
            return Err(name.blame(error.suggesting(wanted, known).with_remedy("add a `[[tree]]`")));
        };
        if self.open.contains(&wanted) {
            let error = SourceError::new(
                SourceErrorKind::Cycle,
                format!("the tree `{wanted}` contains itself"),
            );
            return Err(name.blame(error.with_remedy("use a clip or another tree here")));
        } else if self.open.len() == MAX_NESTING {
            let cause = format!("trees nest deeper than the limit of {MAX_NESTING} levels");
            return Err(name.blame(
                SourceError::new(SourceErrorKind::Limit, cause).with_remedy("flatten them"),
            ));
        }
        self.open.push(&entry.value.name);
        let tree = self.blend(&entry.value, root).map_err(|error| entry.blame(error));
        self.open.pop();
        tree
    }

    fn blend(
        &mut self,
        entry: &TreeEntry,
        root: Option<RootEntry>,
    ) -> Result<BlendTree, SourceError> {
        let by = &entry.by.0;
        let mut tree = match (&by[..], entry.directional) {
            ([x], false) => BlendTree::linear(&x.value),
            ([x, y], false) => BlendTree::cartesian(&x.value, &y.value),
            ([x, y], true) => BlendTree::directional(&x.value, &y.value),
            _ => {
                let cause = format!("the tree blends by {} parameters", by.len());
                return Err(invalid(
                    &cause,
                    "name one or two in `by`, and two if it is directional",
                ));
            }
        };
        for name in by {
            self.declared.number_index(&name.value).map_err(|error| name.blame(error))?;
        }
        if entry.children.0.is_empty() {
            return Err(invalid("the tree has no children", "list them in `children`"));
        }
        for child in &entry.children.0 {
            let at = &child.value.at.0;
            if at.len() != by.len() {
                let cause = format!("`at` has {} numbers, and `by` has {}", at.len(), by.len());
                return Err(child.blame(invalid(&cause, "give a number for each parameter")));
            }
            let point = [at[0].value, at.get(1).map_or(0.0, |y| y.value)];
            let made = self.child(&child.value, root).map_err(|error| child.blame(error))?;
            tree = tree.with_point(point, made);
        }
        Ok(tree)
    }

    fn child(
        &mut self,
        entry: &ChildEntry,
        root: Option<RootEntry>,
    ) -> Result<BlendTree, SourceError> {
        self.parts_left = self.parts_left.checked_sub(1).ok_or_else(|| {
            let cause =
                format!("the trees have more than {MAX_TREE_PARTS} children, counting each use");
            SourceError::new(SourceErrorKind::Limit, cause).with_remedy("split the controller")
        })?;
        if entry.speed == 0.0 {
            return Err(invalid("a child's `speed` is zero", "use a clip of one pose instead"));
        }
        let child = match (&entry.clip, &entry.tree) {
            (Some(clip), None) => self.clip(clip, root)?.into(),
            (None, Some(tree)) => self.tree(tree, root)?,
            (None, None) => BlendTree::from(None),
            _ => {
                return Err(invalid(
                    "the child has both a `clip` and a `tree`",
                    "remove one of them",
                ));
            }
        };
        Ok(child.with_speed(entry.speed).with_cycle_offset(entry.cycle_offset))
    }
}

fn invalid(cause: &str, remedy: &str) -> SourceError {
    SourceError::new(SourceErrorKind::InvalidValue, cause).with_remedy(remedy)
}

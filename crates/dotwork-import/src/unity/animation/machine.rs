//! Flattens the first layer of a controller into plain states and transitions.
//!
//! A state machine inside another is only a way of drawing. A transition that enters or exits one
//! goes on at once through further transitions, so it becomes one of ours for each state at which it
//! can end, with all the conditions on the way there.

use std::collections::{HashMap, HashSet};

use dotwork_animation::{Interruption, Transition};
use dotwork_authoring::{FilePath, SourceError, SourceErrorKind};
use indexmap::IndexMap;

use super::assets::{ControllerAssets, ControllerDocuments, class};
use super::clip::{ClipFile, number};
use super::parameters::{EXIT_TIME_MODE, Parameters, name_in};
use super::trees::{MotionPlan, StatePlan, StateReader};
use crate::unity::node::{FileId, FileReference, YamlContent, YamlNode};
use crate::unity::notes::Loss;
use crate::unity::yaml::REPAIR;

/// How many entries and exits one transition may pass.
const MAX_ROUTE_LENGTH: usize = 32;

/// How many steps and conditions all routes together may have. Entries can multiply them.
const MAX_ROUTE_WORK: usize = 1 << 18;

/// The state that a controller starts in if conditions choose its first real one.
const ENTRY: &str = "Entry";

/// By `m_InterruptionSource`. Transitions from any state can interrupt whatever it says.
const INTERRUPTIONS: [Interruption; 5] = [
    Interruption::AnyState,
    Interruption::Source,
    Interruption::Destination,
    Interruption::SourceThenDestination,
    Interruption::DestinationThenSource,
];

#[derive(Default)]
pub(super) struct Machine {
    pub parameters: Parameters,
    /// There is at least one, and the first is the one to start in.
    pub states: Vec<StatePlan>,
    pub transitions: Vec<Transition>,
}

impl Machine {
    /// A machine that only plays the clip in `file`.
    pub fn of_clip(
        file: &FilePath,
        assets: &mut ControllerAssets<'_>,
    ) -> Result<Self, SourceError> {
        let clips = ClipFile::load(file, assets.library.context)?;
        let clip = clips.0.values().next().ok_or_else(|| {
            SourceError::new(SourceErrorKind::InvalidValue, "the file has no clip")
                .with_remedy(REPAIR)
        })?;
        let motion = MotionPlan::Clip(assets.add_clip(clip.clone(), file));
        let state = StatePlan { motion, ..StatePlan::empty(clip.clip.name()) };
        Ok(Self { states: vec![state], ..Self::default() })
    }

    /// The machine of the controller or override controller in `file`.
    pub fn read(file: &FilePath, assets: &mut ControllerAssets<'_>) -> Result<Self, SourceError> {
        let documents = assets.controller(file)?;
        let controller = documents.first(class::CONTROLLER).expect("`controller` checks for one");
        let mut parameters = Parameters::read(controller, assets);
        let layout = LayerLayout::new(first_layer(controller, assets), &documents, assets);

        let mut reader = StateReader::new(assets, &mut parameters);
        let states =
            layout.states.values().map(|it| reader.state(&it.name, it.body, &documents.file));
        let mut states = states.collect::<Result<Vec<_>, _>>()?;

        let mut router = Router {
            documents: &documents,
            layout: &layout,
            parameters: &parameters,
            assets,
            work_left: MAX_ROUTE_WORK,
            transitions: Vec::new(),
        };
        match router.start()? {
            Some(first) => states[..=first].rotate_right(1),
            None => states.insert(0, StatePlan::empty(&layout.entry_name)),
        }
        router.add_all()?;
        let transitions = router.transitions;
        Ok(Self { parameters, states, transitions })
    }
}

/// The state machine of the first layer. It counts what else the layers have.
fn first_layer(controller: &YamlNode, assets: &mut ControllerAssets<'_>) -> FileReference {
    let [first, others @ ..] = controller.list_of("m_AnimatorLayers") else {
        return FileReference::Null;
    };
    for layer in others {
        assets.note(Loss::Layer, layer.text_of("m_Name").unwrap_or_default(), layer);
    }
    for layer in controller.list_of("m_AnimatorLayers") {
        if layer.reference_of(&["m_Mask"]) != FileReference::Null {
            assets.note(Loss::Setting, "AnimatorLayer.m_Mask", layer);
        }
    }
    if first.flag_of("m_IKPass") == Some(true) {
        assets.note(Loss::Setting, "AnimatorLayer.m_IKPass", first);
    }
    first.reference_of(&["m_StateMachine"])
}

struct MachineState<'d> {
    name: String,
    body: &'d YamlNode,
    machine: FileId,
}

struct MachineEntry<'d> {
    body: &'d YamlNode,
    parent: Option<FileId>,
}

/// The states and machines that can be reached from the layer. Files also hold leftovers that cannot.
struct LayerLayout<'d> {
    states: IndexMap<FileId, MachineState<'d>>,
    /// The first is the layer's own.
    machines: IndexMap<FileId, MachineEntry<'d>>,
    /// By machine, the transitions that its parent has for leaving it.
    exits: HashMap<FileId, &'d [YamlNode]>,
    entry_name: String,
}

impl<'d> LayerLayout<'d> {
    fn new(
        top: FileReference,
        documents: &'d ControllerDocuments,
        assets: &mut ControllerAssets<'_>,
    ) -> Self {
        let (mut states, mut machines, mut exits) =
            (IndexMap::new(), IndexMap::new(), HashMap::new());
        let mut names = HashSet::new();
        let mut pending = vec![(top, None)];
        while let Some((reference, parent)) = pending.pop() {
            let found = documents.follow(reference, class::STATE_MACHINE);
            let Some((machine, body)) = found.filter(|(id, _)| !machines.contains_key(id)) else {
                continue;
            };
            machines.insert(machine, MachineEntry { body, parent });
            note_behaviours(body, assets);
            for reference in members(body, ["m_ChildStates", "m_State", "m_States"]) {
                let Some((id, state)) = documents.follow(reference, class::STATE) else {
                    assets.note(Loss::BrokenLink, "a state", body);
                    continue;
                };
                states.entry(id).or_insert_with(|| {
                    note_behaviours(state, assets);
                    let [outer, own] = [body, state].map(|it| name_in(it, "m_Name"));
                    let choices =
                        [own.to_owned(), format!("{outer}.{own}"), format!("{outer}.{own} {id}")];
                    MachineState { name: unused_name(choices, &mut names), body: state, machine }
                });
            }
            for (child, transitions) in pairs(body, "m_StateMachineTransitions") {
                exits.extend(
                    documents.follow(child, class::STATE_MACHINE).map(|(id, _)| (id, transitions)),
                );
            }
            let children =
                members(body, ["m_ChildStateMachines", "m_StateMachine", "m_ChildStateMachine"]);
            pending.extend(children.rev().map(|child| (child, Some(machine))));
        }
        let choices =
            [ENTRY.to_owned(), format!("({ENTRY})"), format!("({ENTRY} {})", states.len())];
        Self { states, machines, exits, entry_name: unused_name(choices, &mut names) }
    }
}

/// The first of the choices that no state has. States of different machines may share a name.
fn unused_name([first, second, last]: [String; 3], taken: &mut HashSet<String>) -> String {
    let name = [first, second].into_iter().find(|name| !taken.contains(name)).unwrap_or(last);
    taken.insert(name.clone());
    name
}

fn note_behaviours(body: &YamlNode, assets: &mut ControllerAssets<'_>) {
    for behaviour in body.list_of("m_StateMachineBehaviours") {
        assets.note(Loss::StateBehaviour, name_in(body, "m_Name"), behaviour);
    }
}

/// The references in one field of each entry of a list, or in Unity 4 in a list of their own.
fn members<'d>(
    body: &'d YamlNode,
    [list, field, older_list]: [&'static str; 3],
) -> impl DoubleEndedIterator<Item = FileReference> + 'd {
    let newer = body.list_of(list).iter().map(move |entry| entry.reference_of(&[field]));
    newer.chain(body.list_of(older_list).iter().map(YamlNode::reference))
}

/// A dictionary from references to lists. Unity 5 and older write it as a map that repeats one key.
fn pairs<'d>(
    body: &'d YamlNode,
    name: &str,
) -> impl Iterator<Item = (FileReference, &'d [YamlNode])> + use<'d> {
    let entries: Vec<&YamlNode> = match body.get(name).map(|node| &node.content) {
        Some(YamlContent::List(entries)) => entries.iter().collect(),
        Some(YamlContent::Map(entries)) => entries.values().collect(),
        _ => Vec::new(),
    };
    entries.into_iter().map(|entry| (entry.reference_of(&["first"]), entry.list_of("second")))
}

/// Somewhere that a transition leads.
#[derive(Clone, Copy)]
enum Waypoint {
    State(FileId),
    Entry(FileId),
    Exit(FileId),
}

struct Router<'a, 'context> {
    documents: &'a ControllerDocuments,
    layout: &'a LayerLayout<'a>,
    parameters: &'a Parameters,
    assets: &'a mut ControllerAssets<'context>,
    work_left: usize,
    transitions: Vec<Transition>,
}

impl<'a> Router<'a, '_> {
    /// The index of the state to start in. If conditions choose that, there is none, and this adds
    /// the transitions from a state that stands for the entry.
    fn start(&mut self) -> Result<Option<usize>, SourceError> {
        let Some((&top, machine)) = self.layout.machines.first() else { return Ok(None) };
        let mut at_once = Transition::new(&self.layout.entry_name, "").with_duration(0.0);
        self.route(Waypoint::Entry(top), &mut at_once, machine.body, 0)?;
        if let Some(only) = self.transitions.first().filter(|it| it.conditions.is_empty()) {
            let index = self.layout.states.values().position(|state| state.name == only.to);
            self.transitions.clear();
            return Ok(index);
        }
        for last in self.transitions.iter_mut().filter(|it| it.conditions.is_empty()) {
            last.exit_time = Some(0.0);
        }
        Ok(None)
    }

    fn add_all(&mut self) -> Result<(), SourceError> {
        let layout = self.layout;
        for (&id, machine) in &layout.machines {
            self.add_list(None, id, machine.body.list_of("m_AnyStateTransitions"))?;
            // Unity 4 keeps every transition in the machine, under the state that it leaves.
            for (state, list) in pairs(machine.body, "m_OrderedTransitions") {
                match state {
                    FileReference::Local(state) if layout.states.contains_key(&state) => {
                        self.add_list(Some(&layout.states[&state].name), id, list)?;
                    }
                    FileReference::Null => self.add_list(None, id, list)?,
                    _ => {}
                }
            }
        }
        layout.states.values().try_for_each(|state| {
            self.add_list(Some(&state.name), state.machine, state.body.list_of("m_Transitions"))
        })
    }

    /// The transitions of a list that are not muted, or only the solo ones if it has any.
    fn active(&mut self, list: &'a [YamlNode]) -> Vec<&'a YamlNode> {
        let mut active = Vec::new();
        for entry in list {
            let follow = |class| self.documents.follow(entry.reference(), class);
            match follow(class::STATE_TRANSITION).or_else(|| follow(class::TRANSITION)) {
                Some((_, body)) if body.flag_of("m_Mute") == Some(true) => {}
                Some((_, body)) => active.push(body),
                None => self.assets.note(Loss::BrokenLink, "a transition", entry),
            }
        }
        let is_solo = |body: &&YamlNode| body.flag_of("m_Solo") == Some(true);
        if active.iter().any(is_solo) {
            active.retain(is_solo);
        }
        active
    }

    /// Adds transitions that leave the state `from`, or any state, and that are written in `machine`.
    fn add_list(
        &mut self,
        from: Option<&String>,
        machine: FileId,
        list: &'a [YamlNode],
    ) -> Result<(), SourceError> {
        for body in self.active(list) {
            let mut transition = settings(body);
            transition.from = from.cloned();
            // Unity ignores one that has neither a condition nor an exit time.
            if transition.exit_time.is_some() || !body.list_of("m_Conditions").is_empty() {
                self.follow(body, machine, &mut transition, 0)?;
            }
        }
        Ok(())
    }

    /// Goes on along the transition `body`. It gives whether that is sure to be taken.
    fn follow(
        &mut self,
        body: &'a YamlNode,
        machine: FileId,
        transition: &mut Transition,
        length: usize,
    ) -> Result<bool, SourceError> {
        self.spend(1 + body.list_of("m_Conditions").len(), length, body)?;
        let waypoint =
            match [["m_DstState"], ["m_DstStateMachine"]].map(|it| body.reference_of(&it)) {
                [FileReference::Local(state), _] => Waypoint::State(state),
                [_, FileReference::Local(machine)] => Waypoint::Entry(machine),
                _ if body.flag_of("m_IsExit") == Some(true) => Waypoint::Exit(machine),
                _ => return Ok(false),
            };
        let conditions = match self.parameters.conditions(body) {
            Ok(conditions) => conditions,
            Err(parameter) => {
                self.assets.note(Loss::Transition, parameter, body);
                return Ok(false);
            }
        };
        let (before, is_certain) = (transition.conditions.len(), conditions.is_empty());
        transition.conditions.extend(conditions);
        self.route(waypoint, transition, body, length + 1)?;
        transition.conditions.truncate(before);
        Ok(is_certain)
    }

    /// Adds `transition` once for each state that `waypoint` can lead to, in order of priority.
    fn route(
        &mut self,
        waypoint: Waypoint,
        transition: &mut Transition,
        source: &YamlNode,
        length: usize,
    ) -> Result<(), SourceError> {
        let layout = self.layout;
        self.spend(1 + transition.conditions.len(), length, source)?;
        // The transitions to try, the machine that they are in, and where to go if none is taken.
        let (choices, machine, otherwise) = match waypoint {
            Waypoint::State(id) if layout.states.contains_key(&id) => {
                let mut arriving = transition.clone();
                arriving.to.clone_from(&layout.states[&id].name);
                self.transitions.push(arriving);
                return Ok(());
            }
            Waypoint::Entry(id) if layout.machines.contains_key(&id) => {
                let body = layout.machines[&id].body;
                let default = match body.reference_of(&["m_DefaultState"]) {
                    FileReference::Local(state) => Some(Waypoint::State(state)),
                    _ => None,
                };
                (body.list_of("m_EntryTransitions"), id, default)
            }
            Waypoint::Exit(id) => match layout.machines[&id].parent {
                Some(parent) => {
                    let exits = layout.exits.get(&id).copied().unwrap_or_default();
                    (exits, parent, Some(Waypoint::Entry(parent)))
                }
                None => (&[][..], id, Some(Waypoint::Entry(id))),
            },
            Waypoint::State(id) | Waypoint::Entry(id) => {
                self.assets.note(Loss::BrokenLink, id, source);
                return Ok(());
            }
        };
        self.spend(choices.len(), length, source)?;
        for choice in self.active(choices) {
            if self.follow(choice, machine, transition, length)? {
                return Ok(());
            }
        }
        otherwise.map_or(Ok(()), |next| self.route(next, transition, source, length + 1))
    }

    fn spend(&mut self, work: usize, length: usize, node: &YamlNode) -> Result<(), SourceError> {
        let left = self.work_left.checked_sub(work).filter(|_| length <= MAX_ROUTE_LENGTH);
        self.work_left = left.ok_or_else(|| {
            let cause = "transitions between state machines go in a circle, or branch too often";
            self.assets.error(
                SourceErrorKind::Limit,
                cause.to_owned(),
                "simplify the controller",
                node,
            )
        })?;
        Ok(())
    }
}

/// A transition with the times and switches of `body`, and no states or conditions yet.
fn settings(body: &YamlNode) -> Transition {
    let flag = |name: &str, default: bool| body.flag_of(name).unwrap_or(default);
    let time = |node: &YamlNode, name: &str| number(node, name, 0.0).max(0.0);
    let mut transition = Transition::from_any("").with_duration(time(body, "m_TransitionDuration"));
    let mut conditions = body.list_of("m_Conditions").iter();
    let older_exit = conditions.find(|it| it.integer_of("m_ConditionMode") == Some(EXIT_TIME_MODE));
    let exit = Some(body).filter(|_| flag("m_HasExitTime", false)).or(older_exit);
    transition.exit_time = exit.map(|node| time(node, "m_ExitTime"));
    transition.is_duration_in_cycles = !flag("m_HasFixedDuration", false);
    transition.offset = time(body, "m_TransitionOffset");
    transition.can_restart = flag("m_CanTransitionToSelf", true);
    transition.is_interruption_ordered = flag("m_OrderedInterruption", true);
    let source =
        body.integer_of("m_InterruptionSource").unwrap_or(i64::from(!flag("m_Atomic", true)));
    let interruption = usize::try_from(source).ok().and_then(|source| INTERRUPTIONS.get(source));
    transition.with_interruption(*interruption.unwrap_or(&INTERRUPTIONS[0]))
}

//! Reads a [`Controller`] from TOML.

use dotwork_authoring::{
    AssetRef, Entry, Fields, FilePath, LoadContext, SourceError, SourceErrorKind,
};
use dotwork_storage::Blob;

use super::Model;
use super::motion_entries::{EventEntry, MotionBuilder, RootEntry, RootParts, TreeEntry};
use super::placed::{OneOrMore, Positioned, UserKeyedTable};
use crate::controller::DEFAULT_FADE;
use crate::{Controller, Interruption, Motion, Parameter, Skeleton, State, Transition};

/// The most conditions on one transition, each of which is copied for every state it leaves.
const MAX_CONDITIONS: usize = 64;

#[derive(Fields)]
struct ControllerFile {
    start: Option<Positioned<String>>,
    parameters: UserKeyedTable,
    state: OneOrMore<StateInFile>,
    transition: OneOrMore<TransitionEntry>,
    tree: OneOrMore<TreeEntry>,
    event: OneOrMore<EventEntry>,
}

#[derive(Fields)]
struct StateInFile {
    name: String,
    clip: Option<Positioned<String>>,
    #[field(default = 1.0)]
    speed: f32,
    #[field(default = true)]
    r#loop: bool,
    tree: Option<Positioned<String>>,
    speed_parameter: Option<Positioned<String>>,
    cycle_offset: f32,
    root_motion: RootParts,
    root_joint: Option<Positioned<String>>,
}

#[derive(Fields)]
struct TransitionEntry {
    from: Option<OneOrMore<String>>,
    to: Positioned<String>,
    when: OneOrMore<String>,
    #[field(range = 0.0..)]
    exit_time: Option<f32>,
    #[field(default = DEFAULT_FADE, range = 0.0..)]
    duration: f32,
    #[field(range = 0.0..)]
    offset: f32,
    restart: bool,
    interruption: Interruption,
}

impl Controller {
    /// The controller in the TOML `file`, with its clips made ready for the model in `model`.
    ///
    /// ```toml
    /// start = "Idle"            # the first state by default
    ///
    /// [parameters]
    /// speed = 0
    /// grounded = true
    /// wave = "trigger"
    ///
    /// [[state]]
    /// name = "Idle"
    /// clip = "#Idle"            # one of the model's own
    ///
    /// [[state]]
    /// name = "Walk"
    /// clip = "moves.glb#Walk"   # also: speed = 1, loop = true
    ///
    /// [[transition]]
    /// from = "Idle"             # or a list; leave it out for any state
    /// to = "Walk"
    /// when = ["speed > 0.1", "grounded"]
    /// duration = 0.25           # also: exit_time
    /// ```
    ///
    /// The manual has the keys for blend trees, events and root motion.
    pub fn load(
        file: &FilePath,
        model: &FilePath,
        context: &mut LoadContext,
    ) -> Result<Self, SourceError> {
        let skeleton = Model::load(model, context)?.skeleton.clone();
        let written: ControllerFile = context.read_fields(file)?;
        let mut motion = |text: &str| {
            // Text that is no path can only be the name of one of the model's own clips.
            let own =
                text.strip_prefix('#').or(Some(text).filter(|it| !it.contains(['.', '/', '\\'])));
            let own = own.map(|name| AssetRef::new(model).with_part(name));
            Motion::load(&own.unwrap_or_else(|| AssetRef::parse(text, file)), model, context)
        };
        written.build(&skeleton, &mut motion).map_err(|error| error.in_file(file))
    }
}

impl ControllerFile {
    fn build(
        self,
        skeleton: &Blob<Skeleton>,
        load: &mut dyn FnMut(&str) -> Result<Motion, SourceError>,
    ) -> Result<Controller, SourceError> {
        let mut states = self.state.0;
        if let Some(start) = &self.start {
            let first = find_state(start, states.iter().map(|state| &*state.value.name))?;
            states[..=first].rotate_right(1);
        }
        // States and trees name parameters, so those are read into a controller of their own first.
        let mut declared = Controller::new(skeleton, State::new("", None))?;
        for entry in &self.parameters.0 {
            add_parameter(&mut declared, entry).map_err(|error| error.at(entry.at))?;
        }
        let mut motions = MotionBuilder::new(&declared, &self.tree.0, &self.event.0, load)?;
        let (first, others) = states.split_first().ok_or_else(|| {
            SourceError::new(SourceErrorKind::InvalidValue, "the controller has no states")
                .with_remedy("add a `[[state]]` with a `name` and a `clip`")
        })?;
        let mut read = |entry: &Positioned<StateInFile>| {
            entry.value.read(&declared, &mut motions).map_err(|error| entry.blame(error))
        };
        let mut controller =
            Controller::with_parameters(skeleton, declared.parameters(), read(first)?)
                .map_err(|error| first.blame(error))?;
        for entry in others {
            controller.add_state(read(entry)?).map_err(|error| entry.blame(error))?;
        }
        for entry in &self.transition.0 {
            add_transitions(&mut controller, &entry.value).map_err(|error| entry.blame(error))?;
        }
        Ok(controller)
    }
}

impl StateInFile {
    fn read(
        &self,
        declared: &Controller,
        motions: &mut MotionBuilder<'_>,
    ) -> Result<State, SourceError> {
        let refusal = |cause: &str, remedy: &str| {
            Err(SourceError::new(SourceErrorKind::InvalidValue, cause).with_remedy(remedy))
        };
        if self.name.is_empty() {
            return refusal("the state has no name", "give it a `name`");
        } else if self.clip.is_some() && self.tree.is_some() {
            return refusal("the state has both a `clip` and a `tree`", "remove one of them");
        }
        let root =
            RootEntry::read(self.root_motion, self.root_joint.as_ref(), declared.skeleton())?;
        let motion = self.clip.as_ref().map(|clip| motions.clip(clip, root)).transpose()?;
        let mut state = State::new(&self.name, motion).with_speed(self.speed);
        state.tree = self.tree.as_ref().map(|name| motions.tree(name, root)).transpose()?;
        (state.looping, state.cycle_offset) = (self.r#loop, self.cycle_offset);
        if let Some(parameter) = &self.speed_parameter {
            declared.number_index(&parameter.value).map_err(|error| parameter.blame(error))?;
            state = state.with_speed_parameter(&parameter.value);
        }
        Ok(state)
    }
}

fn find_state<'a>(
    name: &Positioned<String>,
    states: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, SourceError> {
    let wanted = &name.value;
    states.clone().position(|known| known == wanted).ok_or_else(|| {
        let cause = match &**wanted {
            "" => "a state is needed here".to_owned(),
            _ => format!("no state is called `{wanted}`"),
        };
        let error =
            SourceError::new(SourceErrorKind::DanglingReference, cause).suggesting(wanted, states);
        name.blame(error.with_remedy("name one of the file's states in `from`, `to` and `start`"))
    })
}

fn add_parameter(
    controller: &mut Controller,
    Entry { key, value, .. }: &Entry,
) -> Result<(), SourceError> {
    let is_trigger = value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("trigger"));
    let number = value.as_f64().map(|number| Parameter::Number(number as f32));
    let switch = value.as_bool().map(Parameter::Bool);
    let parameter = number.or(switch).or(is_trigger.then_some(Parameter::Trigger(false)));
    let parameter = parameter.ok_or_else(|| {
        SourceError::new(
            SourceErrorKind::InvalidValue,
            format!("the parameter `{key}` has no known type"),
        )
        .with_remedy("write a number, `true`, `false` or \"trigger\"")
    })?;
    Ok(controller.add_parameter(key, parameter)?)
}

fn add_transitions(
    controller: &mut Controller,
    entry: &TransitionEntry,
) -> Result<(), SourceError> {
    let TransitionEntry { from, to, when: OneOrMore(when), exit_time, duration, .. } = entry;
    if when.len() > MAX_CONDITIONS {
        let cause = format!("the transition has more than {MAX_CONDITIONS} conditions");
        let remedy = "work the answer out in a system, and set one parameter";
        return Err(SourceError::new(SourceErrorKind::Limit, cause).with_remedy(remedy));
    }
    let mut transition = Transition::from_any(&to.value).with_duration(*duration);
    transition.exit_time = *exit_time;
    (transition.offset, transition.can_restart) = (entry.offset, entry.restart);
    transition.interruption = entry.interruption;
    for condition in when {
        controller.condition(&condition.value).map_err(|error| condition.blame(error))?;
        transition = transition.when(&condition.value);
    }
    for name in from.iter().flat_map(|names| &names.0).chain([to]) {
        find_state(name, controller.states().iter().map(|state| &*state.name))?;
    }
    let Some(OneOrMore(sources)) = from else { return Ok(controller.add_transition(&transition)?) };
    sources.iter().try_for_each(|source| {
        transition.from = Some(source.value.clone());
        Ok(controller.add_transition(&transition)?)
    })
}

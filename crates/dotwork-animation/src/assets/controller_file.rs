//! Reads a [`Controller`] from TOML.

use dotwork_authoring::{AssetRef, Entry, Error, ErrorKind, Fields, FilePath, LoadContext};
use dotwork_storage::Blob;

use super::Model;
use super::placed::{OneOrMore, Placed, Table};
use crate::controller::DEFAULT_FADE;
use crate::{Controller, Motion, Parameter, Skeleton, State, Transition};

/// The most conditions on one transition, each of which is copied for every state it leaves.
const MAX_CONDITIONS: usize = 64;

#[derive(Fields)]
struct ControllerFile {
    start: Option<Placed<String>>,
    parameters: Table,
    state: OneOrMore<StateEntry>,
    transition: OneOrMore<TransitionEntry>,
}

#[derive(Fields)]
struct StateEntry {
    name: String,
    clip: Option<Placed<String>>,
    #[field(default = 1.0)]
    speed: f32,
    #[field(default = true)]
    r#loop: bool,
}

#[derive(Fields)]
struct TransitionEntry {
    from: Option<OneOrMore<String>>,
    to: Placed<String>,
    when: OneOrMore<String>,
    #[field(range = 0.0..)]
    exit_time: Option<f32>,
    #[field(default = DEFAULT_FADE, range = 0.0..)]
    duration: f32,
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
    pub fn load(
        file: &FilePath,
        model: &FilePath,
        context: &mut LoadContext,
    ) -> Result<Self, Error> {
        let skeleton = Model::load(model, context)?.skeleton.clone();
        let written: ControllerFile = context.read_fields(file)?;
        let motion = |text: &str| {
            // Text that is no path can only be the name of one of the model's own clips.
            let own =
                text.strip_prefix('#').or(Some(text).filter(|it| !it.contains(['.', '/', '\\'])));
            let own = own.map(|name| AssetRef::new(model).with_part(name));
            Motion::load(&own.unwrap_or_else(|| AssetRef::parse(text, file)), model, context)
        };
        written.build(&skeleton, motion).map_err(|error| error.in_file(file))
    }
}

impl ControllerFile {
    fn build(
        self,
        skeleton: &Blob<Skeleton>,
        mut motion: impl FnMut(&str) -> Result<Motion, Error>,
    ) -> Result<Controller, Error> {
        let mut states = self.state.0;
        if let Some(start) = &self.start {
            let first = find_state(start, states.iter().map(|state| &*state.value.name))?;
            states[..=first].rotate_right(1);
        }
        let mut read = |entry: &Placed<StateEntry>| {
            let StateEntry { name, clip, speed, r#loop } = &entry.value;
            if name.is_empty() {
                let error = Error::new(ErrorKind::InvalidValue, "the state has no name");
                return Err(entry.blame(error.with_remedy("give it a `name`")));
            }
            let motion = clip.as_ref().map(|clip| motion(&clip.value).map_err(|it| clip.blame(it)));
            Ok(State { speed: *speed, looping: *r#loop, ..State::new(name, motion.transpose()?) })
        };
        let (first, others) = states.split_first().ok_or_else(|| {
            Error::new(ErrorKind::InvalidValue, "the controller has no states")
                .with_remedy("add a `[[state]]` with a `name` and a `clip`")
        })?;
        let mut controller =
            Controller::new(skeleton, read(first)?).map_err(|it| first.blame(it))?;
        for entry in others {
            controller.add_state(read(entry)?).map_err(|error| entry.blame(error))?;
        }
        for entry in &self.parameters.0 {
            add_parameter(&mut controller, entry).map_err(|error| error.at(entry.at))?;
        }
        for entry in &self.transition.0 {
            add_transitions(&mut controller, &entry.value).map_err(|error| entry.blame(error))?;
        }
        Ok(controller)
    }
}

fn find_state<'a>(
    name: &Placed<String>,
    states: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, Error> {
    let wanted = &name.value;
    states.clone().position(|known| known == wanted).ok_or_else(|| {
        let cause = match &**wanted {
            "" => "a state is needed here".to_owned(),
            _ => format!("no state is called `{wanted}`"),
        };
        let error = Error::new(ErrorKind::DanglingReference, cause).suggesting(wanted, states);
        name.blame(error.with_remedy("name one of the file's states in `from`, `to` and `start`"))
    })
}

fn add_parameter(
    controller: &mut Controller,
    Entry { key, value, .. }: &Entry,
) -> Result<(), Error> {
    let is_trigger = value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("trigger"));
    let number = value.as_f64().map(|number| Parameter::Number(number as f32));
    let switch = value.as_bool().map(Parameter::Bool);
    let parameter = number.or(switch).or(is_trigger.then_some(Parameter::Trigger(false)));
    let parameter = parameter.ok_or_else(|| {
        Error::new(ErrorKind::InvalidValue, format!("the parameter `{key}` has no known type"))
            .with_remedy("write a number, `true`, `false` or \"trigger\"")
    })?;
    Ok(controller.add_parameter(key, parameter)?)
}

fn add_transitions(controller: &mut Controller, entry: &TransitionEntry) -> Result<(), Error> {
    let TransitionEntry { from, to, when: OneOrMore(when), exit_time, duration } = entry;
    if when.len() > MAX_CONDITIONS {
        let cause = format!("the transition has more than {MAX_CONDITIONS} conditions");
        let remedy = "work the answer out in a system, and set one parameter";
        return Err(Error::new(ErrorKind::Limit, cause).with_remedy(remedy));
    }
    let mut transition = Transition::from_any(&to.value).with_duration(*duration);
    transition.exit_time = *exit_time;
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

//! Moments of a clip that the game hears of. Unity's counterpart is `AnimationEvent`.

use std::sync::Arc;

use dotwork_macros::Data;

/// In one step a clip sends the events of at most this many cycles, however fast it plays.
const MAX_CYCLES: usize = 64;

/// A moment of a clip, such as a footfall, with what to tell the game then.
///
/// ```
/// use dotwork_animation::{AnimationPlayer, Clip, ClipEvent, Controller, Motion, State};
/// use dotwork_storage::Blob;
///
/// let clip = Blob::new(Clip::new("Walk", vec![])?.with_duration(1.0)?);
/// let walk = Motion::new(clip).with_events([ClipEvent::new("Step", 0.5)]);
/// let controller = Controller::new(&Blob::default(), State::new("Walk", walk))?;
///
/// let mut steps = 0;
/// AnimationPlayer::new(Blob::new(controller)).advance_with(2.75, |_event, _weight| steps += 1);
/// assert_eq!(steps, 3);
/// # Ok::<(), dotwork_animation::AnimationError>(())
/// ```
#[derive(Data, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipEvent {
    /// What has happened. In Unity it is the name of a function.
    pub name: Arc<str>,
    /// Seconds from the clip's start. A time outside the clip counts as its nearer end.
    pub time: f32,
    /// A number for the game's own use.
    pub number: f32,
    /// A whole number for the game's own use.
    pub integer: i32,
    /// Text for the game's own use.
    pub text: Arc<str>,
}

impl ClipEvent {
    /// An event whose numbers are zero and whose text is empty.
    pub fn new(name: &str, time: f32) -> Self {
        Self { name: name.into(), time, number: 0.0, integer: 0, text: "".into() }
    }
}

/// Visits the `events` of a clip of `length` seconds that play passes, in the order in which it does.
///
/// `from` and `to` count the clip's cycles, and `to` is the lower one when it plays backwards. An
/// event belongs to the step that arrives at it, so steps that join send each exactly once. The
/// exception is one at the very start of a cycle, which belongs to the step that leaves it.
pub(super) fn for_each_passed<'a>(
    events: &'a [ClipEvent],
    length: f32,
    [from, to]: [f64; 2],
    is_looping: bool,
    mut visit: impl FnMut(&'a ClipEvent),
) {
    let is_backwards = to < from;
    let mirrored = |position: f64| if is_backwards { 1.0 - position } else { position };
    let (from, to) = (mirrored(from), mirrored(to));
    let first = if is_looping { from.floor() } else { 0.0 };
    let further = if is_looping { (to.floor() - first) as usize } else { 0 };
    for cycle in 0..=further.min(MAX_CYCLES) {
        for index in 0..events.len() {
            let event = &events[if is_backwards { events.len() - 1 - index } else { index }];
            let phase = mirrored(f64::from((event.time / length).clamp(0.0, 1.0)));
            let at = first + cycle as f64 + phase;
            if if phase == 0.0 { from <= at && at < to } else { from < at && at <= to } {
                visit(event);
            }
        }
    }
}

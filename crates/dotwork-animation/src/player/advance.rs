//! One step of a player's time.
//!
//! The step is cut wherever a fade ends or an exit time comes, and each piece is played with the
//! states and weights that hold in it. So where a player is does not depend on the frame rate.

use super::playback::{self, EdgeId, Fade, PlayingState};
use crate::controller::{ClipWeight, ResolvedTransition};
use crate::{ClipEvent, Controller, Interruption, Parameter, State, Travel};

/// The most transitions in one step. States of almost no length could otherwise chase each other.
const MAX_TRANSITIONS: usize = 16;

/// A player's parts, which have been fitted to its controller, and what it reports to.
pub(super) struct PlayerUpdate<'a> {
    pub controller: &'a Controller,
    pub parameters: &'a mut [Parameter],
    pub current: &'a mut PlayingState,
    pub fade: &'a mut Option<Fade>,
    pub shares: &'a mut Vec<ClipWeight>,
    pub on_event: &'a mut dyn FnMut(&ClipEvent, f32),
    pub travel: Travel,
}

/// A transition that starts within the step.
struct DueTransition<'a> {
    id: EdgeId,
    edge: &'a ResolvedTransition,
    /// The seconds until it does.
    wait: f64,
    /// Whether its exit time decides that, and not the end of the step.
    is_timed: bool,
    /// The current state's cycles by then, if an exit time gives them exactly.
    cycles: Option<f64>,
}

impl<'a> PlayerUpdate<'a> {
    pub fn run(mut self, mut seconds: f64) -> Travel {
        // An exit time counts as come if it lies after this, even if a fade held it up.
        let mut since = self.current.cycles;
        for taken in 0..MAX_TRANSITIONS {
            if let Some(fade) = self.fade.as_ref().filter(|it| ends_within(it, seconds)) {
                let rest = f64::from(fade.duration - fade.elapsed).min(seconds).max(0.0);
                self.play(rest, None);
                *self.fade = None;
                seconds -= rest;
            }
            // A state that has just been entered plays for a moment before it can be left.
            let is_new = taken > 0 && self.current.cycles == since;
            let may_start =
                |due: &DueTransition| taken == 0 || due.is_timed && (due.wait > 0.0 || !is_new);
            let Some(due) = self.next_transition(seconds, since, may_start) else { break };
            self.play(due.wait, due.cycles);
            seconds -= due.wait;
            self.take(&due);
            since = self.current.cycles;
        }
        self.play(seconds, None);
        self.fade.take_if(|fade| ends_within(fade, 0.0));
        self.travel
    }

    fn state(&self, playing: PlayingState) -> &'a State {
        &self.controller.states()[playing.state as usize]
    }

    /// The lists of transitions that may start now, in order of priority. Each is a state's own,
    /// or with no state those that leave any.
    fn open_lists(&self) -> impl Iterator<Item = Option<PlayingState>> + use<> {
        let (any, current) = (Some(None), Some(Some(*self.current)));
        let Some(fade) = &*self.fade else { return [any, current, None].into_iter().flatten() };
        let source = Some(Some(fade.from));
        let lists = match self.fading_edge().map_or(Interruption::Never, |it| it.interruption) {
            Interruption::Never => [None; 3],
            Interruption::AnyState => [any, None, None],
            Interruption::Source => [any, source, None],
            Interruption::Destination => [any, current, None],
            Interruption::SourceThenDestination => [any, source, current],
            Interruption::DestinationThenSource => [any, current, source],
        };
        lists.into_iter().flatten()
    }

    /// The transition that began the fade, unless code did or the controller has lost it since.
    fn fading_edge(&self) -> Option<&'a ResolvedTransition> {
        let EdgeId { from, index } = self.fade.as_ref()?.edge?;
        let exists = from.is_none_or(|state| (state as usize) < self.controller.states().len());
        let edges = exists.then(|| self.controller.edges(from))?;
        edges.get(index as usize).filter(|edge| edge.to == self.current.state)
    }

    /// The first transition by priority that is due. Among those with exit times, the earliest wins.
    fn next_transition(
        &mut self,
        seconds: f64,
        since: f64,
        may_start: impl Fn(&DueTransition) -> bool,
    ) -> Option<DueTransition<'a>> {
        let fading = self.fade.as_ref().and_then(|fade| fade.edge);
        let is_ordered = self.fading_edge().is_some_and(|edge| edge.is_interruption_ordered);
        let mut best: Option<DueTransition<'a>> = None;
        for owner in self.open_lists() {
            let from = owner.map(|owner| owner.state);
            for (edge, index) in self.controller.edges(from).iter().zip(0..) {
                let id = EdgeId { from, index };
                if Some(id) == fading && is_ordered {
                    return best;
                }
                let stays = from.is_none() && edge.to == self.current.state && !edge.can_restart;
                let holds = edge.conditions.iter().all(|it| it.holds(self.parameters));
                if Some(id) == fading || stays || !holds {
                    continue;
                }
                let left = owner.unwrap_or(*self.current);
                let since = if left == *self.current { since } else { left.cycles };
                let due = self.timing(id, edge, left, since, seconds).filter(&may_start);
                match (due, &best) {
                    (Some(due), None) if !due.is_timed => return Some(due),
                    (Some(due), None) => best = Some(due),
                    (Some(due), Some(first)) if due.wait < first.wait => best = Some(due),
                    _ => {}
                }
            }
        }
        best
    }

    /// When, in the next `seconds`, a transition whose conditions hold leaves `playing`.
    fn timing(
        &mut self,
        id: EdgeId,
        edge: &'a ResolvedTransition,
        playing: PlayingState,
        since: f64,
        seconds: f64,
    ) -> Option<DueTransition<'a>> {
        let at_end = DueTransition { id, edge, wait: seconds, is_timed: false, cycles: None };
        let Some(exit) = edge.exit_time.map(f64::from) else { return Some(at_end) };
        // With nothing else to wait for, a moment missed during a fade need not come again.
        let has_conditions = !edge.conditions.is_empty();
        let recurs = self.state(playing).looping && exit <= 1.0 && has_conditions;
        let moment = if recurs { exit + ((since - exit).floor() + 1.0).max(0.0) } else { exit };
        if since >= moment && has_conditions {
            return Some(at_end);
        } else if playing.cycles >= moment {
            return Some(DueTransition { wait: 0.0, is_timed: true, ..at_end });
        }
        let played = self.cycles_in(playing, seconds);
        (playing.cycles + played >= moment).then(|| DueTransition {
            wait: ((moment - playing.cycles) / played * seconds).min(seconds),
            is_timed: true,
            cycles: (playing == *self.current).then_some(moment),
            ..at_end
        })
    }

    /// How many cycles a state plays in `seconds`. It leaves the state's mix in `shares`.
    fn cycles_in(&mut self, playing: PlayingState, seconds: f64) -> f64 {
        let state = self.state(playing);
        state.mix(self.parameters, self.shares);
        seconds * state.rate(self.parameters) / state.length(self.shares)
    }

    fn take(&mut self, &DueTransition { id, edge, .. }: &DueTransition) {
        let mut duration = edge.duration;
        if edge.is_duration_in_cycles {
            let per_second = self.cycles_in(*self.current, 1.0).abs();
            let scaled = (f64::from(duration) / per_second) as f32;
            duration = if scaled.is_finite() { scaled } else { duration };
        }
        for condition in &edge.conditions {
            if let Parameter::Trigger(set) = &mut self.parameters[condition.parameter as usize] {
                *set = false;
            }
        }
        let next = PlayingState::start(self.controller, edge.to as usize, f64::from(edge.offset));
        playback::enter(self.current, self.fade, next, duration, Some(id));
    }

    /// Plays every state for a time in which no transition starts and no fade ends early.
    fn play(&mut self, seconds: f64, current_cycles: Option<f64>) {
        if seconds <= 0.0 {
            return;
        }
        let (mut travel, mut weight) = (Travel::NONE, 1.0);
        if let Some(mut fade) = self.fade.take() {
            // Weights change evenly, so those at the middle of the time are their means.
            weight = ((fade.elapsed + seconds as f32 / 2.0) / fade.duration).min(1.0);
            fade.elapsed += seconds as f32;
            for (playing, share) in fade.outgoing_mut() {
                let share = share * (1.0 - weight);
                playing.cycles = self.play_state(*playing, share, seconds, None, &mut travel);
            }
            *self.fade = Some(fade);
        }
        self.current.cycles =
            self.play_state(*self.current, weight, seconds, current_cycles, &mut travel);
        if travel != Travel::NONE {
            self.travel = self.travel.then(travel);
        }
    }

    /// Sends a state's events, adds its root motion to `travel`, and gives its new cycles.
    fn play_state(
        &mut self,
        playing: PlayingState,
        state_weight: f32,
        seconds: f64,
        exact_end: Option<f64>,
        travel: &mut Travel,
    ) -> f64 {
        let (state, played) = (self.state(playing), self.cycles_in(playing, seconds));
        let span = [playing.cycles, exact_end.unwrap_or(playing.cycles + played)];
        let shares = if state_weight > 0.0 { &self.shares[..] } else { &[] };
        for (index, &share) in shares.iter().enumerate() {
            let (clip, weight) = (state.clip(share), share.weight * state_weight);
            clip.travel(span).into_iter().for_each(|it| travel.mix_in(it, weight));
            clip.for_each_event(span, |event| {
                // A walk and a run both have footfalls, and their mix has each only once.
                let outranks = |(other, rival): (usize, &ClipWeight)| {
                    (rival.weight, index) > (share.weight, other)
                        && state.clip(*rival).events().iter().any(|it| it.name == event.name)
                };
                if !shares.iter().enumerate().any(outranks) {
                    (self.on_event)(event, weight);
                }
            });
        }
        span[1]
    }
}

fn ends_within(fade: &Fade, seconds: f64) -> bool {
    fade.elapsed + seconds as f32 >= fade.duration
}

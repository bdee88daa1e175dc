//! The systems that call behaviours and coroutines, each at its place in the frame.

use std::mem;

use dotwork_ecs::{Group, IntoSystem, System, Update, UpdateError, World};

use super::column::{Calling, Visit};
use super::{Kind, Marker, Pass, Runtime, destroy, liveness, recovery};
use crate::coroutine::{self, Moment};
use crate::{Startup, behaviours, contact, input, saved};

/// The names of the systems that drive behaviours, for [`before`](IntoSystem::before) and
/// [`after`](IntoSystem::after).
pub mod phase {
    /// First in initialization: what the host has fed becomes the frame's input.
    pub const INPUT: &str = "Behaviours.Input";
    /// Last in initialization: start-up functions that have not run, and Start.
    pub const START: &str = "Behaviours.Start";
    /// First in each fixed step: FixedUpdate.
    pub const FIXED_UPDATE: &str = "Behaviours.FixedUpdate";
    /// Last in each fixed step: collision and trigger callbacks, then the coroutines that wait for
    /// the step. Physics goes in that group with `.last().before(CONTACTS)`.
    pub const CONTACTS: &str = "Behaviours.Contacts";
    /// First in simulation, after the fixed steps: Update, coroutines and delayed destruction.
    pub const UPDATE: &str = "Behaviours.Update";
    /// Last in the late group: LateUpdate.
    pub const LATE_UPDATE: &str = "Behaviours.LateUpdate";
    /// Last in presentation: the coroutines that wait for the end of the frame.
    pub const END_OF_FRAME: &str = "Behaviours.EndOfFrame";
}

/// Gives a world all that game objects need.
#[cold]
pub(crate) fn install(world: &mut World, kinds: &[Kind]) {
    let is_new = Runtime::of(world).is_none();
    let runtime = world.resource_or_default::<Runtime>();
    kinds.iter().for_each(|&kind| _ = runtime.register(kind));
    if !is_new {
        return;
    }
    dotwork_transform::install(world);
    input::install(world, phase::INPUT);
    world.on_remove::<Marker>(destroy::entity_ending);
    world
        .add_system(start.named(phase::START).in_group(Group::INITIALIZATION).last())
        .add_system(fixed_update.named(phase::FIXED_UPDATE).in_group(Group::FIXED_STEP).first())
        .add_system(contacts.named(phase::CONTACTS).in_group(Group::FIXED_STEP).last())
        .add_system(update.named(phase::UPDATE).first())
        .add_system(late_update.named(phase::LATE_UPDATE).in_group(Group::LATE).last())
        .add_system(
            EndOfFrame
                .named(phase::END_OF_FRAME)
                .in_group(Group::PRESENTATION)
                .last()
                .also_in_replays(),
        );
    // Last, since a save that was loaded earlier is restored here and now.
    saved::install(world);
}

/// Runs one phase, with nothing doomed before it or after it.
fn run_phase<R>(world: &mut World, work: impl FnOnce(&mut World) -> R) -> R {
    let runtime = Runtime::of_mut(world);
    assert!(
        runtime.calls == 0,
        "a behaviour's code ran a group that calls behaviours; update the world from the host"
    );
    if mem::take(&mut runtime.was_interrupted) {
        recovery::recover(world);
    }
    destroy::finish(world);
    let result = work(world);
    destroy::finish(world);
    result
}

/// Runs Start where it is owed, and then one update callback. Gives whether any behaviour had it.
fn run_pass(world: &mut World, pass: Pass) -> bool {
    run_phase(world, liveness::start_all);
    run_phase(world, |world| {
        let (calling, mut has_any) = (Calling::new(world), false);
        for &index in Runtime::of_mut(calling.0).order.clone().iter() {
            let kind = Runtime::of_mut(calling.0).kinds.get(index);
            let Some(run) = kind.filter(|kind| !kind.lacks[pass as usize]).map(|it| it.run) else {
                continue;
            };
            match run(calling.0, index, pass) {
                Visit::NoneDue => {}
                Visit::Called => has_any = true,
                Visit::Lacking => {
                    Runtime::of_mut(calling.0).kinds[index].lacks[pass as usize] = true
                }
            }
        }
        has_any
    })
}

fn start(world: &mut World) {
    run_phase(world, |world| {
        behaviours::run_startups(world, Startup::BeforeScene);
        behaviours::run_startups(world, Startup::AfterScene);
    });
    run_phase(world, liveness::start_all);
}

fn fixed_update(world: &mut World) {
    run_pass(world, Pass::FixedUpdate);
}

fn contacts(world: &mut World) {
    run_phase(world, contact::deliver);
    run_phase(world, |world| coroutine::resume_all(world, Moment::FixedStep));
}

fn update(world: &mut World) {
    run_pass(world, Pass::Update);
    run_phase(world, |world| {
        coroutine::resume_all(world, Moment::AfterUpdate);
        destroy::doom_overdue(world);
    });
    run_phase(world, liveness::start_all);
}

fn late_update(world: &mut World) -> Result<(), UpdateError> {
    // A camera that follows in LateUpdate must be where it is drawn from in this frame.
    match run_pass(world, Pass::LateUpdate) {
        true => world.update_group(&Group::TRANSFORMS),
        false => Ok(()),
    }
}

/// A struct, so that it hears of the world's end.
struct EndOfFrame;

impl System for EndOfFrame {
    fn update() -> Update<Self> {
        Update::new(|_: &mut Self, world: &mut World| {
            run_phase(world, |world| coroutine::resume_all(world, Moment::EndOfFrame));
        })
    }

    fn destroy(&mut self, world: &mut World) {
        if Runtime::of(world).is_some_and(|runtime| runtime.calls == 0) {
            destroy::everything(world);
        }
    }
}

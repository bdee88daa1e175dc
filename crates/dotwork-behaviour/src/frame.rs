//! The systems that call behaviours and coroutines, each at its place in the frame.

use std::mem;

use dotwork_ecs::{Group, IntoSystem, System, Update, UpdateError, World};

use crate::runtime::coroutines::ResumePoint;
use crate::runtime::guard::{self, CallGuard};
use crate::runtime::{
    BehaviourId, BehaviourType, Marker, PassOutcome, Runtime, UpdatePass, deliver, destroy, driver,
    liveness,
};
use crate::{AsWorld, Startup, baked, input, saved};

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
    /// First in simulation, after the fixed steps: Update, timers, coroutines and delayed destruction.
    pub const UPDATE: &str = "Behaviours.Update";
    /// Last in the late group: LateUpdate.
    pub const LATE_UPDATE: &str = "Behaviours.LateUpdate";
    /// Last in presentation: the coroutines that wait for the end of the frame.
    pub const END_OF_FRAME: &str = "Behaviours.EndOfFrame";
}

/// Gives a world all that game objects need.
#[cold]
pub(crate) fn install(world: &mut World, kinds: &[BehaviourType]) {
    let runtime = Runtime::of_mut(world);
    kinds.iter().for_each(|&kind| runtime.kinds.list(kind));
    if mem::replace(&mut runtime.is_installed, true) {
        return;
    }
    dotwork_transform::install(world);
    input::install(world, phase::INPUT);
    world.on_remove::<Marker>(destroy::entity_ending);
    baked::add_hooks(world);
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

/// Installs what game objects need, unless the world has it. Whatever can make a world's first object
/// calls this.
#[inline]
pub(crate) fn ensure_installed(world: &mut World) {
    if !Runtime::of(world).is_some_and(|runtime| runtime.is_installed) {
        install(world, &[]);
    }
}

/// Makes game objects of the baked ones that have arrived in the world, and calls their Awake and
/// OnEnable. The frame does this wherever it calls Start, so a host needs it only to reach them
/// before the next frame. Peers that roll back must all call it at the same point, or none.
///
/// [`Behaviours::add_bakers`](crate::Behaviours::add_bakers) shows how behaviours are baked.
pub fn wake_baked(world: &mut impl AsWorld) {
    ensure_installed(world.world_mut());
    baked::catch_up(world.world_mut());
}

/// Runs one phase, with nothing doomed before it or after it.
fn run_phase<R>(world: &mut World, work: impl FnOnce(&mut World) -> R) -> R {
    let runtime = Runtime::of_mut(world);
    assert!(
        runtime.calls == 0,
        "a behaviour's code ran a group that calls behaviours; update the world from the host"
    );
    runtime.cosmetics.is_simulating = true;
    if mem::take(&mut runtime.was_interrupted) {
        recover(world);
    }
    destroy::finish(world);
    let result = work(world);
    destroy::finish(world);
    Runtime::of_mut(world).cosmetics.is_simulating = false;
    result
}

/// Does whatever a panic kept from being done, apart from teardown, which every phase finishes.
#[cold]
fn recover(world: &mut World) {
    guard::interruptible(world, |world| {
        driver::drop_stopped(world);
        while let Some(&entity) = Runtime::of_mut(world).unmarked.front() {
            liveness::mark(world, entity);
            Runtime::of_mut(world).unmarked.pop_front();
        }
        let objects = Runtime::of_mut(world).objects.iter();
        let ids: Vec<BehaviourId> = objects.flat_map(|(_, object)| object.ids()).collect();
        ids.iter().for_each(|&id| liveness::note(world, id));
        liveness::settle_all(world, ids);
        liveness::validate_all(world);
        deliver::finish_contacts(world);
    });
}

/// Wakes the baked objects that have arrived, and calls Start wherever it is owed.
fn run_starts(world: &mut World) {
    run_phase(world, |world| {
        baked::catch_up(world);
        liveness::start_all(world);
    });
}

/// Runs Start where it is owed, and then one update callback. Gives whether any behaviour had it.
fn run_pass(world: &mut World, pass: UpdatePass) -> bool {
    run_starts(world);
    run_phase(world, |world| {
        let mut has_any = false;
        for &index in Runtime::of_mut(world).kinds.order().clone().iter() {
            let kind = Runtime::of_mut(world).kinds.get(index);
            let kind = kind.filter(|kind| !kind.lacks[pass as usize]);
            let Some((run, name)) = kind.map(|kind| (kind.run, kind.name)) else { continue };
            let visit = run(CallGuard::new(world).0, index, pass);
            match visit {
                PassOutcome::NoneDue => {}
                PassOutcome::Called => {
                    has_any = true;
                    world.end_step(|| format!("{name}::{}", pass.method()));
                }
                PassOutcome::Lacking => Runtime::of_mut(world).kinds.note_lacking(index, pass),
            }
        }
        has_any
    })
}

fn start(world: &mut World) {
    run_phase(world, |world| {
        deliver::run_startups(world, Startup::BeforeScene);
        baked::catch_up(world);
        deliver::run_startups(world, Startup::AfterScene);
    });
    run_starts(world);
}

fn fixed_update(world: &mut World) {
    run_pass(world, UpdatePass::FixedUpdate);
}

fn contacts(world: &mut World) {
    run_phase(world, deliver::deliver_contacts);
    run_phase(world, |world| driver::resume_all(world, ResumePoint::FixedStep));
}

fn update(world: &mut World) {
    run_pass(world, UpdatePass::Update);
    run_phase(world, |world| {
        deliver::fire_timers(world);
        driver::resume_all(world, ResumePoint::AfterUpdate);
        destroy::doom_overdue(world);
    });
    run_starts(world);
}

fn late_update(world: &mut World) -> Result<(), UpdateError> {
    // A camera that follows in LateUpdate must be where it is drawn from in this frame.
    match run_pass(world, UpdatePass::LateUpdate) {
        true => world.update_group(&Group::TRANSFORMS),
        false => Ok(()),
    }
}

/// A struct, so that it hears of the world's end.
struct EndOfFrame;

impl System for EndOfFrame {
    fn update() -> Update<Self> {
        Update::new(|_: &mut Self, world: &mut World| {
            run_phase(world, |world| driver::resume_all(world, ResumePoint::EndOfFrame));
        })
    }

    fn destroy(&mut self, world: &mut World) {
        if Runtime::of(world).is_some_and(|runtime| runtime.calls == 0) {
            destroy::everything(world);
        }
    }
}

//! Behaviours that do random things from inside every callback, and the rules that must hold anyway.

use std::sync::{Arc, Mutex};

use dotwork_ecs::Random;

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    Awake,
    Enable,
    Start,
    Update,
    Other,
    Disable,
    Destroy,
    Drop,
}

/// What has happened to each behaviour that has ever been called or made by hand.
type Histories = Arc<Mutex<Vec<Vec<Event>>>>;

struct Chaos {
    random: Random,
    histories: Histories,
    objects: Vec<GameObject>,
    /// How many more things may be done in this frame, which also bounds the recursion.
    budget: u32,
}

#[derive(Fields)]
struct Imp<const ORDER: i32> {
    #[field(skip)]
    record: Option<(Histories, usize)>,
}

impl<const ORDER: i32> Imp<ORDER> {
    fn record(&mut self, world: &World) -> (Histories, usize) {
        let new = || {
            let histories = world.resource::<Chaos>().histories.clone();
            histories.lock().unwrap().push(Vec::new());
            let index = histories.lock().unwrap().len() - 1;
            (histories, index)
        };
        self.record.get_or_insert_with(new).clone()
    }

    fn called(&mut self, cx: &mut Context<Self>, event: Event) {
        let (histories, index) = self.record(cx);
        histories.lock().unwrap()[index].push(event);
        assert!(!matches!(event, Event::Start | Event::Update) || cx.handle().is_live(cx));
        while cx.resource_mut::<Chaos>().random.chance(0.45) {
            let own = cx.game_object();
            act(cx, own);
        }
    }
}

impl<const ORDER: i32> Drop for Imp<ORDER> {
    fn drop(&mut self) {
        self.record
            .iter()
            .for_each(|(histories, index)| histories.lock().unwrap()[*index].push(Event::Drop));
    }
}

macro_rules! recorded {
    ($($callback:ident $event:ident)*) => {$(
        fn $callback(&mut self, cx: &mut Context<Self>) {
            self.called(cx, Event::$event);
        }
    )*};
}

impl<const ORDER: i32> Behaviour for Imp<ORDER> {
    const EXECUTION_ORDER: i32 = ORDER;

    recorded! {
        awake Awake on_enable Enable start Start on_disable Disable on_destroy Destroy
        fixed_update Update update Update late_update Update
    }

    fn on_trigger_enter(&mut self, cx: &mut Context<Self>, _: GameObject) {
        self.called(cx, Event::Other);
    }
}

fn add_imp<const ORDER: i32>(world: &mut World, object: GameObject) {
    let mut imp = Imp::<ORDER> { record: None };
    imp.record(world);
    _ = object.add_behaviour(world, imp);
}

/// Does one random thing, as often as not to `own`. Refusals are expected, and ignored.
fn act(world: &mut World, own: GameObject) {
    let Chaos { random, objects, budget, .. } = world.resource_mut();
    let Some(rest) = budget.checked_sub(1) else { return };
    *budget = rest;
    let mut pick = || {
        let recent = objects.iter().rev().nth(random.below(12) as usize);
        recent.copied().filter(|_| random.chance(0.7)).unwrap_or(own)
    };
    let (object, other) = (pick(), pick());
    let (choice, flag, index) = (random.below(20), random.chance(0.7), random.below(3) as usize);
    let (any, typed) =
        (object.all_behaviours(world).get(index).copied(), object.behaviour::<Imp<0>>(world));
    match choice {
        0..=2 => {
            let made = GameObject::new(world, "");
            world.resource_mut::<Chaos>().objects.push(made);
            made.set_active(world, flag);
            add_imp::<0>(world, made);
        }
        3 => add_imp::<0>(world, object),
        4 => add_imp::<-1>(world, object),
        5..=7 => object.set_active(world, flag),
        8 | 9 => any.into_iter().for_each(|any| any.set_enabled(world, flag)),
        10 => any.into_iter().for_each(|any| any.destroy(world).unwrap()),
        11 if flag => object.destroy(world),
        11 => object.destroy_after(world, 0.03),
        12 => _ = world.destroy(object.entity()),
        13 | 14 => _ = object.set_parent(world, flag.then_some(other)),
        15 if object.behaviours_in_children::<Imp<0>>(world).len() < 4 => {
            let copy = GameObject::instantiate(world, object);
            world.resource_mut::<Chaos>().objects.extend(copy);
        }
        16 => _ = typed.map(|typed| typed.call(world, |_, cx| act(cx, object))),
        17 => Contact::TriggerEnter(other).send(world, object.entity()),
        _ => {
            let routine = async |co: Coroutine<Imp<0>>| {
                co.with(|this, cx| this.called(cx, Event::Other));
                co.next_frame().await;
                co.with(|this, cx| this.called(cx, Event::Other));
            };
            _ = typed.map(|typed| typed.start_coroutine(world, routine));
        }
    }
}

fn run(seed: u64) -> Vec<Vec<Event>> {
    let (mut world, histories) = (World::new(), Histories::default());
    let (random, objects) = (Random::new(seed), Vec::new());
    world.insert_resource(Chaos { random, histories: histories.clone(), objects, budget: 0 });
    for _ in 0..25 {
        world.resource_mut::<Chaos>().budget = 40;
        (0..4).for_each(|_| act(&mut world, GameObject::NONE));
        // Work for objects that are gone is reported, which is as it should be.
        _ = world.update(0.015);
        world.check_invariants().unwrap();
        for object in GameObject::all(&world) {
            let is_active = object.is_active_self(&world)
                && object.parent(&world).is_none_or(|it| it.is_active(&world));
            assert_eq!(
                (object.is_active(&world), object.has_component::<Disabled>(&world)),
                (is_active, !is_active),
                "seed {seed}"
            );
        }
    }
    world.resource_mut::<Chaos>().budget = 0;
    drop(world);
    histories.lock().unwrap().clone()
}

fn keeps_the_rules(history: &[Event]) -> bool {
    let [Event::Awake, middle @ .., Event::Destroy, Event::Drop] = history else {
        return history == [Event::Drop];
    };
    let (mut is_enabled, mut has_started) = (false, false);
    let in_order = middle.iter().all(|event| match event {
        Event::Enable => !std::mem::replace(&mut is_enabled, true),
        Event::Disable => std::mem::replace(&mut is_enabled, false),
        Event::Start => is_enabled && !std::mem::replace(&mut has_started, true),
        Event::Update => is_enabled && has_started,
        Event::Other => true,
        Event::Awake | Event::Destroy | Event::Drop => false,
    });
    in_order && !is_enabled
}

#[test]
fn callbacks_keep_their_order_whatever_they_do() {
    let mut enabled_again = 0;
    for seed in 0..60 {
        for history in run(seed) {
            assert!(keeps_the_rules(&history), "seed {seed}: {history:?}");
            enabled_again +=
                usize::from(history.iter().filter(|&&it| it == Event::Enable).count() > 1);
        }
    }
    assert!(enabled_again > 100, "only {enabled_again} were switched off and on again");
}

#[test]
fn a_seed_always_gives_the_same_run() {
    assert_eq!(run(1000), run(1000));
}

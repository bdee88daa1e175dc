//! Passes the game's events on as Bevy messages.

use bevy_app::App;
use bevy_ecs::prelude::{Message, World as BevyWorld};
use dotwork::ecs::{Event, EventStatus, Heard, World};

const LISTENER: &str = "dotwork:bevy";

/// An event of the game. It comes once, however often a rollback replays its frame.
/// [`DotworkPlugin::with_events`](crate::DotworkPlugin::with_events) chooses the types.
///
/// ```
/// use bevy_ecs::prelude::MessageReader;
/// use dotwork_bevy::GameEvent;
///
/// #[derive(dotwork::ecs::Event, Clone)]
/// struct Goal(u32);
///
/// fn cheer(mut goals: MessageReader<GameEvent<Goal>>) {
///     goals.read().for_each(|GameEvent(Goal(team))| println!("Team {team} scores"));
/// }
/// # bevy_ecs::system::assert_is_system(cheer);
/// ```
#[derive(Message, Clone, Debug, PartialEq)]
pub struct GameEvent<E: Event>(pub E);

/// All news of an event, for a game that rolls back: that it is new, and later that it is cancelled or
/// confirmed.
///
/// ```
/// use bevy_ecs::prelude::MessageReader;
/// use dotwork::ecs::EventStatus;
/// use dotwork_bevy::EventNews;
///
/// #[derive(dotwork::ecs::Event, Clone)]
/// struct Goal;
///
/// fn groan(mut news: MessageReader<EventNews<Goal>>) {
///     news.read().filter(|it| it.0.status == EventStatus::Cancelled).for_each(|_| println!("Oh."));
/// }
/// # bevy_ecs::system::assert_is_system(groan);
/// ```
#[derive(Message, Clone, Debug, PartialEq)]
pub struct EventNews<E: Event>(pub Heard<E>);

/// What the plugin does with one type of event, without naming it.
#[derive(Clone, Copy)]
pub(crate) struct EventBridge {
    pub register: fn(&mut App),
    /// Starts to listen, so that nothing is missed if several frames run before the first `pass_on`.
    pub listen: fn(&mut World),
    pub pass_on: fn(&mut World, &mut BevyWorld),
}

impl EventBridge {
    pub fn of<E: Event + Clone>() -> Self {
        Self {
            register: |app| _ = app.add_message::<GameEvent<E>>().add_message::<EventNews<E>>(),
            listen: |world| _ = world.hear_events::<E>(LISTENER),
            pass_on: |world, host| {
                let news = world.hear_events::<E>(LISTENER);
                let new = news.iter().filter(|heard| heard.status == EventStatus::New);
                host.write_message_batch(new.map(|heard| GameEvent(heard.event.clone())));
                host.write_message_batch(news.into_iter().map(EventNews));
            },
        }
    }
}

//! `lifecycle`: each callback in its order, while objects are made, disabled and destroyed.

use dotwork::authoring::MemoryFiles;
use dotwork::behaviour::BehaviourError;
use dotwork::game::{Game, Log, Sample};
use dotwork::prelude::*;

/// The last frame of the story. Updates are not printed after it.
const LAST_FRAME: u64 = 8;

fn say(world: &mut World, text: &str) {
    let frame = world.time().frame();
    world.resource_or_default::<Log>().write(format!("frame {frame}: {text}"));
}

/// Prints its own callbacks.
#[derive(Fields)]
struct Narrator {}

impl Narrator {
    fn tell(cx: &mut Context<Self>, callback: &str) {
        if cx.time().frame() <= LAST_FRAME {
            let text = format!("{}.{callback}", cx.game_object().name(cx));
            say(cx, &text);
        }
    }
}

impl Behaviour for Narrator {
    fn awake(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "Awake");
    }

    fn on_enable(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "OnEnable");
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "Start");
    }

    fn fixed_update(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "FixedUpdate");
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "Update");
    }

    fn late_update(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "LateUpdate");
    }

    fn on_disable(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "OnDisable");
    }

    fn on_destroy(&mut self, cx: &mut Context<Self>) {
        Self::tell(cx, "OnDestroy");
    }
}

/// Does one thing to the others in each frame, after their Update.
#[derive(Fields)]
struct Director {
    actor: Handle<Narrator>,
    understudy: GameObject,
}

impl Director {
    fn direct(&self, cx: &mut Context<Self>) -> Result<(), BehaviourError> {
        let actor = self.actor.game_object();
        match cx.time().frame() {
            2 => {
                say(cx, "-- disable Actor's behaviour");
                self.actor.set_enabled(cx, false);
            }
            3 => {
                say(cx, "-- enable it again");
                self.actor.set_enabled(cx, true);
            }
            4 => {
                say(cx, "-- make Prop, a child of Actor");
                let prop = GameObject::new(cx, "Prop");
                prop.set_parent(cx, actor)?;
                prop.add_behaviour(cx, Narrator {})?;
            }
            5 => {
                say(cx, "-- deactivate Actor, and activate Understudy");
                actor.set_active(cx, false);
                self.understudy.set_active(cx, true);
            }
            6 => {
                say(cx, "-- destroy Understudy, and activate Actor");
                self.understudy.destroy(cx);
                actor.set_active(cx, true);
            }
            LAST_FRAME => {
                say(cx, "-- destroy Actor");
                actor.destroy(cx);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Behaviour for Director {
    const EXECUTION_ORDER: i32 = 1;

    fn update(&mut self, cx: &mut Context<Self>) {
        self.direct(cx).unwrap_or_else(|error| cx.report(error));
    }
}

fn files(_count: Option<usize>) -> MemoryFiles {
    MemoryFiles::new().with("lifecycle.scene.toml", include_str!("../scenes/lifecycle.scene.toml"))
}

pub(crate) fn add_to(game: Game) -> Game {
    let sample = Sample::new("lifecycle", "Behaviours print each callback in its order", files);
    game.with_behaviour::<Narrator>().with_behaviour::<Director>().with_sample(sample)
}

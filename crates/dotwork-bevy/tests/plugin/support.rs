//! An app whose clock the tests set.

use std::time::Duration;

use bevy_app::{App, TaskPoolPlugin};
use bevy_ecs::prelude::{Component, Entity as BevyEntity};
use bevy_input::InputPlugin;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::TransformPlugin;
use dotwork::ecs::{Entity, World};
use dotwork::game::Game;
use dotwork::transform::{LocalToWorld, LocalTransform};
use dotwork_bevy::{Dotwork, DotworkPlugin};

pub fn plugin(setup: impl Fn(&mut World) + Send + Sync + 'static) -> DotworkPlugin {
    DotworkPlugin::new(Game::new("test").with_setup(setup))
}

/// An app that has not run yet. Its first frame takes no time, and each later one 20 ms.
pub fn new_app(plugin: DotworkPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, InputPlugin, plugin));
    set_frame_time(&mut app, 20);
    app
}

pub fn start(plugin: DotworkPlugin) -> App {
    let mut app = new_app(plugin);
    app.update();
    app
}

pub fn set_frame_time(app: &mut App, milliseconds: u64) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(milliseconds)));
}

pub fn game(app: &mut App) -> &mut World {
    app.world_mut().non_send_mut::<Dotwork>().into_inner().world_mut()
}

pub fn spawn_at(app: &mut App, x: f32, y: f32, z: f32) -> Entity {
    game(app).spawn((LocalTransform::from_xyz(x, y, z), LocalToWorld::IDENTITY))
}

pub fn mirror(app: &App, entity: Entity) -> Option<BevyEntity> {
    app.world().non_send::<Dotwork>().mirror_of(entity)
}

/// A component of an entity's mirror.
pub fn get<T: Component>(app: &App, entity: Entity) -> Option<&T> {
    app.world().get(mirror(app, entity).expect("it has a mirror"))
}

pub fn count<T: Component>(app: &mut App) -> usize {
    app.world_mut().query::<&T>().iter(app.world()).count()
}

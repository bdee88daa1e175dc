//! Plays a sample or a file in a Bevy window: `scripts/bevy.sh play skirmish`.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::view::Tonemapping;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk};
use bevy::time::TimeUpdateStrategy;
use bevy::window::WindowResolution;
use clap::Parser;
use dotwork::game::OpenOptions;
use dotwork_bevy::{Clock, Dotwork, DotworkPlugin, Mirror};

/// Plays a Dotwork sample or file in a Bevy window.
#[derive(Parser, Resource, Clone)]
struct Arguments {
    /// A sample, a source file, a baked scene or a save.
    #[arg(default_value = "skirmish")]
    scene: String,
    /// The size of a sample.
    #[arg(long)]
    count: Option<usize>,
    /// The object that the camera follows, in a scene that has no camera of its own.
    #[arg(long, default_value = "Captain")]
    follow: String,
    /// Writes a PNG picture of 640 by 360 pixels, and exits.
    #[arg(long)]
    screenshot: Option<PathBuf>,
    /// How many of the game's frames run before that picture.
    #[arg(long, default_value_t = 180, requires = "screenshot")]
    frames: u64,
}

/// The camera of a scene that has none.
#[derive(Component)]
struct Follower;

fn main() -> AppExit {
    let arguments = Arguments::parse();
    let mut options = OpenOptions::default();
    options.count = arguments.count;
    let game = DotworkPlugin::new(dotwork_samples::game())
        .with_scene(&arguments.scene)
        .with_options(options)
        .with_clock(Clock::Fixed)
        .with_teleport_distance(10.0);

    let mut app = App::new();
    if arguments.screenshot.is_some() {
        let window = Window { resolution: WindowResolution::new(640, 360), ..default() };
        let window = WindowPlugin { primary_window: Some(window), ..default() };
        // Otherwise the first frames leave out whatever has no shader yet.
        let renderer = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
        app.add_plugins(DefaultPlugins.set(window).set(renderer));
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(0))
            .add_systems(Update, take_picture);
    } else {
        app.add_plugins(DefaultPlugins);
    }
    app.add_plugins(game)
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        .insert_resource(arguments)
        .add_observer(show_plain_colors)
        .add_systems(Update, (add_what_is_missing.run_if(run_once), follow).chain())
        .run()
}

/// Bevy's usual tone mapping needs lookup tables, which this small build leaves out.
fn show_plain_colors(camera: On<Add<Camera3d>>, mut commands: Commands) {
    commands.entity(camera.entity).insert(Tonemapping::None);
}

fn add_what_is_missing(game: NonSend<Dotwork>, mut commands: Commands) {
    commands.insert_resource(GlobalAmbientLight { brightness: 250.0, ..default() });
    if game.feed().nodes().all(|node| node.camera().is_none()) {
        commands.spawn((Camera3d::default(), Follower));
    }
    if game.feed().nodes().all(|node| node.light().is_none()) {
        let sun = DirectionalLight { illuminance: 2500.0, ..default() };
        commands.spawn((sun, Transform::default().looking_to(vec3(0.4, -0.8, -0.5), Vec3::Y)));
    }
}

fn follow(
    arguments: Res<Arguments>,
    named: Query<(&Name, &Transform), (With<Mirror>, Without<ChildOf>)>,
    mut camera: Single<&mut Transform, (With<Follower>, Without<Mirror>)>,
) {
    let followed = named.iter().find(|(name, _)| name.as_str() == arguments.follow);
    let target = followed.map_or(Vec3::ZERO, |(_, transform)| transform.translation);
    **camera = Transform::from_translation(target + vec3(0.0, 9.0, 12.0))
        .looking_at(target + Vec3::Y * 2.0, Vec3::Y);
}

/// Runs the game up to the frame that was asked for, several steps at a time, and stops its clock.
fn take_picture(
    arguments: Res<Arguments>,
    game: NonSend<Dotwork>,
    mut clock: ResMut<TimeUpdateStrategy>,
    mut first_frame: Local<Option<u64>>,
    mut frames_at_rest: Local<u32>,
    mut commands: Commands,
) {
    /// Meshes and shaders reach the GPU a few frames after their entities do.
    const FRAMES_TO_SETTLE: u32 = 8;

    let frame = game.world().time().frame();
    let left = arguments.frames.saturating_sub(frame - *first_frame.get_or_insert(frame));
    *clock = TimeUpdateStrategy::FixedTimesteps(left.min(10) as u32);
    *frames_at_rest += u32::from(left == 0);
    if let Some(path) = arguments.screenshot.clone().filter(|_| *frames_at_rest == FRAMES_TO_SETTLE)
    {
        let exit = |_: On<ScreenshotCaptured>, mut exits: MessageWriter<AppExit>| {
            exits.write(AppExit::Success);
        };
        commands.spawn(Screenshot::primary_window()).observe(save_to_disk(path)).observe(exit);
    }
}

//! The game of docs/tutorial.md: meteors fall on a base, and a turret shoots them down.

#[cfg(test)]
mod tests;

use dotwork::prelude::*;

#[derive(Component, Clone, Copy)]
struct Meteor {
    velocity: Vec3,
}

fn fall(time: Time, meteors: Query<(&mut LocalTransform, &Meteor)>) {
    let dt = time.delta();
    meteors.schedule_parallel(move |(transform, meteor)| transform.translate(meteor.velocity * dt));
}

#[derive(Event)]
struct Impact;

fn land(meteors: Query<(Entity, &LocalTransform), With<Meteor>>, commands: Commands) {
    meteors.with(commands).schedule_parallel(|(entity, transform), commands| {
        if transform.position.y <= 0.0 {
            commands.destroy(entity);
            commands.send(Impact);
        }
    });
}

#[derive(Data, Default)]
struct Score {
    shot: usize,
    landed: usize,
}

fn count_impacts(impacts: EventReader<Impact>, mut score: ResMut<Score>) {
    score.landed += impacts.read().count();
}

#[derive(Authoring)]
struct Falling {
    /// Metres a second.
    #[field(default = 5.0, range = 0.1..=100.0)]
    speed: f32,
}

impl Bake for Falling {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, Meteor { velocity: Vec3::NEG_Y * self.speed })
    }
}

#[derive(Authoring)]
struct Shower {
    meteor: PrefabRef,
    #[field(default = 1, range = 0..=10_000)]
    per_step: u32,
}

#[derive(Component, Clone, Copy)]
struct Rain {
    meteor: Entity,
    per_step: u32,
}

impl Bake for Shower {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::RENDERABLE);
        let meteor = baker.prefab(&self.meteor)?;
        baker.add(entity, Rain { meteor, per_step: self.per_step })
    }
}

fn rain(clouds: Query<(&LocalToWorld, &Rain)>, random: &mut Random, mut commands: Commands) {
    let spread = Vec3::new(10.0, 0.0, 10.0);
    for (cloud, rain) in &clouds {
        for _ in 0..rain.per_step {
            let meteor = commands.instantiate(rain.meteor);
            let start = cloud.position() + random.vec3(-spread, spread);
            commands.add(meteor, LocalTransform::from_position(start));
        }
    }
}

#[derive(Fields)]
struct Turret {
    #[field(default = 8.0, range = 0.0..=100.0)]
    range: f32,
    #[field(default = 3)]
    shots: u32,
}

impl Behaviour for Turret {
    fn update(&mut self, cx: &mut Context<Self>) {
        if self.shots == 0 || !cx.input().key_down(Key::Space) {
            return;
        }
        self.shots -= 1;
        let here = cx.position();
        let meteors = cx.query_filtered::<(Entity, &LocalTransform), With<Meteor>>();
        let in_range = meteors.iter().filter(|(_, at)| at.position.distance(here) <= self.range);
        let targets: Vec<Entity> = in_range.map(|(entity, _)| entity).collect();
        cx.resource_mut::<Score>().shot += cx.destroy_all(&targets);
    }
}

fn setup(world: &mut World) {
    world.insert_resource(Score::default());
    world.persist_resource::<Score>();
    world.add_system(rain.in_group(Group::FIXED_STEP));
    world.add_system(fall).add_system(land.after(fall)).add_system(count_impacts);
}

fn report(world: &mut World, report: &mut Report) {
    let score = world.resource::<Score>();
    report.set_count("shot", score.shot);
    report.set_count("landed", score.landed);
}

fn game() -> Game {
    Game::empty("meteors")
        .with_module(dotwork::game::Module::Behaviours)
        .with_baker::<Falling>()
        .with_baker::<Shower>()
        .with_behaviour::<Turret>()
        .with_setup(setup)
        .with_report(report)
}

fn main() -> std::process::ExitCode {
    dotwork_cli::main(&game())
}

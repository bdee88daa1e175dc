//! Skins and clips.

use dotwork_animation::{Model, SkinMatrix};
use dotwork_authoring::MemoryFiles;
use dotwork_graphics::Mesh;

use super::support::*;

#[test]
fn a_skin_follows_its_bones_through_a_clip() {
    let files = MemoryFiles::new();
    arm().load(&files);
    let context = &mut loader(&files).context();
    let model = Model::load(&FILE.into(), context).unwrap();
    let (clip, part) = (model.clip(Some("Wave")).unwrap(), &model.parts[0]);
    assert_eq!(clip.duration(), 2.0);
    let mut pose = model.skeleton.rest_pose();
    clip.sample(1.5, &mut pose);
    let matrices: Vec<_> =
        part.skin.as_ref().unwrap().matrices(&model.skeleton.matrices(&pose)).collect();
    let mesh = context.asset::<Mesh>(&part.mesh).unwrap();
    for (vertex, &position) in mesh.positions().iter().enumerate() {
        let blend = SkinMatrix::blend(
            &matrices,
            mesh.joints().unwrap()[vertex],
            mesh.weights().unwrap()[vertex],
        );
        // The far end is on the hand. One corner of the near end has no bone at all.
        let rise = if position.x < -1.0 { 1.5 } else { 0.0 };
        assert_near(blend.transform_point(position), position.with_y(position.y + rise));
    }
}

#[test]
fn the_meta_file_cuts_clips_out_of_takes() {
    let cuts = "animations:\n  clipAnimations:\n  - name: End\n    takeName: Wave\n    firstFrame: 12\n    lastFrame: 36";
    let files = MemoryFiles::new().with(format!("{FILE}.meta"), meta("0", cuts));
    arm().load(&files);
    let model = Model::load(&FILE.into(), &mut loader(&files).context()).unwrap();
    let [clip] = &model.clips[..] else { panic!("{:?}", model.clips) };
    // A file that names no rate has 24 frames a second.
    assert_eq!((clip.name(), clip.duration()), ("End", 1.0));
    let mut pose = model.skeleton.rest_pose();
    for (time, height) in [(0.0, 0.5), (0.25, 0.75), (9.0, 1.5)] {
        clip.sample(time, &mut pose);
        assert_near(pose[model.skeleton.find("Hand").unwrap()].position, [-2.0, height, 0.0]);
    }
}

#[test]
fn an_animator_draws_every_material_on_an_instance_or_by_itself() {
    let text = "[[object]]\nname = 'A'\nprefab = 'arm.fbx'\nAnimator = {}\n\
                [[object]]\nname = 'B'\nAnimator.model = 'arm.fbx'";
    let files = MemoryFiles::new().with("a.toml", text).with("arm.fbx", arm().binary());
    let mut world = crate::support::world_of(&crate::support::bakery(loader(&files)), "a.toml");
    let drawn = world.query::<(dotwork_ecs::Shared<dotwork_graphics::Surfaces>, &dotwork_ecs::Buffer<SkinMatrix>)>();
    assert_eq!(drawn.iter().map(|(surfaces, _)| surfaces.len()).collect::<Vec<_>>(), [2, 2]);
}

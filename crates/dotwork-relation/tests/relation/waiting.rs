//! Commands for links and for the hierarchy that wait for their barrier across a save or a snapshot.

use dotwork::ecs::barrier::BeginInitialization;
use dotwork::scene::Snapshot;

use crate::support::*;

/// A world in which commands of every kind wait for the next frame, and its four entities.
fn with_waiting_commands(mut world: World) -> (World, [Entity; 4]) {
    let all @ [root, first, doomed, lender] =
        [(); 4].map(|()| world.spawn(LocalTransform::IDENTITY));
    world.set_parent(first, root).unwrap();
    world.link(root, Needs(first)).unwrap();
    world.add_system(move |mut commands: Commands<BeginInitialization>, this: ThisSystem| {
        let made = commands.spawn(LocalTransform::IDENTITY);
        commands.set_parent(made, root);
        commands.set_sibling_index(made, 0);
        commands.set_parent_keeping_world(lender, doomed);
        commands.set_parent(lender, None);
        commands.destroy_recursive(doomed);
        commands.link(made, Owes { lender, gold: 7 });
        commands.unlink::<Needs>(root, first);
        this.disable();
    });
    world.update(0.01).unwrap();
    (world, all)
}

fn play_and_check(world: &mut World, [root, first, doomed, lender]: [Entity; 4]) {
    assert!(world.contains(doomed));
    world.update(0.01).unwrap();
    assert!(world.skipped_commands().is_empty(), "{}", world.skipped_commands()[0]);
    let children: Vec<Entity> = world.children(root).collect();
    assert_eq!((children.len(), children[1]), (2, first));
    assert_eq!(world.link_to::<Owes>(children[0], lender).map(|link| link.gold), Some(7));
    assert!(!world.contains(doomed) && world.targets::<Needs>(root).next().is_none());
}

#[test]
fn a_save_holds_them() {
    let ((world, entities), mut loaded) = (with_waiting_commands(new_world()), new_world());
    dotwork::transform::install(&mut loaded);
    loaded.load_save(&world.save().unwrap()).unwrap();
    play_and_check(&mut loaded, entities);
}

#[test]
fn a_snapshot_holds_them_though_nothing_was_registered() {
    let (mut world, entities) = with_waiting_commands(World::new());
    let (snapshot, checksum) = (Snapshot::take(&mut world).unwrap(), world.checksum().unwrap());
    snapshot.restore(&mut world).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    play_and_check(&mut world, entities);
}

#[test]
fn one_that_the_loader_does_not_know_is_skipped_by_name() {
    let ((world, _), mut loaded) = (with_waiting_commands(new_world()), World::new());
    dotwork::transform::install(&mut loaded);
    loaded.register_relation::<Needs>();
    loaded.load_save(&world.save().unwrap()).unwrap();
    loaded.update(0.01).unwrap();
    let [skipped] = loaded.skipped_commands() else { panic!("one command is not known") };
    assert!(skipped.to_string().contains("`dotwork:LinkChange<Owes>` is not known"), "{skipped}");
}

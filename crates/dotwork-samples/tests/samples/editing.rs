//! Edits to an open scene of game objects.

use dotwork::authoring::{Edit, ObjectId, SceneComponentId};
use dotwork::game::{OpenOptions, Session};

fn edit(session: &mut Session, edit: Edit) -> (usize, usize) {
    session.live_mut().unwrap().source_mut().apply(edit).unwrap();
    let patch = session.patch().unwrap();
    (patch.changed, patch.created)
}

#[test]
fn a_field_reaches_the_running_behaviour_and_a_removal_starts_the_scene_again() {
    let mut options = OpenOptions::default();
    options.live = true;
    let mut session = dotwork_samples::game().open("lifecycle", &options).unwrap();
    let [actor, director] = ["Actor", "Director"].map(ObjectId::from_key);
    assert_eq!(session.take_log(), ["frame 0: Actor.Awake", "frame 0: Actor.OnEnable"]);

    let component = SceneComponentId { object: director, type_name: "Director", index: 0 };
    assert_eq!(edit(&mut session, Edit::set_field(component, "understudy", actor)), (1, 0));
    let (started, world) = (session.started().unwrap(), session.world());
    let values = started.object(director).all_behaviours(world)[0].values(world).unwrap();
    assert_eq!(values.get("understudy"), Some(&started.object(actor).into()));

    assert_eq!(edit(&mut session, Edit::RemoveObject(ObjectId::from_key("Understudy"))), (0, 2));
    let callbacks = ["OnDisable", "OnDestroy", "Awake", "OnEnable"];
    assert_eq!(session.take_log(), callbacks.map(|name| format!("frame 0: Actor.{name}")));
}

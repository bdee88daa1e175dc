use crate::support::*;

#[test]
fn flocks_form() {
    let mut world = sample("boids", Some(300), 1);
    run(&mut world, 1);
    let at_first = figure(&mut world, "alignment").unwrap();
    run(&mut world, 240);
    let later = figure(&mut world, "alignment").unwrap();
    assert_eq!(figure(&mut world, "boids"), Some(300.0));
    assert!(at_first < 0.55 && later > at_first + 0.2, "from {at_first} to {later}");
}

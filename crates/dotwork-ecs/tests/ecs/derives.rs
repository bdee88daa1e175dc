//! What the derives accept, and what does not compile.

use dotwork_ecs::*;

use crate::support::*;

#[no_implicit_prelude]
mod bare {
    use ::dotwork_ecs as engine;

    #[derive(engine::Data)]
    #[dotwork(crate = engine)]
    pub struct Amount(pub u32);

    #[derive(engine::Component)]
    #[dotwork(crate = engine)]
    #[component(enableable)]
    pub struct Fuel(pub Amount);

    #[derive(engine::BufferElement)]
    #[dotwork(crate = engine)]
    pub struct Cargo(pub u32);

    #[derive(engine::Event)]
    #[dotwork(crate = engine)]
    pub struct Refuelled(pub u32);

    #[derive(engine::QueryData)]
    #[dotwork(crate = engine)]
    pub struct Ship<'a, T: engine::Component> {
        pub r#type: &'a mut T,
        pub raw: Hold<'a>,
    }

    #[derive(engine::QueryData)]
    #[dotwork(crate = engine)]
    pub struct Hold<'a>(pub &'a engine::Buffer<Cargo>, pub Id);

    #[derive(engine::QueryData)]
    #[dotwork(crate = engine)]
    pub struct Id(pub engine::Entity);

    #[derive(engine::SystemParam)]
    #[dotwork(crate = engine)]
    pub struct Dock<'w, T>
    where
        T: engine::Component,
    {
        pub ships: engine::Query<'w, Ship<'static, T>>,
        pub news: engine::EventWriter<'w, Refuelled>,
    }
}

#[test]
fn derives_nest_take_generics_need_no_prelude_and_follow_a_renamed_crate() {
    use bare::*;

    let mut world = World::new();
    let entity = world.spawn((Fuel(Amount(1)), Buffer::from([Cargo(5)])));
    world.run(|mut dock: Dock<Fuel>| {
        dock.ships.for_each(|ship| ship.r#type.0.0 += ship.raw.0[0].0);
        assert_eq!(dock.ships.single_mut().unwrap().raw.1.0, entity);
        dock.ships.for_each_slice(|ShipSlices { r#type, raw }| {
            assert_eq!(raw.1.0, [entity]);
            dock.news.send(Refuelled(r#type[0].0.0));
        });
    });
    assert_eq!(world.read_events::<Refuelled>("test").next().unwrap().0, 6);
}

#[test]
fn a_derived_parameter_cannot_hide_an_alias() {
    #[derive(SystemParam)]
    struct Hidden<'w>(#[allow(dead_code)] Query<'w, &'static mut Health>);

    assert_panics("both write `Health`", || World::new().run(|_: Hidden, _: Hidden| {}));
}

#[test]
#[cfg(not(dotwork_sanitize))]
fn misuse_does_not_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/refused/*.rs");
    // With a case that passes, all are built and not only checked, so `const` assertions are seen.
    cases.pass("tests/accepted/*.rs");
}

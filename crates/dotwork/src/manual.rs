//! Runs the manual's examples as tests: `cargo test -p dotwork --all-features --doc`.

macro_rules! pages {
    ($($(#[$needs:meta])* $name:ident $file:literal)*) => {$(
        $(#[$needs])*
        #[doc = include_str!(concat!("../../../", $file))]
        mod $name {}
    )*};
}

pages! {
    #[cfg(feature = "bake")] readme "README.md"
    changes "docs/changes.md"
    determinism "docs/determinism.md"
    entities "docs/entities.md"
    embedding "docs/embedding.md"
    hooks "docs/hooks.md"
    from_other_libraries "docs/from-other-libraries.md"
    jobs "docs/jobs.md"
    observers "docs/observers.md"
    #[cfg(feature = "bake")] relationships "docs/relationships.md"
    #[cfg(feature = "physics")] physics "docs/physics.md"
    transforms "docs/transforms.md"
    queries "docs/queries.md"
    states "docs/states.md"
    systems "docs/systems.md"
    sharing_data "docs/sharing-data.md"
    extending "docs/extending.md"
    walkthrough_spawn "docs/walkthroughs/spawn.md"
    walkthrough_query "docs/walkthroughs/query.md"
    walkthrough_job "docs/walkthroughs/job.md"
    #[cfg(feature = "scene")] walkthrough_save "docs/walkthroughs/save.md"
    #[cfg(feature = "scene")] rollback "docs/rollback.md"
    #[cfg(feature = "scene")] scenes_and_saves "docs/scenes-and-saves.md"
    #[cfg(feature = "bake")] scene_text "docs/scene-text.md"
    #[cfg(feature = "behaviour")] behaviours "docs/behaviours.md"
    #[cfg(feature = "behaviour")] recordings "docs/recordings.md"
    #[cfg(all(feature = "ggrs", feature = "behaviour"))] multiplayer "docs/multiplayer.md"
    #[cfg(feature = "behaviour")] from_unity "docs/from-unity.md"
    #[cfg(feature = "animation")] animation "docs/animation.md"
    #[cfg(feature = "hex")] hex "docs/hex.md"
    #[cfg(feature = "graphics")] viewer "docs/viewer.md"
    #[cfg(feature = "graphics")] materials "docs/materials.md"
    #[cfg(feature = "graphics")] hosts "docs/hosts.md"
    #[cfg(feature = "import")] importing "docs/importing.md"
    #[cfg(feature = "bake")] assets "docs/assets.md"
    #[cfg(feature = "bake")] recipes "docs/recipes.md"
    #[cfg(feature = "bake")] baking "docs/baking.md"
}

use dotwork_authoring::*;

use crate::support::*;

/// `levels` files, each with `copies` instances of the next.
fn nested(levels: usize, copies: usize) -> Result<Scene, SourceError> {
    let files = MemoryFiles::new().with(format!("{levels}.toml"), "[[object]]\nname = 'Leaf'");
    for level in 0..levels {
        let instance =
            format!("[[object]]\nparent = 'Root'\nname = 'Part'\nprefab = '{}.toml'\n", level + 1);
        files.insert(
            format!("{level}.toml"),
            format!("[[object]]\nname = 'Root'\n{}", instance.repeat(copies)),
        );
    }
    loader(&files).load("0.toml")
}

#[test]
fn small_files_that_expand_to_billions_are_refused() {
    assert_eq!(nested(3, 10).unwrap().objects().len(), 1111);
    assert!(nested(30, 10).unwrap_err().cause().contains("limit of 2000000 objects"));
}

#[test]
fn prefabs_nest_up_to_the_limit() {
    assert_eq!(nested(MAX_FILE_DEPTH, 1).unwrap().objects().len(), MAX_FILE_DEPTH + 1);
    assert_eq!(nested(MAX_FILE_DEPTH + 1, 1).unwrap_err().kind(), SourceErrorKind::Limit);
}

#[test]
fn deep_values_and_crowded_objects_are_refused() {
    for body in [
        format!("Guard.speed = {}{}", "[".repeat(70), "]".repeat(70)),
        format!("Guard.speed = {}", "[".repeat(10_000)),
        format!("Guard{} = 1", ".a".repeat(10_000)),
        "[[object.Lamp]]\n".repeat(MAX_COMPONENTS + 1),
    ] {
        let error = load(&format!("[[object]]\n{body}")).unwrap_err();
        assert_eq!(error.kind(), SourceErrorKind::Limit, "{error}");
    }
}

#[test]
fn a_large_file_is_refused() {
    let mut limits = Limits::default();
    limits.toml_bytes = 10;
    let error = loader(&files(TOWER)).with_limits(limits).load(FILE).unwrap_err();
    assert!(error.cause().contains("limit of 10 bytes"), "{error}");
}

#[test]
fn a_deep_chain_of_parents_needs_no_stack() {
    let link = |n: usize| SourceObject::new(n.to_string()).with_parent((n + 1).to_string());
    let mut source = Source::default().with(SourceObject::new("30000"));
    source.objects.extend((0..30_000).map(link));
    let scene = loader(&files("")).context().expand(&FILE.into(), &source).unwrap();
    assert_eq!((scene.objects()[30_000].name(), scene.subtree(0)), ("0", 0..30_001));
}

//! Files that are not what they should be, and files past the limits.

use super::support::*;
use crate::support::assert_says;

#[test]
fn other_kinds_of_file_are_named_for_what_they_are() {
    let cases: [(&[u8], &[&str]); 5] = [
        (
            b"\0\0\0\0\0\0\0\0\0\0\0\x16\xf3\x9a2022.3.1f1\0",
            &["Level.unity", "binary", "Force Text"],
        ),
        (b"\0\0\0\0\0\0\0\x162022.3.1f1\0", &["binary"]),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", &["git lfs pull"]),
        (b"\n", &["empty"]),
        (b"<html>", &["not a Unity text asset"]),
    ];
    for (content, parts) in cases {
        assert_says(&Project::new().refusal(content), parts);
    }
}

#[test]
fn a_fault_in_a_prefab_names_the_prefab_and_the_line() {
    let conflicted = file(&[object(10, "A", 0, "")]).replace("  m_Name", "<<<<<<< HEAD\n  m_Name");
    let project = Project::new().with(1, "Crate.prefab", conflicted);
    let message = project.refusal(file(&[instance(100, 1, 0, &[], "")]));
    assert_says(&message, &["Crate.prefab:5:1", "merge-conflict markers"]);
}

#[test]
fn damaged_text_is_refused_at_its_line() {
    let refusal = |documents: &[String]| Project::new().refusal(file(documents));
    assert_says(&refusal(&[object(10, "a: b", 0, "")]), &["Level.unity:5:", "damaged YAML"]);
    assert_says(&refusal(&["--- !u!1 &x\n".into()]), &["Level.unity:3:", "header"]);
    assert_says(&refusal(&["--- !u!1 &1\nGameOb".into()]), &["cut short"]);
    assert_says(&refusal(&[object(10, "A", 0, ""), object(10, "B", 0, "")]), &["the id 10"]);
    assert_says(&refusal(&[object(10, "&a A", 0, "m_Other: *a")]), &["damaged YAML"]);
}

#[test]
fn links_to_absent_objects_are_warned_of_and_the_rest_is_kept() {
    let source = Project::new().import(&[object(10, "Orphan", 77, "m_Children:\n- {fileID: 88}")]);
    assert_eq!(paths(&source), ["Orphan"]);
    assert_eq!(warned(&source.warnings, "not in the file (77, 88)"), 2);
}

#[test]
fn a_cycle_of_parents_is_refused() {
    let message = Project::new().refusal(file(&[object(10, "A", 21, ""), object(20, "B", 11, "")]));
    assert_says(&message, &["`A` is its own ancestor"]);
}

#[test]
fn a_cycle_of_prefabs_is_listed() {
    let project = Project::new().with(1, "A.prefab", file(&[instance(100, 2, 0, &[], "")])).with(
        2,
        "B.prefab",
        file(&[instance(100, 1, 0, &[], "")]),
    );
    let message = project.refusal(file(&[instance(100, 1, 0, &[], "")]));
    assert_says(&message, &["cycle: A.prefab -> B.prefab -> A.prefab"]);
}

#[test]
fn fields_that_nest_too_deeply_are_refused() {
    for depth in [100, 100_000] {
        let field = format!("m_Deep: {}{}", "[".repeat(depth), "]".repeat(depth));
        assert_says(&Project::new().refusal(file(&[object(10, "A", 0, &field)])), &["limit"]);
    }
}

/// Prefabs numbered from 1 to `levels`, each with `copies` instances of the next and then `leaf`.
fn tower(levels: u32, copies: i64, leaf: &[String]) -> Project {
    (1..=levels).fold(
        Project::new().with(levels + 1, "Leaf.prefab", file(leaf)),
        |project, level| {
            let mut documents = vec![object(10, "Level", 0, "")];
            documents.extend(
                (1..=copies).map(|n| instance(n << (8 + level % 40), level + 1, 11, &[], "")),
            );
            project.with(level, &format!("{level}.prefab"), file(&documents))
        },
    )
}

#[test]
fn prefabs_nest_to_the_limit_and_no_further() {
    let (leaf, scene) = ([object(10, "Leaf", 0, "")], [instance(100, 1, 0, &[], "")]);
    assert_eq!(tower(63, 1, &leaf).import(&scene).objects.len(), 64);
    assert_says(&tower(64, 1, &leaf).refusal(file(&scene)), &["limit of 64 levels"]);
}

#[test]
fn prefabs_that_multiply_are_refused_before_they_are_copied() {
    let project =
        tower(9, 1000, &[object(10, "Leaf", 0, &format!("m_Text: {}", "x".repeat(5000)))]);
    assert_says(
        &project.refusal(file(&[instance(100, 1, 0, &[], "")])),
        &["prefabs expand past the limit"],
    );
}

#[test]
fn a_huge_list_size_is_refused() {
    let project = Project::new().with(
        1,
        "A.prefab",
        file(&[object(10, "A", 0, ""), script(12, 10, 9, "list: []")]),
    );
    let scene = file(&[instance(100, 1, 0, &[(12, "list.Array.size", "2000000000")], "")]);
    assert_says(&project.refusal(scene), &["Level.unity:", "resized lists", "limit"]);
}

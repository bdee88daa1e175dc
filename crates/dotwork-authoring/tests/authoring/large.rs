//! Edits among many objects leave the others alone.

use std::cell::Cell;

use dotwork_authoring::*;

use crate::support::*;

thread_local! {
    static READS: Cell<usize> = const { Cell::new(0) };
}

fn count_read() -> u32 {
    READS.set(READS.get() + 1);
    0
}

/// Counts how often one is read.
#[derive(Authoring)]
struct Probe {
    #[field(default = count_read())]
    number: u32,
    friend: ObjectRef,
}

const COUNT: usize = 600;

/// Objects in families of ten, each with a comment, as tables or as an inline list.
fn text(is_inline: bool, objects: impl Iterator<Item = usize>) -> String {
    let object = |index: usize| {
        let parent =
            if index.is_multiple_of(10) { String::new() } else { format!("Ü{}", index / 10 * 10) };
        let fields = format!("name = 'Ü{index}';parent = '{parent}';Probe.number = {index}");
        match is_inline {
            true => format!("  # About {index}.\n  {{ {} }},\n", fields.replace(';', ", ")),
            false => format!("\n# About {index}.\n[[object]]\n{}\n", fields.replace(';', "\n")),
        }
    };
    let objects: String = objects.map(object).collect();
    if is_inline {
        format!("# A crowd.\nobject = [\n{objects}]\n")
    } else {
        format!("# A crowd.\n{objects}")
    }
}

fn open(text: &str) -> Document {
    let mut loader = loader(&files(text));
    loader.types_mut().add(AuthoringType::authoring::<Probe>()).unwrap();
    Document::open(&loader, FILE).unwrap()
}

#[test]
fn an_edit_and_its_undo_read_only_the_components_that_they_concern() {
    let mut document = open(&text(false, 0..COUNT));
    let probe = SourceComponent::new("Probe").with("friend", id("Ü8"));
    let edits = [
        Edit::set_field(component::<Probe>("Ü5", 0), "friend", id("Ü301")),
        Edit::Rename(id("Ü300"), "Ü7".into()),
        Edit::SetParent(id("Ü20"), Some(id("Ü599"))),
        Edit::add_object(SourceObject::new("Ü40").with(probe.clone()), Some(id("Ü1"))),
        Edit::AddComponent(id("Ü2"), probe),
        Edit::RemoveComponent(component::<Probe>("Ü2", 0)),
        Edit::RemoveObject(id("Ü300")),
    ];
    for edit in edits {
        READS.set(0);
        document.apply(edit.clone()).unwrap();
        document.undo().unwrap();
        document.redo().unwrap();
        assert!((1..100).contains(&READS.get()), "{edit:?} read {} components", READS.get());
    }
    assert_eq!(outline(document.scene()), outline(open(&document.text().unwrap()).scene()));
}

#[test]
fn removed_objects_take_their_comments_and_the_rest_of_the_text_stays() {
    for is_inline in [false, true] {
        let mut document = open(&text(is_inline, 0..COUNT));
        for family in ["Ü0", "Ü10", "Ü300", "Ü590"] {
            document.apply(Edit::RemoveObject(id(family))).unwrap();
        }
        document.apply(Edit::set_field(component::<Probe>("Ü77", 0), "number", 1234)).unwrap();
        let expected = text(is_inline, (20..300).chain(310..590));
        assert_eq!(
            document.text().unwrap(),
            expected
                .replace("number = 77 ", "number = 1234 ")
                .replace("number = 77\n", "number = 1234\n")
        );
    }
}

#[test]
fn many_new_objects_of_one_name_are_written_after_the_others() {
    for start in [text(false, 0..3), text(true, 0..3), String::new()] {
        let mut document = open(&start);
        for _ in 0..COUNT {
            document.apply(Edit::add_object(SourceObject::new("Crate"), None)).unwrap();
        }
        let text = document.text().unwrap();
        assert!(text.starts_with(start.trim_end_matches(",\n]\n")), "{text}");
        assert_eq!(keys(open(&text).scene()), keys(document.scene()));
        assert_eq!(keys(document.scene()).last(), Some(&"Crate#600"));
    }
}

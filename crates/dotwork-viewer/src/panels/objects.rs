//! The hierarchy of the scene's files: its objects, and those of the subscenes that are open.

use std::collections::BTreeSet;

use dotwork::authoring::{Edit, FilePath, Object, ObjectId, Scene, SourceComponent, SourceObject};
use dotwork::graphics::PrimitiveShape;
use eframe::egui::{self, Ui};

use super::tree::{self, Filter, TreeRow};
use crate::action::{Action, Selection};
use crate::editor::Editor;

/// Scenes of up to this many objects start unfolded.
const SMALL_SCENE: usize = 40;

/// A list of up to this many rows is made anew in every frame.
const SHORT_LIST: usize = 2000;

/// One row: an object by its place in a file's scene.
#[derive(Clone)]
struct Line {
    file: FilePath,
    index: usize,
    depth: usize,
}

#[derive(Default)]
pub(crate) struct ObjectTree {
    /// The objects that are not folded as they started.
    toggled: BTreeSet<(FilePath, ObjectId)>,
    lines: Vec<Line>,
    /// The editor's revision and the search that `lines` are for.
    listed: Option<(u64, Filter)>,
    revealed: Selection,
}

impl ObjectTree {
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        editor: &Editor,
        search: &str,
        selection: &Selection,
        actions: &mut Vec<Action>,
    ) {
        let Some(root) = editor.scene_file() else {
            ui.weak("A baked scene or a save has no objects. See its entities.");
            return;
        };
        let is_new = self.revealed != *selection;
        if is_new {
            self.revealed = selection.clone();
            self.unfold_ancestors(editor);
        }
        let wanted = (editor.revision(), Filter::new(search));
        // Another program's edit to an object that bakes to nothing leaves the revision alone.
        let is_cheap = wanted.1.is_empty() && self.lines.len() <= SHORT_LIST;
        if is_cheap || self.listed.as_ref() != Some(&wanted) {
            self.lines.clear();
            self.list(editor, root, &wanted.1, 0);
            self.listed = Some(wanted);
        }

        let object_of = |line: &Line| {
            let scene = editor.scene(&line.file)?;
            Some((scene, scene.objects().get(line.index)?))
        };
        let selects =
            |line: &Line, object: &Object| Selection::Object(line.file.clone(), object.id());
        let is_selected = |line: &Line| {
            object_of(line).is_some_and(|(_, object)| selects(line, object) == *selection)
        };
        let reveal = is_new.then(|| self.lines.iter().position(is_selected)).flatten();
        tree::list(ui, self.lines.len(), reveal, |ui, index| {
            let line = self.lines[index].clone();
            let Some((scene, object)) = object_of(&line) else { return };
            let subscene = object.subscene().map(|subscene| &subscene.file);
            let is_open = match subscene {
                Some(file) => Some(editor.is_open(file)),
                None => (!object.children().is_empty()).then(|| self.is_unfolded(scene, object)),
            };
            let label = if object.name().is_empty() { "(unnamed)" } else { object.name() };
            let row = TreeRow {
                label,
                depth: line.depth,
                is_open,
                is_selected: is_selected(&line),
                is_dim: !object.is_active(),
            };
            let (response, is_folded) = row.show(ui);
            if is_folded && subscene.is_some() {
                actions.push(Action::OpenSubscene(
                    line.file.clone(),
                    object.id(),
                    is_open == Some(false),
                ));
            } else if is_folded {
                self.toggle(scene, object);
            }
            actions.extend(response.clicked().then(|| Action::Select(selects(&line, object))));
            actions.extend(response.double_clicked().then_some(Action::Frame));
            response.context_menu(|ui| object_menu(ui, editor, scene, object, actions));
        });
    }

    fn is_unfolded(&self, scene: &Scene, object: &Object) -> bool {
        (scene.objects().len() <= SMALL_SCENE)
            != self.toggled.contains(&(scene.file().clone(), object.id()))
    }

    fn toggle(&mut self, scene: &Scene, object: &Object) {
        let key = (scene.file().clone(), object.id());
        if !self.toggled.remove(&key) {
            self.toggled.insert(key);
        }
        self.listed = None;
    }

    fn unfold_ancestors(&mut self, editor: &Editor) -> Option<()> {
        let Selection::Object(file, id) = self.revealed.clone() else { return None };
        let scene = editor.scene(&file)?;
        let mut object = scene.object(id)?;
        loop {
            object = &scene.objects()[object.parent_index()?];
            if !self.is_unfolded(scene, object) {
                self.toggle(scene, object);
            }
        }
    }

    /// Appends the lines of one file. A search lists what it finds, whatever is folded.
    fn list(&mut self, editor: &Editor, file: &FilePath, filter: &Filter, indent: usize) {
        let Some(scene) = editor.scene(file) else { return };
        let (mut index, mut ancestors) = (0, Vec::new());
        while let Some(object) = scene.objects().get(index) {
            while ancestors.last().is_some_and(|&last| Some(last) != object.parent_index()) {
                ancestors.pop();
            }
            let depth = if filter.is_empty() { indent + ancestors.len() } else { 0 };
            let types = object.components().iter().map(|component| component.id().type_name);
            if filter.passes_name(object.name()) && filter.passes_types(types) {
                self.lines.push(Line { file: file.clone(), index, depth });
            }
            // A scene that is in itself does not bake, but the edit that makes it so can be made.
            let subscene = object.subscene().filter(|subscene| editor.is_open(&subscene.file));
            if let Some(subscene) = subscene.filter(|_| indent < 64) {
                self.list(editor, &subscene.file, filter, indent + ancestors.len() + 1);
            }
            ancestors.push(index);
            let is_entered = !filter.is_empty()
                || object.subscene().is_some()
                || self.is_unfolded(scene, object);
            index = if is_entered { index + 1 } else { scene.subtree(index).end };
        }
    }
}

fn object_menu(
    ui: &mut Ui,
    editor: &Editor,
    scene: &Scene,
    object: &Object,
    actions: &mut Vec<Action>,
) {
    ui.menu_button("Add child", |ui| add_menu(ui, scene, Some(object.id()), actions));
    if let Some(inner) = object.subscene().and_then(|subscene| editor.scene(&subscene.file)) {
        ui.menu_button("Add to subscene", |ui| add_menu(ui, inner, None, actions));
    }
    if ui.button("Delete").clicked() {
        actions.push(Action::Edit(scene.file().clone(), Edit::RemoveObject(object.id())));
    }
}

/// A menu of new objects: an empty one, or one that draws a built-in shape.
pub(crate) fn add_menu(
    ui: &mut Ui,
    scene: &Scene,
    parent: Option<ObjectId>,
    actions: &mut Vec<Action>,
) {
    for shape in [None].into_iter().chain(PrimitiveShape::ALL.iter().copied().map(Some)) {
        let name = crate::inspect::widgets::caption(shape.map_or("empty", PrimitiveShape::name));
        if ui.add(egui::Button::new(&name)).clicked() {
            let mut numbered = (2..).map(|number: u32| format!("{name} {number}"));
            let is_free = |name: &String| scene.find(name).is_none();
            let free = Some(name.clone())
                .filter(is_free)
                .or_else(|| numbered.find(is_free))
                .unwrap_or_default();
            let mut object = SourceObject::new(&free);
            object.components.extend(
                shape.map(|shape| SourceComponent::new("MeshRenderer").with("mesh", shape.name())),
            );
            actions.push(Action::Edit(scene.file().clone(), Edit::add_object(object, parent)));
            actions.push(Action::Select(Selection::Object(
                scene.file().clone(),
                ObjectId::from_key(&free),
            )));
        }
    }
}

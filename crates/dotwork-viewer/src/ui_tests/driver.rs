//! Uses the workbench as a person would: it finds widgets by what a screen reader is told of them,
//! and sends pointer and key events.

use std::fs;
use std::path::PathBuf;

use dotwork::ecs::World;
use dotwork::game::Game;
use eframe::egui::accesskit::{Node, NodeId};
use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, pos2};

use crate::offscreen::Offscreen;
use crate::workbench::Workbench;
use crate::{Picture, Viewer, ViewerOptions};

pub(super) struct Driver {
    screen: Offscreen,
    pub(super) workbench: Workbench,
    nodes: Vec<(NodeId, Node)>,
    folder: tempfile::TempDir,
}

impl Driver {
    /// Writes the files, and opens the first, paused.
    pub(super) fn open(game: &Game, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let options = ViewerOptions { size: [900, 1000], paused: true, ..ViewerOptions::default() };
        let screen = Offscreen::new(options.size).unwrap();
        let viewer =
            Viewer::open(game, folder.path().join(files[0].0).to_str().unwrap(), options).unwrap();
        screen.context.enable_accesskit();
        let workbench = viewer.into_workbench(&screen.context, &screen.state);
        let mut driver = Self { screen, workbench, nodes: Vec::new(), folder };
        driver.settle();
        driver.click("Shadows");
        driver
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(super) fn world(&mut self) -> &mut World {
        self.workbench.editor.world_mut()
    }

    /// The pixels of the last frame.
    pub(super) fn picture(&self) -> Picture {
        self.screen.picture().unwrap()
    }

    pub(super) fn send(&mut self, events: impl IntoIterator<Item = Event>) {
        let output = self.screen.run(events.into_iter().collect(), |ui| self.workbench.show(ui));
        self.nodes = output.accesskit_update.unwrap().nodes;
    }

    /// Runs one frame of the window, `seconds` after the last.
    pub(super) fn wait(&mut self, seconds: f32) {
        let usual = std::mem::replace(&mut self.screen.frame_seconds, seconds.into());
        self.send([]);
        self.screen.frame_seconds = usual;
    }

    /// Lets edits be baked and panels be laid out again.
    pub(super) fn settle(&mut self) {
        (0..2).for_each(|_| self.send([]));
    }

    /// The places of the widgets that pass, in reading order.
    fn places(&self, passes: impl Fn(&Node) -> bool) -> Vec<Rect> {
        let bounds = self
            .nodes
            .iter()
            .filter(|(_, node)| passes(node))
            .filter_map(|(_, node)| node.bounds());
        let corner = |x: f64, y: f64| pos2(x as f32, y as f32);
        let mut places: Vec<Rect> = bounds
            .map(|it| Rect::from_min_max(corner(it.x0, it.y0), corner(it.x1, it.y1)))
            .collect();
        places.sort_by_key(|place| (place.center().y as i32 / 4, place.left() as i32));
        places
    }

    /// Whether some widget's text has `part` in it.
    pub(super) fn shows(&self, part: &str) -> bool {
        !self.places(|node| text(node).contains(part)).is_empty()
    }

    /// The middle of the first widget with this text.
    #[track_caller]
    pub(super) fn place(&self, label: &str) -> Pos2 {
        let place = self.places(|node| text(node) == label).first().map(Rect::center);
        let all = || self.nodes.iter().map(|(_, node)| text(node)).collect::<Vec<_>>();
        place.unwrap_or_else(|| panic!("no `{label}` among {:?}", all()))
    }

    /// The middle of the widget with this text that is nearest to `place`.
    pub(super) fn nearest(&self, label: &str, place: Pos2) -> Pos2 {
        let places = self.places(|node| text(node) == label);
        places.iter().map(Rect::center).min_by_key(|center| center.distance(place) as i32).unwrap()
    }

    /// The editors that are level with a label and right of it, from left to right.
    #[track_caller]
    pub(super) fn editors(&self, label: &str) -> Vec<Rect> {
        let label = self.place(label);
        let mut editors =
            self.places(|node| node.supports_action(eframe::egui::accesskit::Action::Focus));
        editors.retain(|editor| editor.left() > label.x && editor.y_range().contains(label.y));
        editors.sort_by_key(|editor| editor.left() as i32);
        editors
    }

    pub(super) fn hover(&mut self, place: Pos2) {
        self.send([Event::PointerMoved(place)]);
    }

    /// Presses a button at the first place, moves through the others, and lets go.
    pub(super) fn drag(&mut self, button: PointerButton, path: &[Pos2]) {
        let event = |pos: Pos2, pressed: bool| Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.hover(path[0]);
        self.send([event(path[0], true)]);
        path[1..].iter().for_each(|&place| self.hover(place));
        self.send([event(path[path.len() - 1], false)]);
        self.settle();
    }

    pub(super) fn click_at(&mut self, place: Pos2) {
        self.drag(PointerButton::Primary, &[place]);
    }

    #[track_caller]
    pub(super) fn click(&mut self, label: &str) {
        self.click_at(self.place(label));
    }

    pub(super) fn press(&mut self, modifiers: Modifiers, key: Key) {
        for pressed in [true, false] {
            self.send([Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }]);
        }
    }

    /// Replaces the text of the box at `place`, and presses Enter.
    pub(super) fn type_at(&mut self, place: Pos2, text: &str) {
        self.click_at(place);
        self.press(Modifiers::COMMAND, Key::A);
        self.send([Event::Text(text.to_owned())]);
        self.press(Modifiers::NONE, Key::Enter);
        self.settle();
    }

    /// Types into the last editor beside a label.
    #[track_caller]
    pub(super) fn fill(&mut self, label: &str, text: &str) {
        self.type_at(
            self.editors(label).last().expect("an editor beside the label").center(),
            text,
        );
    }
}

fn text(node: &Node) -> &str {
    node.label().or(node.value()).unwrap_or_default()
}

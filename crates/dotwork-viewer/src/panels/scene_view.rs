//! The picture of the world, and what the pointer and keys do over it.

use dotwork::behaviour::{Input, Key};
use dotwork::ecs::{Entity, With, World};
use dotwork::graphics::Camera;
use dotwork::scene::Tag;
use dotwork::transform::LocalToWorld;
use eframe::egui::{self, Color32, PointerButton, Rect, Response, Sense, Ui};
use eframe::egui_wgpu::RenderState;
use glam::{Vec2, Vec3};

use crate::ViewerOptions;
use crate::action::Action;
use crate::camera::{FreeCamera, View, corners};
use crate::inspect::entity::label;
use crate::mirror::{DrawMirror, FeedFollower};
use crate::pick;
use crate::render::{DrawOptions, DrawStats, Gpu, Omission, Renderer};

const SELECTION_COLOR: Color32 = Color32::from_rgb(255, 150, 30);

pub(crate) struct SceneView {
    state: RenderState,
    follower: FeedFollower,
    mirror: DrawMirror,
    renderer: Renderer,
    /// The name by which the panels know the renderer's picture.
    texture: egui::TextureId,
    camera: FreeCamera,
    aspect: f32,
    /// The camera keeps everything in sight for so many more frames, while the scene fills up.
    settling_frames: u32,
    /// Whether it is the selection that it keeps in sight instead, and from how far if that is given.
    settles_on_selection: bool,
    settling_distance: Option<f32>,
    pub(crate) uses_game_camera: bool,
    shows_outline: bool,
    pub(crate) options: DrawOptions,
    pub(crate) stats: DrawStats,
    #[cfg(feature = "physics")]
    pub(crate) physics: super::physics_lines::PhysicsLines,
}

impl SceneView {
    pub(crate) fn new(state: &RenderState, options: &ViewerOptions) -> Self {
        let renderer = Renderer::new(Gpu::new(&state.device, &state.queue));
        let filter = wgpu::FilterMode::Linear;
        let texture = state.renderer.write().register_native_texture(
            &state.device,
            renderer.picture(),
            filter,
        );
        let mut camera = FreeCamera::default();
        let angles = options.angles.map(|degrees| Vec2::from(degrees.map(f32::to_radians)));
        angles.filter(|angles| angles.is_finite()).inspect(|&angles| camera.set_angles(angles));
        Self {
            state: state.clone(),
            follower: FeedFollower::default(),
            mirror: DrawMirror::default(),
            renderer,
            texture,
            camera,
            aspect: 1.0,
            settling_frames: 10,
            settles_on_selection: options.angles.is_some() || options.distance.is_some(),
            settling_distance: options.distance.filter(|&distance| distance > 0.0),
            uses_game_camera: options.game_camera,
            shows_outline: options.panels,
            options: DrawOptions::default(),
            stats: DrawStats::default(),
            #[cfg(feature = "physics")]
            physics: Default::default(),
        }
    }

    /// Points the camera at an entity, or at everything.
    pub(crate) fn frame(&mut self, world: &World, entity: Option<Entity>) {
        self.look_at(world, entity);
        (self.uses_game_camera, self.settling_frames) = (false, 0);
    }

    fn look_at(&mut self, world: &World, entity: Option<Entity>) {
        let own = entity.and_then(|entity| pick::bounds_of(&self.mirror, world, entity));
        if let Some(bounds) = own.or_else(|| pick::bounds_of_all(&self.mirror)) {
            self.camera.frame(bounds, self.aspect);
        }
    }

    /// Removes and returns a sentence for each thing that has had to be left out of the picture.
    pub(crate) fn take_omissions(&mut self, world: &World) -> Vec<String> {
        let tell = |Omission { entity, reason }| format!("{}: {reason}", label(world, entity));
        self.renderer.take_omissions().into_iter().map(tell).collect()
    }

    /// What the world's main camera sees. That is the one with Unity's tag for it, or else the first.
    fn game_view(&self, world: &mut World) -> Option<View> {
        let is_main = |tag: Option<&Tag>| tag.is_some_and(|tag| tag.as_str() == "MainCamera");
        let cameras = world.query_filtered::<(Entity, &Camera, Option<&Tag>), With<LocalToWorld>>();
        let (entity, &lens, _) = cameras.iter().min_by_key(|&(.., tag)| !is_main(tag))?;
        // The mirror's pose, so that the camera moves as smoothly as what it looks at.
        Some(View::of_game(lens, self.follower.pose(entity)?, self.aspect))
    }

    /// Draws the world as it is or, given a `fraction`, that far through its last frame.
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        world: &mut World,
        fraction: Option<f32>,
        selected: Option<Entity>,
        actions: &mut Vec<Action>,
    ) {
        self.follower.update(&mut self.mirror, world, fraction);
        let response = ui.allocate_response(
            ui.available_size().max([1.0; 2].into()),
            Sense::CLICK | Sense::DRAG,
        );
        let rect = response.rect;
        self.aspect = rect.aspect_ratio();
        if self.settling_frames > 0 {
            self.settling_frames -= 1;
            self.look_at(world, selected.filter(|_| self.settles_on_selection));
            self.settling_distance.inspect(|&distance| self.camera.set_distance(distance));
        }
        let from_game = self.uses_game_camera.then(|| self.game_view(world)).flatten();
        let is_flying = from_game.is_none() && self.steer(ui, &response);
        if let Some(input) = world.try_resource_mut::<Input>() {
            feed(input, ui, &response, !is_flying && !ui.egui_wants_keyboard_input());
        }

        let view = from_game.unwrap_or_else(|| self.camera.view(self.aspect));
        let size = (rect.size() * ui.pixels_per_point()).round();
        let size = [size.x as u32, size.y as u32];
        self.stats = self.renderer.draw(&mut self.mirror, &view, size, self.options);
        let (picture, filter) = (self.renderer.picture(), wgpu::FilterMode::Linear);
        self.state.renderer.write().update_egui_texture_from_wgpu_texture(
            &self.state.device,
            picture,
            filter,
            self.texture,
        );
        let painter = ui.painter_at(rect);
        painter.image(
            self.texture,
            rect,
            Rect::from_x_y_ranges(0.0..=1.0, 0.0..=1.0),
            Color32::WHITE,
        );

        #[cfg(feature = "physics")]
        self.physics.draw(&painter, rect, &view, world);
        if let Some(entity) = selected.filter(|_| self.shows_outline) {
            self.outline(&painter, rect, &view, entity);
        }
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            let point = to_glam((pointer - rect.min) / rect.size());
            actions.push(Action::Pick(pick::pick(&self.mirror, view.ray(point))));
        }
    }

    /// Draws the box around an entity's mesh, or a ring at its place.
    fn outline(&self, painter: &egui::Painter, rect: Rect, view: &View, entity: Entity) {
        let on_screen = |ends: [Vec3; 2]| {
            Some(view.project_line(ends)?.map(|end| rect.lerp_inside(end.to_array())))
        };
        if let Some(instance) = self.mirror.instance(entity) {
            let corners = corners(pick::local_bounds(&instance))
                .map(|corner| instance.pose.transform_point(corner));
            let edges = (0..8)
                .flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]))
                .filter(|[from, to]| from != to);
            for line in edges.filter_map(|edge| on_screen(edge.map(|corner| corners[corner]))) {
                painter.line_segment(line, (1.5, SELECTION_COLOR));
            }
        } else if let Some(pose) = self.follower.pose(entity) {
            on_screen([pose.position(); 2])
                .map(|[place, _]| painter.circle_stroke(place, 7.0, (1.5, SELECTION_COLOR)));
        }
    }

    /// Moves the free camera. Gives whether it is flying, and so has the keys.
    fn steer(&mut self, ui: &Ui, response: &Response) -> bool {
        let (before, drag) = (self.camera, to_glam(response.drag_delta()));
        let is_flying = response.is_pointer_button_down_on()
            && ui.input(|input| input.pointer.secondary_down());
        let wants_pan =
            response.dragged_by(PointerButton::Middle) || ui.input(|input| input.modifiers.shift);
        let is_hovered = response.hovered();
        if is_flying {
            self.camera.look(drag);
            ui.request_repaint();
        } else if wants_pan {
            self.camera.pan(drag / response.rect.height());
        } else {
            self.camera.orbit(drag);
        }
        ui.input(|input| {
            if is_flying {
                use egui::Key::{A, D, E, Q, S, W};
                let axis =
                    |less, more| f32::from(input.key_down(more)) - f32::from(input.key_down(less));
                let pace = if input.modifiers.shift { 2.0 } else { 0.6 } * input.stable_dt.min(0.1);
                self.camera.fly(Vec3::new(axis(A, D), axis(Q, E), axis(S, W)) * pace);
            }
            if is_hovered {
                self.camera.zoom(input.zoom_delta() * (input.smooth_scroll_delta.y * 0.003).exp());
            }
        });
        if self.camera != before {
            self.settling_frames = 0;
        }
        is_flying
    }
}

fn to_glam(vector: egui::Vec2) -> Vec2 {
    Vec2::new(vector.x, vector.y)
}

/// Passes keys and the pointer to the game. Releases always pass, so that no key sticks.
fn feed(input: &mut Input, ui: &Ui, view: &Response, has_keys: bool) {
    let (rect, is_hovered) = (view.rect, view.hovered());
    ui.input(|state| {
        for event in &state.events {
            let (key, is_pressed, may_press) = match *event {
                egui::Event::Key { key, physical_key, pressed, modifiers, .. } => {
                    (game_key(physical_key.unwrap_or(key)), pressed, has_keys && !modifiers.command)
                }
                egui::Event::PointerButton { button, pressed, .. } => {
                    (format!("Mouse{}", button as usize).parse().ok(), pressed, is_hovered)
                }
                egui::Event::WindowFocused(false) => {
                    input.release_all();
                    continue;
                }
                _ => continue,
            };
            match key {
                Some(key) if !is_pressed => input.release(key),
                Some(key) if may_press => input.press(key),
                _ => {}
            }
        }
        if let Some(pointer) = state.pointer.hover_pos().filter(|_| is_hovered) {
            input.set_mouse_position(Vec2::new(pointer.x - rect.left(), rect.bottom() - pointer.y));
            input.add_mouse_delta(to_glam(state.pointer.delta()) * Vec2::new(1.0, -1.0));
            input.add_scroll(to_glam(state.smooth_scroll_delta));
        }
    });
}

fn game_key(key: egui::Key) -> Option<Key> {
    // The modifier keys are `ShiftLeft` there and `LeftShift` here.
    let sided = ["Left", "Right"]
        .into_iter()
        .find_map(|side| Some(format!("{side}{}", key.name().strip_suffix(side)?)));
    [key.name(), key.symbol_or_name(), sided.as_deref().unwrap_or_default()]
        .into_iter()
        .find_map(|name| name.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_of_a_plain_keyboard_reaches_the_game() {
        let reached: Vec<Key> = egui::Key::ALL.iter().filter_map(|&key| game_key(key)).collect();
        let is_told_apart = |key: &&Key| {
            !["Keypad", "Mouse", "CapsLock", "Meta"].iter().any(|part| key.name().contains(part))
        };
        let missing: Vec<&Key> =
            Key::ALL.iter().filter(is_told_apart).filter(|key| !reached.contains(key)).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}

//! The inspector for entities of the running world. It needs no type but the components' schemas.

use std::sync::Arc;

use dotwork::ecs::{Entity, World};
use dotwork::relation::{Direction, LinkList, inspect_links};
use dotwork::scene::Name;
use dotwork::storage::Value;
use eframe::egui::{self, Ui};

use super::widgets::{self, caption, row, section};
use crate::action::{Action, Selection};

/// An entity's name, or else its number.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match world.get::<Name>(entity) {
        Ok(name) if !name.is_empty() => name.to_string(),
        _ => format!("Entity {}", entity.index()),
    }
}

/// Shows each of the entity's components as it is now.
pub(crate) fn show(ui: &mut Ui, world: &World, entity: Entity, actions: &mut Vec<Action>) {
    let Ok(components) = world.inspect(entity) else {
        ui.weak("The entity has been destroyed.");
        return;
    };
    let links: Vec<LinkList<'_>> = inspect_links(world.store(), entity).collect();
    for mut component in components {
        let list = links.iter().find(|list| list.component() == component.id);
        if let Some(sources) = list.filter(|list| list.direction() == Direction::Sources) {
            show_sources(ui, world, sources, actions);
            continue;
        }
        let is_open = !matches!(&**component.info.name(), "LocalToWorld" | "SceneMember");
        section(ui, component.info.name(), None, is_open, |ui| {
            if component.info.is_enableable()
                && ui.checkbox(&mut component.enabled, "Enabled").changed()
            {
                actions.push(Action::SetEnabled(entity, component.id, component.enabled));
            }
            let Some(mut value) = component.value else {
                ui.weak("Its fields are opaque.");
                return;
            };
            if (Values { world: Some(world), actions }).contents(ui, &mut value) {
                actions.push(Action::SetValue(entity, component.id, value));
            }
        });
    }
}

/// Shows who links to an entity. A link's own component needs nothing special, since any field that
/// holds an entity can be clicked.
fn show_sources(ui: &mut Ui, world: &World, sources: &LinkList<'_>, actions: &mut Vec<Action>) {
    section(ui, &format!("Linked from, by {}", sources.relation()), None, true, |ui| {
        let page = widgets::page(ui, sources.count());
        for source in sources.entities().skip(page.start).take(page.len()) {
            if ui.link(label(world, source)).clicked() {
                actions.push(Action::Select(Selection::Entity(source)));
            }
        }
    });
}

/// Shows components that are in no world, such as a baking preview's.
pub(crate) fn show_values(ui: &mut Ui, components: &[(Arc<str>, Value)]) {
    for (name, value) in components {
        section(ui, name, None, false, |ui| {
            ui.visuals_mut().disabled_alpha = 0.8;
            Values { world: None, actions: &mut Vec::new() }.contents(ui, &mut value.clone());
        });
    }
}

/// Lays out values. Each method gives whether the user changed one.
struct Values<'a> {
    /// Where entities resolve. Without it nothing can be changed.
    world: Option<&'a World>,
    actions: &'a mut Vec<Action>,
}

impl Values<'_> {
    /// The rows for a value's parts.
    fn contents(&mut self, ui: &mut Ui, value: &mut Value) -> bool {
        match value {
            Value::Struct(fields) if fields.is_empty() => {
                ui.weak("A tag, with no data.");
                false
            }
            Value::Struct(fields) if fields.len() == 1 && &*fields[0].0 == "0" => {
                self.value(ui, "Value", &mut fields[0].1)
            }
            Value::Struct(fields) | Value::Variant(_, fields) if !fields.is_empty() => {
                fields.iter_mut().fold(false, |changed, (name, field)| {
                    self.value(ui, &caption(name), field) | changed
                })
            }
            Value::List(items) => widgets::page(ui, items.len()).fold(false, |changed, index| {
                self.value(ui, &index.to_string(), &mut items[index]) | changed
            }),
            _ => self.value(ui, "Value", value),
        }
    }

    fn value(&mut self, ui: &mut Ui, label: &str, value: &mut Value) -> bool {
        let is_vector = |fields: &[(Arc<str>, Value)]| {
            fields.iter().all(|(name, part)| {
                matches!(&**name, "x" | "y" | "z" | "w") && part.as_f64().is_some()
            })
        };
        match value {
            Value::Struct(fields) if is_vector(fields) => row(ui, label, None, |ui| {
                widgets::side_by_side(ui, fields, |ui, (_, part)| self.scalar(ui, part))
            }),
            Value::Struct(fields) if fields.len() == 1 => self.value(ui, label, &mut fields[0].1),
            Value::Option(Some(inner)) => self.value(ui, label, inner),
            Value::Variant(name, fields) if !fields.is_empty() => {
                section(ui, &format!("{label}: {name}"), None, true, |ui| self.contents(ui, value))
            }
            Value::Struct(_) | Value::List(_) => {
                section(ui, label, None, false, |ui| self.contents(ui, value))
            }
            _ => row(ui, label, None, |ui| self.scalar(ui, value)),
        }
    }

    fn scalar(&mut self, ui: &mut Ui, value: &mut Value) -> bool {
        if self.world.is_none() {
            ui.disable();
        }
        match (value, self.world) {
            (Value::Bool(flag), _) => return ui.add(egui::Checkbox::without_text(flag)).changed(),
            (Value::F32(number), _) => return widgets::float(ui, number),
            (Value::F64(number), _) => return widgets::number(ui, number, false, None),
            // Wider ones are ids and digests, which a box of floating-point numbers would spoil.
            (Value::Int(whole), _) if whole.unsigned_abs() < 1 << 53 => {
                let mut number = *whole as f64;
                return widgets::number(ui, &mut number, true, None)
                    .then(|| *whole = number as i128)
                    .is_some();
            }
            (Value::String(text), _) => {
                return widgets::finished_text(ui, text).map(|new| *text = new).is_some();
            }
            (Value::Entity(entity), Some(world)) if world.contains(*entity) => {
                if ui.link(label(world, *entity)).clicked() {
                    self.actions.push(Action::Select(Selection::Entity(*entity)));
                }
            }
            (other, _) => drop(ui.add(egui::Label::new(other.to_string()).truncate())),
        }
        false
    }
}

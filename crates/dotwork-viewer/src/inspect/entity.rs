//! The inspector for entities of the running world. It needs no type but the components' schemas.

use std::sync::Arc;

use dotwork::behaviour::GameObject;
use dotwork::ecs::{Entity, World};
use dotwork::relation::{Direction, LinkList, inspect_links};
use dotwork::scene::Name;
use dotwork::storage::Value;
use eframe::egui::{self, Ui};

use super::live_field::{FieldOwner, LiveField, behaviour_value};
use super::widgets::{self, caption, section};
use crate::action::{Action, Selection};

/// An entity's name, or else its number.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match world.get::<Name>(entity) {
        Ok(name) if !name.is_empty() => name.to_string(),
        _ => format!("Entity {}", entity.index()),
    }
}

/// The field whose last change the user has asked about, and what to show beneath it.
#[derive(Clone, Copy)]
pub(crate) struct Traced<'a> {
    pub(crate) field: Option<&'a LiveField>,
    pub(crate) note: &'a dyn Fn(&mut Ui, &mut Vec<Action>),
}

/// Shows each of the entity's behaviours and components as it is now.
pub(crate) fn show(
    ui: &mut Ui,
    world: &World,
    entity: Entity,
    traced: Traced<'_>,
    actions: &mut Vec<Action>,
) {
    let live = |owner: FieldOwner| {
        Some(LiveLocation { world, traced, field: LiveField { owner, path: Vec::new() } })
    };
    let Ok(components) = world.inspect(entity) else {
        ui.weak("The entity does not exist in this frame.");
        return;
    };
    for (index, handle) in GameObject::from(entity).all_behaviours(world).into_iter().enumerate() {
        let Some(mut value) = behaviour_value(handle, world) else { continue };
        let hint = Some("A behaviour's fields as they are now. Edit them on its object.");
        let mut values = ValueEditor { live: live(FieldOwner::Behaviour(handle)), actions };
        ui.push_id(index, |ui| {
            section(ui, handle.type_name(), hint, true, |ui| values.contents(ui, &mut value))
        });
    }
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
            let live = live(FieldOwner::Component(entity, component.info.name().clone()));
            if (ValueEditor { live, actions }).contents(ui, &mut value) {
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
            ValueEditor { live: None, actions: &mut Vec::new() }.contents(ui, &mut value.clone());
        });
    }
}

/// Where the value that is being laid out is in the running world.
struct LiveLocation<'a> {
    world: &'a World,
    field: LiveField,
    traced: Traced<'a>,
}

/// Lays out values. Each method gives whether the user changed one.
struct ValueEditor<'a> {
    /// Without it, nothing can be changed or selected.
    live: Option<LiveLocation<'a>>,
    actions: &'a mut Vec<Action>,
}

impl ValueEditor<'_> {
    /// The rows for a value's parts.
    fn contents(&mut self, ui: &mut Ui, value: &mut Value) -> bool {
        match value {
            Value::Struct(fields) if fields.is_empty() => {
                ui.weak("A tag, with no data.");
                false
            }
            Value::Struct(fields) if fields.len() == 1 && &*fields[0].0 == "0" => {
                self.part(ui, "Value", "0", &mut fields[0].1)
            }
            Value::Struct(fields) | Value::Variant(_, fields) if !fields.is_empty() => {
                fields.iter_mut().fold(false, |changed, (name, field)| {
                    self.part(ui, &caption(name), name, field) | changed
                })
            }
            Value::List(items) => widgets::page(ui, items.len()).fold(false, |changed, index| {
                let number = index.to_string();
                self.part(ui, &number, &number, &mut items[index]) | changed
            }),
            _ => self.value(ui, "Value", value),
        }
    }

    /// Lays out the part of the current value that is one `step` further along the path.
    fn part(&mut self, ui: &mut Ui, label: &str, step: &str, value: &mut Value) -> bool {
        self.live.iter_mut().for_each(|live| live.field.path.push(step.to_owned()));
        let changed = self.value(ui, label, value);
        self.live.iter_mut().for_each(|live| _ = live.field.path.pop());
        changed
    }

    fn value(&mut self, ui: &mut Ui, label: &str, value: &mut Value) -> bool {
        let is_vector = |fields: &[(Arc<str>, Value)]| {
            fields.iter().all(|(name, part)| {
                matches!(&**name, "x" | "y" | "z" | "w") && part.as_f64().is_some()
            })
        };
        match value {
            Value::Struct(fields) if is_vector(fields) => self.row(ui, label, |this, ui| {
                widgets::side_by_side(ui, fields, |ui, (_, part)| this.scalar(ui, part))
            }),
            Value::Struct(fields) if fields.len() == 1 => {
                let (name, only) = &mut fields[0];
                self.part(ui, label, name, only)
            }
            Value::Option(Some(inner)) => self.value(ui, label, inner),
            Value::Variant(name, fields) if !fields.is_empty() => {
                section(ui, &format!("{label}: {name}"), None, true, |ui| self.contents(ui, value))
            }
            Value::Struct(_) | Value::List(_) => {
                section(ui, label, None, false, |ui| self.contents(ui, value))
            }
            _ => self.row(ui, label, |this, ui| this.scalar(ui, value)),
        }
    }

    /// A row whose label selects its field.
    fn row(
        &mut self,
        ui: &mut Ui,
        label: &str,
        editors: impl FnOnce(&mut Self, &mut Ui) -> bool,
    ) -> bool {
        let Some((field, traced)) = self.live.as_ref().map(|it| (it.field.clone(), it.traced))
        else {
            return widgets::row(ui, label, None, |ui| editors(self, ui));
        };
        let (is_selected, hint) =
            (traced.field == Some(&field), "Click to see what last changed it");
        let shown = widgets::selectable_row(ui, label, hint, is_selected, |ui| editors(self, ui));
        if is_selected {
            ui.indent(label, |ui| (traced.note)(ui, self.actions));
        }
        self.actions.extend(shown.response.clicked().then_some(Action::Trace(field)));
        shown.inner
    }

    fn scalar(&mut self, ui: &mut Ui, value: &mut Value) -> bool {
        let is_editable = self.live.as_ref().is_some_and(|live| {
            matches!(live.field.owner, FieldOwner::Component(..))
                || matches!(value, Value::Entity(_))
        });
        if !is_editable {
            ui.visuals_mut().disabled_alpha = 0.8;
            ui.disable();
        }
        match (value, self.live.as_ref().map(|live| live.world)) {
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

//! Maps a `MonoBehaviour` to the component registered under its class name.
//!
//! Scalars are passed on as text. The lenient policy of the authoring crate then matches field
//! names, gives values their types and sets aside the scripts that this program does not have.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use dotwork_authoring::{
    AssetRef, Entry, Located, SourceComponent, SourceObject, SourceSubscene, SourceValue,
};

use super::container::{SAVED_ID, class};
use super::convert::{ComponentIdentity, Converter};
use super::fields::{position, primitive_mesh, switched};
use super::files::stem;
use super::graph::GraphItem;
use super::limits::MAX_FIELD_DEPTH;
use super::node::{
    FileId, FileReference, Guid, ImportFault, PackedList, YamlContent, YamlMap, YamlNode,
};
use super::notes::Loss;
use super::overrides::{MANAGED, managed_target};
use super::scriptable;
use super::settings::setting_in;

/// The script of the Entities package's `SubScene`, whose `.meta` file is rarely at hand.
const SUBSCENE_SCRIPT: Guid = Guid(0x45a3_3573_4b15_7264_4a6a_5d09_d87a_dc65);

/// The id of the class within a source file. Other ids are hashes of the classes in a library.
const SOURCE_SCRIPT: FileId = 11_500_000;

/// What every `MonoBehaviour` has before its script's own fields.
const COMMON_FIELDS: [&str; 12] = [
    "m_ObjectHideFlags",
    "m_CorrespondingSourceObject",
    "m_PrefabParentObject",
    "m_PrefabInstance",
    "m_PrefabInternal",
    "m_PrefabAsset",
    "m_GameObject",
    "m_Enabled",
    "m_EditorHideFlags",
    "m_Script",
    "m_Name",
    "m_EditorClassIdentifier",
];

impl Converter<'_, '_> {
    /// Identifies an object's components ahead of their conversion, for references to them.
    pub fn identify_components(&mut self, object: usize) {
        let graph = self.graph;
        let mut counts: HashMap<(u32, Option<Rc<str>>), u32> = HashMap::new();
        for component in graph.members(object) {
            let item = &graph.items[component];
            if item.class == class::MESH_FILTER {
                self.mesh_filters.insert(object, component);
            }
            let class =
                (item.class == class::MONO_BEHAVIOUR).then(|| self.class_name(item)).flatten();
            let count = counts.entry((item.class, class.clone())).or_default();
            self.identities.insert(component, ComponentIdentity { class, index: *count });
            *count += 1;
        }
    }

    pub fn class_name(&mut self, script: &GraphItem) -> Option<Rc<str>> {
        let file = match script.body.reference_of(&["m_Script"]) {
            FileReference::Asset(guid, SOURCE_SCRIPT) => self.library.path(guid),
            _ => None,
        };
        // Recent editors write `Assembly::Namespace.Class`, which may be out of date.
        let identifier = script.body.text_of("m_EditorClassIdentifier").unwrap_or_default();
        let hint = identifier.rsplit([':', '.', '/']).next().filter(|name| !name.is_empty());
        file.as_ref().map(stem).or(hint).map(Rc::from)
    }

    pub fn add_script(
        &mut self,
        object: &mut SourceObject,
        index: usize,
    ) -> Result<(), ImportFault> {
        let item = &self.graph.items[index];
        let script = item.body.reference_of(&["m_Script"]);
        if matches!(script, FileReference::Asset(SUBSCENE_SCRIPT, _)) {
            self.add_subscene(object, item);
            return Ok(());
        }
        let class = self.identities[&index].class.clone();
        let mut component = SourceComponent::new(match (&class, script) {
            (Some(class), _) => class.to_string(),
            (None, FileReference::Asset(guid, SOURCE_SCRIPT)) => format!("Script_{guid}"),
            (None, FileReference::Asset(guid, id)) => format!("Script_{guid}_{id}"),
            (None, _) => "MissingScript".to_owned(),
        });
        component.at = item.anchor.position();
        component.enabled = item.body.flag_of("m_Enabled").filter(|&enabled| !enabled);

        component.fields = self.fields(index, class.is_some())?;
        if let FileReference::Asset(guid, SOURCE_SCRIPT) = script
            && self.has_execution_order(guid)
        {
            self.library.notes.add(Loss::Setting, "MonoScript.executionOrder", item.anchor);
        }
        if class.is_some() {
            object.components.push(component);
        } else {
            self.library.notes.add(Loss::MissingScript, &component.type_name, item.anchor);
            object.unknown.push(component);
        }
        Ok(())
    }

    fn has_execution_order(&mut self, script: Guid) -> bool {
        let library = &mut self.library;
        *self.ordered_scripts.entry(script).or_insert_with(|| {
            let meta = library.path(script).map(|file| format!("{file}.meta").into());
            let text =
                meta.and_then(|meta| library.context.read_text(&meta).ok()).unwrap_or_default();
            setting_in(&text, "executionOrder").is_some_and(|order| order != "0")
        })
    }

    /// A built-in component that has no counterpart, with its fields as Unity wrote them.
    pub fn as_data(&mut self, index: usize) -> Result<SourceComponent, ImportFault> {
        let item = &self.graph.items[index];
        let mut component = switched(SourceComponent::new(&*item.type_name), item);
        if self.library.budget.may_keep(&item.body) {
            component.fields = self.fields(index, false)?;
        } else {
            self.library.notes.add(Loss::TooMuchData, &item.type_name, item.anchor);
        }
        Ok(component)
    }

    pub fn fields(&mut self, index: usize, is_known: bool) -> Result<Vec<Entry>, ImportFault> {
        let item = &self.graph.items[index];
        let (open, used) = Default::default();
        let mut reader = FieldReader { converter: self, index, item, is_known, open, used };
        let mut fields = Vec::new();
        for (name, node) in item.body.fields().into_iter().flatten() {
            let is_table = &**name == MANAGED
                && node
                    .fields()
                    .is_some_and(|table| table.values().all(|it| it.get("type").is_some()));
            if !(is_table || COMMON_FIELDS.contains(&&**name)) {
                fields.extend(reader.entry(name, node, 0)?);
            }
        }
        Ok(fields)
    }

    fn add_subscene(&mut self, object: &mut SourceObject, item: &GraphItem) {
        let FileReference::Asset(guid, _) =
            item.body.reference_of(&["_SceneAsset", "m_SceneAsset"])
        else {
            return;
        };
        let Some(file) = self.library.existing(guid) else {
            let label = self.library.label(guid);
            return self.library.notes.add(Loss::MissingAsset, label, item.anchor);
        };
        let auto_load = ["AutoLoadScene", "m_Enabled"]
            .iter()
            .all(|flag| item.body.flag_of(flag) != Some(false));
        object.subscene = Some(Located {
            value: SourceSubscene::new(file, auto_load),
            at: item.anchor.position(),
        });
    }
}

/// Converts the fields of one script.
struct FieldReader<'reader, 'graph, 'context> {
    converter: &'reader mut Converter<'graph, 'context>,
    index: usize,
    item: &'graph GraphItem,
    /// Whether the script has a class name. If not, its references need no warnings of their own.
    is_known: bool,
    /// The managed objects being converted, and all those converted so far.
    open: Vec<&'graph str>,
    used: HashSet<&'graph str>,
}

impl<'graph> FieldReader<'_, 'graph, '_> {
    fn entry(
        &mut self,
        name: &str,
        node: &'graph YamlNode,
        depth: usize,
    ) -> Result<Option<Entry>, ImportFault> {
        if name == "serializedVersion" || matches!(node.content, YamlContent::Unset) {
            return Ok(None);
        }
        Ok(Some(Entry::new(name.to_owned(), self.value(node, depth + 1)?)))
    }

    fn value(&mut self, node: &'graph YamlNode, depth: usize) -> Result<SourceValue, ImportFault> {
        let value = match (&node.content, managed_target(&self.item.body, node)) {
            _ if depth > MAX_FIELD_DEPTH => {
                self.lose(Loss::UnfitValue, "a long chain of managed references")
            }
            (_, Some((id, target))) => self.managed(id, target, depth)?,
            (YamlContent::Unset, _) => SourceValue::NONE,
            (YamlContent::Text(text), _) => SourceValue::from(&**text),
            (YamlContent::Reference(reference), _) => self.reference(*reference),
            (YamlContent::List(elements), _) => {
                let elements = elements.iter().map(|element| self.value(element, depth + 1));
                elements.collect::<Result<Vec<SourceValue>, ImportFault>>()?.into()
            }
            (YamlContent::Map(fields), _) => self.table(fields, depth)?,
            (YamlContent::Packed(packed), _) => unpack(packed),
        };
        Ok(value.at(position(self.item, node.place)))
    }

    /// A struct. Those in which Unity only wraps a value are unwrapped.
    fn table(&mut self, fields: &'graph YamlMap, depth: usize) -> Result<SourceValue, ImportFault> {
        let mut meaningful = fields.iter().filter(|(name, _)| &***name != "serializedVersion");
        if let (Some((name, only)), None) = (meaningful.next(), meaningful.next()) {
            match (&**name, only.text().and_then(|text| text.parse::<u32>().ok())) {
                // A `LayerMask`, and the `quaternion` of Unity.Mathematics.
                ("m_Bits", Some(_)) => return self.value(only, depth),
                ("value", _) if only.get("w").is_some() => return self.value(only, depth + 1),
                // A `Color32`.
                ("rgba", Some(bits)) => {
                    return Ok(bits.to_le_bytes().map(|byte| f32::from(byte) / 255.0).into());
                }
                // A managed reference that is not in the table, as null ones need not be.
                ("rid", _) if only.text().is_some_and(|id| id.starts_with('-')) => {
                    return Ok(SourceValue::NONE);
                }
                _ => {}
            }
        }
        let mut entries = Vec::with_capacity(fields.len());
        for (name, node) in fields {
            entries.extend(self.entry(name, node, depth)?);
        }
        Ok(dotwork_authoring::SourceData::Table(entries).into())
    }

    /// A `[SerializeReference]` object, as the enum variant that is named after its class.
    fn managed(
        &mut self,
        id: &'graph str,
        target: &'graph YamlNode,
        depth: usize,
    ) -> Result<SourceValue, ImportFault> {
        let class = target.get("type").and_then(|it| it.text_of("class")).unwrap_or_default();
        if class.is_empty() {
            return Ok(SourceValue::NONE);
        } else if self.open.contains(&id) {
            return Ok(self.lose(Loss::UnfitValue, "a cycle of managed references"));
        } else if !self.used.insert(id) {
            self.converter.library.budget.spend_on_repeats(target.weight(), target.place)?;
        }
        let variant = class.rsplit('/').next().unwrap_or(class).to_owned();
        let Some(fields) =
            target.get("data").and_then(YamlNode::fields).filter(|it| !it.is_empty())
        else {
            return Ok(variant.into());
        };
        self.open.push(id);
        let data = self.table(fields, depth + 1)?;
        self.open.pop();
        Ok(SourceValue::table([(variant, data)]))
    }

    fn reference(&mut self, reference: FileReference) -> SourceValue {
        let converter = &mut *self.converter;
        match reference {
            FileReference::Null => SourceValue::NONE,
            FileReference::Local(id) => self.lose(Loss::MissingAsset, format!("object {id}")),
            FileReference::Linked(offset) => {
                let target = self.index.wrapping_add_signed(offset);
                let graph = converter.graph;
                let is_asset =
                    |it: &&GraphItem| it.owner.is_none() && it.class != class::GAME_OBJECT;
                if let Some(saved) = graph.items.get(target).filter(is_asset) {
                    return self.saved_asset(saved);
                }
                let object = converter.graph.object_of(target);
                let Some(key) = object.and_then(|object| converter.keys.get(&object)) else {
                    return SourceValue::NONE;
                };
                match converter.identities.get(&target) {
                    Some(&ComponentIdentity { index, .. }) if index > 0 => {
                        SourceValue::component_reference(key, index)
                    }
                    _ => SourceValue::object_reference(key),
                }
            }
            FileReference::Asset(guid, id) => {
                #[cfg(feature = "fbx")]
                if self.is_known
                    && let Some(Ok(model)) = converter.library.model_asset(guid)
                {
                    return model.reference(id).into();
                }
                match (primitive_mesh(guid, id), converter.library.path(guid)) {
                    (Some(mesh), _) => mesh.into(),
                    (None, Some(file)) if file.extension() == "asset" => {
                        scriptable::reference(&file, id).into()
                    }
                    (None, Some(file)) => AssetRef::new(file).into(),
                    (None, None) => {
                        if self.is_known && !guid.is_built_in() {
                            self.lose(Loss::MissingAsset, format!("guid {guid}"));
                        }
                        SourceValue::table([("guid", guid.to_string()), ("fileID", id.to_string())])
                    }
                }
            }
        }
    }

    /// A reference to an asset that is saved in the same file as the script.
    fn saved_asset(&mut self, saved: &GraphItem) -> SourceValue {
        let file = self.converter.library.files[saved.body.place.file as usize].clone();
        match saved.body.text_of(SAVED_ID) {
            Some(id) if saved.class == class::MESH => {
                AssetRef::new(file).with_part(format!("mesh/{id}")).into()
            }
            // The id of one in a nested prefab is no longer the id that it has in its own file.
            _ if scriptable::is_table(saved) && saved.body.place.file == 0 => {
                scriptable::reference(&file, saved.id).into()
            }
            _ if self.is_known => {
                self.lose(Loss::MissingAsset, format!("a saved {}", saved.type_name))
            }
            _ => SourceValue::NONE,
        }
    }

    fn lose(&mut self, loss: Loss, what: impl ToString) -> SourceValue {
        self.converter.library.notes.add(loss, what, self.item.anchor);
        SourceValue::NONE
    }
}

/// The elements of an overridden integer list.
fn unpack(packed: &PackedList) -> SourceValue {
    let digits = if packed.hex.len().is_multiple_of(8) { 8 } else { 2 };
    let decode = |start: usize| {
        let bits = u32::from_str_radix(packed.hex.get(start..start + digits)?, 16).ok()?;
        Some(if digits == 8 { bits.swap_bytes() } else { bits }.cast_signed())
    };
    let mut elements: Vec<i32> = (0..packed.hex.len()).step_by(digits).filter_map(decode).collect();
    elements.resize(packed.length.unwrap_or(elements.len()), elements.last().copied().unwrap_or(0));
    let element =
        |(index, saved): (usize, i32)| match packed.replaced.get(&index).and_then(YamlNode::text) {
            Some(text) => SourceValue::from(text),
            None => SourceValue::from(saved),
        };
    SourceValue::list(elements.into_iter().enumerate().map(element))
}

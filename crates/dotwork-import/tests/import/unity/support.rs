//! Writes small Unity projects in memory.
//!
//! An object made with id `n` has its transform at `n + 1`. Asset `n` has the guid that is `n`
//! followed by zeros, which reads as a number if mishandled.

use dotwork_authoring::{
    FilePath, Loader, MemoryFiles, Source, SourceComponent, SourceError, SourceObject, SourceValue,
};
use dotwork_import::UnityFormat;

pub const SCENE: &str = "/game/Assets/Level.unity";

pub fn guid(asset: u32) -> String {
    format!("{asset:05}e{:026}", 0)
}

pub fn local(id: i64) -> String {
    format!("{{fileID: {id}}}")
}

pub fn external(asset: u32, id: i64) -> String {
    format!("{{fileID: {id}, guid: {},\n        type: 3}}", guid(asset))
}

/// The id that a prefab gives to the object `source` inside its instance `instance`.
pub fn nested(instance: i64, source: i64) -> i64 {
    (instance ^ source) & i64::MAX
}

pub fn file(documents: &[String]) -> String {
    format!("%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n{}", documents.concat())
}

pub fn document(class: u32, id: i64, type_name: &str, fields: &str) -> String {
    let indented: String = fields.lines().map(|line| format!("  {line}\n")).collect();
    format!("--- !u!{class} &{id}\n{type_name}:\n{indented}")
}

/// A game object and its transform, which has the `extra` fields.
pub fn object(id: i64, name: &str, father: i64, extra: &str) -> String {
    let (owner, own, father) = (local(id), local(id + 1), local(father));
    document(
        1,
        id,
        "GameObject",
        &format!("m_Name: {name}\nm_IsActive: 1\nm_Component:\n- component: {own}"),
    ) + &document(
        4,
        id + 1,
        "Transform",
        &format!("m_GameObject: {owner}\nm_Father: {father}\n{extra}"),
    )
}

pub fn component(class: u32, id: i64, type_name: &str, owner: i64, fields: &str) -> String {
    document(class, id, type_name, &format!("m_GameObject: {}\n{fields}", local(owner)))
}

pub fn script(id: i64, owner: i64, asset: u32, fields: &str) -> String {
    let script = external(asset, 11_500_000);
    let common = format!("m_Enabled: 1\nm_Script: {script}\nm_Name: \nm_EditorClassIdentifier: ");
    component(114, id, "MonoBehaviour", owner, &format!("{common}\n{fields}"))
}

pub fn stripped(class: u32, id: i64, instance: i64, asset: u32, source: i64) -> String {
    let (source, instance) = (external(asset, source), local(instance));
    format!(
        "--- !u!{class} &{id} stripped\nObject:\n  m_CorrespondingSourceObject: {source}\n  m_PrefabInstance: {instance}\n"
    )
}

/// An instance of `asset`. A change is a target, a path, and a value or a `{fileID}` reference.
pub fn instance(
    id: i64,
    asset: u32,
    father: i64,
    changes: &[(i64, &str, &str)],
    extra: &str,
) -> String {
    let mut body =
        format!("m_Modification:\n  m_TransformParent: {}\n  m_Modifications:\n", local(father));
    for &(target, path, value) in changes {
        let (value, reference) =
            if value.starts_with('{') { ("", value) } else { (value, "{fileID: 0}") };
        let target = external(asset, target);
        body += &format!(
            "  - target: {target}\n    propertyPath: {path}\n    value: {value}\n    objectReference: {reference}\n"
        );
    }
    body.extend(extra.lines().map(|line| format!("  {line}\n")));
    body += &format!("m_SourcePrefab: {}", external(asset, 100_100_000));
    document(1001, id, "PrefabInstance", &body)
}

pub struct Project {
    pub files: MemoryFiles,
    pub loader: Loader,
}

impl Project {
    pub fn new() -> Self {
        let files = MemoryFiles::new().with("/game/ProjectSettings/ProjectVersion.txt", "");
        Self { loader: Loader::new(files.clone()).with_format(UnityFormat::new()), files }
    }

    /// Adds a file and its `.meta` file. A relative `path` starts in `Assets`.
    pub fn with(self, asset: u32, path: &str, content: impl Into<Vec<u8>>) -> Self {
        let path = FilePath::new("/game/Assets").join(path);
        let meta = format!("fileFormatVersion: 2\nguid: {}\n", guid(asset));
        self.files.insert(format!("{path}.meta"), meta);
        self.files.insert(path, content);
        self
    }

    pub fn try_import(&self, scene: impl Into<Vec<u8>>) -> Result<Source, SourceError> {
        self.files.insert(SCENE, scene);
        self.loader.context().source(&SCENE.into())
    }

    pub fn import(&self, documents: &[String]) -> Source {
        self.try_import(file(documents)).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn refusal(&self, scene: impl Into<Vec<u8>>) -> String {
        self.try_import(scene).expect_err("the file should be refused").to_string()
    }
}

/// Each object's path of names, in order.
pub fn paths(source: &Source) -> Vec<String> {
    let path = |object: &SourceObject| {
        let ancestors = std::iter::successors(Some(object), |child| {
            let parent = &child.parent.as_ref()?.value;
            source.objects.iter().find(|object| object.id.as_ref() == Some(parent))
        });
        ancestors.map(|object| object.name.clone()).reduce(|path, name| format!("{name}/{path}"))
    };
    source.objects.iter().filter_map(path).collect()
}

pub fn named<'source>(source: &'source Source, name: &str) -> &'source SourceObject {
    source.objects.iter().find(|object| object.name == name).expect("an object has that name")
}

pub fn field<'component>(
    component: &'component SourceComponent,
    name: &str,
) -> &'component SourceValue {
    &component.fields.iter().find(|entry| entry.key == name).expect("the field is there").value
}

/// The count of the one warning that contains `text`.
pub fn warned(warnings: &dotwork_authoring::Warnings, text: &str) -> usize {
    let matching: Vec<_> = warnings.iter().filter(|it| it.message.contains(text)).collect();
    assert_eq!(matching.len(), 1, "one warning should mention {text:?}: {:#?}", &**warnings);
    matching[0].count
}

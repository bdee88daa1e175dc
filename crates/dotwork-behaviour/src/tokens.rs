//! Serialized fields as files hold them: a flat list, since a schema cannot describe a tree.
//!
//! Every field goes by its name, so a save or a baked scene can be read after its type has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use dotwork_authoring::{
    AssetRef, BlobValue, Entry, FieldInfo, FieldKind, FilePath, MAX_VALUE_DEPTH, ObjectId,
    ObjectRef, SourceData as Form, SourceValue, names_match,
};
use dotwork_ecs::{Blob, Data};
use dotwork_storage::{AnyBlob, BlobId, BlobSet, Decoder, Encoded, Encoder, Shape};

/// One node of a value. A list's or a table's parts follow it, each of a table's after its name.
#[derive(Data)]
pub(crate) enum Token {
    None,
    Bool(bool),
    Integer(u128),
    Float32(f32),
    Float(f64),
    Text(String),
    List(u64),
    Table(u64),
    File(Option<String>, String),
    Object(ReferenceToken),
    Component(ReferenceToken, u32),
    Blob(Blob<StoredBlob>),
}

/// A blob of any type. It is a blob itself, so a file holds it once however many fields share it.
#[derive(Data)]
pub(crate) struct StoredBlob {
    shape: Vec<u8>,
    /// The blobs inside it, and then its own. Each has its bytes, and the places of those in it.
    contents: Vec<(Vec<u8>, Vec<u32>)>,
}

#[derive(Data, Clone, Copy)]
pub(crate) enum ReferenceToken {
    None,
    Scene(u64),
    Live(u64),
}

impl From<ObjectRef> for ReferenceToken {
    fn from(reference: ObjectRef) -> Self {
        let in_scene = reference.id().map(|id| Self::Scene(id.to_bits()));
        in_scene.or(reference.live().map(Self::Live)).unwrap_or(Self::None)
    }
}

impl From<ReferenceToken> for ObjectRef {
    fn from(target: ReferenceToken) -> Self {
        match target {
            ReferenceToken::None => Self::None,
            ReferenceToken::Scene(bits) => Self::Scene(ObjectId::from_bits(bits)),
            ReferenceToken::Live(bits) => Self::Live(bits),
        }
    }
}

/// Turns values into tokens and back. It converts each blob only once.
#[derive(Default)]
pub(crate) struct TokenCodec {
    stored: BTreeMap<BlobId, (BlobValue, Blob<StoredBlob>)>,
    loaded: BTreeMap<BlobId, (Blob<StoredBlob>, BlobValue)>,
}

impl TokenCodec {
    pub fn flatten(&mut self, value: SourceValue) -> Result<Vec<Token>, String> {
        let (mut tokens, mut stack) = (Vec::new(), vec![(value, 0)]);
        while let Some((value, depth)) = stack.pop() {
            if depth > MAX_VALUE_DEPTH {
                return Err(too_deep());
            }
            tokens.push(match value.data {
                Form::None => Token::None,
                Form::Bool(value) => Token::Bool(value),
                Form::Integer(number) => Token::Integer(number.cast_unsigned()),
                Form::Float32(number) => Token::Float32(number),
                Form::Float(number) => Token::Float(number),
                Form::Text(text) => Token::Text(text),
                Form::File(asset) => Token::File(
                    asset.file().map(FilePath::to_string),
                    asset.part().unwrap_or("").into(),
                ),
                Form::Object(object) => Token::Object(object.into()),
                Form::Component(object, _, index) => Token::Component(object.into(), index),
                Form::Blob(blob) => Token::Blob(self.store(blob)?),
                Form::List(items) => {
                    let token = Token::List(items.len() as u64);
                    stack.extend(items.into_iter().rev().map(|item| (item, depth + 1)));
                    token
                }
                Form::Table(entries) => {
                    let token = Token::Table(entries.len() as u64);
                    let parts = entries
                        .into_iter()
                        .rev()
                        .flat_map(|it| [it.value, it.key.into_owned().into()]);
                    stack.extend(parts.map(|part| (part, depth + 1)));
                    token
                }
                other => {
                    return Err(format!("a field holds {other:?}, which saves have no form for"));
                }
            });
        }
        Ok(tokens)
    }

    pub fn unflatten(&mut self, tokens: &[Token]) -> Result<SourceValue, String> {
        self.read(&mut tokens.iter(), 0)
    }

    fn read<'a>(
        &mut self,
        tokens: &mut impl Iterator<Item = &'a Token>,
        depth: usize,
    ) -> Result<SourceValue, String> {
        if depth > MAX_VALUE_DEPTH {
            return Err(too_deep());
        }
        let form = match tokens.next().ok_or_else(damaged)? {
            Token::None => Form::None,
            &Token::Bool(value) => Form::Bool(value),
            Token::Integer(bits) => Form::Integer(bits.cast_signed()),
            &Token::Float32(number) => Form::Float32(number),
            &Token::Float(number) => Form::Float(number),
            Token::Text(text) => Form::Text(text.clone()),
            Token::File(None, _) => Form::File(AssetRef::default()),
            Token::File(Some(file), part) => {
                Form::File(AssetRef::new(FilePath::new(file)).with_part(part))
            }
            &Token::Object(target) => Form::Object(target.into()),
            // The field that reads it knows the type.
            &Token::Component(target, index) => Form::Component(target.into(), "", index),
            Token::Blob(blob) => Form::Blob(self.load(blob)?),
            &Token::List(length) => {
                let items = (0..length).map(|_| self.read(tokens, depth + 1));
                Form::List(items.collect::<Result<_, _>>()?)
            }
            &Token::Table(length) => {
                let entry = |_| match tokens.next() {
                    Some(Token::Text(key)) => {
                        Ok(Entry::new(key.clone(), self.read(tokens, depth + 1)?))
                    }
                    _ => Err(damaged()),
                };
                Form::Table((0..length).map(entry).collect::<Result<_, _>>()?)
            }
        };
        Ok(form.into())
    }

    fn store(&mut self, blob: BlobValue) -> Result<Blob<StoredBlob>, String> {
        let id = blob.content().id();
        if let Some((_, stored)) = self.stored.get(&id).filter(|(known, _)| *known == blob) {
            return Ok(stored.clone());
        }
        let (mut shape, mut contents) = (Encoder::new(), Vec::new());
        blob.shape().write_to(&mut shape).map_err(|error| error.to_string())?;
        list_contents(blob.content(), &mut contents);
        let stored = Blob::new(StoredBlob { shape: shape.finish().bytes, contents });
        self.stored.insert(id, (blob, stored.clone()));
        Ok(stored)
    }

    fn load(&mut self, stored: &Blob<StoredBlob>) -> Result<BlobValue, String> {
        if let Some((_, blob)) = self.loaded.get(&stored.id()).filter(|(known, _)| known == stored)
        {
            return Ok(blob.clone());
        }
        let shape = Shape::read_from(&mut Decoder::new(&stored.shape, &BlobSet::default()));
        // Each blob, and how deeply blobs nest in it.
        let mut built: Vec<(AnyBlob, usize)> = Vec::new();
        for (bytes, inner) in &stored.contents {
            let (mut blobs, mut depth) = (BlobSet::default(), 0);
            for &place in inner {
                let (blob, below) = built.get(place as usize).ok_or_else(damaged)?;
                blobs.insert(blob);
                depth = depth.max(below + 1);
            }
            if depth > MAX_VALUE_DEPTH {
                return Err(too_deep());
            }
            built.push((AnyBlob::from_content(Encoded { bytes: bytes.clone(), blobs }), depth));
        }
        let ((content, _), shape) = built.pop().zip(shape.ok()).ok_or_else(damaged)?;
        let blob = BlobValue::new(content, Arc::new(shape));
        self.loaded.insert(stored.id(), (stored.clone(), blob.clone()));
        Ok(blob)
    }
}

/// Appends the blobs inside `blob` and then itself, and gives its place.
fn list_contents(blob: &AnyBlob, contents: &mut Vec<(Vec<u8>, Vec<u32>)>) -> u32 {
    let content = blob.content().into_owned();
    let inner = content.blobs.iter().map(|inner| list_contents(inner, contents)).collect();
    contents.push((content.bytes, inner));
    contents.len() as u32 - 1
}

/// Takes out the fields that the type no longer has, as migration does for components.
pub(crate) fn drop_removed_fields(value: &mut SourceValue, kind: FieldKind) {
    match (&mut value.data, kind) {
        (_, FieldKind::Struct(fields)) => drop_removed_from(value, fields),
        (Form::Table(entries), FieldKind::Enum(variants)) => {
            for entry in entries {
                let variant =
                    variants.iter().find(|it| is_called(&entry.key, it.name, it.former_names));
                if let Some(variant) = variant {
                    drop_removed_from(&mut entry.value, variant.fields);
                }
            }
        }
        (Form::List(items), FieldKind::List(element) | FieldKind::Array(element, _)) => {
            items.iter_mut().for_each(|item| drop_removed_fields(item, element.kind()));
        }
        (Form::Table(_) | Form::List(_), FieldKind::Option(inner)) => {
            drop_removed_fields(value, inner.kind());
        }
        _ => {}
    }
}

fn drop_removed_from(value: &mut SourceValue, fields: &[FieldInfo]) {
    match (&mut value.data, fields) {
        // The one field of a tuple variant has no name, and stands for the whole.
        (_, [only]) if only.name.is_empty() => drop_removed_fields(value, only.kind()),
        (Form::Table(entries), _) => entries.retain_mut(|entry| {
            let field = fields.iter().find(|it| is_called(&entry.key, it.name, it.former_names));
            field.map(|field| drop_removed_fields(&mut entry.value, field.kind())).is_some()
        }),
        _ => {}
    }
}

fn is_called(key: &str, name: &str, former_names: &[&str]) -> bool {
    names_match(name, key) || former_names.iter().any(|former| names_match(former, key))
}

fn damaged() -> String {
    "its fields are damaged".to_owned()
}

fn too_deep() -> String {
    format!("its fields nest deeper than the limit of {MAX_VALUE_DEPTH}; flatten them")
}

//! References as fields. An empty one is written as empty text.

use dotwork_storage::{DataError, Decoder};

use crate::name::names_match;
use crate::{
    AssetRef, AuthoringField, ComponentRef, FieldKind, Fields, FilePath, ObjectId, ObjectRef,
    Packer, PrefabRef, Reader, SourceData, SourceError, SourceErrorKind, SourceValue,
};

impl Reader<'_> {
    /// The object that `value` names, and the component index that it gives, or 0.
    fn target(&mut self, value: &SourceValue) -> Result<(ObjectRef, u32), SourceError> {
        let Some(entries) = value.as_table() else {
            let index = if let SourceData::Component(.., index) = value.data { index } else { 0 };
            return Ok((self.object(value)?, index));
        };
        let is_known = |key: &str| names_match(key, "object") || names_match(key, "index");
        let index = value.get("index").map_or(Some(0), |n| self.integer(n)?.try_into().ok());
        match (value.get("object"), index) {
            (Some(object), Some(index)) if entries.iter().all(|entry| is_known(&entry.key)) => {
                Ok((self.object(object)?, index))
            }
            _ => Err(self.mismatch(value, "an object's name, or { object = \"Name\", index = 1 }")),
        }
    }

    fn object(&mut self, value: &SourceValue) -> Result<ObjectRef, SourceError> {
        match &value.data {
            SourceData::None => Ok(ObjectRef::None),
            SourceData::Text(text) if text.is_empty() => Ok(ObjectRef::None),
            SourceData::Text(text) => {
                let found = self.targets.find_object(text).map_err(|error| error.at(value.at))?;
                Ok(found.map_or(ObjectRef::None, ObjectRef::Scene))
            }
            &(SourceData::Object(object) | SourceData::Component(object, ..)) => {
                let exists = object.id().is_some_and(|id| self.targets.has_object(id));
                if exists || object.is_none() || self.targets.allows_live_objects() {
                    return Ok(object);
                }
                let cause = format!("{} refers to an object that is not in the scene", self.name());
                Err(SourceError::new(SourceErrorKind::DanglingReference, cause)
                    .with_remedy("refer to one that is, or leave the field empty"))
            }
            _ => Err(self.mismatch(value, "an object's name or id in quotes")),
        }
    }
}

impl AuthoringField for ObjectRef {
    fn kind() -> FieldKind {
        FieldKind::Object
    }

    fn initial() -> Self {
        Self::None
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        (*self, _) = reader.target(value)?;
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        (*self).into()
    }

    #[inline]
    fn write_packed(&self, output: &mut Packer) {
        match *self {
            Self::None => output.write(&0u8),
            Self::Live(bits) => output.write(&(1u8, bits)),
            Self::Scene(id) => output.write(&(2u8, id.to_bits())),
        }
    }

    #[inline]
    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        Ok(match input.read::<u8>()? {
            0 => Self::None,
            1 => Self::Live(input.read()?),
            _ => Self::Scene(ObjectId::from_bits(input.read()?)),
        })
    }
}

impl<T: Fields> AuthoringField for ComponentRef<T> {
    fn kind() -> FieldKind {
        FieldKind::Component(T::NAME)
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let (object, index) = reader.target(value)?;
        let index = match object.id() {
            Some(id) => reader.targets.find_component(id, T::NAME, index)?,
            None => Some(index),
        };
        *self = index.map(|index| Self::new(object, index)).unwrap_or_default();
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        SourceData::Component(self.object(), T::NAME, self.index()).into()
    }

    fn write_packed(&self, output: &mut Packer) {
        self.object().write_packed(output);
        output.write(&self.index());
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        Ok(Self::new(ObjectRef::read_packed(input)?, input.read()?))
    }
}

impl AuthoringField for AssetRef {
    fn kind() -> FieldKind {
        FieldKind::Asset
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let text = |key: &str| value.get(key).and_then(SourceValue::as_str);
        let asset = match (&value.data, text("file"), text("part")) {
            (SourceData::None, ..) => Self::default(),
            (SourceData::File(asset), ..) => asset.clone(),
            (SourceData::Text(text), ..) => Self::parse(text, reader.file),
            // The long form, for a file whose own name has a `#`.
            (SourceData::Table(entries), Some(file), Some(part)) if entries.len() == 2 => {
                Self::new(reader.file.sibling(file)).with_part(part)
            }
            _ => return Err(reader.mismatch(value, "a file's path in quotes")),
        };
        if let Some(file) = asset.file() {
            reader.targets.check_file(file)?;
        }
        *self = asset;
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.clone().into()
    }

    fn write_packed(&self, output: &mut Packer) {
        write_path(self.file(), output);
        output.write_str(self.part().unwrap_or_default());
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let whole = read_path(input)?.map(Self::new).unwrap_or_default();
        Ok(whole.with_part(input.read_str()?))
    }
}

impl AuthoringField for PrefabRef {
    fn kind() -> FieldKind {
        FieldKind::Prefab
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let mut asset = AssetRef::default();
        asset.read(value, reader)?;
        if asset.part().is_some() {
            return Err(reader.mismatch(value, "the path of a whole file, with no `#part`"));
        }
        *self = asset.file().map(Self::new).unwrap_or_default();
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.file().map(AssetRef::new).unwrap_or_default().into()
    }

    fn write_packed(&self, output: &mut Packer) {
        write_path(self.file(), output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        Ok(read_path(input)?.map(Self::new).unwrap_or_default())
    }
}

fn write_path(file: Option<&FilePath>, output: &mut Packer) {
    output.write(&file.is_some());
    if let Some(file) = file {
        // Each peer may have the game in another folder.
        let (path, name) = (file.as_str(), file.file_name());
        output.write_local_str(&path[..path.len() - name.len()]);
        output.write_str(name);
    }
}

fn read_path(input: &mut Decoder<'_>) -> Result<Option<FilePath>, DataError> {
    if !input.read::<bool>()? {
        return Ok(None);
    }
    Ok(Some(FilePath::new(&[input.read_str()?, input.read_str()?].concat())))
}

//! References as fields. An empty one is written as empty text.

use crate::name::names_match;
use crate::{
    AssetRef, ComponentRef, Data, Error, ErrorKind, Field, FieldKind, Fields, ObjectRef, PrefabRef,
    Reader, Value,
};

impl Reader<'_> {
    /// The object that `value` names, and the component index that it gives, or 0.
    fn target(&mut self, value: &Value) -> Result<(ObjectRef, u32), Error> {
        let Some(entries) = value.as_table() else {
            let index = if let Data::Component(.., index) = value.data { index } else { 0 };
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

    fn object(&mut self, value: &Value) -> Result<ObjectRef, Error> {
        match &value.data {
            Data::None => Ok(ObjectRef::None),
            Data::Text(text) if text.is_empty() => Ok(ObjectRef::None),
            Data::Text(text) => {
                let found = self.targets.find_object(text).map_err(|error| error.at(value.at))?;
                Ok(found.map_or(ObjectRef::None, ObjectRef::Scene))
            }
            &(Data::Object(object) | Data::Component(object, ..)) => {
                let exists = object.id().is_some_and(|id| self.targets.has_object(id));
                if exists || object.is_none() || self.targets.allows_live_objects() {
                    return Ok(object);
                }
                let cause = format!("{} refers to an object that is not in the scene", self.name());
                Err(Error::new(ErrorKind::DanglingReference, cause)
                    .with_remedy("refer to one that is, or leave the field empty"))
            }
            _ => Err(self.mismatch(value, "an object's name or id in quotes")),
        }
    }
}

impl Field for ObjectRef {
    fn kind() -> FieldKind {
        FieldKind::Object
    }

    fn initial() -> Self {
        Self::None
    }

    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        (*self, _) = reader.target(value)?;
        Ok(())
    }

    fn to_value(&self) -> Value {
        (*self).into()
    }
}

impl<T: Fields> Field for ComponentRef<T> {
    fn kind() -> FieldKind {
        FieldKind::Component(T::NAME)
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        let (object, index) = reader.target(value)?;
        let index = match object.id() {
            Some(id) => reader.targets.find_component(id, T::NAME, index)?,
            None => Some(index),
        };
        *self = index.map(|index| Self::new(object, index)).unwrap_or_default();
        Ok(())
    }

    fn to_value(&self) -> Value {
        Data::Component(self.object(), T::NAME, self.index()).into()
    }
}

impl Field for AssetRef {
    fn kind() -> FieldKind {
        FieldKind::Asset
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        let text = |key: &str| value.get(key).and_then(Value::as_str);
        let asset = match (&value.data, text("file"), text("part")) {
            (Data::None, ..) => Self::default(),
            (Data::File(asset), ..) => asset.clone(),
            (Data::Text(text), ..) => Self::parse(text, reader.file),
            // The long form, for a file whose own name has a `#`.
            (Data::Table(entries), Some(file), Some(part)) if entries.len() == 2 => {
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

    fn to_value(&self) -> Value {
        self.clone().into()
    }
}

impl Field for PrefabRef {
    fn kind() -> FieldKind {
        FieldKind::Prefab
    }

    fn initial() -> Self {
        Self::default()
    }

    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        let mut asset = AssetRef::default();
        asset.read(value, reader)?;
        if asset.part().is_some() {
            return Err(reader.mismatch(value, "the path of a whole file, with no `#part`"));
        }
        *self = asset.file().map(Self::new).unwrap_or_default();
        Ok(())
    }

    fn to_value(&self) -> Value {
        self.file().map(AssetRef::new).unwrap_or_default().into()
    }
}

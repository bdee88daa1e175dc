//! The state of reading one value into typed fields: the policy, the path for messages, and the
//! scene that references resolve in.

use std::fmt::Write;

use crate::name::{self, names_match, quote};
use crate::{
    Entry, FieldInfo, FilePath, NumberRange, ObjectId, Policy, SourceData, SourceError,
    SourceErrorKind, SourceValue, VariantInfo,
};

/// What references can point at. A target that an override removed is `None`.
pub(crate) trait ReferenceTargets {
    fn find_object(&self, text: &str) -> Result<Option<ObjectId>, SourceError> {
        let cause = format!("the object {} is named outside any scene", quote(text));
        Err(SourceError::new(SourceErrorKind::DanglingReference, cause)
            .with_remedy("leave the field empty"))
    }

    fn has_object(&self, _object: ObjectId) -> bool {
        false
    }

    fn allows_live_objects(&self) -> bool {
        false
    }

    /// The final index of a component, given the one that the referring file knows it by.
    fn find_component(
        &self,
        _: ObjectId,
        _type_name: &str,
        at: u32,
    ) -> Result<Option<u32>, SourceError> {
        Ok(Some(at))
    }

    fn check_file(&mut self, file: &FilePath) -> Result<(), SourceError>;
}

/// For copies, whose references were checked when they were first read.
pub(crate) struct UncheckedTargets;

impl ReferenceTargets for UncheckedTargets {
    fn allows_live_objects(&self) -> bool {
        true
    }

    fn check_file(&mut self, _file: &FilePath) -> Result<(), SourceError> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) enum PathSegment {
    Field(&'static str),
    Element(usize),
}

/// What [`AuthoringField::read`](crate::AuthoringField::read) reads with.
pub struct Reader<'a> {
    pub(super) file: &'a FilePath,
    pub(super) targets: &'a mut dyn ReferenceTargets,
    pub(super) range: Option<NumberRange>,
    pub(super) is_copying: bool,
    policy: Policy,
    subject: &'a str,
    path: Vec<PathSegment>,
    /// Fields that the type does not have, by their paths. Lenient only.
    pub(crate) unknown: Vec<Entry>,
    /// Problems passed over, each with a key that it shares with its like. Lenient only.
    pub(crate) tolerated: Vec<(String, SourceError)>,
}

impl<'a> Reader<'a> {
    /// A reader of `subject`, the name that paths in messages start with, written in `file`.
    pub(crate) fn new(
        subject: &'a str,
        file: &'a FilePath,
        policy: Policy,
        targets: &'a mut dyn ReferenceTargets,
    ) -> Self {
        Self {
            file,
            targets,
            range: None,
            is_copying: false,
            policy,
            subject,
            path: Vec::new(),
            unknown: Vec::new(),
            tolerated: Vec::new(),
        }
    }

    pub(crate) fn copying<R>(read: impl FnOnce(&mut Reader<'_>) -> R) -> R {
        let (file, mut targets) = (FilePath::default(), UncheckedTargets);
        let mut reader = Reader::new("", &file, Policy::Strict, &mut targets);
        reader.is_copying = true;
        read(&mut reader)
    }

    /// Whether the source is read under [`Policy::Lenient`].
    pub fn is_lenient(&self) -> bool {
        self.policy == Policy::Lenient
    }

    /// The error for a `value` that is not what the field takes, such as "a number".
    pub fn mismatch(&self, value: &SourceValue, expected: &str) -> SourceError {
        self.invalid(value, &format!("cannot be {}", value.describe()))
            .with_remedy(format!("write {expected}"))
    }

    /// An error at `value` whose cause is the field's name followed by `complaint`.
    pub fn invalid(&self, value: &SourceValue, complaint: &str) -> SourceError {
        SourceError::new(SourceErrorKind::InvalidValue, format!("{} {complaint}", self.name()))
            .at(value.at)
    }

    /// The field being read, for a message.
    pub(super) fn name(&self) -> String {
        match self.path(self.subject, true) {
            path if path.is_empty() => "the value".to_owned(),
            path => format!("`{path}`"),
        }
    }

    fn path(&self, root: &str, with_indices: bool) -> String {
        let mut text = root.to_owned();
        for step in &self.path {
            // Writing to a string cannot fail.
            let _ = match step {
                PathSegment::Field(name) if text.is_empty() || name.is_empty() => {
                    write!(text, "{name}")
                }
                PathSegment::Field(name) => write!(text, ".{name}"),
                PathSegment::Element(index) if with_indices => write!(text, "[{index}]"),
                PathSegment::Element(_) => Ok(()),
            };
        }
        text
    }

    /// Passes over `error` if the policy allows it.
    pub(super) fn tolerate(&mut self, error: SourceError) -> Result<(), SourceError> {
        if !self.is_lenient() {
            return Err(error);
        }
        let kind = format!("{} {:?}", self.path(self.subject, false), error.kind());
        self.tolerated.push((kind, error));
        Ok(())
    }

    /// Reads one part of a value. Under the lenient policy a part that fails is left as it is.
    pub(super) fn part(
        &mut self,
        step: PathSegment,
        value: &SourceValue,
        read: impl FnOnce(&mut Self) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        self.path.push(step);
        let result = read(self).or_else(|error| self.tolerate(error.at(value.at)));
        self.path.pop();
        result
    }

    /// Runs `read` with the attributes of `field` in force.
    pub fn field(
        &mut self,
        field: &FieldInfo,
        read: impl FnOnce(&mut Self) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let outer = std::mem::replace(&mut self.range, field.range);
        let result = read(self);
        self.range = outer;
        result
    }

    /// Reads a struct: calls `read` with the index and value of each field that `value` gives.
    pub fn fields(
        &mut self,
        value: &SourceValue,
        fields: &[FieldInfo],
        read: &mut dyn FnMut(usize, &SourceValue, &mut Self) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let Some(entries) = value.as_table() else {
            let names = name::list(fields.iter().map(|field| field.name));
            return Err(self.mismatch(value, &format!("a table with any of these fields: {names}")));
        };
        self.entries(entries, fields, &mut |index, value, reader| {
            reader.field(&fields[index], |reader| read(index, value, reader))
        })
    }

    /// Matches `entries` to `fields` by name, leaving the range in force as it is.
    pub(super) fn entries(
        &mut self,
        entries: &[Entry],
        fields: &[FieldInfo],
        read: &mut dyn FnMut(usize, &SourceValue, &mut Self) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let mut given = vec![false; fields.len()];
        for entry in entries {
            let Some(index) = field_index(&entry.key, fields, self.policy) else {
                self.unknown_field(entry, fields)?;
                continue;
            };
            let is_repeated = std::mem::replace(&mut given[index], true);
            self.part(PathSegment::Field(fields[index].name), &entry.value, |reader| {
                if is_repeated {
                    let cause = format!("{} is given twice", reader.name());
                    let remedy = format!("remove {} or the other spelling", quote(&entry.key));
                    let error =
                        SourceError::new(SourceErrorKind::Duplicate, cause).with_remedy(remedy);
                    return Err(error.at(entry.at));
                }
                read(index, &entry.value, reader)
            })?;
        }
        Ok(())
    }

    fn unknown_field(&mut self, entry: &Entry, fields: &[FieldInfo]) -> Result<(), SourceError> {
        let cause = format!("{} has no field {}", self.name(), quote(&entry.key));
        let error = SourceError::new(SourceErrorKind::UnknownName, cause).at(entry.at);
        if !self.is_lenient() {
            let names = fields.iter().map(|field| field.name);
            let remedy = format!("its fields are: {}", name::list(names.clone()));
            return Err(error.suggesting(&entry.key, names).with_remedy(remedy));
        }
        let kind = format!("{}.{}", self.path(self.subject, false), entry.key);
        self.tolerated.push((kind, error));
        let key = match self.path("", true) {
            path if path.is_empty() => entry.key.clone(),
            path => format!("{path}.{}", entry.key).into(),
        };
        self.unknown.push(Entry { key, ..entry.clone() });
        Ok(())
    }

    /// Reads an enum: the index of the variant that `value` names, and its data if it gives any.
    pub fn variant<'v>(
        &mut self,
        value: &'v SourceValue,
        variants: &[VariantInfo],
    ) -> Result<(usize, Option<&'v SourceValue>), SourceError> {
        if self.is_lenient()
            && let Some(number) = self.integer(value)
            && let Some(index) = variants.iter().position(|v| v.discriminant == number)
        {
            return Ok((index, None));
        }
        let names = variants.iter().map(|variant| variant.name);
        let mismatch = || self.mismatch(value, &format!("one of {}", name::list(names.clone())));
        let (name, data) = match (&value.data, value.as_table()) {
            (SourceData::Text(name), _) => (name.as_str(), None),
            (_, Some([entry])) => (&*entry.key, Some(&entry.value)),
            _ => return Err(mismatch()),
        };
        let index = position(name, variants.iter().map(|v| (v.name, v.former_names)), self.policy);
        index.map(|index| (index, data)).ok_or_else(|| mismatch().suggesting(name, names.clone()))
    }
}

/// The index of the field that `key` means.
pub(crate) fn field_index(key: &str, fields: &[FieldInfo], policy: Policy) -> Option<usize> {
    position(key, fields.iter().map(|field| (field.name, field.former_names)), policy)
}

/// The index of the item, a name with its former names, that `key` means.
fn position(
    key: &str,
    items: impl Iterator<Item = (&'static str, &'static [&'static str])> + Clone,
    policy: Policy,
) -> Option<usize> {
    let find = |key: &str| {
        let is_among = |names: &[&str]| names.iter().any(|name| names_match(name, key));
        (items.clone().position(|(name, _)| name == key))
            .or_else(|| items.clone().position(|(name, _)| names_match(name, key)))
            .or_else(|| items.clone().position(|(_, former)| is_among(former)))
    };
    let undecorated = || {
        let property = || key.strip_prefix('<')?.strip_suffix(">k__BackingField");
        key.strip_prefix("m_").or_else(property).filter(|_| policy == Policy::Lenient)
    };
    find(key).or_else(|| find(undecorated()?))
}

impl std::fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("field", &self.name()).finish_non_exhaustive()
    }
}

//! Fields that remember where they were written, for faults that show only after reading.

use dotwork_authoring::{
    AuthoringField, Entry, FieldKind, Position, Reader, SourceError, SourceValue,
};

pub(super) struct Positioned<T> {
    pub value: T,
    pub at: Position,
}

impl<T> Positioned<T> {
    /// Places `error` here, unless it has a place.
    pub fn blame(&self, error: impl Into<SourceError>) -> SourceError {
        error.into().at(self.at)
    }
}

impl<T: AuthoringField> AuthoringField for Positioned<T> {
    fn kind() -> FieldKind {
        T::kind()
    }

    fn initial() -> Self {
        Self { value: T::initial(), at: Position::default() }
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        self.at = value.at;
        self.value.read(value, reader)
    }

    fn to_value(&self) -> SourceValue {
        self.value.to_value()
    }
}

/// A table whose keys the user chooses.
pub(super) struct UserKeyedTable(pub Vec<Entry>);

impl AuthoringField for UserKeyedTable {
    fn kind() -> FieldKind {
        String::kind()
    }

    fn initial() -> Self {
        Self(Vec::new())
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        self.0 = value.as_table().ok_or_else(|| reader.mismatch(value, "a table"))?.to_vec();
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        dotwork_authoring::SourceData::Table(self.0.clone()).into()
    }
}

/// A list, which needs no brackets if it has one element.
pub(super) struct OneOrMore<T>(pub Vec<Positioned<T>>);

impl<T: AuthoringField> AuthoringField for OneOrMore<T> {
    fn kind() -> FieldKind {
        Vec::<T>::kind()
    }

    fn initial() -> Self {
        Self(Vec::new())
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        match value.as_list() {
            Some(_) => self.0.read(value, reader),
            None => self.0.read(&SourceValue::list([value.clone()]), reader),
        }
    }

    fn to_value(&self) -> SourceValue {
        self.0.to_value()
    }
}

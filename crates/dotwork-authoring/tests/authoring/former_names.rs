//! The names that 0.1.0 gave to this crate's types work wherever they did then.

#![allow(deprecated)]

use dotwork_authoring::Data::*;
use dotwork_authoring::{
    Authoring, Component, ComponentId, ComponentType, Error, ErrorKind, Field, FieldKind, Loader,
    Location, MemoryFiles, Reader, Subscene, Value,
};

struct Percent(u8);

impl Field for Percent {
    fn kind() -> FieldKind {
        u8::kind()
    }

    fn initial() -> Self {
        Self(0)
    }

    fn read(&mut self, value: &Value, reader: &mut Reader<'_>) -> Result<(), Error> {
        match value {
            Value { data: Integer(0..=100), .. } => self.0.read(value, reader),
            _ => Err(Error::new(ErrorKind::InvalidValue, "it is no percentage")),
        }
    }

    fn to_value(&self) -> Value {
        Value { data: Integer(self.0.into()), at: Default::default() }
    }
}

#[derive(Authoring)]
struct Torch {
    charge: Percent,
}

fn written<T: Field>(field: &T) -> Value {
    field.to_value()
}

#[test]
fn a_program_with_the_former_names_loads_a_scene() {
    let files = MemoryFiles::new()
        .with("good.toml", "[[object]]\nTorch.charge = 40")
        .with("bad.toml", "[[object]]\nTorch.charge = 400");
    let mut loader = Loader::new(files);
    loader.types_mut().add(ComponentType::authoring::<Torch>()).unwrap();

    let scene = loader.load("good.toml").unwrap();
    let object = &scene.objects()[0];
    assert_eq!(written(&object.get::<Torch>().unwrap().charge).data, Integer(40));
    let id = ComponentId { object: object.id(), type_name: "Torch", index: 0 };
    assert_eq!(scene.component(id).map(Component::id), Some(id));
    assert_eq!(object.subscene(), Option::<&Subscene>::None);

    let error: Error = loader.load("bad.toml").unwrap_err();
    let Location { position, .. } = error.location();
    assert_eq!((error.kind(), position.line), (ErrorKind::InvalidValue, 2));
}

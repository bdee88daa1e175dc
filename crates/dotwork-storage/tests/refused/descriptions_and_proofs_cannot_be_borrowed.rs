use dotwork_storage::__ecs::Plain;
use dotwork_storage::{ComponentType, Data, Descriptor, role};

struct Flag(bool);

const BYTES_ARE_FLAGS: Option<Plain<Flag>> = u8::PLAIN;

impl ComponentType for Flag {
    type Role = role::PerEntity;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::<u8>::new("Flag")
    }
}

fn main() {}

extern crate self as dotwork;

pub use dotwork_authoring::{__authoring, Authoring};

#[derive(Authoring)]
struct Tuple(f32);

#[derive(Authoring)]
struct Switch {
    enabled: bool,
}

#[derive(Authoring)]
struct Misspelled {
    #[field(tooltop = "")]
    speed: f32,
}

#[derive(Authoring)]
struct Alike {
    max_speed: f32,
    maxspeed: f32,
}

fn main() {}

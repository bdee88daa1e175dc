//! Digests of a controller's names.
//!
//! A player refers to states and parameters by index, and a live edit or a patched game can give it
//! a controller in which those have moved. So it also keeps their keys, to find them again.

use std::sync::OnceLock;

use dotwork_macros::Data;
use dotwork_storage::{Data, DataError, Decoder, Encoder, Shape};

use super::Parameter;

/// A parameter as its controller declares it.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(crate) struct ParameterDeclaration {
    pub key: u64,
    pub first_value: Parameter,
}

#[derive(Clone, Debug)]
pub(crate) struct ControllerKeys {
    /// None of these is zero, which a player uses for a key that it has not noted yet.
    pub states: Vec<u64>,
    pub parameters: Vec<ParameterDeclaration>,
}

/// Keys that are worked out on first use. They follow from the rest of the controller, so they are
/// neither saved nor compared.
#[derive(Clone, Debug, Default)]
pub(super) struct LazyKeys(OnceLock<ControllerKeys>);

impl LazyKeys {
    pub fn get<'a>(
        &self,
        states: impl Iterator<Item = &'a str>,
        parameters: impl Iterator<Item = (&'a str, Parameter)>,
    ) -> &ControllerKeys {
        let declare = |(name, first_value)| ParameterDeclaration { key: key_of(name), first_value };
        self.0.get_or_init(|| ControllerKeys {
            states: states.map(key_of).collect(),
            parameters: parameters.map(declare).collect(),
        })
    }
}

/// The 64-bit FNV-1a hash, with its lowest bit set. Saves hold these, so it must not change.
fn key_of(name: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, mix) | 1
}

impl PartialEq for LazyKeys {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Data for LazyKeys {
    fn shape() -> Shape {
        <()>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write(&());
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read_unit().map(|()| Self::default())
    }
}

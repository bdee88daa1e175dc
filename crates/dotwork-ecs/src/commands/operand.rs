//! A waiting command's types and values, in a form that does not depend on Rust types.
//!
//! A world can be saved while commands wait for a later frame's barrier. Each such command is
//! written as its verb and a list of *operands*: `add(entity, (Health(3), Burning))` has two.

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{Encoded, Encoder, Role, Shape, Store, TypeInfo, TypeRecord, Values};

use super::command::{Command, CommandVerb};
use super::named::{self, CommandDecoder, DecodedCommand, NamedCommand};
use super::placeholders::PlaceholderResolver;
use crate::state::StatePart;
use crate::{BoxError, World};

/// The description of an operand's type in a save. It says enough for a world that has never met
/// the type to hold its values.
#[derive(Data, Clone, Default)]
pub(super) struct StoredType {
    pub name: Arc<str>,
    pub has_value: bool,
    shared: bool,
    enableable: bool,
    cleanup: bool,
    size: usize,
}

/// A type that a command names, with its encoded value if the command carries one. `add` does, and
/// `remove` does not.
#[derive(Clone)]
pub(super) struct Operand {
    pub of: StoredType,
    pub value: Option<(Shape, Encoded)>,
    /// For a [`NamedCommand`], the function that decodes it again.
    pub decode: Option<CommandDecoder>,
}

impl Operand {
    /// An operand that only names a type.
    pub fn named(name: Arc<str>) -> Self {
        Self { of: StoredType { name, ..StoredType::default() }, value: None, decode: None }
    }

    pub fn of_command<C: NamedCommand>(command: &C) -> Self {
        let of = StoredType { name: C::name().into(), has_value: true, ..StoredType::default() };
        Self {
            of,
            value: Some((C::shape(), Encoded::of(command))),
            decode: Some(named::decode::<C>),
        }
    }

    /// Decodes a [`NamedCommand`], as the type that the world has registered under its name.
    pub fn decode_command(
        &self,
        world: &World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<DecodedCommand, BoxError> {
        let name = self.of.name.clone();
        let decode = world.core.waiting.borrow().decoders.borrow().get(&name).copied();
        let Some((decode, (shape, data))) = decode.zip(self.value.clone()) else {
            return Err(
                format!("the saved command `{name}` is not known; register it first").into()
            );
        };
        Ok(decode(&StatePart { name, shape, data }, resolve)?)
    }

    pub fn of(value: &Values) -> Result<Self, BoxError> {
        Self::encoded(value.info(), value.to_encoded()?)
    }

    /// An operand for each value, or none if the type is transient and so is left out of saves.
    pub fn of_slice<T: 'static>(info: &Arc<TypeInfo>, values: &[T]) -> Result<Vec<Self>, BoxError> {
        let encode = |value: &[T]| {
            let mut output = Encoder::new();
            info.encode_slice(value, &mut output)?;
            Self::encoded(info, output.finish())
        };
        values.chunks(1).filter(|_| !info.is_transient()).map(encode).collect()
    }

    fn encoded(info: &Arc<TypeInfo>, data: Encoded) -> Result<Self, BoxError> {
        let TypeRecord { name, role, enableable, cleanup, size, shape, .. } = info.record()?;
        let shared = role == Role::Shared;
        let of = StoredType { name, has_value: true, shared, enableable, cleanup, size };
        Ok(Self { of, value: Some((shape, data)), decode: None })
    }

    /// Decodes the value, migrating it to the type that has its name in `world`. A component type
    /// that the world does not know yet stays encoded.
    pub fn decode(&self, world: &World, verb: CommandVerb) -> Result<Option<Values>, BoxError> {
        let Some((shape, data)) = &self.value else { return Ok(None) };
        let StoredType { ref name, shared, enableable, cleanup, size, .. } = self.of;
        let info = if matches!(verb, CommandVerb::Send | CommandVerb::Trigger) {
            let known = world.event_types.iter().find(|event| event.info.name() == name);
            known
                .ok_or_else(|| format!("nothing in this world uses the event `{name}`"))?
                .info
                .clone()
        } else if let Some(component) = world.store().find_named(name) {
            world.store().info(component).clone()
        } else {
            let role = if shared { Role::Shared } else { Role::PerEntity };
            let (name, shape) = (name.clone(), shape.clone());
            let record = TypeRecord { name, role, enableable, cleanup, size, shape, default: None };
            Arc::new(TypeInfo::loaded(record)?)
        };
        Ok(Some(Values::decode_from(&info, shape, 1, &mut data.decoder())?))
    }
}

/// The callback through which a save sees each waiting command. Its second argument gives that
/// command's operands.
pub(super) type SaveVisitor<'a> = &'a mut dyn FnMut(
    Command<CommandVerb>,
    &dyn Fn(&Store) -> Result<Vec<Operand>, BoxError>,
) -> Result<(), BoxError>;

//! Waiting commands in a [`WorldState`]. One part lists the commands; each value is a part of its own,
//! with its schema, and is migrated when the command is played.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{
    DataError, Encoded, Encoder, Entity, Field, Role, Shape, Store, TypeInfo, TypeRecord, Values,
};

use super::actions::{Action, Outcome, Resolve, Verb};
use super::barrier::BarrierPoint;
use super::buffer::Command;
use super::named::{self, Decode, Decoded, NamedCommand};
use super::untyped::Untyped;
use super::{CommandBuffer, WaitingBuffer};
use crate::state::{RestoreAction, StateError, StatePart, WorldState};
use crate::{BoxError, World};

/// The name of the list, and the start of each value's.
pub(crate) const PART: &str = "commands";

#[derive(Data)]
struct StoredBuffer {
    point: BarrierPoint,
    origin: Arc<str>,
    commands: Vec<StoredCommand>,
}

#[derive(Data)]
struct StoredCommand {
    verb: Verb,
    target: Entity,
    made: Entity,
    types: Vec<StoredType>,
}

/// What a world that has never met a type must know to hold its values.
#[derive(Data, Clone, Default)]
struct StoredType {
    name: Arc<str>,
    has_value: bool,
    shared: bool,
    enableable: bool,
    cleanup: bool,
    size: usize,
}

/// A type that a command names, with its value if it has one.
#[derive(Clone)]
pub(super) struct Operand {
    of: StoredType,
    value: Option<(Shape, Encoded)>,
    /// How to read it again, if it is a [`NamedCommand`].
    decode: Option<Decode>,
}

impl Operand {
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

    /// The command that it holds, as the type that the world knows by its name.
    fn decode_command(&self, world: &World, resolve: Resolve<'_>) -> Result<Decoded, BoxError> {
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

    /// One for each value, or none if the type is transient.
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

    /// The value, as the type that the world knows by its name.
    fn decode(&self, world: &World, verb: Verb) -> Result<Option<Values>, BoxError> {
        let Some((shape, data)) = &self.value else { return Ok(None) };
        let StoredType { ref name, shared, enableable, cleanup, size, .. } = self.of;
        let info = if matches!(verb, Verb::Send | Verb::Trigger) {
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

/// Shows one command to a save: what it is, and a way to get its operands.
pub(super) type Inspect<'a> = &'a mut dyn FnMut(
    Command<Verb>,
    &dyn Fn(&Store) -> Result<Vec<Operand>, BoxError>,
) -> Result<(), BoxError>;

/// A command from a save.
struct Restored {
    verb: Verb,
    operands: Vec<Operand>,
    /// Filled just before it is applied.
    values: Vec<Values>,
    /// The same for a [`NamedCommand`].
    command: Option<Decoded>,
}

impl Action for Restored {
    fn verb(&self) -> Verb {
        self.verb
    }

    fn resolve(&mut self, world: &mut World, resolve: Resolve<'_>) -> Result<(), BoxError> {
        if let (Verb::Run, [operand]) = (self.verb, &self.operands[..]) {
            self.command = Some(operand.decode_command(world, resolve)?);
            return Ok(());
        }
        for operand in &self.operands {
            self.values.extend(operand.decode(world, self.verb)?);
        }
        self.values.iter_mut().for_each(|value| value.map_entities(resolve));
        Ok(())
    }

    fn apply(self, world: &mut World, target: Entity) -> Outcome {
        let Self { verb, operands, values, command } = self;
        if let Some(command) = command {
            return command(world).map(|()| Entity::NULL);
        }
        let named = |operand: &Operand| world.store().find_named(&operand.of.name);
        let types = operands.iter().filter_map(named).collect();
        Untyped { verb, values, types }.apply(world, target)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(self.operands.clone())
    }
}

impl World {
    /// Lets the world play a waiting [`NamedCommand`] that a save brings. One that it does not know
    /// by then is skipped and reported. The world that made a save or a snapshot knows it already.
    pub fn register_command<C: NamedCommand>(&mut self) {
        let (decoders, decode) =
            (self.core.waiting.get_mut().decoders.get_mut(), named::decode::<C>);
        for former in C::former_names() {
            decoders.entry(former.into()).or_insert(decode);
        }
        decoders.insert(C::name().into(), decode);
    }

    pub(crate) fn capture_commands(&self, parts: &mut Vec<StatePart>) -> Result<(), StateError> {
        let (mut buffers, mut values) = (Vec::new(), 0);
        let queue = self.core.waiting.borrow();
        for WaitingBuffer { point, origin, buffer } in queue.iter() {
            let mut commands = Vec::new();
            let inspected = buffer.arena.inspect(&mut |command, operands| {
                let Command { target, made, action: verb } = command;
                let operands = operands(self.store())
                    .map_err(|cause| format!("`{}` from `{origin}`: {cause}", verb.name()))?;
                let decoders =
                    operands.iter().filter_map(|it| Some((it.of.name.clone(), it.decode?)));
                queue.decoders.borrow_mut().extend(decoders);
                let types = operands.iter().map(|operand| operand.of.clone()).collect();
                commands.push(StoredCommand { verb, target, made, types });
                for (shape, data) in operands.into_iter().filter_map(|operand| operand.value) {
                    parts.push(StatePart { name: format!("{PART}/{values}").into(), shape, data });
                    values += 1;
                }
                Ok(())
            });
            inspected.map_err(|cause| StateError::new(PART, cause.to_string()))?;
            if !commands.is_empty() {
                buffers.push(StoredBuffer { point: *point, origin: origin.clone(), commands });
            }
        }
        parts.extend((!buffers.is_empty()).then(|| StatePart::of(PART, &buffers)));
        Ok(())
    }
}

pub(crate) fn prepare_restore(state: &WorldState) -> Result<RestoreAction, StateError> {
    let waiting = state.part(PART).map_or(Ok(Vec::new()), |list| restored(list, state));
    let waiting = waiting.map_err(|cause| StateError::new(PART, cause))?;
    Ok(Box::new(move |world| {
        let queue = world.core.waiting.get_mut();
        drop(queue.split_off(0));
        waiting.into_iter().for_each(|waiting| queue.push(waiting));
    }))
}

fn restored(list: &StatePart, state: &WorldState) -> Result<Vec<WaitingBuffer>, DataError> {
    let parts: HashMap<&str, &StatePart> =
        state.parts.iter().map(|part| (&*part.name, part)).collect();
    let mut value_names = (0_usize..).map(|number| format!("{PART}/{number}"));
    let mut operand = |of: StoredType| {
        let name = of.has_value.then(|| value_names.next()).flatten();
        let value = name.map(|name| match parts.get(&*name) {
            Some(part) => Ok((part.shape.clone(), part.data.clone())),
            None => Err(DataError::new(format!("the value `{name}` is missing"))),
        });
        Ok(Operand { of, value: value.transpose()?, decode: None })
    };
    let mut waiting = Vec::new();
    for StoredBuffer { point, origin, commands } in list.read::<Vec<StoredBuffer>>()? {
        let mut buffer = CommandBuffer::new(0);
        for StoredCommand { verb, target, made, types } in commands {
            let operands = types.into_iter().map(&mut operand).collect::<Result<_, DataError>>()?;
            let action = Restored { verb, operands, values: Vec::new(), command: None };
            buffer.arena.push(Command { target, made, action });
        }
        waiting.push(WaitingBuffer { point, origin, buffer });
    }
    Ok(waiting)
}

/// What peers must agree on about a waiting command, beside its values.
#[derive(Data)]
struct AgreedCommand {
    point: BarrierPoint,
    verb: Verb,
    target: Entity,
    types: Vec<Arc<str>>,
}

/// The waiting commands as parts of a checksum: one for each origin, with a field for each command.
pub(crate) fn agreed_parts(state: &WorldState) -> Result<Vec<StatePart>, StateError> {
    let Some(list) = state.part(PART) else { return Ok(Vec::new()) };
    let buffers: Vec<StoredBuffer> = list.read().map_err(|cause| StateError::new(PART, cause))?;
    let parts: HashMap<&str, &StatePart> =
        state.parts.iter().map(|part| (&*part.name, part)).collect();
    let mut values = (0_usize..).map_while(|number| parts.get(&*format!("{PART}/{number}")));
    let mut by_origin: BTreeMap<Arc<str>, (Vec<Field>, Encoder)> = BTreeMap::new();
    for StoredBuffer { point, origin, commands } in buffers {
        let (numbered, output) = by_origin.entry(origin).or_default();
        for StoredCommand { verb, target, types, .. } in commands {
            let names = types.iter().map(|of| of.name.clone()).collect();
            output.write(&AgreedCommand { point, verb, target, types: names });
            let mut fields = vec![Field::of::<AgreedCommand>("command")];
            for (of, value) in types.iter().filter(|of| of.has_value).zip(&mut values) {
                fields.push(Field::new(of.name.clone(), value.shape.clone()));
                output.write_encoded(&value.data);
            }
            numbered.push(Field::new(numbered.len().to_string(), Shape::Struct(fields)));
        }
    }
    let part = |(origin, (numbered, output)): (Arc<str>, (Vec<Field>, Encoder))| {
        let (shape, mut data) = (Shape::Struct(numbered), output.finish());
        shape.for_each_scalar(&mut data.bytes, &mut forget_buffer_id);
        StatePart { name: format!("{PART}/{origin}").into(), shape, data }
    };
    Ok(by_origin.into_iter().map(part).collect())
}

/// A placeholder's generation is the id of its buffer. Presentation and the host use up such ids too,
/// so they differ between peers.
fn forget_buffer_id(shape: &Shape, bytes: &mut [u8]) {
    if let (Shape::Entity, Some(bits)) = (shape, bytes.first_chunk_mut())
        && Entity::from_bits(u64::from_le_bytes(*bits)).is_placeholder()
    {
        bits[4..].fill(u8::MAX);
    }
}

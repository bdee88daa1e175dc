//! Waiting commands in a [`WorldState`], which is what a save or a snapshot holds beside entities.
//!
//! A state is a list of named parts. The part called `commands` lists the waiting commands without
//! their values. Each value is a part of its own, `commands/0` and so on, with its own schema. It
//! stays encoded until its command is played, and is migrated then if its type has changed.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{DataError, Encoder, Entity, Field, OrderedMap, Shape, Store, Values};

use super::action::{ActionResult, CommandAction};
use super::barrier::BarrierPoint;
use super::buffer::CommandBuffer;
use super::command::{Command, CommandVerb};
use super::named::{self, DecodedCommand, NamedCommand};
use super::operand::{Operand, StoredType};
use super::placeholders::PlaceholderResolver;
use super::untyped::UntypedAction;
use super::waiting::WaitingBuffer;
use crate::state::{RestoreAction, StateError, StatePart, WorldState};
use crate::{BoxError, World};

/// The name of the part that lists the commands, and the prefix of the names of their values'
/// parts.
pub(crate) const PART: &str = "commands";

/// A waiting buffer in a save. The field names of this and the other stored types are part of the
/// file format.
#[derive(Data)]
struct StoredBuffer {
    point: BarrierPoint,
    origin: Arc<str>,
    commands: Vec<StoredCommand>,
}

#[derive(Data)]
struct StoredCommand {
    verb: CommandVerb,
    target: Entity,
    made: Entity,
    types: Vec<StoredType>,
}

/// The action of a command that came from a save. It decodes its operands when it is resolved, and
/// then acts as an [`UntypedAction`] or a [`NamedCommand`].
struct RestoredAction {
    verb: CommandVerb,
    operands: Vec<Operand>,
    /// The decoded values, which `resolve` fills in.
    values: Vec<Values>,
    /// The decoded [`NamedCommand`], if it is one, which `resolve` fills in.
    command: Option<DecodedCommand>,
}

impl CommandAction for RestoredAction {
    fn verb(&self) -> CommandVerb {
        self.verb
    }

    fn resolve(
        &mut self,
        world: &mut World,
        resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        if let (CommandVerb::Run, [operand]) = (self.verb, &self.operands[..]) {
            self.command = Some(operand.decode_command(world, resolve)?);
            return Ok(());
        }
        for operand in &self.operands {
            self.values.extend(operand.decode(world, self.verb)?);
        }
        self.values.iter_mut().for_each(|value| value.map_entities(resolve));
        Ok(())
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        let Self { verb, operands, values, command } = self;
        if let Some(command) = command {
            return command(world).map(|()| Entity::NULL);
        }
        let named = |operand: &Operand| world.store().find_named(&operand.of.name);
        let types = operands.iter().filter_map(named).collect();
        UntypedAction { verb, values, types }.apply(world, target)
    }

    fn operands(&self, _: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(self.operands.clone())
    }
}

impl World {
    /// Lets the world play a [`NamedCommand`] of this type that was waiting when a save was made. A
    /// saved command whose type is not registered by the time of its barrier is skipped and
    /// reported. The world that made the save or the snapshot needs no such call.
    ///
    /// [`NamedCommand`] has an example.
    pub fn register_command<C: NamedCommand>(&mut self) {
        let (decoders, decode) =
            (self.core.waiting.get_mut().decoders.get_mut(), named::decode::<C>);
        for former in C::former_names() {
            decoders.entry(former.into()).or_insert(decode);
        }
        decoders.insert(C::name().into(), decode);
    }

    /// Adds the parts that describe the waiting commands. It fails if one of them cannot be saved.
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

/// Reads the commands in `state`, and returns the action that puts them in place of a world's
/// waiting ones. Only the reading can fail, so a bad save leaves the world as it was.
pub(crate) fn prepare_restore(state: &WorldState) -> Result<RestoreAction, StateError> {
    let waiting = state.part(PART).map_or(Ok(Vec::new()), |list| read_waiting_buffers(list, state));
    let waiting = waiting.map_err(|cause| StateError::new(PART, cause))?;
    Ok(Box::new(move |world| {
        let queue = world.core.waiting.get_mut();
        drop(queue.split_off(0));
        waiting.into_iter().for_each(|waiting| queue.push(waiting));
    }))
}

fn read_waiting_buffers(
    list: &StatePart,
    state: &WorldState,
) -> Result<Vec<WaitingBuffer>, DataError> {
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
            let action = RestoredAction { verb, operands, values: Vec::new(), command: None };
            buffer.arena.push(Command { target, made, action });
        }
        waiting.push(WaitingBuffer { point, origin, buffer });
    }
    Ok(waiting)
}

/// What a checksum covers of a waiting command, besides its values. Its placeholder is left out.
#[derive(Data)]
struct ChecksumCommand {
    point: BarrierPoint,
    verb: CommandVerb,
    target: Entity,
    types: Vec<Arc<str>>,
}

/// The waiting commands in the form that a checksum covers, which must be equal on all the peers of
/// a networked game. There is one part for each system that recorded any, with a field for each
/// command, so that a mismatch can name its source.
pub(crate) fn agreed_parts(state: &WorldState) -> Result<Vec<StatePart>, StateError> {
    let Some(list) = state.part(PART) else { return Ok(Vec::new()) };
    let buffers: Vec<StoredBuffer> = list.read().map_err(|cause| StateError::new(PART, cause))?;
    let parts: HashMap<&str, &StatePart> =
        state.parts.iter().map(|part| (&*part.name, part)).collect();
    let mut values = (0_usize..).map_while(|number| parts.get(&*format!("{PART}/{number}")));
    let mut by_origin: OrderedMap<Arc<str>, (Vec<Field>, Encoder)> = OrderedMap::new();
    for StoredBuffer { point, origin, commands } in buffers {
        let (numbered, output) = by_origin.entry(origin).or_default();
        for StoredCommand { verb, target, types, .. } in commands {
            let names = types.iter().map(|of| of.name.clone()).collect();
            output.write(&ChecksumCommand { point, verb, target, types: names });
            let mut fields = vec![Field::of::<ChecksumCommand>("command")];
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

/// Blanks the generation of an encoded placeholder, which is the id of its buffer. Presentation
/// systems and the host use up buffer ids too, so the ids differ between peers.
fn forget_buffer_id(shape: &Shape, bytes: &mut [u8]) {
    if let (Shape::Entity, Some(bits)) = (shape, bytes.first_chunk_mut())
        && Entity::from_bits(u64::from_le_bytes(*bits)).is_placeholder()
    {
        bits[4..].fill(u8::MAX);
    }
}

//! Commands of a program's own that a save can hold, because they are data with a name.

use std::sync::Arc;

use dotwork_storage::{Data, DataError, Entity, OrderedMap};

use crate::state::StatePart;
use crate::{BoxError, World};

/// A command of your own that is plain data, so that a save or a snapshot can hold it while it
/// waits for its barrier. A closure given to [`run`](crate::CommandBuffer::run) cannot be saved.
///
/// ```
/// use dotwork::ecs::NamedCommand;
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Data)]
/// struct Heal {
///     patient: Entity,
///     points: u32,
/// }
///
/// impl NamedCommand for Heal {
///     fn name() -> String {
///         "Heal".to_owned()
///     }
///
///     fn apply(self, world: &mut World) -> Result<(), BoxError> {
///         world.get_mut::<Health>(self.patient)?.0 += self.points;
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.register_command::<Heal>();
/// let patient = world.spawn(Health(1));
/// world.run(move |mut commands: Commands| commands.run_named(Heal { patient, points: 2 }));
/// assert_eq!(world.get::<Health>(patient)?.0, 3);
/// # Ok::<(), BoxError>(())
/// ```
pub trait NamedCommand: Data + Send {
    /// The name by which saves know it. No two commands of a world may share one.
    fn name() -> String;

    /// Names under which older saves may have it.
    fn former_names() -> Vec<String> {
        Vec::new()
    }

    /// Makes the change. Placeholders in the command's fields have been resolved by then. An error
    /// is added to the world's [`skipped_commands`](World::skipped_commands).
    fn apply(self, world: &mut World) -> Result<(), BoxError>;
}

/// A command that has been read from a save, and is ready to be applied.
pub(super) type DecodedCommand = Box<dyn FnOnce(&mut World) -> Result<(), BoxError> + Send>;

/// Reads one type of command from a save, and resolves its placeholders.
pub(super) type CommandDecoder =
    fn(&StatePart, &mut dyn FnMut(Entity) -> Entity) -> Result<DecodedCommand, DataError>;

/// The commands that a world can read from a save, by name.
pub(super) type CommandDecoders = OrderedMap<Arc<str>, CommandDecoder>;

pub(super) fn decode<C: NamedCommand>(
    saved: &StatePart,
    resolve: &mut dyn FnMut(Entity) -> Entity,
) -> Result<DecodedCommand, DataError> {
    let mut command: C = saved.read()?;
    command.map_entities(resolve);
    Ok(Box::new(move |world| command.apply(world)))
}

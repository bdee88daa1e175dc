//! The trait that each kind of command implements, and the loop that plays commands.
//!
//! The arena hands over all the consecutive commands of one type together. A few are played one by
//! one. More are offered to [`CommandAction::apply_batch`] first, and whatever that declines is
//! played one by one too.

use dotwork_storage::{Entity, Error, Store};

use super::arena::{ArenaRecord, RecordDrain};
use super::command::{Command, CommandVerb};
use super::operand::{Operand, SaveVisitor};
use super::placeholders::PlaceholderResolver;
use super::playback::PlaybackContext;
use crate::{BoxError, World};

/// The entity that a command created, or null if it creates none.
pub(super) type ActionResult = Result<Entity, BoxError>;

/// What a command does to its target, with the values that it needs for that.
pub(super) trait CommandAction: Send + Sized + 'static {
    /// Whether the type implements [`apply_batch`](Self::apply_batch). If so,
    /// [`resolve`](Self::resolve) must depend on nothing but the placeholders, because it is called
    /// before earlier commands have been played, and may be called twice.
    const HAS_BATCHES: bool = false;

    fn verb(&self) -> CommandVerb;

    /// Replaces each placeholder inside the action's values with the entity that it stands for.
    fn resolve(
        &mut self,
        _world: &mut World,
        _resolve: PlaceholderResolver<'_>,
    ) -> Result<(), BoxError> {
        Ok(())
    }

    /// Makes the change. If the verb has a target, the caller has checked that it is alive.
    fn apply(self, world: &mut World, target: Entity) -> ActionResult;

    /// Whether the action's values have entity fields. If not, a batch need not resolve them.
    fn holds_entities(_world: &mut World) -> bool {
        false
    }

    /// Takes some commands from the front, and makes their changes together, with exactly the
    /// result that they would have one by one. Their placeholders are resolved already. It may take
    /// none, and must then return quickly.
    fn apply_batch(
        _commands: &mut RecordDrain<'_, Command<Self>>,
        _playback: &mut PlaybackContext<'_>,
    ) {
    }

    /// The action's types and values, for a save.
    fn operands(&self, _store: &Store) -> Result<Vec<Operand>, BoxError> {
        Ok(Vec::new())
    }
}

impl PlaybackContext<'_> {
    /// Replaces the placeholders in a command's target and, if `in_values`, in its values. A
    /// placeholder whose entity has not been created is left as it is, and reported as the error.
    #[inline]
    fn resolve<A: CommandAction>(
        &mut self,
        command: &mut Command<A>,
        in_values: bool,
    ) -> Result<(), BoxError> {
        let mut unknown = None;
        let mut resolve = |entity: Entity| match entity.is_placeholder() {
            true => self.made.get(entity).unwrap_or_else(|| *unknown.get_or_insert(entity)),
            false => entity,
        };
        let target = &mut command.target;
        *target = resolve(*target);
        if in_values {
            command.action.resolve(self.world, &mut resolve)?;
        }
        unknown.map_or(Ok(()), |placeholder| Err(Error::NoSuchEntity(placeholder).into()))
    }

    /// Resolves one command and carries it out.
    #[inline]
    fn play_one<A: CommandAction>(&mut self, mut command: Command<A>) {
        match self.resolve(&mut command, true) {
            Ok(()) => self.carry_out(command),
            Err(error) => self.skip(command.action.verb(), command.made, error),
        }
    }

    /// Carries out one command whose placeholders have been resolved.
    #[inline]
    fn carry_out<A: CommandAction>(&mut self, Command { target, made, action }: Command<A>) {
        let verb = action.verb();
        if verb.has_target() && !self.world.contains(target) {
            return self.skip(verb, made, Error::NoSuchEntity(target).into());
        }
        match action.apply(self.world, target) {
            Ok(entity) if !made.is_null() => self.made.push(made, entity),
            Ok(_) => {}
            Err(error) => self.skip(verb, made, error),
        }
    }

    /// Plays commands from the front, in batches where possible, up to the first one that has a
    /// placeholder which cannot be resolved yet.
    fn play_resolvable<A: CommandAction>(
        &mut self,
        commands: &mut RecordDrain<'_, Command<A>>,
        in_values: bool,
    ) {
        let mut unresolved = commands.as_mut_slice().iter_mut();
        let stuck = unresolved.position(|command| self.resolve(command, in_values).is_err());
        let mut resolved = commands.split_off_front(stuck.unwrap_or(commands.len()));
        while let left @ 1.. = resolved.len() {
            A::apply_batch(&mut resolved, self);
            if resolved.len() == left {
                // The batch took nothing. The reason, such as a hook, usually applies to the next
                // few commands too, so those are played singly before another try.
                resolved.by_ref().take(MIN_BATCH_LEN).for_each(|command| self.carry_out(command));
            }
        }
    }
}

/// Fewer like commands than this are played one at a time, since starting a batch would cost more
/// than it saves.
const MIN_BATCH_LEN: usize = 4;

impl<A: CommandAction> ArenaRecord for Command<A> {
    fn play(mut commands: RecordDrain<'_, Self>, playback: &mut PlaybackContext<'_>) {
        if !A::HAS_BATCHES || commands.len() < MIN_BATCH_LEN {
            return commands.for_each(|command| playback.play_one(command));
        }
        let in_values = A::holds_entities(playback.world);
        loop {
            playback.play_resolvable(&mut commands, in_values);
            // The next command could not be resolved before. Either the batch has just created the
            // entity that it names, or nothing will and the command is skipped.
            let Some(command) = commands.next() else { break };
            playback.play_one(command);
        }
    }

    fn inspect(&self, inspect: SaveVisitor<'_>) -> Result<(), BoxError> {
        let Self { target, made, ref action } = *self;
        inspect(Command { target, made, action: action.verb() }, &|store| action.operands(store))
    }
}

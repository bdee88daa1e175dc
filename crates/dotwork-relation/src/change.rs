//! A change to a link as data, which is how it waits in a command buffer and in a save.

use dotwork_ecs::{BoxError, Data, Entity, NamedCommand, World};

use crate::{Relation, Relations};

#[derive(Data)]
#[dotwork(crate = dotwork_ecs)]
pub(crate) enum LinkChange<R> {
    Link { source: Entity, link: R },
    Unlink { source: Entity, target: Entity },
}

fn name_for(relation: &str) -> String {
    format!("dotwork:LinkChange<{relation}>")
}

impl<R: Relation> NamedCommand for LinkChange<R> {
    fn name() -> String {
        name_for(R::NAME)
    }

    fn former_names() -> Vec<String> {
        R::FORMER_NAMES.iter().copied().map(name_for).collect()
    }

    fn apply(self, world: &mut World) -> Result<(), BoxError> {
        match self {
            Self::Link { source, link } => world.link(source, link)?,
            Self::Unlink { source, target } => _ = world.unlink::<R>(source, target),
        }
        Ok(())
    }
}

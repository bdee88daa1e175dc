//! Turns the engine's reports of skipped commands into the host's errors.

use std::collections::VecDeque;
use std::fmt;

use dotwork::ecs::{CommandBuffer, Data, Error, SkippedCommand, World};

use crate::boundary::error::{ApiError, DW_ERROR_ARGUMENT, Result};

/// What has been skipped since the latest frame began, and not yet taken. It is a resource.
#[derive(Default)]
pub(crate) struct Skipped(VecDeque<ApiError>);

impl Skipped {
    pub(crate) fn of(world: &mut World) -> &mut VecDeque<ApiError> {
        let latest = world.take_skipped_commands();
        let skipped = &mut world.resource_or_default::<Self>().0;
        skipped.extend(latest.into_iter().map(describe));
        skipped
    }
}

/// The failure of a command that is a closure, which the engine knows by no name.
#[derive(Debug)]
struct CallFailure {
    function: &'static str,
    cause: ApiError,
}

impl fmt::Display for CallFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for CallFailure {}

/// Records a call of `action`. If it fails, the report names the C function that asked for it.
pub(crate) fn defer_call<T: Data + Send>(
    commands: &mut CommandBuffer,
    function: &'static str,
    arguments: T,
    action: impl FnOnce(&mut World, T) -> Result + Send + 'static,
) {
    commands.run(arguments, move |world, arguments| {
        action(world, arguments).map_err(|cause| CallFailure { function, cause }.into())
    });
}

fn describe(SkippedCommand { origin, command, error, .. }: SkippedCommand) -> ApiError {
    let function = match (error.downcast_ref::<CallFailure>(), command) {
        (Some(failure), _) => failure.function.to_owned(),
        (None, "spawn") => "dw_defer_create".to_owned(),
        (None, "run") => "dw_defer_".to_owned(),
        (None, command) => format!("dw_defer_{command}"),
    };
    let code = match (error.downcast_ref::<CallFailure>(), error.downcast_ref::<Error>()) {
        (Some(failure), _) => failure.cause.code,
        (_, Some(error)) => ApiError::from(error.clone()).code,
        _ => DW_ERROR_ARGUMENT,
    };
    ApiError::new(code, format_args!("`{function}` from `{origin}` was skipped: {error}"))
}

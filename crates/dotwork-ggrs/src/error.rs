//! What a session can report.

use std::fmt;

use dotwork_scene::__files::printable;

/// Why a session could not do something.
///
/// ```
/// use dotwork_ggrs::{NetErrorKind, NetOptions, NetSession};
///
/// let error = NetSession::sync_test(0, NetOptions::default()).unwrap_err();
/// assert_eq!(error.kind(), NetErrorKind::Options);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NetError {
    kind: NetErrorKind,
    message: String,
}

/// The kinds of [`NetError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NetErrorKind {
    /// An option is out of range.
    Options,
    /// The host would not have this peer, or has removed it.
    Refused,
    /// The host has left, or does not answer.
    HostLost,
    /// Another machine sent something malformed, impossible or too large.
    BadData,
    /// The world cannot be captured or restored, or something else has run or replaced it.
    World,
    /// A local player's input was too large or not finite, and was left out of one frame.
    Input,
    /// Systems gave errors in a frame.
    Update,
    /// A sync test found a frame whose replay differs.
    Desync,
}

impl NetError {
    #[cold]
    pub(crate) fn new(kind: NetErrorKind, message: impl fmt::Display) -> Self {
        // A message may quote what another machine sent.
        Self { kind, message: printable(&message.to_string()).into_owned() }
    }

    #[cold]
    pub(crate) fn bad_data(sender: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(NetErrorKind::BadData, format_args!("{sender} sent bad data: {cause}"))
    }

    #[cold]
    pub(crate) fn cannot_roll_back(cause: impl fmt::Display) -> Self {
        Self::new(NetErrorKind::World, format_args!("the world cannot roll back: {cause}"))
    }

    /// What kind of problem it is.
    pub fn kind(&self) -> NetErrorKind {
        self.kind
    }

    /// Whether the session that gave it can go on. Otherwise each later call gives it again.
    pub fn is_recoverable(&self) -> bool {
        matches!(self.kind, NetErrorKind::Input | NetErrorKind::Update | NetErrorKind::Desync)
    }
}

impl fmt::Display for NetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for NetError {}

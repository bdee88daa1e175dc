//! GGRS's messages, in a form that can be looked into.
//!
//! A `ggrs::Message` shows nothing of itself, but it can be serialized. These types have the same
//! layout, so each converts to the other by way of its bytes.

use serde::{Deserialize, Serialize};

/// GGRS ignores messages whose tag is not the one from its handshake. Rounds tell theirs apart by
/// number, so all get the same tag.
const TAG: u16 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum GgrsMessage {
    SyncRequest(u32),
    SyncReply(u32),
    Input(InputMessage),
    /// The last frame of input that the sender has.
    InputAck(i32),
    QualityReport {
        frames_behind: i16,
        ping: u128,
    },
    QualityReply {
        pong: u128,
    },
    ChecksumReport {
        checksum: u128,
        frame: i32,
    },
    KeepAlive,
}

/// All of the sender's input that has not been acknowledged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct InputMessage {
    /// For each player, whether the sender has given up on them, and the last frame that it has of theirs.
    pub statuses: Vec<(bool, i32)>,
    pub wants_to_disconnect: bool,
    pub first_frame: i32,
    /// As in `InputAck`.
    pub ack: i32,
    /// See the `compression` module.
    pub bytes: Vec<u8>,
}

impl GgrsMessage {
    pub fn from_ggrs(message: &ggrs::Message) -> Self {
        let (_tag, body): (u16, Self) = convert(message);
        body
    }

    pub fn to_ggrs(&self) -> ggrs::Message {
        convert(&(TAG, self))
    }
}

fn convert<To: serde::de::DeserializeOwned>(from: &impl Serialize) -> To {
    let converted = bincode::serialize(from).and_then(|bytes| bincode::deserialize(&bytes));
    converted.expect("`GgrsMessage` has the layout of the messages of this version of GGRS")
}

//! One player's input for a frame, as GGRS needs it: a `Copy` value of a fixed size.

use dotwork_behaviour::InputFrame;
use dotwork_storage::{BlobSet, Decoder, Encoded};
use serde::{Deserialize, Serialize};

/// Most of it is the same from frame to frame, and GGRS sends only what differs.
pub(crate) const PACKED_BYTES: usize = 384;

/// A byte of 1, an encoded [`InputFrame`] and zeros. It is words because serde stops at arrays of 32.
///
/// The default, all zeros, is *blank*. GGRS makes that up for the first frames of a session, and it
/// means that the player goes on as in the frame before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackedInput([u128; PACKED_BYTES / 16]);

impl PackedInput {
    pub fn of(frame: &InputFrame) -> Result<Self, String> {
        if !frame.is_finite() {
            return Err("it has a number that is infinite or NaN".to_owned());
        }
        let encoded = Encoded::of(frame).bytes;
        let mut bytes = [0; PACKED_BYTES];
        bytes[0] = 1;
        let too_large = || {
            let (len, room) = (encoded.len(), PACKED_BYTES - 1);
            format!("it takes {len} bytes of {room}; use fewer axes or smaller messages")
        };
        bytes.get_mut(1..=encoded.len()).ok_or_else(too_large)?.copy_from_slice(&encoded);
        let (words, _) = bytes.as_chunks::<16>();
        Ok(Self(std::array::from_fn(|index| u128::from_le_bytes(words[index]))))
    }

    /// `None` if it is blank. The guard lets nothing else through that does not decode.
    pub fn unpack(&self) -> Option<InputFrame> {
        Self::decode(self.0.map(u128::to_le_bytes).as_flattened()).ok().flatten()
    }

    /// What the bytes of a packed input hold.
    pub fn decode(bytes: &[u8]) -> Result<Option<InputFrame>, &'static str> {
        let frame = match bytes {
            [0, ..] => return Ok(None),
            [1, encoded @ ..] => Decoder::new(encoded, &BlobSet::default()).read().ok(),
            _ => None,
        };
        frame.filter(InputFrame::is_finite).map(Some).ok_or("input that is malformed or not finite")
    }
}

/// Whether a frame's messages take over half of the room that there is for them.
pub(crate) fn is_crowded(frame: &InputFrame) -> bool {
    let [with, without] = [frame, &frame.continued()].map(|it| Encoded::of(it).bytes.len());
    with - without > PACKED_BYTES.saturating_sub(without) / 2
}

/// Predicts that keys stay as they are. Repeating the last input would also repeat its presses.
pub(crate) struct PredictContinued;

impl ggrs::InputPredictor<PackedInput> for PredictContinued {
    fn predict(previous: PackedInput) -> PackedInput {
        let continued = previous.unpack().and_then(|it| PackedInput::of(&it.continued()).ok());
        continued.unwrap_or_default()
    }
}

//! How GGRS packs frames of input into a message.
//!
//! Each frame is its length in two bytes, and then its bytes XORed with those of the frame before. All
//! that is cut into runs. A run begins with a variable-length number: if its lowest bit is set, it
//! stands for `number >> 2` bytes that are all 0, or all 255 if the next bit is set too. Otherwise
//! `number >> 1` plain bytes follow.
//!
//! GGRS's own decoder allocates whatever a run claims and reads past the end of a number that is cut
//! short. So messages are unpacked here, and it is only given what [`pack`] has made.

/// The frames in `packed`, of `frame_bytes` each, still XORed. There may be up to `most_frames`.
pub(super) fn unpack(
    mut packed: &[u8],
    frame_bytes: usize,
    most_frames: usize,
) -> Result<Vec<Vec<u8>>, &'static str> {
    let (mut bytes, stride) = (Vec::new(), 2 + frame_bytes);
    while !packed.is_empty() {
        let number = read_number(&mut packed)?;
        let is_repeat = number & 1 == 1;
        let len = if is_repeat { number >> 2 } else { number >> 1 };
        if len > stride * most_frames - bytes.len() {
            return Err("more input than can be under way");
        }
        if is_repeat {
            bytes.resize(bytes.len() + len, if number & 2 == 0 { 0 } else { 255 });
        } else {
            bytes.extend_from_slice(packed.split_off(..len).ok_or("input that is cut short")?);
        }
    }
    let frame_in = |chunk: &[u8]| {
        let frame = chunk.strip_prefix(&(frame_bytes as u16).to_le_bytes());
        frame.filter(|frame| frame.len() == frame_bytes).map(<[u8]>::to_vec)
    };
    bytes.chunks(stride).map(|chunk| frame_in(chunk).ok_or("input of the wrong size")).collect()
}

/// The inverse of [`unpack`], as a single run of plain bytes.
pub(super) fn pack(frames: &[Vec<u8>]) -> Vec<u8> {
    let mut number = frames.iter().map(|frame| 2 + frame.len()).sum::<usize>() << 1;
    let mut packed = Vec::new();
    while number > 127 {
        packed.push(number as u8 | 128);
        number >>= 7;
    }
    packed.push(number as u8);
    for frame in frames {
        packed.extend((frame.len() as u16).to_le_bytes());
        packed.extend(frame);
    }
    packed
}

/// Seven bits to a byte, the lowest first. Four bytes hold any length that is allowed.
fn read_number(packed: &mut &[u8]) -> Result<usize, &'static str> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *packed.split_off_first().ok_or("input that is cut short")?;
        number |= usize::from(byte & 127) << shift;
        if byte < 128 {
            return Ok(number);
        }
    }
    Err("more input than can be under way")
}

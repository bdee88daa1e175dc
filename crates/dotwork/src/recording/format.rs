//! A recording as bytes. docs/recordings.md specifies the layout.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use dotwork_behaviour::InputFrame;
use dotwork_scene::{FileKind, SceneErrorKind, replace_file};
use dotwork_storage::{BlobSet, DataError, Decoder, Encoder, OrderedMap};
use twox_hash::XxHash3_64;

use super::RecordingErrorKind::{Io, NotARecording, Version};
use super::content::{FrameInput, MOST_PLAYERS, RecordedFrame, Recording, SeenInput};
use super::error::RecordingError;

/// As in a `.dws` file, the bytes around the name show whether a transfer has treated it as text.
const MAGIC: [u8; 8] = *b"\x89DWR\r\n\x1a\n";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 28;

/// The bits of the byte that starts a frame.
const HAS_LENGTH: u8 = 1;
const HAS_OWN_INPUT: u8 = 2;
const HAS_PLAYERS: u8 = 4;

/// What a file's first bytes say of the rest.
struct Header {
    body_bytes: u64,
    body_checksum: u64,
}

impl Header {
    /// `start` is the first bytes of a file that is `file_bytes` long.
    fn read(start: &[u8], file_bytes: u64) -> Result<Self, RecordingError> {
        if start.is_empty() || start.iter().zip(MAGIC).any(|(&found, wanted)| found != wanted) {
            let message = match FileKind::of(start) {
                Some(_) => "this is a scene or a save, not a recording; open it with `run`",
                None => "this is not a recording; make one with `run --record`",
            };
            return Err(RecordingError::new(NotARecording, message));
        }
        let no_blobs = BlobSet::default();
        let (_, version, body_bytes, body_checksum) = Decoder::new(start, &no_blobs)
            .read::<([u8; 8], u32, u64, u64)>()
            .map_err(|_| RecordingError::damaged("it is cut short inside its header"))?;
        if version != VERSION {
            let message = format!(
                "the recording is in format {version}, and this program reads format {VERSION}; \
                 play it with the program that made it"
            );
            return Err(RecordingError::new(Version, message));
        }
        let expected = body_bytes.saturating_add(HEADER_BYTES as u64);
        if file_bytes != expected {
            let how = if file_bytes < expected { "is cut short" } else { "goes on past its end" };
            let cause = format!("it {how}, with {file_bytes} bytes instead of {expected}");
            return Err(RecordingError::damaged(cause));
        }
        Ok(Self { body_bytes, body_checksum })
    }
}

impl Recording {
    /// The bytes of its file. The same recording always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut output = Encoder::appending_to(vec![0; HEADER_BYTES]);
        output.write_str(&self.game);
        output.write(&self.notes);
        output.write(&self.start_checksum);
        write_file_within(&mut output, &self.start);
        output.write_len(self.scenes.len());
        for (name, scene) in &self.scenes {
            output.write_str(name);
            write_file_within(&mut output, scene);
        }
        output.write_len(self.frames.len());
        let mut previous = None;
        for frame in &self.frames {
            write_frame(&mut output, frame, previous.replace(frame));
        }

        let mut bytes = output.finish().bytes;
        let (start, body) = bytes.split_at_mut(HEADER_BYTES);
        let mut header = Encoder::new();
        header.write(&(MAGIC, VERSION, body.len() as u64, XxHash3_64::oneshot(body)));
        start.copy_from_slice(header.bytes());
        bytes
    }

    /// Reads the bytes of a file. Its time and memory grow linearly with their number, whatever they are.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, RecordingError> {
        let header = Header::read(bytes, bytes.len() as u64)?;
        let body = &bytes[HEADER_BYTES..];
        if XxHash3_64::oneshot(body) != header.body_checksum {
            return Err(RecordingError::damaged("its checksum does not match"));
        }
        read_body(&mut Decoder::new(body, &BlobSet::default())).map_err(RecordingError::damaged)
    }

    /// Writes it to a file. Any failure, a crash included, leaves the old file whole.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<(), RecordingError> {
        replace_file(path, &self.to_bytes()).map_err(|error| match error.kind() {
            SceneErrorKind::Io(kind) => RecordingError::new(Io(kind), error),
            _ => RecordingError::new(Io(io::ErrorKind::Other), error),
        })
    }

    /// Reads a file. One that is not a recording, or has the wrong size, is refused by its first bytes.
    pub fn read_file(path: impl AsRef<Path>) -> Result<Self, RecordingError> {
        let path = path.as_ref();
        let bytes = read_whole(path);
        bytes.and_then(|bytes| Self::from_bytes(&bytes)).map_err(|error| error.in_file(path))
    }
}

fn read_whole(path: &Path) -> Result<Vec<u8>, RecordingError> {
    let unreadable = |error: io::Error| {
        RecordingError::new(Io(error.kind()), format!("cannot read the file: {error}"))
    };
    let metadata = fs::metadata(path).map_err(unreadable)?;
    // Opening a pipe would wait for a writer.
    if !metadata.is_file() {
        return Err(unreadable(io::Error::new(
            io::ErrorKind::InvalidInput,
            "it is not a plain file",
        )));
    }
    let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    let Header { body_bytes, .. } = Header::read(&bytes, metadata.len())?;
    let room = bytes.try_reserve_exact(usize::try_from(body_bytes).unwrap_or(usize::MAX));
    room.map_err(|_| unreadable(io::ErrorKind::OutOfMemory.into()))?;
    file.take(body_bytes).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// A save or a scene may be longer than the 32 bits of an ordinary length can say.
fn write_file_within(output: &mut Encoder, bytes: &[u8]) {
    output.write(&(bytes.len() as u64));
    output.write_bytes(bytes);
}

fn read_file_within<'a>(input: &mut Decoder<'a>) -> Result<&'a [u8], DataError> {
    let len = input.read::<u64>()?;
    input.read_bytes(usize::try_from(len).unwrap_or(usize::MAX))
}

fn write_frame(output: &mut Encoder, frame: &RecordedFrame, previous: Option<&RecordedFrame>) {
    let has_length = previous.is_none_or(|it| it.length.to_bits() != frame.length.to_bits());
    let input_flag = match &frame.input.seen {
        _ if previous.is_some_and(|it| Arc::ptr_eq(&it.input, &frame.input)) => 0,
        SeenInput::Own(_) => HAS_OWN_INPUT,
        SeenInput::Supplied(_) => HAS_PLAYERS,
    };
    output.write(&(if has_length { input_flag | HAS_LENGTH } else { input_flag }));
    output.write(&frame.checksum);
    if has_length {
        output.write(&frame.length);
    }
    if input_flag != 0 {
        match &frame.input.seen {
            SeenInput::Own(input) => output.write(input),
            SeenInput::Supplied(players) => output.write(players),
        }
        output.write(&frame.input.fed_after);
    }
}

fn read_frame(
    input: &mut Decoder<'_>,
    previous: Option<&RecordedFrame>,
) -> Result<RecordedFrame, DataError> {
    let previous = previous.ok_or_else(|| DataError::new("it repeats a frame before the first"));
    let (flags, checksum) = input.read::<(u8, u64)>()?;
    let length = match flags & HAS_LENGTH {
        0 => previous.clone()?.length,
        _ => input.read()?,
    };
    if !(0.0..f32::INFINITY).contains(&length) {
        return Err(DataError::new(format!("a frame cannot last {length} seconds")));
    }
    let seen = match flags & !HAS_LENGTH {
        0 => return Ok(RecordedFrame { length, checksum, input: previous?.input.clone() }),
        HAS_OWN_INPUT => SeenInput::Own(input.read()?),
        HAS_PLAYERS => SeenInput::Supplied(read_players(input)?),
        _ => return Err(DataError::new("a frame has unknown flags")),
    };
    Ok(RecordedFrame {
        length,
        checksum,
        input: Arc::new(FrameInput { seen, fed_after: input.read()? }),
    })
}

fn read_players(input: &mut Decoder<'_>) -> Result<Vec<Option<InputFrame>>, DataError> {
    match input.read_len()? {
        count @ ..=MOST_PLAYERS => input.read_all(count),
        _ => Err(DataError::new(format!("a frame has more than {MOST_PLAYERS} players"))),
    }
}

fn read_body(input: &mut Decoder<'_>) -> Result<Recording, DataError> {
    let game = input.read_field("game")?;
    let (notes, start_checksum) = (input.read_field("notes")?, input.read()?);
    let start = read_file_within(input)?.to_vec();
    let mut scenes = OrderedMap::new();
    for _ in 0..input.read_len()? {
        if scenes.insert(input.read_field("scenes")?, read_file_within(input)?.into()).is_some() {
            return Err(DataError::new("it has a scene twice"));
        }
    }
    let mut frames = Vec::new();
    for _ in 0..input.read_len()? {
        frames.push(read_frame(input, frames.last()).map_err(|cause| cause.in_field("frames"))?);
    }
    input.finish()?;
    Ok(Recording { game, notes, start, start_checksum, scenes, frames })
}

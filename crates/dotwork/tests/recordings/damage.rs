//! Files that are damaged, by accident or on purpose.

use twox_hash::XxHash3_64;

use crate::support::*;

const HEADER: usize = 28;

/// A file with this body, and a header that vouches for it.
fn sealed(body: &[u8]) -> Vec<u8> {
    let [len, checksum] = [body.len() as u64, XxHash3_64::oneshot(body)].map(u64::to_le_bytes);
    [&b"\x89DWR\r\n\x1a\n\x01\0\0\0"[..], &len, &checksum, body].concat()
}

/// A body with no notes, starting state or scenes, and these bytes for its one frame.
fn with_one_frame(frame: &[u8]) -> Vec<u8> {
    sealed(&[&b"\x01\0\0\0g"[..], &[0; 4 + 8 + 8 + 4], &[1, 0, 0, 0], frame].concat())
}

#[test]
fn the_layout_is_as_documented() {
    let (length, idle_input) = (0.5_f32.to_le_bytes(), [0; 80]);
    let file = with_one_frame(&[&[3][..], &[9; 8], &length, &idle_input, &[0]].concat());
    let recording = Recording::from_bytes(&file).unwrap();
    assert_eq!((recording.game(), recording.frames()), ("g", 1));
    assert_eq!(recording.to_bytes(), file);
}

#[test]
fn impossible_frames_are_refused_by_name() {
    let start = |flags: u8, length: f32| [&[flags][..], &[0; 8], &length.to_le_bytes()].concat();
    let cases = [
        (start(1, 0.5), "before the first"),
        (start(3, f32::NAN), "cannot last NaN"),
        (start(3, -1.0), "cannot last -1"),
        (start(7, 0.5), "unknown flags"),
        ([start(5, 0.5), vec![1, 1, 0, 0], vec![0; 258]].concat(), "more than 256 players"),
    ];
    for (frame, fault) in cases {
        let error = Recording::from_bytes(&with_one_frame(&frame)).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    let bytes = varied_recording().0.to_bytes();
    let kind_of = |bytes: &[u8]| Recording::from_bytes(bytes).unwrap_err().kind();
    for len in 1..bytes.len() {
        assert_eq!(kind_of(&bytes[..len]), RecordingErrorKind::Damaged, "{len}");
    }
    assert_eq!(kind_of(&[&bytes[..], &[0]].concat()), RecordingErrorKind::Damaged);
    // The checksum treats all of the body alike, so a sample of that will do.
    for place in (0..HEADER).chain((HEADER..bytes.len()).step_by(97)) {
        let mut changed = bytes.clone();
        changed[place] ^= 0x10;
        let expected = match place {
            0..8 => RecordingErrorKind::NotARecording,
            8..12 => RecordingErrorKind::Version,
            _ => RecordingErrorKind::Damaged,
        };
        assert_eq!(kind_of(&changed), expected, "{place}");
    }
}

/// These get past the checksum, as a forged file would. Each must be refused or play, and never panic.
#[test]
fn seeded_mutations_behind_a_valid_checksum_never_panic() {
    let body = varied_recording().0.to_bytes().split_off(HEADER);
    let (mut random, mut unread, mut unplayed) = (Random::new(15), 0, 0);
    for _ in 0..300 {
        let mut mutated = body.clone();
        // The save and the scene in the middle have checksums of their own, so aim at both ends.
        let place = match random.below(4) {
            0 => random.below(64),
            1 => random.below(body.len() as u32),
            _ => body.len() as u32 - 1 - random.below(1000),
        } as usize;
        match random.below(5) {
            0 => mutated[place] ^= 1 << random.below(8),
            1 => mutated[place..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
            2 => _ = mutated.remove(place),
            3 => mutated.insert(place, random.below(256) as u8),
            _ => mutated[place] = random.below(256) as u8,
        }
        match Recording::from_bytes(&sealed(&mutated)) {
            Ok(recording) => unplayed += u32::from(play_in(new_world(), &recording).is_err()),
            Err(_) => unread += 1,
        }
    }
    assert!(
        unread > 50 && unplayed > 50,
        "{unread} unread and {unplayed} unplayed reach too little"
    );
}

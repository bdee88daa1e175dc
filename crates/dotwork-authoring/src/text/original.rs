//! A file of scene text as it was read, and the same text with edits in it.
//!
//! Editing TOML takes many times the memory of its text. So the text is cut where objects start, and
//! only the pieces that have edits are parsed, each as a small file of its own.

use super::merge::{Revision, revise};
use super::parse::normalized;
use crate::context::decode;
use crate::{FilePath, Source, SourceError, SourceObject};

/// How many new objects are written at a time.
const BATCH: usize = 256;

/// Stands where a piece is cut off from the next.
const CUT: &str = "#cut\n";

#[derive(Debug)]
pub(crate) struct OriginalText {
    pub(crate) bytes: Vec<u8>,
    /// With line feeds alone.
    text: String,
    has_crlf: bool,
    /// Where in `text` each object's header or opening brace is.
    starts: Vec<usize>,
}

impl OriginalText {
    pub(crate) fn read(bytes: Vec<u8>, file: &FilePath) -> Result<(Self, Source), SourceError> {
        let text = decode(bytes.clone()).map_err(|error| error.in_file(file))?;
        let source = Source::from_text(&text, file)?;
        let (has_crlf, text) = (text.contains("\r\n"), normalized(&text).into_owned());
        let starts = starts_of(&source.objects, &text);
        Ok((Self { bytes, text, has_crlf, starts }, source))
    }

    /// The text with its objects revised, index for index. Those past its end are new.
    pub(crate) fn revised(
        &self,
        revisions: &[Revision<'_>],
        file: &FilePath,
    ) -> Result<String, SourceError> {
        let (own, added) = revisions.split_at(self.starts.len());
        let mut added = added.to_vec();
        added.retain(|revision| !matches!(revision, Revision::Removed));
        let mut batches = added.chunks(BATCH);
        let mut output = String::with_capacity(self.text.len());
        let pieces = PieceWriter { text: &self.text, starts: &self.starts, is_whole: true, file };
        let mut end = pieces.write(own, batches.next().unwrap_or_default(), &mut output)?;
        for batch in batches {
            let starts = starts_of(&Source::from_text(&end.text, file)?.objects, &end.text);
            let pieces =
                PieceWriter { text: &end.text, starts: &starts, is_whole: end.is_whole, file };
            end = pieces.write(&vec![Revision::Kept; starts.len()], batch, &mut output)?;
        }
        output.push_str(end.without_opening());
        if !self.text.is_empty() && !self.text.ends_with('\n') && output.ends_with('\n') {
            output.pop();
        }
        Ok(if self.has_crlf { output.replace('\n', "\r\n") } else { output })
    }

    /// `text` in the encoding that the file had.
    pub(crate) fn encode(&self, text: &str) -> Vec<u8> {
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self.bytes[..] {
            [0xff, 0xfe, ..] => units.flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => units.flat_map(u16::to_be_bytes).collect(),
            [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into_bytes(),
            _ => text.as_bytes().to_vec(),
        }
    }
}

/// The byte offsets of objects that were read from `text`, whose positions ascend.
fn starts_of(objects: &[SourceObject], text: &str) -> Vec<usize> {
    let (mut offset, mut line, mut column) = (0, 1, 1);
    let start = |object: &SourceObject| {
        while line < object.at.line {
            offset = text[offset..].find('\n').map_or(text.len(), |end| offset + end + 1);
            (line, column) = (line + 1, 1);
        }
        let before = text[offset..].chars().take(object.at.column.saturating_sub(column) as usize);
        (offset, column) = (offset + before.map(char::len_utf8).sum::<usize>(), object.at.column);
        offset
    };
    objects.iter().map(start).collect()
}

/// What a piece of an inline list of objects needs in front of it to be a file.
const INLINE_OPENING: &str = "object = [";

/// A piece of text, made into a valid file.
struct TextPiece {
    text: String,
    /// It starts where the real file does, and so has been given no opening.
    is_whole: bool,
}

impl TextPiece {
    fn without_opening(&self) -> &str {
        let opened = self.text.strip_prefix(INLINE_OPENING).filter(|_| !self.is_whole);
        opened.unwrap_or(&self.text)
    }
}

/// A text that is written out piece by piece.
///
/// Each piece starts at an object that stays. The comments above that object end the piece before,
/// so those above an object that is removed are in one piece with it, and go with it.
struct PieceWriter<'a> {
    text: &'a str,
    starts: &'a [usize],
    /// See [`TextPiece::is_whole`].
    is_whole: bool,
    file: &'a FilePath,
}

impl PieceWriter<'_> {
    /// Appends all but the last piece to `output`, and gives that one with `added` in it.
    fn write(
        &self,
        own: &[Revision<'_>],
        added: &[Revision<'_>],
        output: &mut String,
    ) -> Result<TextPiece, SourceError> {
        let mut first = 0;
        // New objects are laid out like the last one, so that is never cut from what precedes it.
        for next in 1..own.len().saturating_sub(1) {
            if matches!(own[next], Revision::Removed) {
                continue;
            }
            if next == first + 1 && first > 0 && matches!(own[first], Revision::Kept) {
                output.push_str(&self.text[self.starts[first]..self.starts[next]]);
            } else {
                let (mut piece, mut revisions) = self.piece(first, &own[first..next]);
                piece.text += CUT;
                piece.text += &self.stand_in(next);
                revisions.push(Revision::Kept);
                piece.text = revise(&piece.text, &revisions, self.file)?;
                piece
                    .text
                    .truncate(piece.text.rfind(CUT).expect("a kept object keeps its comments"));
                output.push_str(piece.without_opening());
            }
            first = next;
        }
        let (mut piece, mut revisions) = self.piece(first, &own[first..]);
        revisions.extend(added);
        piece.text = revise(&piece.text, &revisions, self.file)?;
        Ok(piece)
    }

    /// The text of the objects from `first` on, one for each of `revisions`, with the revisions that
    /// are left. Of several removed objects in a row, only the last is kept for parsing.
    fn piece<'r>(
        &self,
        first: usize,
        revisions: &[Revision<'r>],
    ) -> (TextPiece, Vec<Revision<'r>>) {
        let start = |index: usize| self.starts.get(index).copied().unwrap_or(self.text.len());
        let mut text = match first {
            0 => self.text[..start(0)].to_owned(),
            _ if self.is_inline(first) => INLINE_OPENING.to_owned(),
            _ => String::new(),
        };
        let mut left = Vec::new();
        for (offset, &revision) in revisions.iter().enumerate() {
            if !matches!(revisions[offset..], [Revision::Removed, Revision::Removed, ..]) {
                text += &self.text[start(first + offset)..start(first + offset + 1)];
                left.push(revision);
            }
        }
        (TextPiece { text, is_whole: self.is_whole && first == 0 }, left)
    }

    /// An empty object to take the place of the one at `index` and all that follows it.
    fn stand_in(&self, index: usize) -> String {
        let rest = &self.text[self.starts[index]..];
        match rest.find("]]").filter(|_| !self.is_inline(index)) {
            Some(end) => format!("{}]]\n", &rest[..end]),
            None => "{}]\n".to_owned(),
        }
    }

    fn is_inline(&self, index: usize) -> bool {
        self.text[self.starts[index]..].starts_with('{')
    }
}

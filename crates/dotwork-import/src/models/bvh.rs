//! Biovision motion capture: a hierarchy of joints, then a row of numbers for each frame.
//!
//! The format has no unit of length, so the file's is kept. End sites are not joints.

use dotwork_animation::{Clip, Interpolation, Joint, JointPose, Model, Skeleton, Track};
use dotwork_authoring::{
    FilePath, LoadContext, Position, SourceError, SourceErrorKind, SourceLocation, Warnings,
};
use dotwork_storage::Blob;
use dotwork_transform::math;
use glam::{Quat, Vec3};

use super::files::{check_is_fetched, stem};
use super::handedness::{mirror_rotation, mirror_vector};
use super::imported::ImportedModel;

const EXPORT_AGAIN: &str = "correct the file, or export it again";

/// What one column of the motion sets, and along or about which axis.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BvhChannel {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

struct BvhJoint<'text> {
    name: &'text str,
    parent: Option<usize>,
    offset: Vec3,
    /// Each with its column.
    channels: Vec<(BvhChannel, usize)>,
}

pub(super) fn read(
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<ImportedModel, SourceError> {
    let text = context.read_text(file)?;
    check_is_fetched(text.as_bytes())?;
    // Old editors end a file with a substitute character, and old exporters pad it with zeros.
    let text = text.trim_end_matches(['\x1a', '\0']);
    let mut words = BvhTokenizer { text, rest: text, last: text };
    let nodes = words.hierarchy()?;
    let columns: usize = nodes.iter().map(|node| node.channels.len()).sum();

    words.expect("Frames")?;
    let declared: usize = words.whole_number()?;
    let at = SourceLocation::new(file, words.position());
    words.expect("Frame")?;
    words.expect("Time")?;
    let frame_time = words.number()?;
    if frame_time < 0.0 || frame_time == 0.0 && declared > 1 {
        return Err(words.unexpected("a frame time above zero"));
    }
    let values = words.frames(columns)?;
    let frames = values.len().checked_div(columns).unwrap_or(0);
    let mut warnings = Warnings::default();
    if frames != declared && columns > 0 {
        let cause = format!("the file promises {declared} frames but has {frames}");
        warnings.add(format!("{cause}: those were used; it may have been cut or edited"), at);
    }

    let joints = nodes.iter().map(|node| {
        Joint::new(node.name, node.parent, JointPose::from_position(mirror_vector(node.offset)))
    });
    let mut model = Model::new(Skeleton::new(joints.collect())?);
    if frames > 0 {
        let times: Vec<f32> = (0..frames).map(|frame| frame as f32 * frame_time).collect();
        let rows: Vec<&[f32]> = values.chunks(columns).collect();
        let tracks = nodes.iter().enumerate().flat_map(|(at, node)| node.tracks(at, &times, &rows));
        model.clips.push(Blob::new(Clip::new(stem(file), tracks.collect())?));
    }
    Ok(ImportedModel { model, warnings, ..ImportedModel::default() })
}

impl BvhJoint<'_> {
    /// Position channels replace the offset. Rotations nest in the order listed, outermost first.
    fn pose(&self, row: &[f32]) -> JointPose {
        let mut pose = JointPose::from_position(self.offset);
        for &(channel, column) in &self.channels {
            match channel {
                BvhChannel::Position(axis) => pose.position[axis] = row[column],
                BvhChannel::Scale(axis) => pose.scale[axis] = row[column],
                BvhChannel::Rotation(axis) => {
                    let turn = math::axis_angle(Vec3::AXES[axis], row[column].to_radians());
                    pose.rotation = math::mul_rotations(pose.rotation, turn);
                }
            }
        }
        pose
    }

    fn tracks(&self, joint: usize, times: &[f32], rows: &[&[f32]]) -> Vec<Track> {
        if self.channels.is_empty() {
            return Vec::new();
        }
        let has = |kind: fn(usize) -> BvhChannel| {
            self.channels.iter().any(|&(channel, _)| (0..3).any(|axis| channel == kind(axis)))
        };
        let poses: Vec<JointPose> = rows.iter().map(|row| self.pose(row)).collect();
        let (linear, mut tracks) = (Interpolation::Linear, Vec::new());
        if has(BvhChannel::Position) {
            let values: Vec<Vec3> = poses.iter().map(|it| mirror_vector(it.position)).collect();
            tracks.push(Track::position(joint, linear, times.to_vec(), &values));
        }
        if has(BvhChannel::Rotation) {
            let values: Vec<Quat> = poses.iter().map(|it| mirror_rotation(it.rotation)).collect();
            tracks.push(Track::rotation(joint, linear, times.to_vec(), &values));
        }
        if has(BvhChannel::Scale) {
            let values: Vec<Vec3> = poses.iter().map(|it| it.scale).collect();
            tracks.push(Track::scale(joint, linear, times.to_vec(), &values));
        }
        tracks
    }
}

/// The words of a file. A brace is a word of its own, and a colon counts as a space.
struct BvhTokenizer<'text> {
    text: &'text str,
    rest: &'text str,
    /// The text from the start of the last word.
    last: &'text str,
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ':'
}

fn first_word(text: &str) -> &str {
    let end = text.find(|c| is_gap(c) || matches!(c, '{' | '}')).unwrap_or(text.len());
    &text[..end.max(usize::from(text.starts_with(['{', '}'])))]
}

impl<'text> BvhTokenizer<'text> {
    /// The next word, which is empty at the end of the file.
    fn next(&mut self) -> &'text str {
        self.last = self.rest.trim_start_matches(is_gap);
        let word = first_word(self.last);
        self.rest = &self.last[word.len()..];
        word
    }

    fn position(&self) -> Position {
        let before = &self.text[..self.text.len() - self.last.len()];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let column = before.rsplit(['\n', '\r']).next().unwrap_or_default().chars().count();
        Position::new(breaks as u32 + 1, column as u32 + 1)
    }

    fn fault(&self, cause: String, remedy: &str) -> SourceError {
        SourceError::new(SourceErrorKind::Syntax, cause).with_remedy(remedy).at(self.position())
    }

    fn unexpected(&self, wanted: &str) -> SourceError {
        let found: String = first_word(self.last).chars().take(40).collect();
        if found.starts_with("<<<<<<<") {
            return self.fault("the file has merge-conflict markers".into(), "finish the merge");
        }
        let found =
            if found.is_empty() { "the file ends".into() } else { format!("found `{found}`") };
        self.fault(format!("expected {wanted}, but {found}"), EXPORT_AGAIN)
    }

    fn expect(&mut self, word: &str) -> Result<(), SourceError> {
        let is_there = self.next().eq_ignore_ascii_case(word);
        if is_there { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    /// Spaces part the numbers, so a comma can only be an exporter's decimal mark.
    fn number(&mut self) -> Result<f32, SourceError> {
        let word = self.next();
        let number = word.parse::<f32>().or_else(|_| word.replacen(',', ".", 1).parse());
        number.ok().filter(|it| it.is_finite()).ok_or_else(|| self.unexpected("a finite number"))
    }

    fn whole_number(&mut self) -> Result<usize, SourceError> {
        self.next().parse().map_err(|_| self.unexpected("a whole number"))
    }

    /// A name runs to the end of its line, and may hold spaces and colons.
    fn name(&mut self) -> &'text str {
        let end = self.rest.find(['\n', '\r', '{']).unwrap_or(self.rest.len());
        let name;
        (name, self.rest) = self.rest.split_at(end);
        name.trim()
    }

    fn offset(&mut self) -> Result<Vec3, SourceError> {
        Ok(Vec3::new(self.number()?, self.number()?, self.number()?))
    }

    fn channel(&mut self) -> Result<BvhChannel, SourceError> {
        let word = self.next().to_ascii_lowercase();
        let channel = word.split_at_checked(1).and_then(|(axis, kind)| {
            let axis = "xyz".find(axis)?;
            match kind {
                "position" => Some(BvhChannel::Position(axis)),
                "rotation" => Some(BvhChannel::Rotation(axis)),
                "scale" => Some(BvhChannel::Scale(axis)),
                _ => None,
            }
        });
        channel.ok_or_else(|| self.unexpected("a channel such as `Xposition` or `Zrotation`"))
    }

    /// Reads up to and including `MOTION`.
    fn hierarchy(&mut self) -> Result<Vec<BvhJoint<'text>>, SourceError> {
        self.expect("HIERARCHY")?;
        let mut nodes: Vec<BvhJoint> = Vec::new();
        let (mut open, mut columns) = (None, 0);
        loop {
            match (&*self.next().to_ascii_uppercase(), open) {
                ("ROOT", None) | ("JOINT", Some(_)) => {
                    let name = Some(self.name()).filter(|name| !name.is_empty()).unwrap_or("Joint");
                    self.expect("{")?;
                    nodes.push(BvhJoint {
                        name,
                        parent: open,
                        offset: Vec3::ZERO,
                        channels: Vec::new(),
                    });
                    open = Some(nodes.len() - 1);
                }
                ("OFFSET", Some(joint)) => nodes[joint].offset = self.offset()?,
                ("CHANNELS", Some(joint)) => {
                    for _ in 0..self.whole_number()? {
                        nodes[joint].channels.push((self.channel()?, columns));
                        columns += 1;
                    }
                }
                ("END", Some(_)) => {
                    self.name();
                    self.expect("{")?;
                    self.expect("OFFSET")?;
                    self.offset()?;
                    self.expect("}")?;
                }
                ("}", Some(joint)) => open = nodes[joint].parent,
                ("MOTION", None) if !nodes.is_empty() => return Ok(nodes),
                (_, Some(_)) => {
                    return Err(self.unexpected("`OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`"));
                }
                _ if nodes.is_empty() => return Err(self.unexpected("`ROOT`")),
                _ => return Err(self.unexpected("`ROOT` or `MOTION`")),
            }
        }
    }

    /// The numbers of all frames. A frame may wrap over several lines but must end with one, or a
    /// missing number would shift all that follow.
    fn frames(&mut self, columns: usize) -> Result<Vec<f32>, SourceError> {
        let mut values = Vec::new();
        while !self.rest.trim_start().is_empty() {
            let mut start = self.rest.trim_start();
            let mut count = 0;
            while count < columns.max(1) && !self.rest.trim_start().is_empty() {
                values.push(self.number()?);
                count += 1;
            }
            let after = self.rest.trim_start_matches(|c| is_gap(c) && !matches!(c, '\n' | '\r'));
            if count != columns || !(after.is_empty() || after.starts_with(['\n', '\r'])) {
                self.last = start;
                start = start.split(['\n', '\r']).next().unwrap_or_default();
                let found = start.split_whitespace().count();
                let cause = format!("this frame has {found} numbers for {columns} channels");
                return Err(self.fault(cause, EXPORT_AGAIN));
            }
        }
        Ok(values)
    }
}

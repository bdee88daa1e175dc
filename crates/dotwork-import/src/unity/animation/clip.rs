//! Clips as they are before they have a controller, and the reading of those in Unity's own files.

use std::sync::Arc;

use dotwork_animation::{Avatar, Clip, ClipEvent, RootMotionOptions, Skeleton};
use dotwork_authoring::{FilePath, LoadContext, SourceError, SourceErrorKind};
use dotwork_storage::Blob;
use indexmap::IndexMap;

use super::curves::{CurveProperty, TransformCurve};
use super::paths::Paths;
use crate::unity::container::{self, class};
use crate::unity::files::read_text;
use crate::unity::node::{FileId, FileReference, ImportFault, YamlNode};
use crate::unity::notes::Loss;
use crate::unity::yaml::StringInterner;

/// Sampling adds keys, so they are limited to this many, plus one for each byte of the file.
const FREE_KEYS: usize = 1 << 18;

const MAX_EVENTS: usize = 256;

/// The editor's copies of a clip's curves, which are most of its file.
const UNUSED_FIELDS: [&str; 3] =
    ["m_EditorCurves:", "m_EulerEditorCurves:", "m_ClipBindingConstant:"];

const TRANSFORM_CURVES: [(&str, CurveProperty); 4] = [
    ("m_PositionCurves", CurveProperty::Position),
    ("m_RotationCurves", CurveProperty::Rotation),
    ("m_EulerCurves", CurveProperty::Euler),
    ("m_ScaleCurves", CurveProperty::Scale),
];

/// A clip with the skeleton that it was made for.
pub(super) struct SourceClip {
    pub clip: Blob<Clip>,
    pub skeleton: Blob<Skeleton>,
    /// Whether the skeleton's first joint stands for the animator's own object.
    pub first_is_own: bool,
    /// The model that it is in, if it is in one.
    pub model: Option<FilePath>,
    /// If it is a humanoid's, that body.
    pub avatar: Option<Avatar>,
    /// The name of the joint that has its root motion, if its own file says.
    pub root_joint: Option<String>,
    pub settings: ClipSettings,
    pub events: Vec<ClipEvent>,
    pub losses: Vec<(Loss, String)>,
}

#[derive(Clone, Copy)]
pub(super) struct ClipSettings {
    pub is_looping: bool,
    pub cycle_offset: f32,
    /// What is taken out as root motion, if the clip or its avatar has a root.
    pub root_motion: RootMotionOptions,
}

impl ClipSettings {
    /// Reads the settings in `node`. `field` gives the name that it has for one, from the name in a
    /// clip's own file.
    pub fn read(
        node: Option<&YamlNode>,
        field: fn(&str) -> String,
        losses: &mut Vec<(Loss, String)>,
    ) -> Self {
        let value = |name: &str| node.map_or(0.0, |node| number(node, &field(name), 0.0));
        let is_on = |name: &str| value(name) != 0.0;
        let is_looping = is_on("m_LoopTime");
        let unsupported = ["m_Mirror", "m_OrientationOffsetY", "m_Level", "m_HeightFromFeet"];
        let all = unsupported.into_iter().chain(is_looping.then_some("m_LoopBlend"));
        losses.extend(
            all.filter(|it| is_on(it)).map(|it| (Loss::Setting, format!("AnimationClip.{it}"))),
        );

        // What Unity's editor calls baking into the pose, its files call loop blending.
        let mut root_motion = RootMotionOptions::default();
        root_motion.ground = !is_on("m_LoopBlendPositionXZ");
        root_motion.height = !is_on("m_LoopBlendPositionY");
        root_motion.turn = !is_on("m_LoopBlendOrientation");
        root_motion.starts_centered = !is_on("m_KeepOriginalPositionXZ");
        root_motion.starts_facing_forward = !is_on("m_KeepOriginalOrientation");
        Self { is_looping, cycle_offset: value("m_CycleOffset"), root_motion }
    }
}

/// Reads a list of events. `seconds` gives the time in the clip for one as it is written.
pub(super) fn events(
    list: &[YamlNode],
    seconds: impl Fn(f32) -> f32,
    losses: &mut Vec<(Loss, String)>,
) -> Vec<ClipEvent> {
    let event = |node: &YamlNode| {
        let name = node.text_of("functionName").unwrap_or_default();
        let mut event = ClipEvent::new(name, seconds(number(node, "time", 0.0)));
        event.number = number(node, "floatParameter", 0.0);
        event.integer = node.integer_of("intParameter").unwrap_or(0) as i32;
        event.text = node.text_of("data").unwrap_or_default().into();
        event
    };
    for (index, node) in list.iter().enumerate() {
        if index >= MAX_EVENTS {
            losses.push((Loss::UnfitValue, format!("a clip's events past the first {MAX_EVENTS}")));
        } else if node.reference_of(&["objectReferenceParameter"]) != FileReference::Null {
            losses.push((Loss::Setting, "AnimationEvent.objectReferenceParameter".to_owned()));
        }
    }
    list.iter().take(MAX_EVENTS).map(event).collect()
}

/// The clips in one of Unity's text files, by id.
pub(super) struct ClipFile(pub IndexMap<FileId, Arc<SourceClip>>);

impl ClipFile {
    pub fn load(file: &FilePath, context: &mut LoadContext) -> Result<Arc<Self>, SourceError> {
        context.cached(file, |context| {
            let text = without_unused_fields(&read_text(file, context)?);
            let documents =
                container::read_class(&text, class::ANIMATION_CLIP, &mut StringInterner::default());
            let placed = |ImportFault { place, error }: ImportFault| {
                error.at(place.position()).in_file(file)
            };
            let mut keys_left = FREE_KEYS.saturating_add(text.len());
            let clips = documents.map_err(placed)?.into_iter().map(|document| {
                let clip = read(&document.body, &mut keys_left);
                let clip = clip
                    .map_err(|error| placed(ImportFault { place: document.body.place, error }))?;
                Ok((document.id, Arc::new(clip)))
            });
            clips.collect::<Result<_, SourceError>>().map(Self)
        })
    }
}

/// The text with [`UNUSED_FIELDS`] made blank, so that they need no parsing and lines keep their numbers.
fn without_unused_fields(text: &str) -> String {
    let (mut kept, mut is_unused) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let is_within_field = ["   ", "  -", "\n"].iter().any(|start| line.starts_with(start));
        if !is_within_field {
            is_unused =
                line.strip_prefix("  ").is_some_and(|it| UNUSED_FIELDS.contains(&it.trim_end()));
        }
        kept.push_str(if is_unused { "\n" } else { line });
    }
    kept
}

fn read(body: &YamlNode, keys_left: &mut usize) -> Result<SourceClip, SourceError> {
    let (mut paths, mut tracks, mut losses) = (Paths::new(), Vec::new(), Vec::new());
    let start = number(body, "m_AnimationClipSettings.m_StartTime", 0.0);
    for (list, kind) in TRANSFORM_CURVES {
        for entry in body.list_of(list) {
            let Some(curve) =
                entry.get("curve").and_then(|it| TransformCurve::read(it, kind, start))
            else {
                losses.push((Loss::UnfitValue, list.to_owned()));
                continue;
            };
            *keys_left = keys_left.checked_sub(curve.size()).ok_or_else(|| {
                let error = SourceError::new(
                    SourceErrorKind::Limit,
                    "the clip's curves need too many keys",
                );
                error.with_remedy("shorten it, or check the times of its keys")
            })?;
            if curve.size() > 0 {
                tracks
                    .push(curve.track(paths.add_path(entry.text_of("path").unwrap_or_default())?));
            }
        }
    }
    for entry in body.list_of("m_FloatCurves").iter().chain(body.list_of("m_PPtrCurves")) {
        let attribute = entry.text_of("attribute").unwrap_or_default();
        // An animator's own curves are of muscles, of the body's place, or else of its parameters.
        let is_of_body = entry.integer_of("classID") == Some(class::ANIMATOR.into())
            && attribute.contains([' ', '.']);
        losses.push((
            if is_of_body { Loss::MuscleCurve } else { Loss::PropertyCurve },
            attribute.to_owned(),
        ));
    }
    for _ in body.list_of("m_CompressedRotationCurves") {
        losses.push((Loss::Setting, "AnimationClip.m_CompressedRotationCurves".to_owned()));
    }

    let mut clip = Clip::new(body.text_of("m_Name").unwrap_or_default(), tracks)?;
    if let Some(stop) = body.number_at("m_AnimationClipSettings.m_StopTime") {
        clip = clip.with_duration((stop as f32 - start).max(0.0))?;
    }
    Ok(SourceClip {
        clip: Blob::new(clip),
        skeleton: paths.finish()?,
        first_is_own: true,
        model: None,
        avatar: None,
        root_joint: None,
        settings: ClipSettings::read(
            body.get("m_AnimationClipSettings"),
            str::to_owned,
            &mut losses,
        ),
        events: events(body.list_of("m_Events"), |time| time - start, &mut losses),
        losses,
    })
}

pub(super) fn number(node: &YamlNode, path: &str, default: f32) -> f32 {
    node.number_at(path).map_or(default, |number| number as f32)
}

//! Turns a file's takes into clips.

use dotwork_animation::{Clip, Interpolation::Linear, Track};
use dotwork_authoring::SourceError;
use dotwork_storage::Blob;
use dotwork_transform::math;
use glam::Vec3;

use super::parse;
use super::parse::damaged;
use super::reader::FbxReader;

/// Curves are sampled at the file's own rate, held within these.
const FRAME_RATES: [f64; 2] = [24.0, 120.0];

/// A stretch of a take, in seconds.
#[derive(Clone, Copy)]
struct Stretch {
    start: f64,
    end: f64,
}

impl FbxReader<'_> {
    /// The clips that the `.meta` file cuts out of the takes, or else a clip for each take.
    pub(super) fn clips(&mut self) -> Result<Vec<Blob<Clip>>, SourceError> {
        let (scene, settings) = (self.scene, self.settings);
        let mut clips = Vec::new();
        if !settings.import_animation {
            return Ok(clips);
        }
        for take in scene.anim_stacks.iter().filter(|_| settings.clips.is_empty()) {
            let baked = self.bake(take)?;
            let stretch = match take.time_end > take.time_begin {
                true => Stretch { start: take.time_begin, end: take.time_end },
                false => Stretch { start: baked.key_time_min, end: baked.key_time_max },
            };
            // Exporters write a take even when nothing moves.
            if !baked.nodes.is_empty() {
                clips.push(self.clip(&take.element.name, &baked, stretch)?);
            }
        }
        let mut last: Option<(u32, ufbx::BakedAnimRoot)> = None;
        for cut in &settings.clips {
            let only = scene.anim_stacks.first().filter(|_| scene.anim_stacks.len() == 1);
            let Some(take) = ufbx::find_anim_stack(scene, &cut.take).or(only.map(|it| &**it))
            else {
                let (name, take) = (&cut.name, &cut.take);
                self.lose(
                    "Animation",
                    &format!("the clip `{name}` is of a missing take, `{take}`"),
                );
                continue;
            };
            let number = take.element.typed_id;
            let (_, baked) = match last.take().filter(|&(baked, _)| baked == number) {
                Some(same) => last.insert(same),
                None => last.insert((number, self.bake(take)?)),
            };
            let [start, end] = cut.frames.map(|frame| frame / scene.settings.frames_per_second);
            clips.push(self.clip(&cut.name, baked, Stretch { start, end })?);
        }
        Ok(clips)
    }

    /// Samples a take's curves into keys of position, rotation and scale.
    fn bake(&mut self, take: &ufbx::AnimStack) -> Result<ufbx::BakedAnimRoot, SourceError> {
        self.spend(self.scene.nodes.len())?;
        let [slowest, fastest] = FRAME_RATES;
        let options = ufbx::BakeOpts {
            temp_allocator: parse::memory_limit(self.file_bytes),
            result_allocator: parse::memory_limit(self.file_bytes),
            resample_rate: self.scene.settings.frames_per_second.max(slowest).min(fastest),
            // This only drops keys that lie on the line between their neighbours.
            key_reduction_enabled: true,
            ..ufbx::BakeOpts::default()
        };
        let baked = ufbx::bake_anim(self.scene, &take.anim, options);
        let baked = baked.map_err(|error| parse::refusal(&error))?;
        let mut properties = baked.elements.iter().flat_map(|element| element.props.iter());
        if properties.any(|property| !property.constant_value) {
            self.lose(
                "Animation",
                "animation of anything but position, rotation and scale is not imported",
            );
        }
        Ok(baked)
    }

    fn clip(
        &mut self,
        name: &str,
        baked: &ufbx::BakedAnim,
        stretch: Stretch,
    ) -> Result<Blob<Clip>, SourceError> {
        let mut tracks = Vec::new();
        for keys in &baked.nodes {
            let node = &self.scene.nodes[keys.typed_id as usize];
            let (moves, turns, scales) =
                (&keys.translation_keys, &keys.rotation_keys, &keys.scale_keys);
            self.spend(moves.len() + turns.len() + scales.len())?;
            let (Some(joint), space) = (self.joint(node), &self.space) else { continue };

            let moves = moves.iter().map(|key| (key.time, space.position(node, key.value)));
            let (times, values) = stretch.cut(moves.collect(), Vec3::lerp);
            tracks.push(Track::position(joint, Linear, times, &values));
            let turns = turns.iter().map(|key| (key.time, space.rotation(node, key.value)));
            let (times, values) = stretch.cut(turns.collect(), math::slerp);
            tracks.push(Track::rotation(joint, Linear, times, &values));
            let scales = scales.iter().map(|key| (key.time, space.scale(node, key.value)));
            let (times, values) = stretch.cut(scales.collect(), Vec3::lerp);
            tracks.push(Track::scale(joint, Linear, times, &values));
        }
        tracks.retain(|track| !track.times().is_empty());
        Clip::new(name, tracks).map(Blob::new).map_err(|error| damaged(error.cause()))
    }
}

impl Stretch {
    /// The keys within the stretch, timed from its start, with one more at each of its ends.
    fn cut<T: Copy>(self, keys: Vec<(f64, T)>, blend: fn(T, T, f32) -> T) -> (Vec<f32>, Vec<T>) {
        let sample = |time: f64| {
            let next = keys.partition_point(|&(key, _)| key <= time);
            let value = match (keys[..next].last(), keys.get(next)) {
                (Some(&(from, a)), Some(&(to, b))) if from < time => {
                    blend(a, b, ((time - from) / (to - from)) as f32)
                }
                (Some(&(_, value)), _) | (None, Some(&(_, value))) => value,
                (None, None) => return None,
            };
            Some((time, value))
        };
        let Self { start, end } = self;
        let inside = keys.iter().copied().filter(|&(time, _)| start < time && time < end);
        let all =
            sample(start).into_iter().chain(inside).chain(sample(end).filter(|_| end > start));
        all.map(|(time, value)| ((time - start) as f32, value)).unzip()
    }
}

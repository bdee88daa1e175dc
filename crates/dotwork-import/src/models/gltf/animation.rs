//! Turns a file's animations into clips.

use dotwork_animation::{Clip, Interpolation, Track};
use dotwork_authoring::SourceError;
use dotwork_storage::Blob;
use glam::{Quat, Vec3};
use gltf::json::Animation;
use gltf::json::animation::{self, Channel, Property};
use gltf::json::validation::Checked::{Invalid, Valid};

use super::errors::{follow, invalid, within};
use super::reader::GltfReader;
use crate::models::handedness::{mirror_rotation, mirror_vector};

impl GltfReader<'_> {
    pub(super) fn clips(&mut self) -> Result<Vec<Blob<Clip>>, SourceError> {
        let mut clips = Vec::new();
        for (index, animation) in self.root.animations.iter().enumerate() {
            let name = animation.name.clone().filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| format!("Animation {index}"));
            let tracks = animation.channels.iter().map(|channel| self.track(animation, channel));
            let tracks = tracks.filter_map(Result::transpose).collect::<Result<_, _>>();
            let clip = tracks.and_then(|it| Clip::new(name, it).map_err(|it| invalid(it.cause())));
            let placed = |error| within(format_args!("animations[{index}]"), &error);
            clips.push(Blob::new(clip.map_err(placed)?));
        }
        Ok(clips)
    }

    fn track(
        &mut self,
        animation: &Animation,
        channel: &Channel,
    ) -> Result<Option<Track>, SourceError> {
        let Valid(property @ (Property::Translation | Property::Rotation | Property::Scale)) =
            channel.target.path
        else {
            self.lose(
                "Animation",
                "animation of anything but position, rotation and scale is not imported",
            );
            return Ok(None);
        };
        let Some(joint) = self.joint(channel.target.node)? else { return Ok(None) };
        let sampler = follow(&animation.samplers, channel.sampler, "samplers")?;
        let kind = match sampler.interpolation {
            Valid(animation::Interpolation::Step) => Interpolation::Step,
            Valid(animation::Interpolation::Linear) => Interpolation::Linear,
            Valid(animation::Interpolation::CubicSpline) => Interpolation::Cubic,
            Invalid => return Err(invalid("a sampler has an unknown interpolation")),
        };
        let times = self.data.floats::<1>(sampler.input)?.into_flattened();
        let vectors = || {
            Ok::<_, SourceError>(
                self.data.floats(sampler.output)?.into_iter().map(Vec3::from_array),
            )
        };
        Ok(Some(match property {
            Property::Translation => Track::position(
                joint,
                kind,
                times,
                &vectors()?.map(mirror_vector).collect::<Vec<_>>(),
            ),
            Property::Scale => Track::scale(joint, kind, times, &vectors()?.collect::<Vec<_>>()),
            _ => {
                let values = self.data.floats(sampler.output)?.into_iter().map(Quat::from_array);
                Track::rotation(
                    joint,
                    kind,
                    times,
                    &values.map(mirror_rotation).collect::<Vec<_>>(),
                )
            }
        }))
    }
}

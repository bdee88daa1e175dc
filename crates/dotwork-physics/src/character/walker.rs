//! One move of a character: out of whatever overlaps it, then up, then along the ground, then down.
//!
//! Keeping those apart is what lets gravity pull a character down a steep slope but not down a gentle
//! one, and keeps it from being pushed up a wall that leans away.

use dotwork_ecs::Entity;
use dotwork_transform::LocalToWorld;
use dotwork_transform::math::cos;
use glam::Vec3;
use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::shape::Segment;

use super::CharacterController;
use super::obstacles::{Capsule, Obstacles, Touch};
use crate::geometry::{Convert, ShapeKind, swept};
use crate::layers::Membership;
use crate::mirror::{Collider, scaled_capsule};
use crate::{Party, Physics};

/// How many surfaces one part of a move may slide along.
const MOST_SLIDES: usize = 5;
/// A move of less than this many metres is none.
const NO_MOVE: f32 = 1e-5;
/// How far in from an edge, and from how far above it, to look at the surface behind it.
const EDGE_PROBE: f32 = 0.02;

const BELOW: usize = 0;
const SIDES: usize = 1;
const ABOVE: usize = 2;

pub(super) struct Walker<'a> {
    physics: &'a Physics,
    entity: Entity,
    membership: Membership,
    capsule: Capsule,
    step_offset: f32,
    /// The least Y of a normal that can be stood on.
    least_flatness: f32,
    /// The capsule's middle in the world, at the start.
    origin: Vector,
    /// Its middle now, relative to `origin`.
    position: Vector,
    /// What it stands on, what was in its way, and what was above it. Points are in world space.
    pub hits: [Option<Touch<'a>>; 3],
}

fn level(vector: Vector) -> Vector {
    Vector::new(vector.x, 0.0, vector.z)
}

impl<'a> Walker<'a> {
    pub fn new(
        controller: &CharacterController,
        physics: &'a Physics,
        entity: Entity,
        matrix: LocalToWorld,
    ) -> Self {
        let scale = matrix.scale().abs();
        let (half, radius) = scaled_capsule(controller.radius, controller.height, Vec3::Y, scale);
        // A line with no length would have no direction.
        let to_end = (matrix.up() * half.y.max(NO_MOVE)).convert();
        let own = physics.mirror().and_then(|it| it.find_collider((entity, ShapeKind::Character)));
        let layer = own.map_or(0, |collider| collider.membership.layer);
        let spine = Segment::new(-to_end, to_end);
        Self {
            physics,
            entity,
            membership: Membership { layer, excluded: controller.exclude_layers },
            capsule: Capsule { spine, radius, skin: controller.skin_width },
            step_offset: controller.step_offset * scale.y,
            // The slack lets it stand on a slope that is exactly at the limit.
            least_flatness: (cos(controller.slope_limit.min(2.0)) - 1e-3).max(0.05),
            origin: matrix.transform_point(controller.center).convert(),
            position: Vector::ZERO,
            hits: [None; 3],
        }
    }

    /// How far it has come.
    pub fn offset(&self) -> Vector {
        self.position
    }

    /// Sliding turns a move but never makes it longer, apart from the climb of a slope.
    fn obstacles(&self, motion: Vector, ignored: Option<Party>) -> Obstacles<'a> {
        let (across, matrices) = (level(motion).length(), self.physics.matrices());
        let climb = across / self.least_flatness.max(0.3) + self.step_offset;
        let spare = Vector::new(across, climb, across) + motion.y.abs() + self.capsule.radius;
        let region = swept(self.capsule.bounds(self.position - spare), 2.0 * spare);
        let is_in_the_way = |collider: &Collider| {
            let is_part_of = |it: Party| collider.party().is(it.body.unwrap_or(it.collider));
            !collider.party().is(self.entity)
                && !ignored.is_some_and(is_part_of)
                && self.membership.meets(collider.membership, &matrices)
        };
        let region = region.loosened(self.capsule.skin);
        Obstacles::gather(self.physics.mirror(), self.capsule, self.origin, region, is_in_the_way)
    }

    /// Goes along with a platform that has moved, as far as everything else allows.
    pub fn ride(&mut self, shift: Vector, platform: Party) {
        self.slide(&self.obstacles(shift, Some(platform)), shift);
    }

    pub fn walk(&mut self, motion: Vector, was_grounded: bool) {
        let obstacles = self.obstacles(motion, None);
        self.leave_overlaps(&obstacles);
        if motion.y > 0.0 {
            self.hits[ABOVE] = self.slide(&obstacles, Vector::Y * motion.y);
        }
        let is_walking = was_grounded && motion.y <= 0.0;
        let start = self.position;
        self.hits[SIDES] = self.go_along(&obstacles, level(motion));
        if is_walking && self.hits[SIDES].is_some() {
            self.try_step(&obstacles, start, level(motion));
        }
        if motion.y <= 0.0 {
            self.come_down(&obstacles, -motion.y, if is_walking { self.step_offset } else { 0.0 });
        }
        self.hits.iter_mut().flatten().for_each(|hit| hit.point += self.origin);
    }

    fn leave_overlaps(&mut self, obstacles: &Obstacles<'a>) {
        let skin = self.capsule.skin;
        for _ in 0..MOST_SLIDES {
            let nearest = obstacles.nearest(self.position);
            let Some(touch) = nearest.filter(|touch| touch.gap < skin / 2.0) else { break };
            // Only this much has been gathered around it. The next move does the rest.
            let pushed = self.position + touch.normal * (skin - touch.gap);
            self.position += (pushed - self.position).clamp_length_max(self.capsule.radius);
        }
    }

    /// Moves until it hits something, and gives that with the fraction of the motion that is left.
    fn advance(&mut self, obstacles: &Obstacles<'a>, motion: Vector) -> Option<(f32, Touch<'a>)> {
        let hit = obstacles.cast(self.position, motion);
        self.position += motion * hit.map_or(1.0, |(fraction, _)| fraction);
        hit.map(|(fraction, touch)| (1.0 - fraction, touch))
    }

    /// Moves, turning along whatever it hits, and gives the first of those.
    fn slide(&mut self, obstacles: &Obstacles<'a>, mut motion: Vector) -> Option<Touch<'a>> {
        let mut first = None;
        for _ in 0..MOST_SLIDES {
            let Some((left, touch)) = self.advance(obstacles, motion) else { break };
            first = first.or(Some(touch));
            motion = (motion * left).reject_from_normalized(touch.normal);
            if motion.length() < NO_MOVE {
                break;
            }
        }
        first
    }

    /// Moves across the ground, up gentle slopes and along walls, and gives the first wall.
    fn go_along(&mut self, obstacles: &Obstacles<'a>, wish: Vector) -> Option<Touch<'a>> {
        let (mut rest, mut slope, mut wall) = (wish, Vector::Y, None::<Touch<'a>>);
        for _ in 0..MOST_SLIDES {
            if rest.length() < NO_MOVE {
                break;
            }
            // On a slope it keeps its speed and heading as seen from above.
            let motion = rest - Vector::Y * (slope.dot(rest) / slope.y);
            let Some((left, touch)) = self.advance(obstacles, motion) else { break };
            rest *= left;
            if touch.normal.y >= self.least_flatness {
                slope = touch.normal;
                continue;
            }
            // Whatever is too steep counts as upright.
            let Some(upright) = level(touch.normal).try_normalize() else { break };
            rest = rest.reject_from_normalized(upright);
            let first = *wall.get_or_insert(touch);
            if rest.dot(wish) <= 0.0 || rest.dot(level(first.normal)) < -NO_MOVE {
                break;
            }
        }
        wall
    }

    /// Makes the move from `start` again, lifted by a step's height. That counts if it gets further and
    /// comes down on something that it can stand on.
    fn try_step(&mut self, obstacles: &Obstacles<'a>, start: Vector, wish: Vector) {
        let blocked = std::mem::replace(&mut self.position, start);
        self.advance(obstacles, Vector::Y * self.step_offset);
        let lift = self.position.y - start.y;
        let wall = self.go_along(obstacles, wish);
        let landing = self.advance(obstacles, Vector::NEG_Y * lift).map(|(_, touch)| touch);
        let is_further = (self.position - blocked).dot(wish.normalize_or_zero()) > NO_MOVE;
        let can_stand = |touch| self.footing(obstacles, touch, start.y.max(blocked.y)).is_some();
        match is_further && landing.is_none_or(can_stand) {
            true => self.hits[SIDES] = wall,
            false => self.position = blocked,
        }
    }

    /// The touch as ground, if a capsule whose middle was at `height` can stand on it.
    ///
    /// On the edge of a step the capsule's round end is touched at a steep angle. So what counts there
    /// is the surface behind the edge.
    fn footing(
        &self,
        obstacles: &Obstacles<'a>,
        touch: Touch<'a>,
        height: f32,
    ) -> Option<Touch<'a>> {
        let sole = height - self.capsule.depth() - self.capsule.skin;
        let is_low = touch.point.y - sole <= self.step_offset + self.capsule.skin / 2.0;
        if touch.normal.y >= self.least_flatness {
            let rises = self.position.y > height + NO_MOVE;
            return (is_low || !rises).then_some(touch);
        }
        let behind =
            touch.point + (Vector::Y - level(touch.normal).normalize_or_zero() / 2.0) * EDGE_PROBE;
        let normal = obstacles.surface_below(behind, 2.0 * EDGE_PROBE).filter(|_| is_low)?;
        (normal.y >= self.least_flatness && touch.normal.y > 0.0)
            .then_some(Touch { normal, ..touch })
    }

    /// Falls by `fall`, or onto ground that is at most `snap` further down.
    fn come_down(&mut self, obstacles: &Obstacles<'a>, mut fall: f32, snap: f32) {
        let mut direction = Vector::NEG_Y;
        for _ in 0..MOST_SLIDES {
            let (before, reach) = (self.position, fall + snap + self.capsule.skin);
            let hit = self.advance(obstacles, direction * reach);
            self.hits[BELOW] = hit.and_then(|(_, it)| self.footing(obstacles, it, self.position.y));
            if self.hits[BELOW].is_some() {
                return;
            }
            let Some((left, slope)) = hit.filter(|(left, _)| (1.0 - left) * reach < fall) else {
                self.position = before + direction * fall;
                return;
            };
            self.hits[SIDES].get_or_insert(slope);
            let along = direction.reject_from_normalized(slope.normal);
            fall = (fall - (1.0 - left) * reach) * along.length();
            match along.try_normalize().filter(|along| along.y < 0.0) {
                Some(along) => direction = along,
                // It is wedged between steep slopes, and could otherwise never jump out.
                None => return self.hits[BELOW] = Some(slope),
            }
        }
    }
}

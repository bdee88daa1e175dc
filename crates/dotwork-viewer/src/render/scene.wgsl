// Lit, instanced meshes under one sun, and the sky behind them.

struct Frame {
    view_projection: mat4x4f,
    sun_projection: mat4x4f,
    // The line of sight through clip point (x, y) heads along forward + x * right + y * up.
    eye: vec4f,
    forward: vec4f,
    right: vec4f,
    up: vec4f,
    // The way to the sun, and the size of a shadow texel in metres, or 0 for no shadows.
    sun: vec4f,
    // A plain sRGB background, or the sky and grid if w is 0.
    background: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> joints: array<mat4x4f>;
@group(1) @binding(0) var shadow_map: texture_depth_2d;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
}

struct Instance {
    @location(5) x_axis: vec4f,
    @location(6) y_axis: vec4f,
    @location(7) z_axis: vec4f,
    @location(8) origin: vec4f,
    @location(9) color: vec4f,
    @location(10) emission: vec4f,
    // Metallic, smoothness and double-sided.
    @location(11) finish: vec4f,
    // The first of the entity's joint matrices, and their number.
    @location(12) skin: vec2u,
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) @interpolate(flat) emission: vec3f,
    // Metallic, smoothness, double-sided, and -1 if the matrix mirrors.
    @location(4) @interpolate(flat) finish: vec4f,
}

const IDENTITY = mat4x4f(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
const OUT_OF_SIGHT = vec4f(2, 2, 2, 1);
const SUNLIGHT = vec3f(0.86, 0.82, 0.74);

fn to_linear(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

fn to_srgb(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}

fn joint(number: u32, skin: vec2u) -> mat4x4f {
    if number < skin.y {
        return joints[skin.x + number];
    }
    return IDENTITY;
}

fn to_world(vertex: Vertex, instance: Instance) -> mat4x4f {
    let entity = mat4x4f(instance.x_axis, instance.y_axis, instance.z_axis, instance.origin);
    let total = dot(vertex.weights, vec4f(1));
    if instance.skin.y == 0 || total == 0 {
        return entity;
    }
    let shares = vertex.weights / total;
    return entity * (joint(vertex.joints.x, instance.skin) * shares.x
        + joint(vertex.joints.y, instance.skin) * shares.y
        + joint(vertex.joints.z, instance.skin) * shares.z
        + joint(vertex.joints.w, instance.skin) * shares.w);
}

fn place(vertex: Vertex, instance: Instance) -> Surface {
    let matrix = to_world(vertex, instance);
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    // The cofactors turn normals rightly under any scale, but flip them in a mirror.
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let handedness = select(1.0, -1.0, dot(x, cofactors[0]) < 0);
    let position = matrix * vec4f(vertex.position, 1);
    let color = to_linear(instance.color.rgb) * to_linear(vertex.color.rgb);
    return Surface(
        frame.view_projection * position,
        position.xyz,
        normalize(cofactors * vertex.normal) * handedness,
        vec4f(color, instance.color.a * vertex.color.a),
        to_linear(instance.emission.rgb),
        vec4f(instance.finish.xyz, handedness),
    );
}

// A batch is a whole column, so its transparent entities drop out here and are drawn later.
@vertex
fn opaque_vertex(vertex: Vertex, instance: Instance) -> Surface {
    var surface = place(vertex, instance);
    surface.clip = select(surface.clip, OUT_OF_SIGHT, instance.color.a < 1);
    surface.color.a = 1;
    return surface;
}

@vertex
fn transparent_vertex(vertex: Vertex, instance: Instance) -> Surface {
    return place(vertex, instance);
}

@vertex
fn shadow_vertex(vertex: Vertex, instance: Instance) -> @builtin(position) vec4f {
    let clip = frame.sun_projection * (to_world(vertex, instance) * vec4f(vertex.position, 1));
    return select(clip, OUT_OF_SIGHT, instance.color.a < 1);
}

// How much of the sun reaches a point.
fn sunshine(position: vec3f, normal: vec3f) -> f32 {
    let clip = frame.sun_projection * vec4f(position + normal * frame.sun.w * 2.5, 1);
    let edge = max(abs(clip.x), abs(clip.y));
    if frame.sun.w == 0 || edge > 1 || clip.z > 1 {
        return 1;
    }
    let texel = 1 / vec2f(textureDimensions(shadow_map));
    var sum = 0.0;
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1)) - 0.5) * texel;
        let place = clip.xy * vec2f(0.5, -0.5) + 0.5 + offset;
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, place, clip.z);
    }
    return mix(sum / 4, 1, smoothstep(0.85, 1, edge));
}

fn shade(surface: Surface, normal: vec3f) -> vec4f {
    let metallic = surface.finish.x;
    let smoothness = surface.finish.y;
    let to_eye = normalize(frame.eye.xyz - surface.position);
    let sun = SUNLIGHT * max(dot(normal, frame.sun.xyz), 0) * sunshine(surface.position, normal);
    let sky = mix(vec3f(0.11, 0.1, 0.09), vec3f(0.21, 0.24, 0.3), normal.y * 0.5 + 0.5);
    // A little light from the eye keeps shapes readable on the side away from the sun.
    let fill = 0.1 * max(dot(normal, to_eye), 0);
    let sharpness = exp2(2 + 8 * smoothness);
    let highlight = pow(max(dot(normal, normalize(to_eye + frame.sun.xyz)), 0), sharpness);
    let gloss = mix(vec3f(0.04), surface.color.rgb, metallic) * highlight * (sharpness + 8) / 16;
    let matt = surface.color.rgb * (sun * (1 - 0.6 * metallic) + sky + fill);
    return vec4f(to_srgb(saturate(matt + gloss * sun + surface.emission)), surface.color.a);
}

// For batches whose back faces the pipeline has culled.
@fragment
fn front_fragment(surface: Surface) -> @location(0) vec4f {
    return shade(surface, normalize(surface.normal));
}

// For batches with a mirrored or double-sided entity, where no one rule culls for all.
@fragment
fn either_side_fragment(surface: Surface, @builtin(front_facing) clockwise: bool) -> @location(0) vec4f {
    let is_front = clockwise == (surface.finish.w > 0);
    if !is_front && surface.finish.z == 0 {
        discard;
    }
    return shade(surface, normalize(surface.normal) * select(-1.0, 1.0, is_front));
}

struct Sight {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) corner: u32) -> Sight {
    let point = vec2f(f32(corner >> 1), f32(corner & 1)) * 4 - 1;
    let direction = frame.forward + point.x * frame.right + point.y * frame.up;
    return Sight(vec4f(point, 1, 1), direction.xyz);
}

// How strongly grid lines that are `spacing` apart cover a pixel. They fade before they crowd.
fn grid(point: vec2f, spacing: f32) -> f32 {
    let pixel = fwidth(point) / spacing;
    let gap = abs(fract(point / spacing - 0.5) - 0.5) / pixel;
    return saturate(1 - min(gap.x, gap.y)) * saturate(1 - 6 * max(pixel.x, pixel.y));
}

@fragment
fn sky_fragment(sight: Sight) -> @location(0) vec4f {
    let direction = normalize(sight.direction);
    let reach = -frame.eye.y / direction.y;
    let point = frame.eye.xz + direction.xz * reach;
    let lines = max(0.4 * grid(point, 1), max(0.7 * grid(point, 10), grid(point, 100)));
    let beyond = select(vec3f(0.17, 0.19, 0.23), vec3f(0.27, 0.42, 0.65), direction.y > 0);
    let sky = mix(beyond, vec3f(0.5, 0.58, 0.68), exp(-9 * abs(direction.y)));
    let color = select(sky, sky + 0.14 * lines, reach > 0 && reach < 1e6);
    return vec4f(mix(color, frame.background.rgb, frame.background.w), 1);
}

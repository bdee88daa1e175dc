// What every shader of a frame reads. It is joined with lighting, mesh and sky into one module.

struct Light {
    position: vec3f,
    range: f32,
    // The way that it shines.
    direction: vec3f,
    casts_shadows: u32,
    // Linear, and multiplied by the intensity.
    color: vec3f,
    is_directional: u32,
    // Its strength is cone.x times the cosine of the angle from its direction, plus cone.y.
    cone: vec2f,
}

struct Frame {
    view_projection: mat4x4f,
    sun_projection: mat4x4f,
    // The line of sight through clip point (x, y) heads along forward + x * right + y * up.
    eye: vec4f,
    forward: vec4f,
    right: vec4f,
    up: vec4f,
    // A plain sRGB background, or the sky and grid if w is 0.
    background: vec4f,
    // The side of a texel of the shadow map, in metres.
    shadow_texel: f32,
    light_count: u32,
    lights: array<Light, 64>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

fn to_linear(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

fn to_srgb(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}

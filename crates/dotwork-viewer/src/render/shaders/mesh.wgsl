// Instanced meshes: where their vertices go, and what colour their surfaces have.

struct Surface {
    // The surface's own material, which counts only with OWN_MATERIAL. Colours are in sRGB.
    color: vec4f,
    emission: vec3f,
    // This multiplies the emission of either material.
    emission_intensity: f32,
    tiling: vec2f,
    offset: vec2f,
    metallic: f32,
    smoothness: f32,
    cutoff: f32,
    flags: u32,
}

const OWN_MATERIAL = 1u;
const COLOR_TEXTURE = 2u;
const NORMAL_TEXTURE = 4u;
const EMISSION_TEXTURE = 8u;
const TEXTURE_OPACITY = 16u;
const UNLIT = 32u;
const VERTEX_COLORS = 64u;

@group(1) @binding(0) var<uniform> surface: Surface;
@group(1) @binding(1) var surface_sampler: sampler;
@group(1) @binding(2) var color_texture: texture_2d<f32>;
@group(1) @binding(3) var normal_texture: texture_2d<f32>;
@group(1) @binding(4) var emission_texture: texture_2d<f32>;
// The joints of each of the chunk's rows, one row after another.
@group(2) @binding(0) var<storage> joints: array<mat4x4f>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) joints: vec4u,
    @location(5) weights: vec4f,
}

struct Instance {
    @builtin(instance_index) row: u32,
    @location(6) x_axis: vec4f,
    @location(7) y_axis: vec4f,
    @location(8) z_axis: vec4f,
    @location(9) origin: vec4f,
    @location(10) color: vec4f,
    @location(11) emission: vec4f,
    // Metallic and smoothness.
    @location(12) finish: vec4f,
    @location(13) joint_count: u32,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) emission: vec3f,
    @location(5) @interpolate(flat) finish: vec2f,
}

const IDENTITY = mat4x4f(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);

fn has(flag: u32) -> bool {
    return (surface.flags & flag) != 0;
}

fn joint(number: u32, instance: Instance) -> mat4x4f {
    if number < instance.joint_count {
        return joints[instance.row * instance.joint_count + number];
    }
    return IDENTITY;
}

fn to_world(vertex: Vertex, instance: Instance) -> mat4x4f {
    let entity = mat4x4f(instance.x_axis, instance.y_axis, instance.z_axis, instance.origin);
    let total = dot(vertex.weights, vec4f(1));
    if instance.joint_count == 0 || total == 0 {
        return entity;
    }
    let shares = vertex.weights / total;
    return entity * (joint(vertex.joints.x, instance) * shares.x
        + joint(vertex.joints.y, instance) * shares.y
        + joint(vertex.joints.z, instance) * shares.z
        + joint(vertex.joints.w, instance) * shares.w);
}

fn place(vertex: Vertex, instance: Instance, projection: mat4x4f) -> Fragment {
    let matrix = to_world(vertex, instance);
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    // The cofactors turn normals rightly under any scale, but flip them in a mirror.
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let handedness = select(1.0, -1.0, dot(x, cofactors[0]) < 0);
    let position = matrix * vec4f(vertex.position, 1);

    let is_own = has(OWN_MATERIAL);
    let color = select(instance.color, surface.color, is_own);
    let tint = select(vec4f(1), vertex.color, has(VERTEX_COLORS));
    return Fragment(
        projection * position,
        position.xyz,
        normalize(cofactors * vertex.normal) * handedness,
        vertex.uv * surface.tiling + surface.offset,
        vec4f(to_linear(color.rgb) * to_linear(tint.rgb), color.a * tint.a),
        to_linear(select(instance.emission.rgb, surface.emission, is_own)) * surface.emission_intensity,
        select(instance.finish.xy, vec2f(surface.metallic, surface.smoothness), is_own),
    );
}

@vertex
fn mesh_vertex(vertex: Vertex, instance: Instance) -> Fragment {
    return place(vertex, instance, frame.view_projection);
}

@vertex
fn shadow_vertex(vertex: Vertex, instance: Instance) -> Fragment {
    return place(vertex, instance, frame.sun_projection);
}

// UVs start at the bottom left, and a texture's rows at the top.
fn look_up(picture: texture_2d<f32>, uv: vec2f) -> vec4f {
    return textureSample(picture, surface_sampler, vec2f(uv.x, 1 - uv.y));
}

// The linear colour and the opacity, before any light falls on it.
fn base_color(fragment: Fragment) -> vec4f {
    if !has(COLOR_TEXTURE) {
        return fragment.color;
    }
    let texel = look_up(color_texture, fragment.uv);
    return fragment.color * vec4f(texel.rgb, select(1.0, texel.a, has(TEXTURE_OPACITY)));
}

// The part of `way` that lies in the surface, at unit length, or zero if there is none.
fn along_surface(way: vec3f, normal: vec3f) -> vec3f {
    let level = way - normal * dot(way, normal);
    return level * inverseSqrt(max(dot(level, level), 1e-36));
}

// Meshes have no tangents, so the ways in which U and V grow come from the neighbouring pixels.
fn bend_normal(fragment: Fragment, normal: vec3f) -> vec3f {
    let right = dpdx(fragment.position);
    let down = dpdy(fragment.position);
    let uv_right = dpdx(fragment.uv);
    let uv_down = dpdy(fragment.uv);
    let turn = sign(uv_right.x * uv_down.y - uv_right.y * uv_down.x);
    let along_u = along_surface((right * uv_down.y - down * uv_right.y) * turn, normal);
    let along_v = along_surface((down * uv_right.x - right * uv_down.x) * turn, normal);
    let bent = look_up(normal_texture, fragment.uv).xyz * 2 - 1;
    return normalize(along_u * bent.x + along_v * bent.y + normal * max(bent.z, 0.01));
}

// The sRGB colour in which a fragment shows.
fn shade(fragment: Fragment, color: vec3f, is_front: bool) -> vec3f {
    var emission = fragment.emission;
    if has(EMISSION_TEXTURE) {
        emission *= look_up(emission_texture, fragment.uv).rgb;
    }
    if has(UNLIT) {
        return to_srgb(saturate(color + emission));
    }
    let mesh_normal = normalize(fragment.normal);
    var normal = mesh_normal;
    if has(NORMAL_TEXTURE) {
        normal = bend_normal(fragment, mesh_normal);
    }
    let side = select(-1.0, 1.0, is_front);
    let finish = fragment.finish;
    let point = Point(fragment.position, mesh_normal * side, normal * side, color, finish.x, finish.y);
    return to_srgb(saturate(illuminate(point) + emission));
}

@fragment
fn opaque_fragment(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    return vec4f(shade(fragment, base_color(fragment).rgb, is_front), 1);
}

@fragment
fn transparent_fragment(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = base_color(fragment);
    return vec4f(shade(fragment, color.rgb, is_front), saturate(color.a));
}

@fragment
fn cutout_fragment(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = base_color(fragment);
    // Shading comes first, since it looks at the neighbouring pixels, and those may be discarded.
    let shaded = shade(fragment, color.rgb, is_front);
    if color.a < surface.cutoff {
        discard;
    }
    return vec4f(shaded, 1);
}

@fragment
fn cutout_shadow_fragment(fragment: Fragment) {
    if base_color(fragment).a < surface.cutoff {
        discard;
    }
}

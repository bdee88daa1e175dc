// How the lights fall on one point of a surface.

@group(3) @binding(0) var shadow_map: texture_depth_2d;
@group(3) @binding(1) var shadow_sampler: sampler_comparison;

struct Point {
    position: vec3f,
    // The normal of the mesh, and that normal as a normal texture bends it.
    mesh_normal: vec3f,
    normal: vec3f,
    color: vec3f,
    metallic: f32,
    smoothness: f32,
}

// How much of the light that casts shadows reaches a point.
fn sunshine(point: Point) -> f32 {
    // A step off the surface keeps it from shading itself.
    let lifted = point.position + point.mesh_normal * frame.shadow_texel * 2.5;
    let clip = frame.sun_projection * vec4f(lifted, 1);
    let edge = max(abs(clip.x), abs(clip.y));
    if edge > 1 || clip.z > 1 {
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

// What a point sends to the eye of one light.
fn reflected(point: Point, light: Light, to_eye: vec3f) -> vec3f {
    var to_light = -light.direction;
    var strength = 1.0;
    if light.is_directional == 0 {
        // It falls with the square of the distance, and is eased to nothing at its range.
        let offset = light.position - point.position;
        let squared_distance = max(dot(offset, offset), 1e-4);
        let squared_share = squared_distance / (light.range * light.range);
        to_light = offset * inverseSqrt(squared_distance);
        let in_cone = saturate(dot(-to_light, light.direction) * light.cone.x + light.cone.y);
        let fade = saturate(1 - squared_share * squared_share) * in_cone;
        strength = fade * fade / squared_distance;
    }
    if light.casts_shadows != 0 {
        strength *= sunshine(point);
    }
    let sharpness = exp2(2 + 8 * point.smoothness);
    let highlight = pow(max(dot(point.normal, normalize(to_eye + to_light)), 1e-6), sharpness);
    let gloss = mix(vec3f(0.04), point.color, point.metallic) * highlight * (sharpness + 8) / 16;
    let matt = point.color * (1 - 0.6 * point.metallic);
    return (matt + gloss) * light.color * strength * max(dot(point.normal, to_light), 0);
}

fn illuminate(point: Point) -> vec3f {
    let to_eye = normalize(frame.eye.xyz - point.position);
    let sky = mix(vec3f(0.11, 0.1, 0.09), vec3f(0.21, 0.24, 0.3), point.normal.y * 0.5 + 0.5);
    // A little light from the eye keeps shapes readable on the side away from the lights.
    let fill = 0.1 * max(dot(point.normal, to_eye), 0);
    var total = point.color * (sky + fill);
    for (var index = 0u; index < frame.light_count; index++) {
        total += reflected(point, frame.lights[index], to_eye);
    }
    return total;
}

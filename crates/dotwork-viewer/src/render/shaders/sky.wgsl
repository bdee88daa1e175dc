// What lies behind everything: a sky over a grid, or a camera's plain background.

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

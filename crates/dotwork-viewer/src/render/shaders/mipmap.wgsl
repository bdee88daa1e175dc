// Draws a texture at half its size. Unlike the other files here, it is a module of its own.

@group(0) @binding(0) var larger: texture_2d<f32>;
@group(0) @binding(1) var blending: sampler;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

// One triangle that covers the whole target.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> Corner {
    let place = vec2f(f32(corner >> 1), f32(corner & 1)) * 2;
    return Corner(vec4f(place.x * 2 - 1, 1 - place.y * 2, 0, 1), place);
}

// Each pixel's middle lies where four of the larger texture's meet, so one sample is their mean.
@fragment
fn shrink(corner: Corner) -> @location(0) vec4f {
    return textureSample(larger, blending, corner.place);
}

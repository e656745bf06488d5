// The start of every shader. Places are relative to the eye.

// struct pass in programs.h.
layout(std140, row_major) uniform Pass {
    mat4 projection;
    mat4 rays;        // from a place on the screen to a direction
    mat4 to_sunlight; // across the sun's rays in x and y, and along them in z
    vec4 cascades[4]; // each a cube in that space: its centre, and half its side
    vec3 eye_fraction;
    float reach_m;
    vec3 eye_wrapped; // the eye's place in the world, modulo 1,024 m
    float time_s;
    vec3 to_sun;
    float near_m;
    float shadow_texels;
};

// What changes from draw to draw: struct surface_uniforms in surfaces.c, or struct ink in lines.c.
uniform vec3 offset;
uniform vec4 paint[6];
#define BASE_COLOR paint[0]
#define EMISSIVE paint[1].rgb
#define ALPHA_CUTOFF paint[1].w
#define METALLIC paint[2].x
#define ROUGHNESS paint[2].y
#define OCCLUSION_STRENGTH paint[2].z
#define SPECULAR paint[2].w
#define GLASS_TINT paint[3].rgb
#define LEAF paint[3].w
#define OVERLAY paint[4]
#define COVERAGE paint[5].x
#define ALBEDO_LEVEL paint[5].y

const vec3 ZENITH = vec3(0.08, 0.24, 0.72);
const vec3 HORIZON = vec3(0.58, 0.78, 1.12);

// A zero vector stays zero.
vec3 unit(vec3 v)
{
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

// Warmer as it sinks.
vec3 sunlight()
{
    return 3.1 * exp(-vec3(0.045, 0.115, 0.25) / (to_sun.y + 0.06));
}

vec3 sky(vec3 direction)
{
    float low = exp(-5.0 * max(direction.y, 0.0));
    float toward = max(0.5 + 0.5 * dot(direction, to_sun), 0.0);
    float glow = toward * toward * toward;
    return mix(ZENITH, HORIZON, low) + sunlight() * glow * (0.02 + 0.16 * low + 0.12 * pow(toward, 48.0));
}

// How much of a place is lost in the air. At the view's reach it is all, so nothing is seen to come or go there.
float fog(vec3 place)
{
    float distance_m = length(place);
    float haze = 1.0 - exp(-distance_m / max(17000.0, reach_m));
    return mix(haze, 1.0, smoothstep(0.7 * reach_m, reach_m, distance_m));
}

// A film-like curve from light to the display's linear 0 to 1: a slight toe, and a long shoulder.
vec3 tone(vec3 light)
{
    return 1.0 - exp(-1.3 * pow(clamp(light, 0.0, 1e3), vec3(1.15)));
}

float hash(ivec2 cell)
{
    uint bits = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
    bits = (bits ^ bits >> 15) * 0xC2B2AE3Du;
    return float(bits >> 8) / 16777216.0;
}

// Smooth, from 0 to 1. It repeats every 256.
float noise(vec2 at)
{
    ivec2 low = ivec2(floor(at)) & 255, high = low + 1 & 255;
    vec2 t = smoothstep(0.0, 1.0, fract(at));
    return mix(mix(hash(low), hash(ivec2(high.x, low.y)), t.x), mix(hash(ivec2(low.x, high.y)), hash(high), t.x), t.y);
}

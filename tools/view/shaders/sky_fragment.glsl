in vec2 screen;
out vec4 shown;

float billows(vec2 at)
{
    float sum = 0.0;
    for (float weight = 0.5; weight > 0.02; weight *= 0.5) {
        sum += weight * noise(at);
        at = mat2(1.7, 1.1, -1.1, 1.7) * at + 17.0;
    }
    return sum;
}

// Clouds thin out toward the horizon, where the sky has to be the fog's colour.
vec3 with_clouds(vec3 light, vec3 direction)
{
    vec2 at = 1.7 * direction.xz / (max(direction.y, 0.0) + 0.16) + vec2(40.0, 7.0);
    float thickness = billows(at), sunward = billows(at + 0.14 * to_sun.xz);
    float lit = clamp(0.62 + 5.0 * (thickness - sunward) - 1.6 * max(thickness - 0.6, 0.0), 0.0, 1.0);
    vec3 cloud = vec3(0.56, 0.68, 0.95) + sunlight() * 0.7 * lit;
    return mix(light, cloud, smoothstep(0.52, 0.72, thickness) * smoothstep(0.03, 0.22, direction.y));
}

void main()
{
    vec3 direction = normalize((rays * vec4(screen, 1.0, 0.0)).xyz);
    vec3 disc = 12.0 * sunlight() * smoothstep(0.9997, 0.9999, dot(direction, to_sun));
    shown = vec4(tone(with_clouds(sky(direction) + disc, direction)), 1.0);
}

// glTF's metallic-roughness material, under a sun and a sky.
uniform sampler2D albedo_map, emissive_map, normal_map, orm_map;
uniform sampler2DArrayShadow shadow_maps;

in vec3 place;
in vec2 uv;
centroid in vec4 color;

vec4 base_color()
{
    vec4 base = color;
#if ALBEDO_MAP
    base *= texture(albedo_map, uv);
#endif
#if CUTOUT && ALBEDO_MAP
    // Scatter may ask for its foliage to fill out with distance. Its mips count from the whole image's.
    vec2 size = vec2(textureSize(albedo_map, 0));
    float mip = log2(max(1.0, max(length(dFdx(uv) * size), length(dFdy(uv) * size))));
    base.a *= 1.0 + COVERAGE * (ALBEDO_LEVEL + mip);
#endif
#if CUTOUT
    if (base.a < ALPHA_CUTOFF)
        discard;
#endif
    return base;
}

#if DEPTH_ONLY

void main()
{
    base_color();
}

#else

centroid in vec3 normal;
centroid in float sky_share;
#if NORMAL_MAP
in vec4 tangent;
#endif

layout(location = 0, index = 0) out vec4 added;
#if BLEND
layout(location = 0, index = 1) out vec4 passed; // the share of what lies behind that comes through
#endif

#if NORMAL_MAP
// Green is up in the picture, as in glTF. Blue is worked out, because BC5 does not store it.
vec3 mapped_normal(vec3 n)
{
    vec3 across = cross(dFdy(place), n), along = cross(n, dFdx(place));
    vec3 t = unit(across * dFdx(uv.x) + along * dFdy(uv.x)), b = -unit(across * dFdx(uv.y) + along * dFdy(uv.y));
    if (dot(tangent.xyz, tangent.xyz) > 0.0) {
        t = unit(tangent.xyz);
        b = cross(n, t) * tangent.w;
    }
    vec2 tilt = texture(normal_map, uv).xy * 2.0 - 1.0;
    return unit(t * tilt.x + b * tilt.y + n * sqrt(max(0.0, 1.0 - dot(tilt, tilt))));
}
#endif

// Each size of ripple dies away before it is smaller than a pixel.
vec3 ripples()
{
    vec2 at = place.xz + eye_wrapped.xz, slope = vec2(0.0);
    float pixel_m = length(fwidth(place.xz));
    for (float per_m = 0.25; per_m < 5.0; per_m *= 4.0) {
        vec2 wave = vec2(noise(at * per_m + 0.5 * time_s), noise(at.yx * per_m + 91.5 - 0.25 * time_s)) - 0.5;
        slope += wave * smoothstep(1.5, 0.0, pixel_m * per_m);
    }
    return 0.12 * vec3(slope.x, 0.0, slope.y);
}

vec3 shading_normal(vec3 face)
{
    vec3 n = dot(normal, normal) > 1e-8 ? normalize(gl_FrontFacing ? normal : -normal) : face;
#if NORMAL_MAP
    n = mapped_normal(n);
#endif
#if WATER
    n += ripples();
#endif
    return unit(mix(n, vec3(0.0, 1.0, 0.0), LEAF));
}

// From 0 in shadow to 1 in the sun.
float sunniness(vec3 face)
{
#if SHADOWS
    vec3 at = (to_sunlight * vec4(place, 0.0)).xyz;
    vec4 cube = cascades[3];
    float index = 3.0;
    for (int i = 2; i >= 0; i--) {
        if (all(lessThan(abs(at - cascades[i].xyz), vec3(0.97 * cascades[i].w)))) {
            cube = cascades[i];
            index = float(i);
        }
    }
    // Stepping off the surface by about the filter's width keeps it from shadowing itself.
    vec3 out_of_face = (to_sunlight * vec4(face, 0.0)).xyz;
    float texel = 1.0 / shadow_texels;
    vec3 inside = (at - cube.xyz) / cube.w + out_of_face * (out_of_face.z > 0.0 ? -3.5 : 3.5) * texel;
    vec3 map = 0.5 + 0.5 * inside;
    float lit = 0.0;
    for (int tap = 0; tap < 4; tap++)
        lit += texture(shadow_maps, vec4(map.xy + (vec2(tap & 1, tap >> 1) - 0.5) * texel, index, map.z));
    vec3 edge = abs(inside);
    return mix(0.25 * lit, 1.0, index == 3.0 ? smoothstep(0.85, 1.0, max(edge.x, max(edge.y, edge.z))) : 0.0);
#else
    return 1.0;
#endif
}

// Blue from the sky above, and the sun's colour from the ground below.
vec3 ambient(vec3 n)
{
    vec3 bounced = sunlight() * vec3(0.085, 0.08, 0.065) * (0.5 + to_sun.y);
    return mix(bounced, vec3(0.29, 0.38, 0.55), 0.5 + 0.5 * n.y);
}

// The sun's glint on GGX microfacets, before Fresnel.
float glint(vec3 n, vec3 to_eye, float roughness)
{
    vec3 halfway = unit(to_eye + to_sun);
    float alpha2 = pow(roughness, 4.0), facing = max(dot(n, halfway), 0.0), grazing = dot(to_sun, halfway);
    float spread = facing * facing * (alpha2 - 1.0) + 1.0;
    return alpha2 / (4.0 * spread * spread * max(grazing * grazing, 0.1));
}

void main()
{
    vec3 to_eye = normalize(-place), face = unit(cross(dFdx(place), dFdy(place)));
    vec3 n = shading_normal(face);
    float roughness = ROUGHNESS, metal = METALLIC, open = sky_share;
#if ORM_MAP
    vec3 orm = texture(orm_map, uv).rgb;
    open *= mix(1.0, orm.r, OCCLUSION_STRENGTH);
    roughness *= orm.g;
    metal *= orm.b;
#endif
    roughness = max(roughness, 0.08);
    vec3 emitted = EMISSIVE;
#if EMISSIVE_MAP
    emitted *= texture(emissive_map, uv).rgb;
#endif
    vec4 base = base_color();
    vec3 albedo = mix(base.rgb, OVERLAY.rgb, OVERLAY.a);

    vec3 head_on = mix(vec3(0.04 * SPECULAR), albedo, metal);
    float edge_on = mix(SPECULAR, 1.0, metal) * (1.0 - roughness);
    vec3 mirrored = mix(head_on, max(head_on, edge_on), pow(1.0 - min(abs(dot(n, to_eye)), 1.0), 5.0));

    vec3 sun = sunlight() * max(dot(n, to_sun), 0.0) * sunniness(face);
    vec3 ray = reflect(-to_eye, n);
    vec3 surroundings = mix(ambient(ray), sky(ray), (1.0 - roughness) * smoothstep(-0.35, 0.0, ray.y));
    vec3 scattered = albedo * (1.0 - metal) * (1.0 - mirrored) * (sun + ambient(n) * open) + emitted;
    vec3 reflected = mirrored * surroundings * open + head_on * sun * glint(n, to_eye, roughness);

    added = vec4(tone(mix(scattered + reflected, sky(-to_eye), fog(place))), 1.0);
#if BLEND
    added.rgb *= base.a;
    passed = vec4((1.0 - base.a) * GLASS_TINT, 0.0);
#endif
#if OWN_DEPTH
    gl_FragDepth = near_m * gl_FragCoord.w;
#endif
}

#endif

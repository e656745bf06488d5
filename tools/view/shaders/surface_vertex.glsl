// The locations are those of geometry.c.
layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec2 in_uv;
layout(location = 3) in vec4 in_tangent;
layout(location = 4) in vec4 in_channel;
layout(location = 5) in vec3 in_color;
layout(location = 6) in vec3 in_emissive_color;
layout(location = 7) in float in_emissive;
layout(location = 8) in float in_specular;
layout(location = 9) in float in_roughness;
layout(location = 10) in float in_layer;
layout(location = 11) in vec4 instance_x;
layout(location = 12) in vec4 instance_y;
layout(location = 13) in vec4 instance_z;
layout(location = 14) in vec4 instance_u; // or, for anything but a copy, its tint
layout(location = 15) in vec4 instance_v;

// Centroids keep multisampling from reaching past a thin triangle's edge.
out vec3 place;
out vec2 uv;
centroid out vec4 color;
#if LAYERS
flat out float layer;
#endif
#if !DEPTH_ONLY
centroid out vec3 normal;
centroid out vec4 glow;   // w is 1 where it takes the colour, and so the albedo map too
centroid out vec3 finish; // specular, roughness, and how much of the sky it sees
#endif
#if NORMAL_MAP
out vec4 tangent;
#endif

void main()
{
    vec3 position = in_position, origin = offset, n = in_normal;
    vec4 t = in_tangent;
    uv = in_uv;
    // A file may keep a colour in its vertices, its material or both, so the two are never multiplied.
    color = vec4(all(greaterThan(in_color, vec3(0.999))) ? in_color * COLOR : in_color, in_channel.z);

#if INSTANCED
    mat3 m = transpose(mat3(instance_x.xyz, instance_y.xyz, instance_z.xyz));
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float handedness = dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    position = m * position;
    origin += vec3(instance_x.w, instance_y.w, instance_z.w);
    n = handedness * (cofactors * n);
    t = vec4(m * t.xyz, handedness * t.w);
#if COPIES
    vec2 stretch = vec2(length(instance_u.xyz * unit(in_tangent.xyz)),
                        length(instance_v.xyz * unit(cross(in_normal, in_tangent.xyz))));
    uv = uv * stretch + vec2(instance_u.w, instance_v.w);
#else
    color.rgb *= instance_u.x;
#endif
#endif

    place = (position + origin) - eye_fraction;
    gl_Position = projection * vec4(place, 1.0);
#if LAYERS
    layer = in_layer;
#endif
#if !DEPTH_ONLY
    normal = unit(n);
    glow = in_emissive_color.r < 0.0 ? vec4(color.rgb, 1.0) : vec4(in_emissive_color, 0.0);
    glow.rgb *= in_emissive > 0.0 ? in_emissive : EMISSIVE;
    finish = vec3(in_specular, in_roughness, in_channel.y);
#endif
#if NORMAL_MAP
    tangent = vec4(unit(t.xyz), t.w);
#endif
}

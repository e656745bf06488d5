// The locations are those of geometry.c.
layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec2 in_uv;
layout(location = 3) in vec4 in_tangent;
layout(location = 4) in vec4 in_color;
layout(location = 5) in vec4 in_channel;
layout(location = 6) in mat4x3 in_matrix;
layout(location = 10) in float in_tint;

// Centroids keep multisampling from reaching past a thin triangle's edge.
out vec3 place;
out vec2 uv;
centroid out vec4 color;
#if !DEPTH_ONLY
centroid out vec3 normal;
centroid out float sky_share;
#endif
#if NORMAL_MAP
out vec4 tangent;
#endif

void main()
{
    vec3 position = in_position, origin = offset, n = in_normal;
    vec4 t = in_tangent;
    uv = in_uv;
    color = BASE_COLOR * in_color;

#if INSTANCED
    // The cofactors are the inverse transpose, but for a factor of the determinant.
    mat3 m = mat3(in_matrix);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float handedness = dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    position = m * position;
    origin += in_matrix[3];
    n = handedness * (cofactors * n);
    t = vec4(m * t.xyz, handedness * t.w);
    color.rgb *= in_tint;
#endif

    place = (position + origin) - eye_fraction;
    gl_Position = projection * vec4(place, 1.0);
#if !DEPTH_ONLY
    normal = unit(n);
    sky_share = in_channel.y;
#endif
#if NORMAL_MAP
    tangent = vec4(unit(t.xyz), sign(t.w));
#endif
}

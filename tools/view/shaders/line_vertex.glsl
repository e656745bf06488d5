layout(location = 0) in vec3 in_position;

#define SCALE paint[1].xyz

void main()
{
    // Moving it toward the eye leaves it where it is on the screen, and in front of the surface that it lies on.
    gl_Position = projection * vec4(0.985 * (in_position * SCALE + offset - eye_fraction), 1.0);
}

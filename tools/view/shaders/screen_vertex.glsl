// One triangle that covers the viewport, as far away as can be.
out vec2 screen; // from -1 to 1

void main()
{
    screen = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    gl_Position = vec4(screen, OWN_DEPTH == 1 ? -1.0 : 0.0, 1.0);
}

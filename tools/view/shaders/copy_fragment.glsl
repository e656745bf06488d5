uniform sampler2D albedo_map;

in vec2 screen;
out vec4 copied;

void main()
{
    copied = texture(albedo_map, 0.5 + 0.5 * screen);
}

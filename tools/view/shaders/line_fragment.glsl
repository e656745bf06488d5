out vec4 shown;

void main()
{
    shown = vec4(BASE_COLOR);
#if OWN_DEPTH
    gl_FragDepth = near_m * gl_FragCoord.w;
#endif
}

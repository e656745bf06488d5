#include "headless.h"

static bool open_on(struct headless *headless, EGLenum platform, void *device)
{
    static const EGLint config_wanted[] = {EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
    static const EGLint context_wanted[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    *headless = (struct headless){.display = eglGetPlatformDisplayEXT(platform, device, NULL)};
    if (!eglInitialize(headless->display, NULL, NULL))
        return false;
    EGLConfig config;
    EGLint count;
    if (eglBindAPI(EGL_OPENGL_API) && eglChooseConfig(headless->display, config_wanted, &config, 1, &count) && count)
        headless->context = eglCreateContext(headless->display, config, EGL_NO_CONTEXT, context_wanted);
    if (headless->context && eglMakeCurrent(headless->display, EGL_NO_SURFACE, EGL_NO_SURFACE, headless->context))
        return true;
    headless_close(headless);
    return false;
}

static bool has_extension(const char *name)
{
    return epoxy_has_egl() && epoxy_has_egl_extension(EGL_NO_DISPLAY, name);
}

bool headless_open(struct headless *headless)
{
    if (has_extension("EGL_MESA_platform_surfaceless") && open_on(headless, EGL_PLATFORM_SURFACELESS_MESA, NULL))
        return true;
    /* Some drivers other than Mesa's offer a device instead. */
    EGLDeviceEXT device;
    EGLint count;
    if (has_extension("EGL_EXT_platform_device") && eglQueryDevicesEXT(1, &device, &count) && count &&
        open_on(headless, EGL_PLATFORM_DEVICE_EXT, device))
        return true;
    complain("EGL offers no OpenGL 3.3 without a display: install Mesa (libegl-mesa0 and libgl1-mesa-dri on Debian)");
    return false;
}

void headless_close(struct headless *headless)
{
    eglMakeCurrent(headless->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (headless->context)
        eglDestroyContext(headless->display, headless->context);
    eglTerminate(headless->display);
    eglReleaseThread();
}

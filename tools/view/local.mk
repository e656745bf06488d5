VIEWER_SHADERS = \
	%D%/shaders/common.glsl \
	%D%/shaders/copy_fragment.glsl \
	%D%/shaders/line_fragment.glsl %D%/shaders/line_vertex.glsl \
	%D%/shaders/screen_vertex.glsl \
	%D%/shaders/sky_fragment.glsl \
	%D%/shaders/surface_fragment.glsl %D%/shaders/surface_vertex.glsl
EXTRA_DIST += $(VIEWER_SHADERS)
CLEANFILES += %D%/shaders.inc

if HAVE_VIEWER
bin_PROGRAMS += worldcache-view
BUILT_SOURCES += %D%/shaders.inc
endif

worldcache_view_SOURCES = \
	%D%/builder.c %D%/builder.h \
	%D%/camera.c %D%/camera.h \
	%D%/common.c %D%/common.h \
	%D%/figures.c %D%/figures.h \
	%D%/geometry.c %D%/geometry.h \
	%D%/headless.c %D%/headless.h \
	%D%/id_cache.c %D%/id_cache.h \
	%D%/input.c %D%/input.h \
	%D%/lines.c %D%/lines.h \
	%D%/main.c \
	%D%/options.c %D%/options.h \
	%D%/palette.c %D%/palette.h \
	%D%/player.c %D%/player.h \
	%D%/programs.c %D%/programs.h \
	%D%/renderer.c %D%/renderer.h \
	%D%/scene.c %D%/scene.h \
	%D%/screenshot.c %D%/screenshot.h \
	%D%/settings.h \
	%D%/shadows.c %D%/shadows.h \
	%D%/start.c %D%/start.h \
	%D%/surfaces.c %D%/surfaces.h \
	%D%/target.c %D%/target.h \
	%D%/text.c %D%/text.h \
	%D%/texture.c %D%/texture.h \
	%D%/tiler.c %D%/tiler.h \
	%D%/viewer.c %D%/viewer.h \
	%D%/window.c %D%/window.h \
	%D%/wire.c %D%/wire.h
# Of worldcache's headers, it takes only the public one and base/vec3.h.
worldcache_view_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)/common $(VIEWER_CFLAGS) $(PNG_CFLAGS)
worldcache_view_LDADD = libworldcache.la $(VIEWER_LIBS) $(PNG_LIBS) -lm

# Each file NAME.glsl becomes the string NAME_glsl.
%D%/shaders.inc: $(VIEWER_SHADERS)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for file in $^; do \
		echo "static const char $$(basename "$$file" .glsl)_glsl[] =" && \
		sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' "$$file" && echo ';' || exit; \
	done >$@.new && mv $@.new $@
%D%/worldcache_view-programs.$(OBJEXT): %D%/shaders.inc

SCENARIO_TESTS += tests/scenario/test_viewer_land.py tests/scenario/test_viewer_pictures.py \
	tests/scenario/test_viewer_screenshots.py tests/scenario/test_viewer_window.py
EXTRA_DIST += tests/scenario/harness/display.py tests/scenario/harness/picture.py

include_HEADERS = include/worldcache.h
pkginclude_HEADERS = include/worldcache/client.h include/worldcache/view.h include/worldcache/frame.h \
	include/worldcache/image.h include/worldcache/collision.h include/worldcache/land.h include/worldcache/edit.h
noinst_HEADERS = include/private/blocks.h include/private/edits.h include/private/land.h include/private/protocol.h \
	include/private/view_page.h
pkgconfig_DATA = %D%/worldcache.pc

# worldcachectl links this directly, for the calls that the symbol map hides.
noinst_LTLIBRARIES = libclient.la
libclient_la_SOURCES = \
	%D%/address.c %D%/address.h \
	%D%/admin.h %D%/call.c \
	%D%/basics.c %D%/basics.h \
	%D%/channel.c %D%/channel.h \
	%D%/child.c %D%/child.h \
	%D%/client.h %D%/connection.c \
	%D%/frame.c %D%/frame.h \
	%D%/link.c %D%/probe.c %D%/progress.c %D%/take.c \
	%D%/view.c %D%/view.h
libclient_la_LIBADD = -lm

lib_LTLIBRARIES = libworldcache.la
libworldcache_la_SOURCES =
libworldcache_la_LIBADD = libclient.la
libworldcache_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:1 -Wl,--version-script=$(srcdir)/%D%/worldcache.map
EXTRA_libworldcache_la_DEPENDENCIES = %D%/worldcache.map
EXTRA_DIST += %D%/worldcache.map

bin_PROGRAMS += worldcachectl
worldcachectl_SOURCES = \
	%D%/arguments.c %D%/arguments.h \
	%D%/cache.c \
	%D%/commands.c %D%/commands.h \
	%D%/ctl.h %D%/main.c \
	%D%/export.c %D%/export.h %D%/export_glb.c %D%/export_obj.c %D%/export_triangles.c \
	%D%/metrics.c \
	%D%/numbers.c %D%/numbers.h \
	%D%/output.c %D%/output.h \
	%D%/refresh.c \
	%D%/reload.c \
	%D%/session.c %D%/session.h \
	%D%/status.c \
	%D%/wait.c
worldcachectl_LDADD = libclient.la $(DAEMON_LIBS)

bin_PROGRAMS += worldcachectl
worldcachectl_SOURCES = \
	%D%/admin.c \
	%D%/arguments.c %D%/arguments.h \
	%D%/assets.c %D%/assets.h \
	%D%/changes.c \
	%D%/commands.c %D%/commands.h \
	%D%/ctl.h %D%/main.c \
	%D%/dump.c %D%/dump.h %D%/dump_json.c \
	%D%/edit.c %D%/edit.h %D%/edit_land.c \
	%D%/export.c %D%/export.h %D%/export_cells.c %D%/export_spool.c %D%/export_tiles.c \
	%D%/export_drft.c %D%/export_glb.c %D%/export_obj.c \
	%D%/land.c %D%/land.h %D%/map.c %D%/scatter.c \
	%D%/markers.c \
	%D%/metrics.c \
	%D%/numbers.c %D%/numbers.h \
	%D%/objects.c \
	%D%/output.c %D%/output.h \
	%D%/raycast.c \
	%D%/save.c \
	%D%/session.c %D%/session.h \
	%D%/status.c \
	%D%/tiles.c %D%/tiles.h \
	%D%/wait.c \
	%D%/walk.c
worldcachectl_LDADD = libclient.la $(COMMON_LIBS)

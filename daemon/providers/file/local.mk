libdaemon_a_SOURCES += \
	%D%/box_bvh.c %D%/box_bvh.h \
	%D%/cell_ids.c %D%/cell_ids.h \
	%D%/chunk.c \
	%D%/collision.c \
	%D%/compact.c \
	%D%/copies.c \
	%D%/draw.c %D%/draw.h \
	%D%/expanded.c \
	%D%/extras.c \
	%D%/file.c %D%/file.h \
	%D%/hierarchy.c %D%/hierarchy.h \
	%D%/ids.c %D%/ids.h \
	%D%/images.c \
	%D%/levels.c \
	%D%/markers.c %D%/markers.h \
	%D%/model.c %D%/model.h \
	%D%/opener.c %D%/opener.h \
	%D%/pages.c %D%/pages.h \
	%D%/placed.c \
	%D%/placed_shapes.c %D%/placed_shapes.h \
	%D%/prefetch.c %D%/prefetch.h \
	%D%/prefix.c %D%/prefix.h \
	%D%/provider.c %D%/provider.h \
	%D%/reads_left.c %D%/reads_left.h \
	%D%/root.c %D%/root.h \
	%D%/source.c %D%/source.h \
	%D%/stored.c \
	%D%/succession.c %D%/succession.h \
	%D%/task.c %D%/task.h \
	%D%/texture_index.c %D%/texture_index.h

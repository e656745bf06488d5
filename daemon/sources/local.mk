libdaemon_a_SOURCES += \
	%D%/box_tree.c %D%/box_tree.h \
	%D%/census.c %D%/census.h \
	%D%/context.h \
	%D%/drft_chunk.c \
	%D%/drft_collision.c \
	%D%/drft_copies.c \
	%D%/drft_draw.c %D%/drft_draw.h \
	%D%/drft_expanded.c \
	%D%/drft_extras.c \
	%D%/drft_file.c %D%/drft_file.h \
	%D%/drft_gallery.c %D%/drft_gallery.h \
	%D%/drft_images.c \
	%D%/drft_levels.c \
	%D%/drft_model.c %D%/drft_model.h \
	%D%/drft_opener.c %D%/drft_opener.h \
	%D%/drft_placed.c \
	%D%/drft_prefix.c %D%/drft_prefix.h \
	%D%/drft_stored.c \
	%D%/drft_task.c %D%/drft_task.h \
	%D%/editor.c %D%/editor.h %D%/editor_commit.c %D%/editor_open.c \
	%D%/inputs.c %D%/inputs.h \
	%D%/land.c %D%/land.h \
	%D%/solid.h %D%/tiles.c %D%/tiles.h %D%/tiles_mirror.c %D%/tiles_mirror.h %D%/tiles_task.c \
	%D%/land_chunks.c %D%/land_images.c %D%/land_objects.c %D%/land_pack.c %D%/land_solids.c \
	%D%/land_edits.c %D%/land_edits.h \
	%D%/land_load.c %D%/land_load.h \
	%D%/land_models.c %D%/land_models.h \
	%D%/land_realm.c %D%/land_realm.h \
	%D%/land_source.c %D%/land_source.h \
	%D%/prefetch.c %D%/prefetch.h \
	%D%/spawn.c %D%/spawn.h \
	%D%/stocking.c %D%/stocking.h \
	%D%/world.c %D%/world.h \
	%D%/world_file.c %D%/world_file.h \
	%D%/worlds.c %D%/worlds.h

libdaemon_a_SOURCES += \
	%D%/answer.c %D%/answer.h \
	%D%/atlas.c %D%/atlas.h \
	%D%/boulder.c %D%/boulder.h \
	%D%/chunk.c %D%/chunk.h \
	%D%/chunk_mesh.c \
	%D%/crowd.c %D%/crowd.h \
	%D%/ground.c %D%/ground.h \
	%D%/growth.c %D%/growth.h \
	%D%/heightmap.c %D%/heightmap.h \
	%D%/import.c %D%/import.h \
	%D%/land.c %D%/land.h \
	%D%/library.c %D%/library.h \
	%D%/maths.c %D%/maths.h \
	%D%/model_file.c %D%/model_file.h \
	%D%/noise.c %D%/noise.h \
	%D%/noise_avx2.c \
	%D%/obstacles.c %D%/obstacles.h \
	%D%/palette.c %D%/palette.h \
	%D%/pattern.c %D%/pattern.h \
	%D%/props.c %D%/props.h \
	%D%/scatter.c %D%/scatter.h \
	%D%/sculpt.c %D%/sculpt.h \
	%D%/settings.c %D%/settings.h \
	%D%/shelter.c %D%/shelter.h \
	%D%/square.c %D%/square.h \
	%D%/tiles.c %D%/tiles.h \
	%D%/traits.c %D%/traits.h

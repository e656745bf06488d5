libdaemon_a_SOURCES += \
	include/private/collision.h %D%/aabb.h \
	%D%/bvh.c %D%/bvh.h \
	%D%/scene.c %D%/scene.h \
	%D%/shape.c %D%/shape.h %D%/shape_input.h \
	%D%/cell_bvh.c %D%/cell_bvh.h

libclient_la_SOURCES += \
	%D%/capsule.c %D%/search.h %D%/vec.h %D%/walk.c \
	%D%/element.c %D%/element.h \
	%D%/gap.c %D%/gap.h \
	%D%/ray.c %D%/ray.h \
	%D%/traverse.c %D%/traverse.h %D%/descend.h %D%/traverse_avx2.c %D%/traverse_scalar.c

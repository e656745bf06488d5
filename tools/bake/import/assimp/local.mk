libimport_a_SOURCES += \
	%D%/assimp.h %D%/reading.h %D%/open.c %D%/scene.c %D%/mesh.c %D%/material.c %D%/image.c

libimport_a_SOURCES += \
	%D%/gltf.h %D%/scene.c \
	%D%/document.c %D%/document.h %D%/open.c \
	%D%/buffer.c %D%/buffer.h \
	%D%/accessor.c %D%/accessor.h \
	%D%/draco.cpp %D%/draco.h \
	%D%/material.c %D%/material.h \
	%D%/mesh.c %D%/mesh.h

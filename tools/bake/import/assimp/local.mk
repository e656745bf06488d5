libimport_a_SOURCES += %D%/assimp.c %D%/assimp.h %D%/reading.h %D%/open.c %D%/fbx_nodes.c %D%/metadata.c %D%/mesh.c %D%/material.c

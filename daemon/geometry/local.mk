libdaemon_a_SOURCES += %D%/mesh_block.c %D%/mesh_block.h

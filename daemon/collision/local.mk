libdaemon_a_SOURCES += %D%/scene.h %D%/tree.h

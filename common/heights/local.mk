libcommon_a_SOURCES += %D%/heights.c %D%/heights.h

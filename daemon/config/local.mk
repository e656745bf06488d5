libdaemon_a_SOURCES += %D%/config.h %D%/setting.h

libcommon_a_SOURCES += \
	%D%/drftz.h %D%/index.c \
	%D%/codec.h %D%/encode.c %D%/expand.c \
	%D%/cut.c %D%/cut.h %D%/dictionary.c \
	%D%/layout.c %D%/layout.h \
	%D%/pack.c %D%/pack.h %D%/unpack.c \
	%D%/root.c %D%/root.h

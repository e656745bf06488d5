libcommon_a_SOURCES += \
	%D%/document.c \
	%D%/location.c \
	%D%/quantity.c %D%/quantity.h \
	%D%/setting.c %D%/setting.h \
	%D%/suggest.c %D%/suggest.h \
	%D%/syntax.c %D%/syntax.h \
	%D%/tree.c %D%/tree.h

UNIT_TESTS += tests/unit/test_setting
tests_unit_test_setting_SOURCES = tests/unit/test_setting.c
tests_unit_test_setting_LDADD = $(UNIT_LIBS)

libdaemon_a_SOURCES += \
	%D%/provider.c %D%/provider.h \
	%D%/source.c %D%/source.h

SCENARIO_TESTS += tests/scenario/test_objects.py
CONCURRENT_TESTS += tests/scenario/test_objects.py

libcommon_a_SOURCES += \
	%D%/attribute.h \
	%D%/bounds.c %D%/bounds.h \
	%D%/compact.c %D%/compact.h %D%/compact_assembly.c %D%/compact_assembly.h \
	%D%/expand.c %D%/expand.h \
	%D%/kernel.h %D%/kernel_scalar.c %D%/kernel_avx2.c %D%/kernel_neon.c \
	%D%/kernel_vector.h %D%/kernel_compact.h %D%/kernel_palette.h %D%/kernel_twins.h \
	%D%/hull.c %D%/hull.h \
	%D%/mesh_block.c %D%/mesh_block.h \
	%D%/pbr.c %D%/pbr.h \
	%D%/piece.c %D%/piece.h

UNIT_TESTS += tests/unit/test_expand
tests_unit_test_expand_SOURCES = tests/unit/test_expand.c
tests_unit_test_expand_LDADD = $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/test_compact.py
SCENARIO_TOOLS += tests/scenario/tools/compare_formats
tests_scenario_tools_compare_formats_SOURCES = tests/scenario/tools/compare_formats.c
tests_scenario_tools_compare_formats_LDADD = libclient.la $(DAEMON_LIBS)

BENCH_TOOLS += tests/bench/expand
BENCHES += tests/bench/expand
tests_bench_expand_SOURCES = tests/bench/expand.c
tests_bench_expand_LDADD = $(DAEMON_LIBS)

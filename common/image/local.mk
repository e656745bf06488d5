libcommon_a_SOURCES += \
	%D%/blocks.c %D%/blocks.h \
	%D%/chain.c %D%/chain.h \
	%D%/decode.c %D%/decode.h \
	%D%/mipmap.c %D%/mipmap.h

UNIT_TESTS += tests/unit/test_mipmap tests/unit/test_image
tests_unit_test_mipmap_SOURCES = tests/unit/test_mipmap.c
tests_unit_test_mipmap_LDADD = $(UNIT_LIBS)
tests_unit_test_image_SOURCES = tests/unit/test_image.c
tests_unit_test_image_LDADD = $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/test_decoded_images.py
CONCURRENT_TESTS += tests/scenario/test_decoded_images.py

FUZZERS += tests/fuzz/image
tests_fuzz_image_SOURCES = tests/fuzz/image.c
tests_fuzz_image_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_image_LDADD = $(COMMON_LIBS)

if HAVE_IMPORT
BENCHES += tests/bench/images.py
endif
EXTRA_DIST += tests/bench/images.py
BENCH_TOOLS += tests/bench/images
tests_bench_images_SOURCES = tests/bench/images.c tests/bench/client.h
tests_bench_images_LDADD = libclient.la

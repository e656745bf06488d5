# One Makefile builds everything. Each folder lists its own files in its local.mk.

ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)/daemon -I$(srcdir)/libclient -I$(srcdir)/tests \
	$(CURL_CFLAGS) $(URING_CFLAGS) $(ZSTD_CFLAGS) $(XXHASH_CFLAGS) $(YAML_CFLAGS) $(JANSSON_CFLAGS) $(PNG_CFLAGS) \
	$(SQLITE_CFLAGS) $(SYSTEMD_CFLAGS) $(CMOCKA_CFLAGS)
# Contraction is off so that every compiler and instruction set computes the same floats.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wwrite-strings -Wno-missing-field-initializers $(WERROR_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = bootstrap libclient/examples/demo.sh docs
CLEANFILES = $(EXTRA_PROGRAMS)
BUILT_SOURCES =
TESTS =
INSTALL_DATA_HOOKS =
UNINSTALL_HOOKS =

# Every folder of daemon/ adds to this archive, and each program takes from it only what it uses.
noinst_LIBRARIES = libdaemon.a
libdaemon_a_SOURCES =
DAEMON_LIBS = libdaemon.a $(CURL_LIBS) $(URING_LIBS) $(ZSTD_LIBS) $(XXHASH_LIBS) $(YAML_LIBS) $(JANSSON_LIBS) \
	$(PNG_LIBS) $(SQLITE_LIBS) $(SYSTEMD_LIBS) -lm

# Tests and benchmarks, by kind: tests/local.mk builds and runs what the folders add to these.
UNIT_TESTS =
UNIT_LIBS = $(DAEMON_LIBS) $(CMOCKA_LIBS)
SCENARIO_TESTS =
SCENARIO_TOOLS =
CONCURRENT_TESTS =
BENCH_TOOLS =
BENCHES =
FUZZERS =

include daemon/base/local.mk
include daemon/config/local.mk
include daemon/drft/local.mk
include daemon/geometry/local.mk
include daemon/collision/local.mk
include daemon/fetch/local.mk
include daemon/store/local.mk
include daemon/land/local.mk
include daemon/save/local.mk
include daemon/tiles/local.mk
include daemon/arena/local.mk
include daemon/stream/local.mk
include daemon/sources/local.mk
include daemon/server/local.mk
include daemon/commands/local.mk
include daemon/bake/local.mk
include daemon/local.mk
include libclient/local.mk
include libclient/abi.mk
include libclient/archive.mk
include libclient/query/local.mk
include libclient/land/local.mk
include libclient/edit/local.mk
include libclient/ctl/local.mk
include libclient/view/local.mk
include libclient/examples/local.mk
include conf/local.mk
include debian/local.mk
include docs/local.mk
include systemd/local.mk
include tests/scenario/local.mk
include tests/local.mk

install-data-local: $(INSTALL_DATA_HOOKS)
uninstall-local: $(UNINSTALL_HOOKS)
.PHONY: $(INSTALL_DATA_HOOKS) $(UNINSTALL_HOOKS)

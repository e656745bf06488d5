# One Makefile builds everything. Each folder lists its own files in its local.mk.

ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)/common -I$(srcdir)/daemon -I$(srcdir)/libclient \
	-I$(srcdir)/tools -I$(srcdir)/tests \
	$(CURL_CFLAGS) $(URING_CFLAGS) $(ZSTD_CFLAGS) $(XXHASH_CFLAGS) $(YAML_CFLAGS) $(JANSSON_CFLAGS) $(PNG_CFLAGS) \
	$(IMAGE_CFLAGS) $(NATS_CFLAGS) $(NETTLE_CFLAGS) $(SQLITE_CFLAGS) $(SYSTEMD_CFLAGS) $(CMOCKA_CFLAGS)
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

# Every folder of common/ and daemon/ adds to one of these archives, and each program takes only what it uses.
noinst_LIBRARIES = libcommon.a libdaemon.a
libcommon_a_SOURCES =
libdaemon_a_SOURCES =
COMMON_LIBS = libcommon.a $(ZSTD_LIBS) $(XXHASH_LIBS) $(NETTLE_LIBS) $(YAML_LIBS) $(JANSSON_LIBS) $(PNG_LIBS) \
	$(IMAGE_LIBS) $(CURL_LIBS) -lm
DAEMON_LIBS = libdaemon.a $(COMMON_LIBS) $(URING_LIBS) $(SQLITE_LIBS) $(NATS_LIBS) $(SYSTEMD_LIBS)

# Tests and benchmarks, by kind: tests/local.mk builds and runs what the folders add to these.
UNIT_TESTS =
UNIT_LIBS = $(DAEMON_LIBS) $(CMOCKA_LIBS)
SCENARIO_TESTS =
SCENARIO_TOOLS =
CONCURRENT_TESTS =
BENCH_TOOLS =
BENCHES =
FUZZERS =

include common/base/local.mk
include common/settings/local.mk
include common/drft/local.mk
include common/drftz/local.mk
include common/geometry/local.mk
include common/tiles/local.mk
include common/heights/local.mk
include common/image/local.mk
include daemon/config/local.mk
include daemon/collision/local.mk
include daemon/fetch/local.mk
include daemon/store/local.mk
include daemon/land/local.mk
include daemon/save/local.mk
include daemon/arena/local.mk
include daemon/stream/local.mk
include daemon/editing/local.mk
include daemon/replication/local.mk
include daemon/providers/local.mk
include daemon/providers/file/local.mk
include daemon/providers/land/local.mk
include daemon/providers/objects/local.mk
include daemon/providers/tiles/local.mk
include daemon/world/local.mk
include daemon/server/local.mk
include daemon/commands/local.mk
include daemon/local.mk
include libclient/local.mk
include libclient/abi.mk
include libclient/archive.mk
include libclient/cmake/local.mk
include libclient/bundle/local.mk
include libclient/python/local.mk
include libclient/query/local.mk
include libclient/land/local.mk
include libclient/edit/local.mk
include libclient/changes/local.mk
include libclient/examples/local.mk
include tools/bake/local.mk
include tools/ctl/local.mk
include tools/view/local.mk
include conf/local.mk
include debian/local.mk
include docs/local.mk
include systemd/local.mk
include tests/scenario/local.mk
include tests/local.mk

install-data-local: $(INSTALL_DATA_HOOKS)
uninstall-local: $(UNINSTALL_HOOKS)
.PHONY: $(INSTALL_DATA_HOOKS) $(UNINSTALL_HOOKS)

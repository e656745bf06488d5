AC_PREREQ([2.69])
AC_INIT([worldcache], [0.2.0])
AC_CONFIG_SRCDIR([include/worldcache.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
# One file is C++, for Draco. Sanitizers need both languages from one compiler.
AS_CASE([$CXX:$CC], [:*clang*], [CXX=$(echo "$CC" | sed 's/\(.*\)clang/\1clang++/')])
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
# libclient/archive.mk makes the static archive, in place of libtool.
enable_static=no
LT_INIT([disable-static])
AC_SUBST([LT_OBJDIR], [$lt_cv_objdir])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AC_PATH_PROG([PYTHON], [python3])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_C_BIGENDIAN([AC_MSG_ERROR([worldcache reads little-endian files in place, and needs a little-endian machine])])

PKG_CHECK_MODULES([CURL], [libcurl >= 7.68])
PKG_CHECK_MODULES([URING], [liburing])
PKG_CHECK_MODULES([ZSTD], [libzstd])
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8])
PKG_CHECK_MODULES([NETTLE], [nettle >= 3.4])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.12])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31])
PKG_CHECK_MODULES([PNG], [libpng >= 1.6])
PKG_CHECK_MODULES([IMAGE], [libjpeg libwebp stb])

WC_OPTIONAL([nats], [replication over NATS JetStream], [libnats],
    [PKG_CHECK_MODULES([NATS], [libnats >= 3.4], [found=yes], [found=no])])

WC_OPTIONAL([systemd], [socket activation, readiness and the units], [libsystemd],
    [PKG_CHECK_MODULES([SYSTEMD], [libsystemd], [found=yes], [found=no])])

WC_OPTIONAL([viewer], [worldcache-view], [SDL2, libepoxy and EGL],
    [PKG_CHECK_MODULES([VIEWER], [sdl2 epoxy egl], [found=yes], [found=no])])

WC_OPTIONAL([import], [worldcache-bake import], [Assimp, Draco and meshoptimizer],
    [PKG_CHECK_MODULES([ASSIMP], [assimp >= 5.2 draco], [found=yes], [found=no])
     AC_CHECK_LIB([meshoptimizer], [meshopt_simplify], [:], [found=no])
     AC_CHECK_DECL([meshopt_SimplifyLockBorder], [], [found=no], [#include <meshoptimizer.h>])])

WC_OPTIONAL([heights], [worldcache-bake heights], [libtiff],
    [PKG_CHECK_MODULES([TIFF], [libtiff-4 >= 4.1], [found=yes], [found=no])])

WC_OPTIONAL([man], [the man pages], [Python 3.9, and a machine that can run the programs],
    [AS_IF([test "$cross_compiling" = no && "$PYTHON" -c '"".removeprefix' 2>/dev/null], [found=yes])])

WC_OPTIONAL([tests], [the tests], [cmocka and Python 3],
    [PKG_CHECK_MODULES([CMOCKA], [cmocka], [found=yes], [found=no])
     AS_IF([test -z "$PYTHON"], [found=no])])

WC_OPTIONAL([embree], [the benchmark against Embree], [Embree 3 or 4],
    [found=no
     for version in 4 3; do
         AC_CHECK_LIB([embree$version], [rtcNewDevice], [found=yes; break])
     done
     AC_SUBST([EMBREE_LIBS], [-lembree$version])
     AC_DEFINE_UNQUOTED([EMBREE_VERSION], [$version], [Embree's major version.])])

WC_OPTIONAL([bullet], [the benchmark against Bullet], [Bullet],
    [PKG_CHECK_MODULES([BULLET], [bullet], [found=yes], [found=no])])

# Under any other prefix, a program that is built with pkg-config's flags would not find the library when it runs.
AS_CASE([$prefix], [/ | /usr | /usr/], [], [AC_SUBST([PC_RPATH], ['-Wl,-rpath,${libdir}'])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_SUBST([AM_CXXFLAGS], ['-std=c++17 -pthread -ffp-contract=off -Wall -Wextra -Wshadow $(WERROR_CFLAGS)'])

AC_ARG_WITH([sanitizer], [AS_HELP_STRING([--with-sanitizer=KIND],
    [address (with undefined behaviour), thread, or fuzzer (address, ready for make fuzz; needs clang)])])
undefined="-fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer"
AS_CASE([${with_sanitizer-no}],
    [address], [sanitize="-fsanitize=address $undefined"],
    [fuzzer], [sanitize="-fsanitize=address,fuzzer-no-link $undefined"],
    [thread], [sanitize=-fsanitize=thread],
    [no], [sanitize=],
    [AC_MSG_ERROR([--with-sanitizer takes address, thread or fuzzer])])
AS_IF([test -n "$sanitize"],
    [CFLAGS="$CFLAGS $sanitize"
     # Programs are linked as C, which leaves out the runtime for that one check.
     CXXFLAGS="$CXXFLAGS $sanitize -fno-sanitize=vptr"
     AC_DEFINE([VALIDATING], [1], [Run the validators.])])
AC_SUBST([FUZZ_LDFLAGS], ['$(AM_LDFLAGS) -fsanitize=fuzzer'])
AM_CONDITIONAL([FUZZING], [test "$with_sanitizer" = fuzzer])

AC_CONFIG_FILES([Makefile libclient/worldcache.pc])
AC_OUTPUT

libdaemon_a_SOURCES += \
	daemon/server/cgroup.c daemon/server/cgroup.h \
	daemon/server/manager.c daemon/server/manager.h

SCENARIO_TESTS += tests/scenario/test_service.py
UNIT_TESTS += tests/unit/test_cgroup
tests_unit_test_cgroup_SOURCES = tests/unit/test_cgroup.c
tests_unit_test_cgroup_LDADD = $(UNIT_LIBS)

# Under the prefix, whatever it is: systemd looks in both /usr and /usr/local.
systemunitdir = $(prefix)/lib/systemd/system
userunitdir = $(prefix)/lib/systemd/user
sysusersdir = $(prefix)/lib/sysusers.d

SERVICES = %D%/system/worldcached.service %D%/user/worldcached.service
EXTRA_DIST += %D%/system/worldcached.service.in %D%/user/worldcached.service.in
CLEANFILES += $(SERVICES)

if HAVE_SYSTEMD
systemunit_DATA = %D%/system/worldcached.service
userunit_DATA = %D%/user/worldcached.service
dist_systemunit_DATA = %D%/system/worldcached.socket
dist_userunit_DATA = %D%/user/worldcached.socket
dist_sysusers_DATA = %D%/worldcache.conf
endif

%D%/%.service: $(srcdir)/%D%/%.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|[@]bindir@|$(bindir)|' -e 's|[@]sysconfdir@|$(sysconfdir)|' $< >$@

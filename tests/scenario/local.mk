EXTRA_DIST += %D%/harness/__init__.py %D%/harness/city.py %D%/harness/client.py %D%/harness/daemon.py \
	%D%/harness/drft.py %D%/harness/nginx.py %D%/harness/programs.py
CLEANFILES += %D%/cities/*

SCENARIO_TOOLS += %D%/tools/scripted_client %D%/tools/scribbler
%C%_tools_scripted_client_SOURCES = %D%/tools/scripted_client.c %D%/tools/checksum.c %D%/tools/describe.c %D%/tools/describe.h \
	%D%/tools/survey.c
%C%_tools_scripted_client_LDADD = libclient.la $(DAEMON_LIBS)
%C%_tools_scribbler_SOURCES = %D%/tools/scribbler.c
%C%_tools_scribbler_LDADD = libclient.la

SCENARIO_TOOLS += %D%/tools/ground_raiser
%C%_tools_ground_raiser_SOURCES = %D%/tools/ground_raiser.c
%C%_tools_ground_raiser_LDADD = libclient.la
SCENARIO_TESTS += %D%/test_query_after_edit.py

SCENARIO_TOOLS += %D%/tools/failing_client
%C%_tools_failing_client_SOURCES = %D%/tools/failing_client.c
%C%_tools_failing_client_LDADD = libclient.la
%C%_tools_failing_client_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free \
	-Wl,--wrap=mmap,--wrap=munmap,--wrap=madvise,--wrap=socket,--wrap=socketpair,--wrap=connect,--wrap=send \
	-Wl,--wrap=recvmsg,--wrap=epoll_create1,--wrap=epoll_ctl,--wrap=timerfd_create,--wrap=timerfd_settime \
	-Wl,--wrap=eventfd_write,--wrap=poll,--wrap=read,--wrap=getcwd,--wrap=posix_spawnp

SCENARIO_TESTS += %D%/test_manual.py %D%/test_examples_code.py %D%/test_examples_hosting.py %D%/test_examples_setup.py \
	%D%/test_examples_viewer.py %D%/test_examples_worlds.py
EXTRA_DIST += %D%/harness/building.py %D%/harness/following.py %D%/harness/pages.py

SCENARIO_TESTS += %D%/test_hierarchy.py %D%/test_ids.py
SCENARIO_TESTS += %D%/test_client_errors.py %D%/test_images.py %D%/test_private_daemon.py %D%/test_reloading.py %D%/test_soak.py
SCENARIO_TESTS += %D%/test_walking.py %D%/test_bad_files.py %D%/test_commands.py %D%/test_exporting.py %D%/test_frames.py %D%/test_library.py \
	%D%/test_restarts.py %D%/test_sharing.py %D%/test_spawn_points.py %D%/test_streaming.py
CONCURRENT_TESTS += %D%/test_sharing.py %D%/test_restarts.py
EXTRA_DIST += tests/fixtures/layout.txt %D%/tools/engine.c
CLEANFILES += %D%/layout.found

include tests/bench/local.mk

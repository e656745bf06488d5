# Builds and runs the tests, fuzz targets and benchmarks that the folders have listed.

EXTRA_DIST += $(SCENARIO_TESTS) %D%/support/unit.h %D%/scenario/tools/dump_file.py %D%/bench/run.py %D%/fuzz/fuzz.h \
	%D%/fuzz/seeds
EXTRA_PROGRAMS += $(BENCH_TOOLS) $(FUZZERS)

if HAVE_TESTS
check_PROGRAMS += $(UNIT_TESTS) $(SCENARIO_TOOLS)
TESTS += $(SCENARIO_TESTS) $(UNIT_TESTS)
endif

TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON)
AM_TESTS_ENVIRONMENT = export WORLDCACHE_BUILD='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1;

.PHONY: check-concurrent check-distribution check-failing fuzz soak bench bench-tools compile-flags

# For ThreadSanitizer. The other unit tests are not even built.
check-concurrent: all
	$(MAKE) $(AM_MAKEFLAGS) $(SCENARIO_TOOLS) $(filter-out %.py,$(CONCURRENT_TESTS))
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS check_PROGRAMS= TESTS='$(CONCURRENT_TESTS)'

SCENARIO_TESTS += %D%/scenario/test_install.py
EXTRA_DIST += %D%/scenario/test_distribution.py

check-distribution: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) $(srcdir)/%D%/scenario/test_distribution.py --verbose

check-failing: all $(SCENARIO_TOOLS)
	$(AM_TESTS_ENVIRONMENT) FAIL_EVERY_N=1 $(PYTHON) $(srcdir)/%D%/scenario/test_failing_calls.py

SOAK_SECONDS = 1200

soak: all $(SCENARIO_TOOLS)
	$(AM_TESTS_ENVIRONMENT) SOAK_SECONDS=$(SOAK_SECONDS) $(PYTHON) $(srcdir)/%D%/scenario/test_soak.py

# ONLY chooses by name. What a run finds is kept in NAME.corpus for the next, and a crash in NAME-crash-HASH.
FUZZ_SECONDS = 5
FUZZ_SEED = 1
FUZZ_RUNS = $(addsuffix .run,$(if $(ONLY),$(addprefix %D%/fuzz/,$(ONLY)),$(FUZZERS)))

if FUZZING
fuzz: $(FUZZ_RUNS)
else
fuzz:
	@echo 'make fuzz needs a build configured with CC=clang --with-sanitizer=fuzzer' >&2; exit 1
endif

%D%/fuzz/%.run: %D%/fuzz/%
	@$(MKDIR_P) $<.corpus
	@$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=30 -malloc_limit_mb=256 -artifact_prefix=$<- \
		$<.corpus $(wildcard $(srcdir)/%D%/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 80 $<.log; exit 1; }
	@echo "$<: $$(tail -n 1 $<.log)"

bench-tools: all
	$(MAKE) $(AM_MAKEFLAGS) $(BENCH_TOOLS) $(SCENARIO_TOOLS)

bench: bench-tools
	@$(AM_TESTS_ENVIRONMENT) $(PYTHON) $(srcdir)/%D%/bench/run.py --world '$(WORLD)' --only '$(ONLY)' $(BENCHES)

# For clang-tidy and editors.
compile-flags: config.h $(BUILT_SOURCES)
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(VIEWER_CFLAGS) $(ASSIMP_CFLAGS) $(CPPFLAGS) -std=c11

clean-local:
	rm -rf %D%/fuzz/*.corpus %D%/fuzz/*.log

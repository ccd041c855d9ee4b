# dsquery builds with PGXS: "make", "make install" and "make installcheck" use the
# PostgreSQL that PG_CONFIG names.  The targets at the end work on a throwaway server.

PG_CONFIG ?= pg_config

EXTENSION = dsquery
MODULE_big = dsquery
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*/*.c src/*/*/*.c)))
DATA = $(wildcard sql/dsquery--*.sql)
SCRIPTS = bin/dsquery-spark

# Only what is marked PGDLLEXPORT leaves the library, as from PostgreSQL 16 on.
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fvisibility=hidden

# The executor's loops over batches are written to be vectorised.
PG_CFLAGS += -ftree-vectorize

# The JIT compiler has nothing of ours to inline, so clang is not needed.
override with_llvm = no

# Tests whose names begin with "cache" need a server with one, which "make test" has.
names = $(filter-out cache%,$(sort $(basename $(notdir $(1)))))
REGRESS = $(call names,$(filter-out $(DATA),$(wildcard sql/*.sql)))
REGRESS_OPTS = --load-extension=dsquery --encoding=UTF8 --no-locale
ISOLATION = $(call names,$(wildcard test/specs/*.spec))
ISOLATION_OPTS = $(REGRESS_OPTS) --inputdir=test
PROVE_TESTS = $(wildcard test/t/*.pl)

# TAP tests start servers of their own, which root may not do.
TAP_TESTS := $(and $(PROVE_TESTS),$(filter-out 0,$(shell id -u)))

# A library for the tests alone, which drives the executor without the SQL interface.
TEST_MODULE = test/module/dsquery_test$(DLSUFFIX)
TEST_OBJS = $(patsubst %.c,%.o,$(wildcard test/module/*.c))
EXTRA_CLEAN = $(TEST_MODULE) $(TEST_OBJS)

# These install what they lack, so they must not need PGXS to be there.
STANDALONE = demo test test-sanitize test-differential test-fuzz test-soak \
	test-spark test-marking test-keys sandbox bench lint dist

ifneq ($(filter-out $(STANDALONE),$(or $(MAKECMDGOALS),all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PGXS not found: install PostgreSQL's server headers, or set PG_CONFIG)
endif
include $(PGXS)

ifeq ($(MAJORVERSION),15)
override CPPFLAGS += '-DPGDLLEXPORT=__attribute__((visibility("default")))'
endif

$(OBJS) $(TEST_OBJS): $(wildcard src/*.h src/*/*.h src/*/*/*.h test/module/*.h)

$(TEST_MODULE): $(TEST_OBJS) $(filter-out src/api/% src/accelerate/% src/load/%,$(OBJS))
	$(LINK.shared) -o $@ $^ $(LDFLAGS) $(LDFLAGS_SL) $(SHLIB_LINK)

test-module: $(if $(TEST_OBJS),$(TEST_MODULE))
installcheck: test-module
installcheck: export DSQUERY_TEST_MODULE = $(CURDIR)/$(TEST_MODULE)
installcheck: export PGOPTIONS += -c dsquery_test.module=$(DSQUERY_TEST_MODULE)
.PHONY: test-module
endif

# In place of PG_CONFIG's server, PG=16, 17 or 18 takes that version from conda-forge,
# and PG=cassert builds Debian's with assertions.  ASSERT=1 turns on our own alone.
SERVER = $(or $(PG),$(PG_CONFIG))
REQUIRE = $(if $(filter cassert,$(PG)),PG_CONFIG= tools/require cassert &&) \
	PG_CONFIG='$(if $(PG),,$(PG_CONFIG))' tools/require
RUN_TESTS = $(REQUIRE) test && python3 -m tools.runtests --pg '$(SERVER)'

demo:
	@$(REQUIRE) build && python3 -m tools.sandbox --pg '$(SERVER)' demo/run

# Runs CMD, or psql, with the PG* variables set for a database that holds the sample.
sandbox:
	@$(REQUIRE) build && python3 -m tools.sandbox --pg '$(SERVER)' $(or $(CMD),psql)

# TESTS chooses suites or single tests: make test TESTS='regress/join docs'
test:
	@$(RUN_TESTS) $(TESTS)

ifeq ($(origin PG_CONFIG),file)
test-sanitize test-fuzz: PG ?= $(if $(wildcard /etc/debian_version),cassert)
endif

test-sanitize:
	@$(RUN_TESTS) --sanitize $(TESTS)

# SQL is the percentage of the queries that are written in SQL.  With CACHE=1 the tables
# are vacuumed, and the server has a column cache.
test-differential:
	@$(RUN_TESTS) --queries $(or $(QUERIES),100000) $(if $(SQL),--sql $(SQL)) \
		$(if $(CACHE),differential/cache,differential/run differential/theorem7)

test-fuzz:
	@$(RUN_TESTS) --sanitize --fuzz-seconds $(or $(FUZZ_SECONDS),1200) fuzz

test-soak:
	@$(REQUIRE) build && python3 -m tools.sandbox --pg '$(SERVER)' \
		test/stress/$(or $(SOAK),soak).py --seconds $(or $(SOAK_SECONDS),600)

# CHINOOK is the path of that database's script for PostgreSQL.
test-marking:
	@$(REQUIRE) build && python3 -m tools.sandbox --pg '$(SERVER)' \
		python3 test/marking/mutants.py $(CHINOOK) $(OPTIONS)

# SCRIPTS are those of further databases that have foreign keys, such as Chinook.
test-keys:
	@$(REQUIRE) build && python3 -m tools.sandbox --pg '$(SERVER)' \
		python3 test/keys/recall.py $(SCRIPTS) $(OPTIONS)

# For the options: make test-spark OPTIONS=--help
test-spark:
	@$(REQUIRE) spark && PYTHONPATH=.:test/differential \
		python3 test/spark/main.py --pg '$(SERVER)' $(OPTIONS)

# For the options: make bench OPTIONS=--help.  With --folder it builds nothing.
bench:
	@$(if $(findstring --folder,$(OPTIONS)),,$(REQUIRE) build &&) \
		python3 -m bench --pg '$(SERVER)' $(OPTIONS)

lint:
	@$(REQUIRE) lint && PG_CONFIG='$(PG_CONFIG)' tools/lint

RELEASE = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" dsquery.control)
dist:
	git archive --prefix=dsquery-$(RELEASE)/ --output=dsquery-$(RELEASE).zip HEAD

.PHONY: $(STANDALONE)

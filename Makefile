EXTENSION = dsquery
MODULE_big = dsquery
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*/*.c)))
DATA = $(wildcard sql/dsquery--*.sql)
REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))

# Only what is marked PGDLLEXPORT leaves the library, as from PostgreSQL 16 on.
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -fvisibility=hidden

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

ifeq ($(MAJORVERSION),15)
override CPPFLAGS += '-DPGDLLEXPORT=__attribute__((visibility("default")))'
endif

$(OBJS): $(wildcard src/*.h src/*/*.h)

# Plain `make` builds build/prov and installs nothing. SANITIZE=address,undefined builds the
# same tree with those sanitizers, in a folder of its own.

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
LIBRARIES := libssh yaml-0.1 lua5.4 json-c libpcre2-8 libcrypto libxcrypt

CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
ALL_CPPFLAGS = -D_GNU_SOURCE -Isrc -I$(BUILD)/generated $(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers -pthread $(SANITIZER_FLAGS) $(CFLAGS)
LIBRARY_CFLAGS := $(shell pkg-config --silence-errors --cflags $(LIBRARIES))
LDLIBS := $(shell pkg-config --silence-errors --libs $(LIBRARIES)) -lm

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/src/cli/main.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all test-unit clean FORCE

all: $(BUILD)/prov

$(BUILD)/prov: $(MAIN) $(BUILD)/libprov.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libprov.a: $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# A module is known to prov because its file defines it: there is no list to keep by hand.
$(BUILD)/src/modules/registry.o: $(BUILD)/generated/module_list.h
$(BUILD)/generated/module_list.h: FORCE
	@mkdir -p $(@D)
	@sed -n 's/^const struct module module_\([a-z0-9_]*\) = .*/MODULE(\1)/p' \
		$(filter src/modules/%,$(SOURCES)) </dev/null | LC_ALL=C sort >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/libprov.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs cmocka)

test-unit: $(UNIT_TESTS)
	@for program in $^; do $$program || exit; done

clean:
	rm -rf build

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)

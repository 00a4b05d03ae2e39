# Plain `make` builds build/prov and installs nothing. SANITIZE=address,undefined builds the
# same tree with those sanitizers, in a directory of its own. scripts/checks.mk has the targets that
# install what they need: demo, check, test, test-system, coverage, lint, format and bench.
# packaging/release.mk has install, uninstall, deb, bundle and image.

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
LIBRARIES := libssh yaml-0.1 lua5.4 json-c libpcre2-8 libcrypto libxcrypt zlib libcurl libarchive sqlite3
# Loaded at their first use instead: with all that they need, each would add milliseconds to every start.
NOT_LINKED := -lcurl -larchive -lsqlite3

HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection \
	-Werror=format-security
# Without the checkout's path in it, the program is the same wherever it is built.
CFLAGS ?= -g $(if $(SANITIZE),-O1,-O2 $(HARDENING) -ffile-prefix-map="$$PWD"=.)
LDFLAGS ?= -Wl,-z,relro,-z,now
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
# LIBSSH_LEGACY_0_4 keeps out libssh's old names, such as channel_close.
# With TEST_BUILD, a change in check mode fails an assertion instead of its task.
ALL_CPPFLAGS = -D_GNU_SOURCE -DLIBSSH_LEGACY_0_4 $(if $(SANITIZE),-DTEST_BUILD) -Isrc -I$(BUILD)/generated \
	$(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers -pthread $(SANITIZER_FLAGS) $(CFLAGS)
LIBRARY_CFLAGS := $(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null)
LIBRARY_LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null)
LDLIBS := $(filter-out $(NOT_LINKED),$(LIBRARY_LIBS)) -lm -ldl

# These run only on a host, in the executor.
HOST_SOURCES := $(sort $(wildcard src/target/executor/host/*.c))
SOURCES := $(filter-out $(HOST_SOURCES),$(sort $(shell find src -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/src/cli/main.o
replace_if_changed = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean missing-libraries FORCE

all: $(BUILD)/prov

$(BUILD)/prov: $(MAIN) $(BUILD)/libprov.a | $(BUILD)/share/prov/roles
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Where the program looks for the shipped roles.
$(BUILD)/share/prov/roles:
	@mkdir -p $(@D)
	@ln -sfnr roles $@

$(BUILD)/libprov.a: $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	@$(AR) rcsT $@ $^

missing-libraries:
	@scripts/packages check build $(LIBRARIES)

$(BUILD)/%.o: %.c | $(if $(LIBRARY_LIBS),,missing-libraries)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# A module is known to prov because its file defines it: there is no list to keep by hand.
$(BUILD)/src/modules/registry.o: $(BUILD)/generated/module_list.h
$(BUILD)/generated/module_list.h: FORCE
	@mkdir -p $(@D)
	@sed -n 's/^const struct module module_\([a-z0-9_]*\) = .*/MODULE(\1)/p' \
		$(filter src/modules/%,$(SOURCES)) </dev/null | LC_ALL=C sort >$@.new
	@$(replace_if_changed)

clean:
	rm -rf build

include packaging/release.mk
include scripts/checks.mk
include scripts/embed.mk
include scripts/executor.mk
include scripts/fuzz.mk
-include $(OBJECTS:.o=.d)

# The libFuzzer targets: tests/fuzz/README.md.

FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang

# The limits are lowered so that any slow input is a finding.
FUZZ_MAKE = $(MAKE) -s $(PARALLEL) BUILD=build/fuzz CC='$(FUZZ_CC)' $(SANITIZED) \
	CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
	CPPFLAGS='-DMAX_RANGE_HOSTS=100 -DYAML_MAX_ALIAS_EXPANSION=2000 -DMAX_MEMORY_MIB=128'
FUZZED := $(filter-out $(addprefix $(BUILD)/src/,cli/% runner/% engine/% galaxy/% modules/% remote/% \
	module_utils/% report/% load/playbook/% load/plays_file/%),$(OBJECTS)) \
	$(addprefix $(BUILD)/src/remote/,local_caller.o result_files.o)

.PHONY: fuzz test-fuzz fuzzers

fuzzers:
	$(INSTALL_FOR) fuzz
	@+$(FUZZ_MAKE) $(FUZZ_TARGETS:%=build/fuzz/fuzz_%)

fuzz: fuzzers
	@for target in $(FUZZ_TARGETS); do tests/fuzz/run $$target $(FUZZ_SECONDS) || exit; done

test-fuzz: fuzzers
	@printf '%s\n' $(FUZZ_TARGETS) | xargs -n 1 -P $(JOBS) tests/fuzz/run

$(BUILD)/libfuzzed.a: $(FUZZED)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/fuzz_template: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/template_*.c))

# Each WRAP() in the sources becomes an option to the linker.
$(BUILD)/fuzz_%: $(addprefix $(BUILD)/tests/fuzz/,fuzz_%.o harness.o confine.o) $(BUILD)/libfuzzed.a
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) \
		$$(nm $(filter %.o,$^) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')

# The probes must not report on themselves.
build/fuzz/tests/fuzz/template_%.o: SANITIZER_FLAGS :=
build/fuzz/tests/fuzz/template_%.o: override CFLAGS := -O2 -g

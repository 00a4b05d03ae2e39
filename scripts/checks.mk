# Tests, linters, the demo and the benchmarks. pkg-config is asked when a makefile is read, so a
# target that installs packages does its building in a second make.

# Two such makes at once would write the same files, so under -j these goals take turns.
ifneq ($(filter bench bundle check coverage deb demo docs fuzz image lint test test-fuzz test-plain test-sanitized test-system \
	test-threads,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# Without WORKLOADS, all. `tests/bench/run --help` lists them, and the flags.
WORKLOADS ?=
BENCH_FLAGS ?=
CHART ?= $(BUILD)/performance.svg
TERRAFORM_TOOLS ?= build/terraform-tools
NEW_ANSIBLE ?= build/ansible-2.20
JOBS ?= $(shell nproc)

INSTALL_FOR = @scripts/packages install build $(LIBRARIES)
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
# Whole runs spend much of their time waiting, so there are two for each core.
RUNS = $(shell echo $$((2 * $(JOBS))))
PYTEST = /usr/bin/python3 -m pytest -q --maxprocesses 8 -n $(RUNS)
CONFORMANCE = tests/conformance/run -v -j $(RUNS) --prov $(BUILD)/prov $(CASES)
SANITIZED := SANITIZE=address,undefined

TEST_SOURCES := $(sort $(shell find tests -name '*.c'))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: check coverage demo test test-plain test-sanitized test-threads test-unit test-e2e test-conformance \
	test-conformance-ssh test-system bench docs format lint lint-all lint-docs lint-format lint-lua lint-python lint-shell

demo:
	$(INSTALL_FOR) sshd
	@$(MAKE) -s $(PARALLEL) all
	scripts/demo $(BUILD)/prov

test:
	$(INSTALL_FOR) cmocka sshd test
	@$(MAKE) -s $(PARALLEL) --output-sync all test-unit
	@$(MAKE) --no-print-directory test-e2e
	@$(MAKE) --no-print-directory test-conformance
	@$(MAKE) --no-print-directory test-conformance-ssh

test-sanitized:
	$(INSTALL_FOR) cmocka sshd test
	@$(MAKE) -s $(PARALLEL) --output-sync $(SANITIZED) all test-unit
	@$(MAKE) --no-print-directory $(SANITIZED) test-e2e
	@$(MAKE) --no-print-directory $(SANITIZED) test-conformance

# With the shell alone, and no asking ahead.
test-plain:
	$(INSTALL_FOR) sshd test
	@$(MAKE) -s $(PARALLEL) all
	@PROV_EXECUTOR=false PROV_ASK_AHEAD=false $(MAKE) --no-print-directory test-e2e test-conformance-ssh

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/libprov.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(shell pkg-config --libs cmocka)

test-unit: $(UNIT_TESTS:=.run)

$(BUILD)/%.run: $(BUILD)/% FORCE
	@$< >$@ 2>&1 || { cat $@; exit 1; }
	@echo "$*: $$(grep -c '^\[ *OK \]' $@) passed"

test-e2e: $(BUILD)/prov
	PROV=$< $(PYTEST) tests/e2e

test-conformance: $(BUILD)/prov
	@echo 'conformance cases, local connection'
	@$(CONFORMANCE)

test-conformance-ssh: $(BUILD)/prov
	@echo 'conformance cases, over SSH'
	@$(CONFORMANCE) --ssh

# The tests whose file, or directory of cases, has the word AREA in its name.
AREA_UNIT = $(patsubst %.c,$(BUILD)/%.run,$(wildcard tests/unit/test_*$(AREA)*.c))
AREA_E2E = $(wildcard tests/e2e/test_*$(AREA)*.py)
AREA_CASES = $(shell find tests/conformance/cases -type f -path 'tests/conformance/cases/*$(AREA)*')

check:
	@[ -n '$(AREA)' ] || { echo 'Name an area, as in: make check AREA=vault'; exit 1; }
	@[ -n '$(firstword $(AREA_UNIT) $(AREA_E2E) $(AREA_CASES))' ] || \
		{ echo 'No test has "$(AREA)" in its name.'; exit 1; }
	$(INSTALL_FOR) cmocka sshd test
	@$(MAKE) -s $(PARALLEL) --output-sync all $(AREA_UNIT)
	@$(if $(AREA_E2E),PROV=$(BUILD)/prov $(PYTEST) $(AREA_E2E))
	@$(if $(AREA_CASES),$(CONFORMANCE) $(AREA_CASES))

# Counts are written by exit(), so that stands in for _exit(). A failed test still leaves a report.
COVERED := BUILD=build/coverage CFLAGS='-O0 --coverage -fprofile-update=atomic' CPPFLAGS=-D_exit=exit

coverage:
	$(INSTALL_FOR) cmocka sshd test coverage
	@rm -rf build/coverage
	@$(MAKE) -s $(PARALLEL) $(COVERED) all
	@$(MAKE) -s -k $(COVERED) test-unit test-e2e test-conformance test-conformance-ssh; status=$$?; \
		scripts/coverage-report build/coverage && exit $$status

# ThreadSanitizer needs a fixed layout of memory on kernels that randomise more bits than it knows.
test-threads:
	$(INSTALL_FOR) sshd test
	@$(MAKE) -s $(PARALLEL) SANITIZE=thread all
	@setarch -R $(MAKE) --no-print-directory SANITIZE=thread test-conformance test-conformance-ssh \
		CASES="$$(grep -rlw --include='*.case' h2 tests/conformance/cases | xargs)"
	PROV=build/thread/prov setarch -R $(PYTEST) tests/threads

test-system:
	@[ "$$(id -u)" -eq 0 ] || { echo 'make test-system boots test hosts, so it needs root'; exit 1; }
	$(INSTALL_FOR) sshd test testbed openstack deb bundle image release
	@$(MAKE) -s $(PARALLEL) all
	@scripts/terraform-tools $(abspath $(TERRAFORM_TOOLS))
	@scripts/new-ansible $(abspath $(NEW_ANSIBLE))
	PROV=$(BUILD)/prov TERRAFORM_TOOLS=$(TERRAFORM_TOOLS) ANSIBLE_PLAYBOOK=$(abspath $(NEW_ANSIBLE))/bin/ansible-playbook \
		$(PYTEST) --dist loadfile tests/system tests/e2e/test_python*.py

bench:
	$(INSTALL_FOR) sshd bench
	@$(MAKE) -s $(PARALLEL) all
	tests/bench/run --prov $(BUILD)/prov --chart $(CHART) $(BENCH_FLAGS) $(WORKLOADS)

docs:
	$(INSTALL_FOR) docs
	@$(MAKE) -s $(PARALLEL) all
	scripts/reference-pages $(BUILD)/prov docs/reference

# $(call files,SUFFIX,INTERPRETER): the files with that suffix, or whose first line names that.
LINTED = $(wildcard .ci lua packaging python playbooks roles scripts src tests)
files = $(shell find $(LINTED) -type f ! -name '*.pyc' -exec awk \
	'{ if (FILENAME ~ /\.$(1)$$/ || /^.!\/.*[\/ ]$(2)$$/) print FILENAME; nextfile }' {} +)
C_FILES = $(shell find packaging src tests -name '*.[ch]')

format:
	@scripts/packages install format
	@clang-format -i $(C_FILES)

# The compiler's warnings need the optimiser, which is what follows the flow of data.
lint:
	$(INSTALL_FOR) cmocka docs format lint
	@$(MAKE) -s -k $(PARALLEL) --output-sync BUILD=build/lint CFLAGS='-O2 -Werror $(HARDENING)' lint-all

lint-all: lint-docs lint-format lint-lua lint-python lint-shell \
		$(patsubst %.o,%.tidy,$(OBJECTS) $(HOST_SOURCES:%.c=$(BUILD)/%.o) $(TEST_OBJECTS) $(PACKAGING_OBJECTS))
	@echo 'lint: clean'

lint-docs: $(BUILD)/prov
	scripts/reference-pages --check $< docs/reference

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-lua:
	echo $(call files,lua,lua) | xargs -r luacheck --quiet --no-color

lint-python:
	flake8 $(call files,py,python3)
	mypy --cache-dir $(BUILD)/mypy --strict --ignore-missing-imports python/prov_helper

lint-shell:
	shellcheck $(call files,(ba)?sh,(ba)?sh)

# The object stands for the source and every header that it includes.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	clang-tidy --quiet $*.c -- $(ALL_CPPFLAGS) -std=c11 >$@ 2>&1 || { cat $@; exit 1; }

-include $(TEST_OBJECTS:.o=.d)

/* Shows libFuzzer what happens inside Lua, and stops at an error that Lua itself raises. */
#ifndef PROV_TESTS_FUZZ_TEMPLATE_PROBE_H
#define PROV_TESTS_FUZZ_TEMPLATE_PROBE_H

#include "harness.h"

/* Starts the template engine anew, with small limits, so that any slow input is a finding. */
void probe_begin(void);
/* How many lines of lua/ have run so far. */
size_t probe_lines_run(void);

#endif

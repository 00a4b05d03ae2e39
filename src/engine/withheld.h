/* What a resumed run has in place of values that the record left out. Reading one stops it. */
#ifndef PROV_ENGINE_WITHHELD_H
#define PROV_ENGINE_WITHHELD_H

#include "engine/state.h"

/* A new stand-in for what this task gave. */
NEVER_NULL struct value *withheld_new(struct run *run, const char *task, struct loc loc);
/* Guards the mappings below a value that nobody else has yet. */
void withheld_guard_members(struct value *value);
/*
 * For a variable as it is read. It may replace *value with a view that guards its members. For a
 * stand-in it fails, and releases it.
 */
bool withheld_check(struct value **value, struct error *error);
/* Does what reading a stand-in does. */
void withheld_refuse(const struct value *stand_in);
/* From `true` to its `false`, reading a stand-in on this thread only fails. They nest. */
void withheld_tolerate(bool tolerates);

#endif

/* Sets the entries of a map of facts. */
#ifndef PROV_MODULES_FACTS_FACT_H
#define PROV_MODULES_FACTS_FACT_H

#include "base/value.h"

void fact_str(struct value *map, const char *key, struct str text);
void fact_text(struct value *map, const char *key, const char *text);
void fact_int(struct value *map, const char *key, int64_t number);
void fact_bool(struct value *map, const char *key, bool truth);
/* The map or list under that key, which is made if need be. */
NEVER_NULL struct value *fact_map(struct value *map, const char *key);
NEVER_NULL struct value *fact_list(struct value *map, const char *key);

#endif

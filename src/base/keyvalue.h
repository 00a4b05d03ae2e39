/* Ansible's one-line argument form: `dest=/etc/motd mode=0644`, and `echo hi chdir=/tmp`. */
#ifndef PROV_BASE_KEYVALUE_H
#define PROV_BASE_KEYVALUE_H

#include "base/value.h"

/* The key under which the words that are not key=value are kept. */
#define RAW_PARAMS "_raw_params"

/*
 * Returns a new map of strings with the trust and place of `line`, or NULL. Quotes and template
 * braces group words. With `only_keys`, a comma-separated list, other pairs count as plain words.
 */
struct value *keyvalue_parse(const struct value *line, const char *only_keys, struct error *error);

#endif

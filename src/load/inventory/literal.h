/* Values in an INI inventory, which Ansible reads as Python literals where it can. */
#ifndef PROV_LOAD_INVENTORY_LITERAL_H
#define PROV_LOAD_INVENTORY_LITERAL_H

#include "base/value.h"

/* A new value: the literal that `text` is, or else the text itself. Strings are trusted. */
NEVER_NULL struct value *literal_or_text(struct str text, struct loc loc);

#endif

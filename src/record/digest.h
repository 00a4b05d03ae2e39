/*
 * Digests by which the record knows a host or a task again. They resist no attack. Stored data:
 * if one changes, runs of earlier releases cannot be resumed and their handlers are lost.
 */
#ifndef PROV_RECORD_DIGEST_H
#define PROV_RECORD_DIGEST_H

#include "base/value.h"

/* These continue a digest, which may start as 0. */
uint64_t digest_of_number(uint64_t digest, uint64_t number);
uint64_t digest_of_text(uint64_t digest, struct str text);
/* Accepts NULL. */
uint64_t digest_of_value(uint64_t digest, const struct value *value);
/* For what may hold a secret: enough to notice a change, and too little to give it away. Not 0. */
uint64_t digest_shortened(uint64_t digest);

#endif

/* From a JSON event back to text. */
#ifndef PROV_REPORT_REPLAY_H
#define PROV_REPORT_REPLAY_H

#include "base/value.h"

/* A failed result or item, or an error. Any field may be missing or of another type. */
void replay_as_text(const struct value *event);

#endif

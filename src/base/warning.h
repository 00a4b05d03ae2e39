/* Warnings from any layer and any thread, on their way to the report. Each is given once. */
#ifndef PROV_BASE_WARNING_H
#define PROV_BASE_WARNING_H

#include "base/error.h"

void warn_at(struct loc loc, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same for an error that does not stop the run, hint included. */
void warn_error(const struct error *error);
/* For what ansible-core 2.14 accepted and 2.20 refuses or deprecates. */
void warn_deprecated(struct loc loc, const char *format, ...) PRINTF_LIKE(2, 3);

/* Not a warning: something that prov decided, which -v shows. */
void note_at(struct loc loc, const char *format, ...) PRINTF_LIKE(2, 3);

/* A step of an SSH connection to `address`, which -vvvv shows each time that it is taken. */
void detail_ssh(const char *address, const char *format, ...) PRINTF_LIKE(2, 3);
void details_enable(bool enabled);

enum warning_kind { WARNING_PLAIN, WARNING_DEPRECATION, WARNING_NOTE, WARNING_DETAIL };

/* Warnings are dropped until a listener is set. */
void warning_listen(void (*listener)(const struct error *warning, enum warning_kind kind));
/* While muted, warnings count as given but are not shown. Returns whether they were before. */
bool warning_mute(bool muted);

#endif

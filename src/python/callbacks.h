/* Callback plugins that notify or record. They get the run's events, in a thread of their own. */
#ifndef PROV_PYTHON_CALLBACKS_H
#define PROV_PYTHON_CALLBACKS_H

#include "base/value.h"

/* Whether the settings name one that prints the run as JSON, or one that times its tasks. */
bool callbacks_replace_output(void);
bool callbacks_ask_for_profile(void);
/* Whether Ansible's junit callback is enabled, which prov has itself. */
bool callbacks_ask_for_junit(void);

/* A new list of the names of those that must run in Python, or NULL if there are none. */
struct value *callbacks_wanted(void);

/* False if there are none, or no ansible-core, which is a warning. `print` gets what they print. */
bool callbacks_start(const char *playbook, void (*print)(struct str text));
/* One of the events of `--output json`. It never waits. */
void callbacks_add_event(const struct value *event);
/* Waits until they have had every event. */
void callbacks_finish(void);

#endif

/* What the fuzz targets share. README.md says how to run them and how to add one. */
#ifndef PROV_TESTS_FUZZ_HARNESS_H
#define PROV_TESTS_FUZZ_HARNESS_H

#include "base/value.h"

/* Each target defines these two. The arena is freed after each input. */
void fuzz_begin(void);
void fuzz_one(struct arena *arena, struct str input);

/*
 * Starts the definition of a stand-in for a function. scripts/fuzz.mk has the linker send all
 * calls to it, and __real_NAME() is the original.
 */
#define WRAP(type, name, ...)                                                                      \
	type __real_##name(__VA_ARGS__);                                                           \
	type __wrap_##name(__VA_ARGS__);                                                           \
	type __wrap_##name(__VA_ARGS__)

#define EXPECT(condition)                                                                          \
	((condition) ? (void)0 : fuzz_fail("%s:%d: %s", __FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* The error has a message, and a place that lies within `text`. */
void expect_placed(const struct error *error, struct str text);
/* Stricter than value_equal(): the types and the order agree too, and NaN is itself. */
void expect_same(const struct value *a, const struct value *b);
/* Calls `visit` for the value and for each one within it, keys included. */
void each_value(const struct value *value, void (*visit)(const struct value *value, void *state),
                void *state);
/* The text as Windows saves it, with a byte order mark and CRLF; unchanged if it has either. */
struct str as_saved_on_windows(struct arena *arena, struct str text);

/* confine.c */

/* Makes the target's folder, which becomes its home and all that it can see. */
void confine_begin(void);
/* libFuzzer's own work, between two inputs, is not confined. */
void confine(bool on);
/* The lasting path of a file in that folder, with this content. */
const char *fuzz_file(const char *name, struct str content);

#endif

/* A growing array of pointers that it does not own. Zero-initialise it. */
#ifndef PROV_BASE_VEC_H
#define PROV_BASE_VEC_H

#include <stdbool.h>
#include <stddef.h>

struct vec {
	void **items;
	size_t len, cap;
};

/* VEC_EACH(struct host, host, &hosts). Items are never NULL, and may be pushed meanwhile. */
#define VEC_EACH(type, item, vec)                                                                  \
	for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)               \
		for (type * item;                                                                  \
		     item##_index < (vec)->len && (item = (vec)->items[item##_index]);             \
		     item##_index++)

void vec_push(struct vec *vec, const void *item);
void vec_extend(struct vec *vec, const struct vec *more);
bool vec_contains(const struct vec *vec, const void *item);
/* Keeps the order of the rest. */
void vec_remove_at(struct vec *vec, size_t index);
/* For a vector of C strings: byte order. */
void vec_sort_strings(struct vec *vec);
void vec_free(struct vec *vec);
/* vec_free(), after passing each item to `release`. */
void vec_free_all(struct vec *vec, void (*release)(void *));

#endif

/* Which hosts a play has, in which order and in which batches. */
#ifndef PROV_ENGINE_PLAY_HOSTS_H
#define PROV_ENGINE_PLAY_HOSTS_H

#include "engine/scope.h"

/* `scope` is that of the play's root, here and below. */
bool play_hosts_find(struct scope *scope, struct vec *hosts, struct error *error);
/* The size of the batch with this number, out of `total` hosts; 0 is an error. */
size_t play_batch_size(struct scope *scope, size_t number, size_t total, struct error *error);
/* Reads "30" and "30%" alike. */
bool play_percentage(const struct value *value, double *out);

#endif

/* What the modules for Equinix Metal share. */
#ifndef PROV_MODULES_CLOUD_EQUINIX_METAL_H
#define PROV_MODULES_CLOUD_EQUINIX_METAL_H

#include "modules/cloud/resource.h"

#define METAL_NOTE "Equinix ended its Metal service on 2026-06-30. This was tried only on a fake."

extern const struct service metal_service;
extern const struct param metal_params[];

/* api_list() with large pages. `query` may be NULL. */
struct value *metal_list(struct api *api, const char *path, const struct value *query,
                         const char *key);
/* "/COLLECTION/ID", for the object that was found, or else for the task's `id`. */
const char *metal_path(struct object *object, const char *collection);
/* "/projects/ID/COLLECTION", for the task's `project_id`. */
const char *metal_project_path(struct object *object, const char *collection);
/* Sends a create or an update, whose reply is the object. */
bool metal_write(struct object *object, const char *method, const char *path,
                 const struct value *body);

#endif

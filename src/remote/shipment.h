/* The files of a project that go to the bastion. */
#ifndef PROV_REMOTE_SHIPMENT_H
#define PROV_REMOTE_SHIPMENT_H

#include "base/table.h"
#include "remote/remote.h"

#include <sys/stat.h>

#define SHIPMENT_MAX_SIZE ((uint64_t)2 << 30)
#define SHIPMENT_MAX_FILES 200000

struct parcel {
	const char *path;
	struct stat status;
	const char *target; /* of a link: relative, or absolute within the mirror */
	bool off_disk;
};

/* Zero it. */
struct shipment {
	struct arena arena;
	struct vec parcels; /* each folder before what it holds */
	struct vec roots;
	struct table by_path, ignored;
	struct table withheld; /* by device and inode */
	uint64_t size;
};

bool shipment_gather(struct shipment *shipment, const struct remote *remote, struct error *error);
bool shipment_send(const struct shipment *shipment, int socket, struct error *error);
/* Whether any of its smaller files holds this text. */
bool shipment_mentions(const struct shipment *shipment, const char *text);
void shipment_free(struct shipment *shipment);

#endif

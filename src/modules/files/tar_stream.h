/* Files as a payload for the host's tar, produced as it is sent: no copy on disk or in memory. */
#ifndef PROV_MODULES_FILES_TAR_STREAM_H
#define PROV_MODULES_FILES_TAR_STREAM_H

#include "modules/files/source.h"

struct tar_member {
	const char *name;
	mode_t mode; /* with the type */
	int64_t modified;
	const char *link_target;     /* for a link */
	const struct source *source; /* for a regular file; not on the host */
};

/* `members` holds struct tar_member, and must outlive the payload. */
struct payload tar_stream(struct arena *arena, const struct vec *members);

#endif

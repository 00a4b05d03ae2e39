/* What stat(1) says about a file on a host, in the part that GNU and BusyBox share. */
#ifndef PROV_TARGET_FILE_STAT_H
#define PROV_TARGET_FILE_STAT_H

#include "base/arena.h"

#include <sys/stat.h>

/* Formats for `stat -c`. The size comes first, so that a script can test it with `case`. */
#define STAT_BRIEF "%s %f %u %g %h %i %d %b %o %t %T %X %Y %Z"
#define STAT_FULL STAT_BRIEF "|%x|%y|%z|u:%U:g:%G:"

struct file_time {
	int64_t seconds;
	int32_t nanoseconds, utc_offset; /* from STAT_FULL only */
};

struct file_stat {
	mode_t mode; /* with the type; 0 if there is no such file */
	uint32_t uid, gid;
	uint64_t size, links, inode, device, blocks, block_size, device_type;
	struct file_time accessed, modified, changed;
	const char *owner, *group; /* from STAT_FULL only; NULL for an id without a name */
};

/* Takes one line in either format off `text`. False if it is not one. */
bool file_stat_parse(struct arena *arena, struct str *text, struct file_stat *out);
/* The target in what %N printed for the link `name`, or NULL. */
const char *file_stat_link_target(struct arena *arena, struct str printed, struct str name);
/* As Python's st_mtime. */
double file_time_seconds(struct file_time time);

#endif

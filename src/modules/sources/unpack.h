/*
 * The steps of unarchive. The host's own tar or unzip fills a private staging directory. Only what
 * differs is then renamed into the destination, so no tool ever writes there.
 */
#ifndef PROV_MODULES_SOURCES_UNPACK_H
#define PROV_MODULES_SOURCES_UNPACK_H

#include "module_utils/files/attributes.h"

/* What `extra_opts` asks for. */
struct unpack_options {
	struct value *words;     /* for the tool */
	struct value *tar_words; /* from the task's TAR_OPTIONS */
	int64_t strip;
	/* About what the destination already has, which the tool does not see. */
	bool keep_existing, keep_newer, keep_directories, follow_links, ignore_times;
};

enum archive_kind { ARCHIVE_TAR, ARCHIVE_TGZ, ARCHIVE_ZIP };

struct unpack {
	struct call *call;
	struct attributes attributes;
	struct unpack_options options;
	struct host_file dest; /* as it was at the start */
	const char *staging;
	const char *archive;          /* on the host, absolute */
	const struct payload *upload; /* its bytes, if they are not there yet */
	bool has_staging;             /* it may have been made, and is yet to be discarded */

	/* Set by unpack_to_staging(). */
	enum archive_kind kind;
	bool is_unpacked;          /* not if tar found no difference, or in check mode */
	struct value *members;     /* the names, as the tool lists them */
	struct host_file unpacked; /* with what it holds */
	struct host_file found;    /* the destination, with those of the same names that it has */
};

bool unpack_read_options(struct call *call, struct unpack_options *out);

/* Names the staging directory, without making it. */
bool unpack_choose_staging(struct unpack *unpack);
/* Check mode leaves a tar archive alone, as in Ansible. A plan compares it. */
bool unpack_skips_tar(const struct call *call);
bool unpack_to_staging(struct unpack *unpack);

/* Removes the staging directory, if it is there, and puts back the time of the destination. */
void unpack_discard_staging(struct unpack *unpack);

/* Makes the destination hold what the staging directory holds. */
bool unpack_settle(struct unpack *unpack);

#endif

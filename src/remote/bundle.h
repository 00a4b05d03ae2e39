/* This prov with its loader and libraries: all that it takes to run it on another Linux. */
#ifndef PROV_REMOTE_BUNDLE_H
#define PROV_REMOTE_BUNDLE_H

#include "base/arena.h"
#include "base/error.h"
#include "base/installation.h"

#define BUNDLE_AUTHORITIES "authorities.pem"
/* Each file is padded to whole blocks, with newlines, which harm neither ELF nor text. */
#define BUNDLE_BLOCK 16384
/*
 * These name files that are meant for the machine's own libraries. Whoever starts a bundle puts
 * their values aside, under names with the prefix, and sets OPENSSL_CONF to /dev/null.
 */
#define BUNDLE_HIDDEN_VARIABLES "OPENSSL_CONF", "LD_PRELOAD", "LD_AUDIT"
#define BUNDLE_HIDDEN_PREFIX "PROV_"

struct bundle_file {
	const char *name, *path;
	uint64_t size; /* of the part that is needed: without debugging information */
};

struct bundle {
	struct vec *files;
	const char *hash;
};

/* libarchive doubles a bundle's size, and a bastion keeps no run record. */
enum bundle_extra { BUNDLE_LIBARCHIVE = 1, BUNDLE_SQLITE = 2 };

/* Reads none of the large files. The bundle lives in the arena. */
bool bundle_list(struct arena *arena, unsigned extras, struct bundle *bundle, struct error *error);
uint64_t bundle_blocks(const struct bundle_file *file);
/* Appends the files, one after the other. */
bool bundle_pack(const struct bundle *bundle, bool gzip, struct buf *out, struct error *error);

/* In a prov that runs from a bundle, keeps the machine's own libraries out. */
void bundle_isolate(void);

#endif

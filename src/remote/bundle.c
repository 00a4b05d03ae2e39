#include "remote/bundle.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/libraries.h"
#include "base/path.h"
#include "http/http.h"

#include <dlfcn.h>
#include <iconv.h>
#include <link.h>
#include <nss.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <zlib.h>

#define HASH_LENGTH 32
#define CONVERTER_LIST "gconv-modules"

/* What prov or glibc loads only at its first use. */
static const char *const late_libraries[] = { LIBCURL_FILE, "libgcc_s.so.1", "libnss_files.so.2",
	                                      "libnss_dns.so.2" };
static const char *const encodings[] = { "ISO-8859-1", "ISO-8859-15", "CP1252", "UTF-16",
	                                 "UTF-32" };

struct listing {
	struct arena *arena;
	struct bundle *bundle;
	struct digest *digest;
	const char *converter_list;
	unsigned extras;
	bool failed;
	struct error *error;
};

static const char *system_authorities(void)
{
	static const char *const paths[] = { "/etc/ssl/certs/ca-certificates.crt",
		                             "/etc/pki/tls/certs/ca-bundle.crt",
		                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem" };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		if (file_is_regular(paths[i]))
			return paths[i];
	}
	return NULL;
}

/* The machine's, or else those that came in this prov's bundle, or NULL. */
static const char *own_authorities(struct arena *arena)
{
	const char *path = system_authorities();

	if (!path && installation_bundle())
		path = path_join(arena, installation_bundle(), BUNDLE_AUTHORITIES);
	return path && file_exists(path) ? path : NULL;
}

/* Without a `fingerprint`, the file is read for one, and taken whole. */
static void add_file(struct listing *listing, const char *name, const char *path, uint64_t size,
                     struct str fingerprint)
{
	struct bundle_file *file = ARENA_NEW(listing->arena, struct bundle_file);
	struct buf content = { 0 };

	if (!fingerprint.len) {
		listing->failed = listing->failed || !file_read(path, &content, listing->error);
		fingerprint = buf_str(&content);
		size = content.len;
	}
	*file = (struct bundle_file){ arena_dup(listing->arena, str_c(name)),
		                      arena_dup(listing->arena, str_c(path)), size };
	vec_push(listing->bundle->files, file);
	digest_add(listing->digest, (struct str){ name, strlen(name) + 1 });
	digest_add(listing->digest, fingerprint);
	buf_free(&content);
}

/* The linker's hash of the object, if this segment has it. */
static struct str build_id(const struct dl_phdr_info *object, const ElfW(Phdr) * segment)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
	const char *notes = (const char *)(object->dlpi_addr + segment->p_vaddr);
	ElfW(Nhdr) note;

	for (size_t at = 0; at + sizeof(note) <= segment->p_memsz;) {
		memcpy(&note, notes + at, sizeof(note));
		at += sizeof(note) + ((note.n_namesz + 3) & ~3U);
		if (note.n_type == NT_GNU_BUILD_ID && at + note.n_descsz <= segment->p_memsz)
			return (struct str){ notes + at, note.n_descsz };
		at += (note.n_descsz + 3) & ~3U;
	}
	return STR("");
}

static bool is_loader(const struct dl_phdr_info *object)
{
	return installation_bundle() ? strcmp(path_basename(object->dlpi_name), BUNDLE_LOADER) == 0
	                             : object->dlpi_addr == getauxval(AT_BASE);
}

static int add_object(struct dl_phdr_info *object, size_t size, void *state)
{
	struct listing *listing = state;
	const char *path = object->dlpi_name;
	struct str id = { 0 };
	uint64_t end = 0;

	(void)size;
	/* The run record has loaded it. */
	if (!(listing->extras & BUNDLE_SQLITE) &&
	    str_is(str_c(path_basename(path)), LIBSQLITE_FILE))
		return 0;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_offset + segment->p_filesz > end)
			end = segment->p_offset + segment->p_filesz;
		if (segment->p_type == PT_NOTE && !id.len)
			id = build_id(object, segment);
	}
	if (listing->bundle->files->len == 0)
		add_file(listing, BUNDLE_PROGRAM, installation_program(), end, id);
	else if (is_loader(object))
		add_file(listing, BUNDLE_LOADER, path, end, id);
	else if (strchr(path, '/')) /* not the kernel's own */
		add_file(listing, path_basename(path), path, end, id);
	if (str_contains(str_c(path), "/gconv/"))
		listing->converter_list = path_join(
			listing->arena, path_dirname(listing->arena, path), CONVERTER_LIST);
	return 0;
}

static void close_converter(void *converter)
{
	iconv_close(converter);
}

static void load_converter(struct arena *arena, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter != -1)
		arena_defer(arena, close_converter, converter);
}

bool bundle_list(struct arena *arena, unsigned extras, struct bundle *bundle, struct error *error)
{
	const char *authorities = own_authorities(arena);
	char hash[DIGEST_HEX_SIZE];

	if (!getauxval(AT_BASE) && !installation_bundle())
		return error_set(error,
		                 "this prov cannot upload itself, as the system's loader did "
		                 "not start it: name one on the bastion with --remote-prov");
	for (size_t i = 0; i < COUNT_OF(late_libraries); i++)
		dlopen(late_libraries[i], RTLD_LAZY);
	if (extras & BUNDLE_SQLITE)
		dlopen(LIBSQLITE_FILE, RTLD_LAZY);
	if (extras & BUNDLE_LIBARCHIVE)
		dlopen(LIBARCHIVE_FILE, RTLD_LAZY);
	for (size_t i = 0; i < COUNT_OF(encodings); i++)
		load_converter(arena, encodings[i]);

	struct listing listing = { arena, bundle, digest_begin("sha256"), .error = error,
		                   .extras = extras };

	bundle->files = arena_vec(arena);
	dl_iterate_phdr(add_object, &listing);
	if (installation_bundle())
		listing.converter_list = path_join(arena, installation_bundle(), CONVERTER_LIST);
	if (listing.converter_list && file_exists(listing.converter_list))
		add_file(&listing, CONVERTER_LIST, listing.converter_list, 0, STR(""));
	if (authorities)
		add_file(&listing, BUNDLE_AUTHORITIES, authorities, 0, STR(""));
	digest_end(listing.digest, hash);
	bundle->hash = arena_dup(arena, (struct str){ hash, HASH_LENGTH });
	return !listing.failed;
}

uint64_t bundle_blocks(const struct bundle_file *file)
{
	return (file->size + BUNDLE_BLOCK - 1) / BUNDLE_BLOCK;
}

static void compress_in_place(struct buf *bytes)
{
	enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
	z_stream stream = { .next_in = (Bytef *)bytes->ptr, .avail_in = (uInt)bytes->len };
	struct buf packed = { 0 };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
	                 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	stream.avail_out = (uInt)deflateBound(&stream, bytes->len);
	stream.next_out = (Bytef *)buf_reserve(&packed, stream.avail_out);
	deflate(&stream, Z_FINISH);
	buf_commit(&packed, stream.total_out);
	deflateEnd(&stream);
	buf_free(bytes);
	*bytes = packed;
}

bool bundle_pack(const struct bundle *bundle, bool gzip, struct buf *out, struct error *error)
{
	VEC_EACH (const struct bundle_file, file, bundle->files) {
		size_t end = out->len + file->size;
		size_t padding = bundle_blocks(file) * BUNDLE_BLOCK - file->size;

		if (!file_read(file->path, out, error))
			return false;
		if (out->len < end)
			return error_set(error, "%s has changed since prov started", file->path);
		buf_truncate(out, end);
		memset(buf_reserve(out, padding), '\n', padding);
		buf_commit(out, padding);
	}
	if (gzip)
		compress_in_place(out);
	return true;
}

/* A variable is set only while the library reads it, so that tasks do not inherit it. */
static void restore_variable(const char *name, const char *value)
{
	if (value && *value)
		setenv(name, value, 1);
	else
		unsetenv(name);
}

static void restore_hidden_variables(struct arena *arena)
{
	static const char *const names[] = { BUNDLE_HIDDEN_VARIABLES };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *hidden = arena_printf(arena, BUNDLE_HIDDEN_PREFIX "%s", names[i]);

		restore_variable(names[i], getenv(hidden));
		unsetenv(hidden);
	}
}

void bundle_isolate(void)
{
	static const char *const databases[] = { "passwd", "group", "shadow", "services",
		                                 "protocols" };
	const char *directory = installation_bundle();

	if (!directory)
		return;

	struct arena arena = { 0 };
	const char *converters = arena_dup(&arena, str_c(getenv("GCONV_PATH")));
	const char *authorities = own_authorities(&arena);

	prctl(PR_SET_NAME, BUNDLE_PROGRAM); /* or ps would call it the loader */
	for (size_t i = 0; i < COUNT_OF(databases); i++)
		__nss_configure_lookup(databases[i], "files");
	__nss_configure_lookup("hosts", "files dns");

	/* libssh starts OpenSSL before main(), so OPENSSL_CONF had to be set by then. */
	OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL);
	restore_hidden_variables(&arena);

	setenv("GCONV_PATH", directory, 1);
	load_converter(&arena, encodings[0]);
	restore_variable("GCONV_PATH", converters);

	if (authorities)
		http_trust(authorities);
	arena_free(&arena);
}

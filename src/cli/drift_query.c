#include "cli/drift_query.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"

#include <string.h>

/* As in drift.tf. The key is the SHA-256 of the key file, in hex. */
struct cipher {
	char key[DIGEST_HEX_SIZE];
	struct str nonce;
};

static void hash_with_key(const struct cipher *cipher, const char *algorithm, struct str first,
                          struct str second, char hex[DIGEST_HEX_SIZE])
{
	struct digest *digest = digest_begin(algorithm);

	digest_add(digest, str_c(cipher->key));
	digest_add(digest, first);
	digest_add(digest, second);
	digest_end(digest, hex);
}

/* A run is the sum of two big-endian numbers of its length: the text, and the start of a hash. */
static bool open_run(const struct cipher *cipher, size_t position, struct str run, struct buf *out)
{
	struct arena arena = { 0 };
	struct buf *sum = arena_buf(&arena), *pad = arena_secret_buf(&arena);
	char hex[DIGEST_HEX_SIZE];

	hash_with_key(cipher, "sha512", cipher->nonce, str_c(arena_printf(&arena, "%zu", position)),
	              hex);

	bool ok = hex_decode(sum, run) && hex_decode(pad, str_c(hex)) && sum->len <= pad->len;

	if (ok) {
		char *text = buf_reserve(out, sum->len);
		int borrow = 0;

		for (size_t i = sum->len; i-- > 0;) {
			int byte = (uint8_t)sum->ptr[i] - (uint8_t)pad->ptr[i] - borrow;

			borrow = byte < 0;
			text[i] = (char)(uint8_t)byte;
		}
		buf_commit(out, sum->len);
	}
	arena_free(&arena);
	return ok;
}

/* The nonce is a hash of the key and the text, so it also tells a wrong key. */
static bool open_sealed(struct arena *arena, const struct cipher *cipher, struct str sealed,
                        struct buf *text)
{
	struct buf *base64 = arena_secret_buf(arena);
	char nonce[DIGEST_HEX_SIZE];
	size_t position = 0;

	for (struct str run; str_next_word(&sealed, &run);) {
		if (!open_run(cipher, position++, run, base64))
			return false;
	}
	hash_with_key(cipher, "sha256", STR(" "), buf_str(base64), nonce);
	buf_truncate(text, 0);
	return str_is(cipher->nonce, nonce) && base64_decode(text, buf_str(base64));
}

static bool open_query(struct arena *arena, struct buf *text, struct error *error)
{
	const struct value *query = value_in(arena, json_parse(buf_str(text), NULL, false, error));
	const char *key_file = value_c(map_get(query, "key_file"));
	struct cipher cipher = { .nonce = value_str(map_get(query, "nonce")) };
	struct buf *key = arena_secret_buf(arena);

	if (!key_file)
		return error_set(error, "--drift reads the query of the Terraform module");
	if (!file_read(path_absolute(arena, key_file), key, error))
		return false;
	digest_hex("sha256", buf_str(key), cipher.key);

	bool ok = open_sealed(arena, &cipher, value_str(map_get(query, "sealed")), text);

	explicit_bzero(cipher.key, sizeof cipher.key);
	return ok || error_set(error, "%s is not the key of this query", key_file);
}

bool drift_query_open(struct buf *text, struct error *error)
{
	struct arena arena = { 0 };
	bool ok = open_query(&arena, text, error);

	arena_free(&arena);
	return ok;
}

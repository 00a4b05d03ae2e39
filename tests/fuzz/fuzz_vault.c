/* Vaults: the input is read as one, and is also sealed, altered and opened. */
#include "harness.h"

#include "base/vault.h"

#include <openssl/evp.h>

#define PASSWORD STR("secret")

/* One round in place of 10,000, which would take nearly all the time. */
WRAP(int, PKCS5_PBKDF2_HMAC, const char *password, int length, const unsigned char *salt,
     int salt_length, int rounds, const EVP_MD *digest, int size, unsigned char *out)
{
	(void)rounds;
	return __real_PKCS5_PBKDF2_HMAC(password, length, salt, salt_length, 1, digest, size, out);
}

/* NULL if it is refused. */
static const struct buf *opened(struct arena *arena, struct str text)
{
	struct buf *plain = arena_buf(arena);
	struct error error = { 0 };

	if (vault_decrypt(text, plain, &error)) {
		EXPECT(vault_is_encrypted(text));
		return plain;
	}
	EXPECT(error.message[0] && plain->len == 0);
	return NULL;
}

static void expect_opens(struct arena *arena, struct str text, struct str plain)
{
	const struct buf *result = opened(arena, text);

	EXPECT(result && str_eq(buf_str(result), plain));
}

static void seal_and_open(struct arena *arena, struct str plain)
{
	struct buf *sealed = arena_buf(arena);
	const char *label = plain.len % 2 ? "prod" : NULL;
	uint32_t hash = str_hash(plain);

	vault_encrypt(plain, PASSWORD, label, STR("salt"), sealed);
	EXPECT(str_eq(vault_label(buf_str(sealed)), str_c(label)));
	expect_opens(arena, buf_str(sealed), plain);
	expect_opens(arena, as_saved_on_windows(arena, buf_str(sealed)), plain);

	/* Damage is noticed, or harmless. */
	sealed->ptr[(hash >> 8) % sealed->len] = (char)hash;
	if (opened(arena, buf_str(sealed)))
		expect_opens(arena, buf_str(sealed), plain);
}

void fuzz_begin(void)
{
}

void fuzz_one(struct arena *arena, struct str input)
{
	vault_add_password("prod", STR("another"));
	vault_add_password(NULL, PASSWORD);
	opened(arena, input);
	seal_and_open(arena, input);
	vault_forget();
}

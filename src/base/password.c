#include "base/password.h"

#include "base/digest.h"

#include <crypt.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#define APR1 "$apr1$"
#define DIGITS "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { MD5_SIZE = 16, APR1_SALT_SIZE = 8, APR1_ROUNDS = 1000 };

/* Hashes the input, and empties it. */
static bool take_md5(struct buf *input, unsigned char sum[MD5_SIZE])
{
	bool made = EVP_Digest(input->ptr, input->len, sum, NULL, EVP_md5(), NULL) == 1;

	buf_wipe(input);
	return made;
}

static bool apr1_sum(struct str password, struct str salt, unsigned char sum[MD5_SIZE])
{
	struct str last = { (const char *)sum, MD5_SIZE };
	struct buf input = { 0 };

	buf_printf(&input, "%s%.*s%s", password.ptr, STR_FMT(salt), password.ptr);
	if (!take_md5(&input, sum))
		return false;
	buf_printf(&input, "%s" APR1 "%.*s", password.ptr, STR_FMT(salt));
	for (size_t i = 0; i < password.len; i++)
		buf_add_char(&input, last.ptr[i % MD5_SIZE]);
	for (size_t bits = password.len; bits > 0; bits >>= 1)
		buf_add(&input, bits & 1 ? STR("\0") : str_slice(password, 0, 1));
	for (int round = 0; round < APR1_ROUNDS; round++) {
		if (!take_md5(&input, sum))
			return false;
		buf_add(&input, round % 2 ? password : last);
		buf_add(&input, round % 3 ? salt : STR(""));
		buf_add(&input, round % 7 ? password : STR(""));
		buf_add(&input, round % 2 ? last : password);
	}
	return take_md5(&input, sum);
}

static void add_digits(struct buf *out, unsigned bits, int count)
{
	for (; count > 0; count--, bits >>= 6)
		buf_add_char(out, DIGITS[bits & 63]);
}

/* Apache's variant of md5-crypt, which libcrypt lacks. */
static bool apr1(struct buf *out, struct str password, struct str setting)
{
	static const int order[][3] = {
		{ 0, 6, 12 }, { 1, 7, 13 }, { 2, 8, 14 }, { 3, 9, 15 }, { 4, 10, 5 }
	};
	unsigned char sum[MD5_SIZE];
	struct str salt, old_hash;

	str_split(setting, '$', &salt, &old_hash);
	salt = str_slice(salt, 0, APR1_SALT_SIZE);
	if (!apr1_sum(password, salt, sum))
		return false;
	buf_printf(out, APR1 "%.*s$", STR_FMT(salt));
	for (size_t i = 0; i < COUNT_OF(order); i++)
		add_digits(out,
		           (unsigned)(sum[order[i][0]] << 16 | sum[order[i][1]] << 8 |
		                      sum[order[i][2]]),
		           4);
	add_digits(out, sum[11], 2);
	return true;
}

bool password_hash(struct buf *out, const char *password, const char *setting)
{
	struct str rest = str_c(setting);

	if (str_take_prefix(&rest, APR1))
		return apr1(out, str_c(password), rest);
	struct crypt_data *scratch = xcalloc(1, sizeof(*scratch));
	const char *hash = crypt_rn(password, setting, scratch, sizeof(*scratch));
	bool made = hash != NULL;

	if (made)
		buf_add_c(out, hash);
	explicit_bzero(scratch, sizeof(*scratch));
	free(scratch);
	return made;
}

void password_salt(struct buf *out, size_t size)
{
	for (unsigned char byte; size > 0; size--) {
		random_fill(&byte, 1);
		add_digits(out, byte, 1);
	}
}

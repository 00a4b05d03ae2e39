#include "record/likely_secret.h"

#include "base/digest.h"

#define SHORTEST_TEXT 24 /* of a key's first line, or a hash */
#define PRIVATE_KEY "PRIVATE KEY"
#define PEM_IN_BASE64 "LS0tLS1CRUdJTi" /* -----BEGIN */

bool likely_secret_name(struct str name)
{
	static const char *const endings[] = { "password", "passwd",    "passphrase",  "_pass",
		                               "secret",   "token",     "private_key", "secret_key",
		                               "api_key",  "access_key" };

	/* Most names end in another letter, and a run stores many. */
	if (name.len == 0 || !char_in((char)(name.ptr[name.len - 1] | 0x20), "destny"))
		return false;
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		size_t length = str_c(endings[i]).len;

		if (name.len >= length &&
		    (name.ptr[name.len - length] | 0x20) == (endings[i][0] | 0x20) &&
		    str_is_nocase(str_from(name, name.len - length), endings[i]))
			return true;
	}
	return false;
}

static bool is_encoded_key(struct str text)
{
	struct buf decoded = { 0 };
	bool is_key = str_has_prefix(text, PEM_IN_BASE64) && base64_decode(&decoded, text) &&
	              str_contains(buf_str(&decoded), PRIVATE_KEY);

	buf_wipe(&decoded);
	return is_key;
}

static bool is_hash(struct str text)
{
	struct str scheme, rest;

	return str_split(str_from(text, 1), '$', &scheme, &rest) &&
	       str_in_words(scheme, "1,2a,2b,2y,5,6,7,y,gy,apr1,argon2i,argon2id");
}

bool likely_secret_text(struct str text)
{
	return text.len >= SHORTEST_TEXT &&
	       (str_contains(text, PRIVATE_KEY) || (text.ptr[0] == 'L' && is_encoded_key(text)) ||
	        (text.ptr[0] == '$' && is_hash(text)));
}

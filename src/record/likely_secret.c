#include "record/likely_secret.h"

#include "base/digest.h"

#include <string.h>

#define SHORTEST_TEXT 24               /* of a key's first line, or a hash */
#define PEM_IN_BASE64 "LS0tLS1CRUdJTi" /* -----BEGIN */

/* A run asks this of every name that it stores, so one letter decides most. */
static inline bool ends_in(struct str name, struct str ending)
{
	return name.len >= ending.len &&
	       (name.ptr[name.len - ending.len] | 0x20) == (ending.ptr[0] | 0x20) &&
	       str_is_nocase(str_from(name, name.len - ending.len), ending.ptr);
}

bool likely_secret_name(struct str name)
{
	switch (name.len ? name.ptr[name.len - 1] | 0x20 : 0) {
	case 'd':
		return ends_in(name, STR("password")) || ends_in(name, STR("passwd"));
	case 'e':
		return ends_in(name, STR("passphrase"));
	case 'n':
		return ends_in(name, STR("token"));
	case 's':
		return ends_in(name, STR("_pass"));
	case 't':
		return ends_in(name, STR("secret"));
	case 'y':
		return ends_in(name, STR("private_key")) || ends_in(name, STR("secret_key")) ||
		       ends_in(name, STR("api_key")) || ends_in(name, STR("access_key"));
	default:
		return false;
	}
}

/* Looking for a rare letter first saves most of the search. */
static bool has_key(struct str text)
{
	return text.len && memchr(text.ptr, 'V', text.len) && str_contains(text, "PRIVATE KEY");
}

static bool is_encoded_key(struct str text)
{
	struct buf decoded = { 0 };
	bool is_key = str_has_prefix(text, PEM_IN_BASE64) && base64_decode(&decoded, text) &&
	              has_key(buf_str(&decoded));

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
	       (has_key(text) || (text.ptr[0] == 'L' && is_encoded_key(text)) ||
	        (text.ptr[0] == '$' && is_hash(text)));
}

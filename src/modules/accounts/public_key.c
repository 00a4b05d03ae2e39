#include "modules/accounts/public_key.h"

#include "base/digest.h"

static struct str decoded(struct arena *arena, struct str blob)
{
	struct buf *bytes = arena_buf(arena);

	return base64_decode(bytes, blob) ? buf_str(bytes) : STR("");
}

/* Takes one length-prefixed field of SSH's wire format. */
static struct str take_field(struct str *wire)
{
	size_t length = 0;
	struct str field;

	for (size_t i = 0; i < 4 && i < wire->len; i++)
		length = length << 8 | (unsigned char)wire->ptr[i];
	field = str_slice(str_from(*wire, 4), 0, length);
	*wire = str_from(*wire, 4 + field.len);
	return field;
}

const char *public_key_type(const struct key_line *key)
{
	if (str_has_prefix(key->type, "ecdsa-"))
		return "ecdsa";
	if (str_is(key->type, "ssh-rsa"))
		return "rsa";
	if (str_is(key->type, "ssh-dss"))
		return "dsa";
	return str_is(key->type, "ssh-ed25519") ? "ed25519" : "";
}

int64_t public_key_bits(struct arena *arena, const struct key_line *key)
{
	struct str wire = decoded(arena, key->blob), curve = key->type, modulus;
	int64_t bits;

	if (str_take_prefix(&curve, "ecdsa-sha2-nistp"))
		return str_to_int(curve, 10, &bits) ? bits : 0;
	if (str_is(key->type, "ssh-ed25519"))
		return ED25519_BITS;
	take_field(&wire);
	if (str_is(key->type, "ssh-rsa"))
		take_field(&wire);
	modulus = take_field(&wire);
	if (modulus.len == 0)
		return 0;
	bits = ((int64_t)modulus.len - 1) * 8;
	for (unsigned top = (unsigned char)modulus.ptr[0]; top; top >>= 1)
		bits++;
	return bits;
}

const char *public_key_fingerprint(struct arena *arena, const struct key_line *key)
{
	struct buf *sum = arena_buf(arena), *text = arena_buf(arena);
	char hex[DIGEST_HEX_SIZE];

	if (key->blob.len == 0 || !digest_hex("sha256", decoded(arena, key->blob), hex))
		return "";
	hex_decode(sum, str_c(hex));
	base64_encode(text, buf_str(sum));
	return arena_printf(arena, "SHA256:%.*s", STR_FMT(str_trim_right(buf_str(text), "=")));
}

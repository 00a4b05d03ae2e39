#include "record/digest.h"

#include "base/path.h"
#include "record/values.h"

#include <endian.h>
#include <string.h>

uint64_t digest_of_number(uint64_t digest, uint64_t number)
{
	digest = (digest + number + 1) * 0x9E3779B97F4A7C15U;
	return digest ^ digest >> 29;
}

static uint64_t digest_of_bytes(uint64_t digest, struct str text)
{
	uint64_t word;
	size_t at = 0;

	for (; at + sizeof(word) <= text.len; at += sizeof(word)) {
		memcpy(&word, text.ptr + at, sizeof(word));
		digest = digest_of_number(digest, le64toh(word));
	}
	for (word = text.len; at < text.len; at++)
		word = word << 8 | (unsigned char)text.ptr[at];
	return digest_of_number(digest, word);
}

/* On a bastion, the project lies in another directory with each run. */
uint64_t digest_of_text(uint64_t digest, struct str text)
{
	const char *mirror = path_mirror();

	if (!mirror || str_find(text, str_c(mirror)) == STR_NOT_FOUND)
		return digest_of_bytes(digest, text);

	struct buf plain = { 0 };

	buf_add_replaced(&plain, text, str_c(mirror), STR(""));
	digest = digest_of_bytes(digest, buf_str(&plain));
	buf_free(&plain);
	return digest;
}

uint64_t digest_of_value(uint64_t digest, const struct value *value)
{
	if (!value)
		return digest_of_number(digest, 0);
	if (value->type == V_STRING || value->type == V_BIGINT || value->type == V_VAULT)
		return digest_of_text(digest, value->string);
	for (size_t i = 0; value->type == V_MAP && i < value->map.len; i++)
		digest = digest_of_value(digest_of_value(digest, value->map.entries[i].key),
		                         value->map.entries[i].value);
	for (size_t i = 0; value->type != V_MAP && i < list_len(value); i++)
		digest = digest_of_value(digest, value->list.items[i]);
	return digest_of_number(digest_of_number(digest, values_tag(value)), values_number(value));
}

uint64_t digest_shortened(uint64_t digest)
{
	return (digest_of_number(digest, 0) >> 48) + 1;
}

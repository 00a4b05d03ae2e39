#include "cli/vault_inline.h"

#include "base/clock.h"
#include "base/warning.h"
#include "base/yaml.h"
#include "base/yaml_vaults.h"

#include <ctype.h>

#define HEADER_START "$ANSIBLE_VAULT;"

bool vault_inline_may_be_in(struct str text)
{
	return str_contains(text, HEADER_START);
}

static size_t count_headers(struct str text)
{
	size_t count = 0;

	for (size_t at; (at = str_find(text, STR(HEADER_START))) != STR_NOT_FOUND; count++)
		text = str_from(text, at + 1);
	return count;
}

static const struct vec *find_values(struct arena *arena, const char *file, struct str text,
                                     struct error *error)
{
	const struct vec *values = yaml_find_vaults(arena, text, file, error);

	if (values && values->len == 0) {
		error_set(error, "it is not encrypted, and has no !vault value");
		return NULL;
	}
	if (values && count_headers(text) > values->len)
		warn_at(NO_LOC,
		        "%s also has encrypted text that is no !vault value, as in a comment; that "
		        "stays as it is",
		        file);
	return values;
}

static struct buf *decrypted(struct arena *arena, const struct inline_vault *value,
                             struct error *error)
{
	struct buf *plain = arena_secret_buf(arena);

	if (cancel_requested())
		error_cancelled(error);
	else if (vault_decrypt(value->vault, plain, error))
		return plain;
	else
		error_place(error, value->loc);
	return NULL;
}

/* Copies the start of `rest` up to `part`, which lies in it, and leaves what follows that. */
static void copy_up_to(struct buf *out, struct str *rest, struct str part)
{
	size_t before = (size_t)(part.ptr - rest->ptr);

	buf_add(out, str_slice(*rest, 0, before));
	*rest = str_from(*rest, before + part.len);
}

/* On one line, so that it fits wherever the value stood. */
static void add_quoted(struct arena *arena, struct buf *out, struct str plain)
{
	struct buf *yaml = arena_secret_buf(arena);
	struct str rest, line;

	yaml_write_styled(yaml, value_in(arena, value_string(plain)),
	                  &(struct yaml_style){ .quote = '"', .width = -1 });
	rest = buf_str(yaml);
	str_next_line(&rest, &line);
	if (!str_has_prefix(line, "!!binary"))
		buf_add(out, line);
	else if (str_next_line(&rest, &line))
		buf_printf(out, "!!binary \"%.*s\"", STR_FMT(str_trim(line)));
}

bool vault_inline_view(struct arena *arena, const char *file, struct str text, struct buf *out,
                       struct error *error)
{
	const struct vec *values = find_values(arena, file, text, error);

	if (!values)
		return false;
	VEC_EACH (const struct inline_vault, value, values) {
		const struct buf *plain = decrypted(arena, value, error);

		if (!plain)
			return false;
		copy_up_to(out, &text, value->source);
		if (value->anchor)
			buf_printf(out, "&%s ", value->anchor);
		add_quoted(arena, out, buf_str(plain));
	}
	buf_add(out, text);
	return true;
}

static bool is_hex(struct str text, size_t at)
{
	return isxdigit((unsigned char)text.ptr[at]);
}

/* The header and the digits of a vault as it is written, and what ends the header's line. */
static bool find_layout(const struct inline_vault *value, struct str *written, struct str *line_end)
{
	struct str vault = str_trim(value->vault), header = { 0 };

	str_next_line(&vault, &header);
	header = str_trim(header);

	size_t start = str_find(value->source, header), digits = header.len;

	if (start == STR_NOT_FOUND)
		return false;
	*written = str_from(value->source, start);
	while (written->len > header.len && !is_hex(*written, written->len - 1))
		written->len--;
	while (digits < written->len && !is_hex(*written, digits))
		digits++;
	*line_end = str_slice(*written, header.len, digits);
	return true;
}

static bool refuse_layout(const struct inline_vault *value, struct error *error)
{
	error_at(error, value->loc, "this value is written in a way that prov cannot keep");
	return error_hint(error, "write it as `prov vault encrypt_string` does");
}

static bool have_same_words(struct str a, struct str b)
{
	struct str word, other;

	while (str_next_word(&a, &word)) {
		if (!str_next_word(&b, &other) || !str_eq(word, other))
			return false;
	}
	return !str_next_word(&b, &other);
}

/* The old password may be thrown away next, so the new text is read back before it is used. */
static bool check_written(struct arena *arena, struct str text, const struct vec *values,
                          const struct vec *vaults, struct error *error)
{
	const struct vec *found = yaml_find_vaults(arena, text, NULL, error);

	VEC_EACH (const struct inline_vault, value, values) {
		if (!found || found->len != values->len ||
		    !have_same_words(
			    ((const struct inline_vault *)found->items[value_index])->vault,
			    buf_str(vaults->items[value_index])))
			return refuse_layout(value, error);
	}
	return true;
}

bool vault_inline_rekey(struct arena *arena, const char *file, struct str text,
                        const struct vault_secret *secret, struct str salt, struct buf *out,
                        struct error *error)
{
	const struct vec *values = find_values(arena, file, text, error);
	struct vec *vaults = arena_vec(arena);

	if (!values)
		return false;
	VEC_EACH (const struct inline_vault, value, values) {
		const struct buf *plain = decrypted(arena, value, error);
		struct buf *vault = arena_buf(arena);
		struct str written, line_end;

		if (!plain)
			return false;
		if (!find_layout(value, &written, &line_end))
			return refuse_layout(value, error);
		vault_encrypt(buf_str(plain), secret->password, secret->label, salt, vault);
		vec_push(vaults, vault);
		copy_up_to(out, &text, written);
		buf_add_replaced(out, str_trim(buf_str(vault)), STR("\n"), line_end);
	}
	buf_add(out, text);
	return check_written(arena, buf_str(out), values, vaults, error);
}

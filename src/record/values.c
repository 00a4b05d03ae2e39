#include "record/values.h"

#include "base/secret.h"
#include "record/entry.h"
#include "record/likely_secret.h"

#include <string.h>

#define WITHHELD 'W'
#define SPELLS 0x80
/* What a machine's environment may hold without a doubt. The rest may be tokens. */
#define PLAIN_ENVIRONMENT                                                                          \
	"HOME,LANG,LANGUAGE,LC_ALL,LC_CTYPE,LOGNAME,MAIL,PATH,PWD,SHELL,SSH_AUTH_SOCK,SSH_CLIENT," \
	"SSH_CONNECTION,SUDO_GID,SUDO_UID,SUDO_USER,TERM,TMPDIR,TZ,USER,XDG_RUNTIME_DIR"

static const char tags[] = {
	[V_NULL] = 'n',      [V_BOOL] = 'b',   [V_INT] = 'i',        [V_BIGINT] = 'I',
	[V_FLOAT] = 'f',     [V_STRING] = 's', [V_LIST] = 'l',       [V_TUPLE] = 't',
	[V_MAP] = 'm',       [V_DATE] = 'd',   [V_DATETIME] = 'D',   [V_DURATION] = 'p',
	[V_UNDEFINED] = 'u', [V_OMIT] = 'o',   [V_VAULT] = WITHHELD, [V_VIEW] = WITHHELD,
};

static bool has_text(enum value_type type)
{
	return type == V_STRING || type == V_BIGINT || type == V_UNDEFINED;
}

static bool is_moment(enum value_type type)
{
	return type == V_DATE || type == V_DATETIME || type == V_DURATION;
}

unsigned values_tag(const struct value *value)
{
	return (unsigned)tags[value->type];
}

uint64_t values_number(const struct value *value)
{
	uint64_t bits;

	if (has_text(value->type))
		return value->string.len;
	if (is_moment(value->type))
		return (uint64_t)value->moment.microseconds;
	if (value->type == V_BOOL)
		return value->boolean;
	if (value->type != V_INT && value->type != V_FLOAT)
		return list_len(value) + map_len(value);
	memcpy(&bits, &value->integer, sizeof(bits));
	return bits;
}

struct writer {
	struct buf *out;
	size_t limit;
	bool has_secrets;
};

enum level { LEVEL_TOP, LEVEL_INNER, LEVEL_ENVIRONMENT };

/* It fills the buffer itself, as a large result has hundreds of thousands of these. */
static inline void put(struct buf *out, unsigned tag, uint64_t number, struct str text)
{
	size_t most = 1 + NUMBER_MAX_SIZE + text.len;
	char *at = out->cap - out->len > most ? out->ptr + out->len : buf_reserve(out, most);

	*at = (char)tag;
	at = number_write(at + 1, number);
	if (text.len)
		memcpy(at, text.ptr, text.len);
	out->len = (size_t)(at - out->ptr) + text.len;
}

static bool withhold(struct buf *out, size_t from)
{
	buf_truncate(out, from);
	put(out, WITHHELD, 0, STR(""));
	return false;
}

static bool add(const struct writer *writer, const struct value *value, enum level level);

/*
 * A name is kept past the limit, or one large member would take the rest along. The outermost are
 * those of variables, which a secret such as "ansible" does not spoil.
 */
static bool add_key(const struct writer *writer, const struct value *key, enum level level)
{
	size_t limit = writer->limit + ((size_t)64 << 10);

	if (key->type != V_STRING || key->secrecy || writer->out->len > limit ||
	    (writer->has_secrets && level != LEVEL_TOP))
		return add(&(struct writer){ writer->out, limit, writer->has_secrets }, key,
		           LEVEL_INNER);
	put(writer->out, values_tag(key), key->string.len, key->string);
	return true;
}

static bool add_member(const struct writer *writer, const struct map_entry *entry, enum level level)
{
	struct str name = entry->key->type == V_STRING ? entry->key->string : STR("");

	if (entry->value->type == V_MAP)
		return add(writer, entry->value,
		           str_is(name, "ansible_env") ? LEVEL_ENVIRONMENT : LEVEL_INNER);
	if (level == LEVEL_ENVIRONMENT
	            ? !str_in_words(name, PLAIN_ENVIRONMENT)
	            : (name.ptr[0] == 'a' && secret_is_password_variable(name)) ||
	                      (entry->value->type == V_STRING && entry->value->string.len &&
	                       likely_secret_name(name)))
		return withhold(writer->out, writer->out->len);
	return add(writer, entry->value, LEVEL_INNER);
}

/* Returns whether it is whole. */
static bool add(const struct writer *writer, const struct value *value, enum level level)
{
	struct buf *out = writer->out;
	struct str text = has_text(value->type) ? value->string : STR("");
	size_t from = out->len;
	bool is_whole = true;

	if (tags[value->type] == WITHHELD || value->secrecy || from + text.len > writer->limit ||
	    (text.len && likely_secret_text(text)) ||
	    (writer->has_secrets && text.len && secret_is_in_with_unmasked(text)))
		return withhold(out, from);
	put(out, values_tag(value) | (value->spells ? SPELLS : 0),
	    text.len ? text.len : values_number(value), text);
	if (is_moment(value->type)) {
		put(out, value->moment.has_zone, (uint32_t)value->moment.utc_offset, STR(""));
	} else if (value->type == V_MAP) {
		for (size_t i = 0; i < value->map.len; i++) {
			if (!add_key(writer, value->map.entries[i].key, level))
				return withhold(out, from);
			is_whole &= add_member(writer, &value->map.entries[i], level);
		}
	} else if (value->type == V_LIST || value->type == V_TUPLE) {
		for (size_t i = 0; i < value->list.len; i++) {
			if (!add(writer, value->list.items[i], LEVEL_INNER))
				return withhold(out, from);
		}
	}
	return is_whole;
}

void values_add(struct buf *out, const struct value *value, size_t limit)
{
	add(&(struct writer){ out, limit, secret_count_with_unmasked() > 0 }, value, LEVEL_TOP);
	buf_commit(out, 0); /* for its NUL */
}

struct value *values_withheld(void)
{
	return value_with_text(V_VAULT, STR(""));
}

static bool take_number(struct str *rest, unsigned *tag, uint64_t *number)
{
	if (rest->len == 0)
		return false;
	*tag = (unsigned char)rest->ptr[0];
	*rest = str_from(*rest, 1);
	return number_take(rest, number);
}

static struct value *take_scalar(struct str *rest, enum value_type type, uint64_t number)
{
	struct str text = str_slice(*rest, 0, (size_t)number);
	unsigned has_zone;
	uint64_t offset;
	double real;

	if (has_text(type)) {
		*rest = str_from(*rest, text.len);
		return text.len == number ? value_with_text(type, text) : NULL;
	}
	if (is_moment(type))
		return take_number(rest, &has_zone, &offset)
		               ? value_moment(type, (struct moment){ (int64_t)number,
		                                                     (int32_t)offset, has_zone })
		               : NULL;
	memcpy(&real, &number, sizeof(real));
	return type == V_INT     ? value_int((int64_t)number)
	       : type == V_FLOAT ? value_float(real)
	       : type == V_BOOL  ? value_bool(number)
	       : type == V_OMIT  ? value_omit()
	                         : value_null();
}

static struct value *take(struct str *rest, const struct value *withheld, int depth);

static struct value *take_container(struct str *rest, enum value_type type, uint64_t count,
                                    const struct value *withheld, int depth)
{
	struct value *container = type == V_MAP    ? value_map()
	                          : type == V_LIST ? value_list()
	                                           : value_tuple();

	while (count-- > 0) {
		struct value *key = type == V_MAP ? take(rest, NULL, depth + 1) : NULL;
		struct value *item = key || type != V_MAP ? take(rest, withheld, depth + 1) : NULL;

		if (!item) {
			value_release(key);
			value_release(container);
			return NULL;
		}
		if (key)
			map_set_key(container, key, item);
		else
			list_push(container, item);
	}
	return container;
}

static struct value *take(struct str *rest, const struct value *withheld, int depth)
{
	unsigned tag;
	uint64_t number;

	if (depth > 2 * VALUE_MAX_DEPTH || !take_number(rest, &tag, &number))
		return NULL;
	if (tag == WITHHELD)
		return value_retain(withheld);

	const char *found = memchr(tags, (int)(tag & ~SPELLS), sizeof(tags));
	enum value_type type = found ? (enum value_type)(found - tags) : V_NULL;
	struct value *value = !found ? NULL
	                      : type == V_MAP || type == V_LIST || type == V_TUPLE
	                              ? take_container(rest, type, number, withheld, depth)
	                              : take_scalar(rest, type, number);

	if (value && tag & SPELLS && value->references == 1)
		value->spells = true;
	return value;
}

struct value *values_take(struct str *rest, const struct value *withheld)
{
	return take(rest, withheld, 0);
}

bool values_hold_secret(const struct value *value)
{
	if (!value)
		return false;
	if (value->type == V_MAP) {
		MAP_EACH (entry, value) {
			if (values_hold_secret(entry->value))
				return true;
		}
		return false;
	}
	for (size_t i = 0; value_is_sequence(value) && i < value->list.len; i++) {
		if (values_hold_secret(value->list.items[i]))
			return true;
	}
	return value->secrecy || secret_is_in_with_unmasked(value_str(value));
}

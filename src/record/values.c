#include "record/values.h"

#include "base/secret_marks.h"
#include "record/entry.h"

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

static void add_number(struct buf *out, unsigned tag, uint64_t number)
{
	char bytes[1 + NUMBER_MAX_SIZE] = { (char)tag };

	buf_add(out, (struct str){ bytes, (size_t)(number_write(bytes + 1, number) - bytes) });
}

static bool withhold(struct buf *out, size_t from)
{
	buf_truncate(out, from);
	add_number(out, WITHHELD, 0);
	return false;
}

static bool is_secret_member(struct str name, bool is_environment)
{
	return is_environment ? !str_in_words(name, PLAIN_ENVIRONMENT)
	                      : secret_is_password_variable(name);
}

enum level { LEVEL_TOP, LEVEL_INNER, LEVEL_ENVIRONMENT };

/* Returns whether it is whole. */
static bool add(struct buf *out, const struct value *value, size_t limit, enum level level)
{
	size_t from = out->len, text = has_text(value->type) ? value->string.len : 0;
	bool is_whole = true;

	if (tags[value->type] == WITHHELD || value->secrecy || from + text > limit ||
	    (text && secret_is_in(value)))
		return withhold(out, from);
	add_number(out, values_tag(value) | (value->spells ? SPELLS : 0), values_number(value));
	if (text)
		buf_add(out, value->string);
	if (is_moment(value->type))
		add_number(out, value->moment.has_zone, (uint32_t)value->moment.utc_offset);
	for (size_t i = 0; value_is_sequence(value) && i < value->list.len; i++) {
		if (!add(out, value->list.items[i], limit, LEVEL_INNER))
			return withhold(out, from);
	}
	if (value->type != V_MAP)
		return true;
	MAP_EACH (entry, value) {
		struct str name = value_str(entry->key);

		/*
		 * A name is kept past the limit, or one large member would take the rest along. The
		 * outermost are those of variables, which a secret such as "ansible" does not
		 * spoil.
		 */
		if (level == LEVEL_TOP && entry->key->type == V_STRING && !entry->key->secrecy) {
			add_number(out, values_tag(entry->key), name.len);
			buf_add(out, name);
		} else if (!add(out, entry->key, limit + (64 << 10), LEVEL_INNER)) {
			return withhold(out, from);
		}
		if (entry->value->type != V_MAP &&
		    is_secret_member(name, level == LEVEL_ENVIRONMENT))
			is_whole = withhold(out, out->len);
		else
			is_whole &=
				add(out, entry->value, limit,
			            str_is(name, "ansible_env") ? LEVEL_ENVIRONMENT : LEVEL_INNER);
	}
	return is_whole;
}

void values_add(struct buf *out, const struct value *value, size_t limit)
{
	if (value)
		add(out, value, limit, LEVEL_TOP);
	else
		add_number(out, (unsigned)tags[V_NULL], 0);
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
	return value->secrecy || (value->type == V_STRING && secret_is_in(value));
}

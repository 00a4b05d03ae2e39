/* Who the shell is, and the names that only the host can expand. */
#include "base/path.h"
#include "target/pool.h"

#include <ctype.h>
#include <string.h>

/* A copy, because the shell may be closed before the task ends. */
const struct identity *target_identity(struct target *target, struct error *error)
{
	const struct shell *shell = pool_shell(target, error);
	struct identity *identity;

	if (!shell)
		return NULL;
	identity = ARENA_NEW(target->arena, struct identity);
	*identity = shell->identity;
	identity->directory = arena_dup(target->arena, str_c(identity->directory));
	value_in(target->arena, value_retain(identity->environment));
	return identity;
}

const char *target_absolute(struct target *target, const char *path, struct error *error)
{
	const struct identity *identity = target_identity(target, error);

	return identity ? path_join(target->arena, identity->directory, path) : NULL;
}

static const char *variable(const struct target *target, const struct identity *identity,
                            struct str name)
{
	const char *own = value_c(map_get_str(target->environment, name));

	return own ? own : value_c(map_get_str(identity->environment, name));
}

/* The length of the $NAME or ${NAME} at the start of `text`, or 0. */
static size_t reference_length(struct str text, struct str *name)
{
	size_t end = 1;

	if (str_has_prefix(text, "${")) {
		end = 2;
		while (end < text.len && text.ptr[end] != '}' && text.ptr[end] != '$')
			end++;
		*name = str_slice(text, 2, end);
		return end < text.len && text.ptr[end] == '}' ? end + 1 : 0;
	}
	if (text.ptr[0] != '$')
		return 0;
	while (end < text.len && (isalnum((unsigned char)text.ptr[end]) || text.ptr[end] == '_'))
		end++;
	*name = str_slice(text, 1, end);
	return end;
}

static const char *expand_variables(const struct target *target, const struct identity *identity,
                                    struct str rest)
{
	struct buf *out = arena_buf(target->arena);

	while (rest.len > 0) {
		struct str name;
		size_t length = reference_length(rest, &name);
		const char *value = length > 0 ? variable(target, identity, name) : NULL;

		if (length == 0)
			length = 1;
		buf_add(out, value ? str_c(value) : str_slice(rest, 0, length));
		rest = str_from(rest, length);
	}
	return buf_c(out);
}

static bool is_user_name(struct str name)
{
	for (size_t i = 0; i < name.len; i++)
		if (!isalnum((unsigned char)name.ptr[i]) && !strchr("._@-", name.ptr[i]))
			return false;
	return !str_is(name, "-");
}

/* Asks the shell, which costs a round trip. Leaves *home alone if there is no such user. */
static bool look_up_home(struct target *target, struct str user, const char **home,
                         struct error *error)
{
	const char *script = "eval \"printf %s ~$(id -un)\"";
	struct reply reply;

	if (!is_user_name(user))
		return true;
	if (user.len > 0)
		script = arena_printf(target->arena, "printf %%s ~%.*s", STR_FMT(user));
	if (!target_script(target, str_c(script), &reply, error))
		return false;
	if (str_has_prefix(reply.out, "/"))
		*home = reply.out.ptr;
	return true;
}

const char *target_expand(struct target *target, const char *text, struct error *error)
{
	const struct identity *identity;
	const char *home, *tail;
	struct str user, folder;

	if (text[0] != '~' && !strchr(text, '$'))
		return text;
	identity = target_identity(target, error);
	if (!identity)
		return NULL;
	text = expand_variables(target, identity, str_c(text));
	if (text[0] != '~')
		return text;
	user = (struct str){ text + 1, strcspn(text + 1, "/") };
	tail = user.ptr + user.len;
	home = user.len == 0 ? variable(target, identity, STR("HOME")) : NULL;
	if (!home && !look_up_home(target, user, &home, error))
		return NULL;
	if (!home)
		return text;
	folder = str_trim_right(str_c(home), "/");
	if (folder.len == 0 && !*tail)
		return "/";
	return arena_printf(target->arena, "%.*s%s", STR_FMT(folder), tail);
}

/* The %-tokens and variables in ssh_config's values. */
#include "base/digest.h"
#include "base/path.h"
#include "transport/config/choice.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHELL_SPECIALS "'`\"$\\;&<>|(){} \t\r\n"

static const char *local_host(struct arena *arena, const char *ends)
{
	char name[256] = "";

	gethostname(name, sizeof(name) - 1);
	return arena_dup(arena, (struct str){ name, strcspn(name, ends) });
}

static const char *connection_hash(const struct ssh_choice *choice)
{
	struct arena *arena = choice->arena;
	char *hex = arena_alloc(arena, DIGEST_HEX_SIZE);

	digest_hex("sha1",
	           str_c(arena_printf(arena, "%s%s%d%s", local_host(arena, ""), choice->host,
	                              ssh_choice_port(choice), ssh_choice_user(choice))),
	           hex);
	return hex;
}

static const char *token_value(const struct ssh_choice *choice, char token)
{
	switch (token) {
	case '%':
		return "%";
	case 'C':
		return connection_hash(choice);
	case 'd':
		return path_expand_home(choice->arena, "~");
	case 'h':
		return choice->host;
	case 'i':
		return arena_printf(choice->arena, "%u", getuid());
	case 'k':
		return ssh_choice_text(choice, "HostKeyAlias", choice->login->host);
	case 'L':
		return local_host(choice->arena, ".");
	case 'l':
		return local_host(choice->arena, "");
	case 'n':
		return choice->login->host;
	case 'p':
		return arena_printf(choice->arena, "%d", ssh_choice_port(choice));
	case 'r':
		return ssh_choice_user(choice);
	case 'u':
		return choice->local_user;
	default:
		return NULL;
	}
}

static bool add_token(const struct ssh_choice *choice, char token, enum expansion expansion,
                      struct buf *out, struct error *error)
{
	const char *value = token_value(choice, token);

	if (!value || (expansion == EXPAND_HOST && !strchr("%h", token)))
		return error_set(error, "unknown token %%%.1s", &token);
	/* These come from the inventory, which need not be trusted to run commands. */
	if (expansion == EXPAND_COMMAND && strchr("hknr", token) &&
	    (value[0] == '-' || strpbrk(value, SHELL_SPECIALS)))
		return error_set(error, "'%s' is not safe in a shell command as %%%c", value,
		                 token);
	buf_add_c(out, value);
	return true;
}

/* *at is on the "${", and ends on the "}". */
static bool add_variable(struct arena *arena, const char **at, struct buf *out, struct error *error)
{
	struct str name, rest;

	if (!str_split(str_c(*at + 2), '}', &name, &rest))
		return error_set(error, "${ is not closed");
	const char *value = getenv(arena_dup(arena, name));

	if (!value)
		return error_set(error, "the environment variable %.*s is not set", STR_FMT(name));
	buf_add_c(out, value);
	*at += 2 + name.len;
	return true;
}

const char *ssh_choice_expand(const struct ssh_choice *choice, const char *text,
                              enum expansion expansion, struct loc loc, struct error *error)
{
	struct buf *out = arena_buf(choice->arena);
	bool ok = true;

	for (const char *at = text; ok && *at; at++) {
		if (*at == '%')
			ok = add_token(choice, *++at, expansion, out, error);
		else if (expansion == EXPAND_PATH && at[0] == '$' && at[1] == '{')
			ok = add_variable(choice->arena, &at, out, error);
		else
			buf_add_char(out, *at);
	}
	if (ok)
		return expansion == EXPAND_PATH ? path_expand_home(choice->arena, buf_c(out))
		                                : buf_c(out);
	error_prefix(error, "in the SSH option value '%s'", text);
	error_place(error, loc);
	return NULL;
}

/* The user module's generate_ssh_key. */
#include "base/path.h"
#include "base/words.h"
#include "modules/accounts/home.h"
#include "modules/accounts/keygen.h"
#include "modules/accounts/user.h"

enum { STATUS_NO_KEY = 3 };

static const char *given_path(struct call *call)
{
	if (arg_str(call, "ssh_key_file").len > 0)
		return arg_c(call, "ssh_key_file");
	return arena_printf(call->arena, ".ssh/id_%s", arg_c(call, "ssh_key_type"));
}

static const char *key_path(const struct account *account)
{
	struct arena *arena = account->call->arena;

	return path_join(arena, account->passwd.field[PW_HOME], given_path(account->call));
}

/* Prints the fingerprint's line, then the public key. */
const char *user_key_script(struct call *call)
{
	const char *path = given_path(call);

	if (!arg_bool(call, "generate_ssh_key"))
		return NULL;
	return arena_printf(
		call->arena,
		"(%skey=%s%s\n"
		"[ -n \"$entry\" ] && { [ -e \"$key\" ] || [ -e \"$key.pub\" ]; } || exit %d\n"
		"[ -f \"$key\" ] && ssh-keygen -l -f \"$key\" || echo\n"
		"enter \"${key%%/*}/\" && show \"${key##*/}.pub\" 65536)",
		home_functions(call->arena), path[0] == '/' ? "" : "$home/",
		words_quoted(call->arena, path), STATUS_NO_KEY);
}

bool user_key_is_wanted(const struct call *call, const struct reply *found)
{
	return arg_bool(call, "generate_ssh_key") &&
	       (found->status == STATUS_NO_KEY || arg_bool(call, "force"));
}

static const char *generate_line(struct call *call)
{
	struct value *options = ARGV(call, "-q", "-t", arg_c(call, "ssh_key_type"));
	const char *comment = arg_is(call, "ssh_key_comment", DEFAULT_KEY_COMMENT)
	                              ? "\"ansible-generated on $(uname -n)\""
	                              : words_quoted(call->arena, arg_c(call, "ssh_key_comment"));

	if (arg_int(call, "ssh_key_bits") > 0)
		ARGV_ADD(options, "-b", arg_digits(call, "ssh_key_bits"));
	return keygen_line(call->arena,
	                   arena_printf(call->arena, "%s -C %s -f \"$work/key\"",
	                                argv_line(call->arena, options), comment),
	                   arg_str(call, "ssh_key_passphrase"));
}

/* The pair is made out of the user's reach, and then handed over. */
bool user_key_generate(struct account *account)
{
	struct call *call = account->call;
	struct arena *arena = call->arena;
	const char *path = key_path(account);

	return keygen_change(
		call,
		arena_printf(arena,
	                     "%suid=%s gid=%s folder=%s name=%s\n"
	                     "if [ -e \"$folder\" ]; then enter \"$folder\" || exit\n"
	                     "else claim \"$folder\"; fi\n"
	                     "work=$(mktemp -d) || exit\n"
	                     "trap 'rm -rf \"$work\"' EXIT; trap 'exit 1' HUP INT TERM\n"
	                     "%s || exit\n"
	                     "place \"$name\" 077 \"$(stat -c %%s \"$work/key\")\" <\"$work/key\"\n"
	                     "place \"$name.pub\" 022 \"$(stat -c %%s \"$work/key.pub\")\" "
	                     "<\"$work/key.pub\"",
	                     home_functions(arena),
	                     words_quoted(arena, account->passwd.field[PW_UID]),
	                     words_quoted(arena, account->passwd.field[PW_GID]),
	                     words_quoted(arena, path_dirname(arena, path)),
	                     words_quoted(arena, path_basename(path)), generate_line(call)));
}

void user_key_describe(struct account *account, const struct reply *found)
{
	struct call *call = account->call;
	struct str fingerprint, public_key = { 0 };

	if (!arg_bool(call, "generate_ssh_key"))
		return;
	str_split(found->out, '\n', &fingerprint, &public_key);
	public_key = str_trim(public_key);
	result_str(call, "ssh_fingerprint", str_trim(fingerprint));
	result_text(call, "ssh_key_file", key_path(account));
	result_set(call, "ssh_public_key",
	           public_key.len ? value_string(public_key) : value_null());
}

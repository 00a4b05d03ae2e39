#include "modules/accounts/keygen.h"

#include "base/words.h"

/* Without a terminal or an askpass program, it reads stdin. printf is built into the shell. */
const char *keygen_line(struct arena *arena, const char *arguments, struct str passphrase)
{
	const char *word = words_quoted(arena, arena_dup(arena, passphrase));

	return arena_printf(arena,
	                    "printf '%%s\\n' %s %s %s | (unset DISPLAY WAYLAND_DISPLAY SSH_ASKPASS "
	                    "SSH_ASKPASS_REQUIRE\n"
	                    "command -v setsid >/dev/null && exec setsid ssh-keygen %s\n"
	                    "exec ssh-keygen %s)",
	                    word, word, word, arguments, arguments);
}

bool keygen_change(struct call *call, const char *script)
{
	struct command command = { .argv = ARGV(call, "sh") };
	struct reply reply = { 0 };

	command.input = str_c(arena_printf(
		call->arena, "{ command -v ssh-keygen >/dev/null || exit %d\n%s\n} </dev/null",
		STATUS_NOT_FOUND, script));
	if (!call->check && !tool_try(call, &command, &reply))
		return false;
	if (reply.status == STATUS_NOT_FOUND && reply.err.len == 0)
		return tool_missing(call, "ssh-keygen");
	if (reply.status != 0)
		return call_fail(call, "cannot write the key: %.*s",
		                 STR_FMT(str_trim(reply.err.len > 0 ? reply.err : reply.out)));
	result_changed(call);
	return true;
}

#include "base/digest.h"
#include "base/secret.h"
#include "module_utils/call.h"
#include "target/file_inspect.h"

#include <errno.h>

static bool run(struct call *call)
{
	struct host_file file = { .path = arg_c(call, "src"),
		                  .want = INSPECT_NO_STAT | INSPECT_CONTENT };
	struct buf *encoded = arena_buf(call->arena);

	if (!file_inspect(call->target, FILES(&file), call->error))
		return false;
	if (file.is_directory)
		return call_fail(call, "Source is a directory and must be a file: %s", file.path);
	if (!file.resolves && file_absence(&file) != EACCES)
		return call_fail(call, "File not found: %s", file.path);
	if (file.resolves && !file.is_regular)
		return call_fail(call, "Source is not a regular file: %s", file.path);
	if (!file.content.ptr)
		return call_fail(call, "File is not readable: %s", file.path);
	base64_encode(encoded, file.content);
	secret_share(arg_str(call, "src"));
	secret_add_encoded_file(file.content, buf_str(encoded));
	result_str(call, "content", buf_str(encoded));
	result_text(call, "source", file.path);
	result_text(call, "encoding", "base64");
	return true;
}

static const struct param params[] = {
	{ "src", P_PATH, .aliases = "path", .required = true, .help = "The file on the host." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "content", "The file's bytes, in base64." },
	{ "encoding", "Always base64." },
	{ "source", "The file's path." },
	{ 0 },
};

const struct module module_slurp = {
	.name = "slurp",
	.summary = "Read a file on the host into a variable.",
	.notes = "The file must be a regular one of at most 256 MiB; fetch has no limit.",
	.example = "- slurp:\n"
		   "    src: /etc/machine-id\n"
		   "  register: machine_id\n"
		   "- debug:\n"
		   "    msg: \"{{ machine_id.content | b64decode }}\"\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS | MODULE_ASKS_AHEAD,
	.run = run,
};

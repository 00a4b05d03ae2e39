#include "base/path.h"
#include "http/url.h"
#include "module_utils/account_arguments.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/edit.h"
#include "module_utils/network/download.h"
#include "modules/accounts/authorized_key.sh.h"
#include "modules/accounts/database.h"
#include "modules/accounts/key_list.h"

/* A user decides how large their file is. */
#define KEY_FILE_MAX_BYTES ((size_t)16 << 20)

/* What the host has. */
struct key_file {
	struct record user;
	struct str content;
	struct host_file file; /* inspected only if the task gives a path */
};

static bool key_text(struct call *call, struct str *text)
{
	struct download download;

	*text = str_trim(arg_str(call, "key"));
	if (!url_has_scheme(arena_dup(call->arena, *text)))
		return true;
	download = download_of(call, arena_dup(call->arena, *text));
	return download_to_memory(call, &download, text);
}

/* Writing a key and reading it back shows that its options and comment are no more than that. */
static bool adjust_key(struct call *call, struct key_line *key)
{
	struct vec alone = { (void *[]){ key }, 1, 1 };
	const struct key_line *read_back;

	if (arg(call, "key_options"))
		key->options = str_trim(arg_str(call, "key_options"));
	if (arg(call, "comment"))
		key->comment = str_trim(arg_str(call, "comment"));
	read_back = key_list_parse(call->arena, key_list_text(call->arena, &alone))->items[0];
	if (!str_eq(read_back->blob, key->blob))
		return call_fail_arg(call, "key_options",
		                     "'key_options' must be separated by commas, with spaces only "
		                     "inside double quotes");
	*key = *read_back;
	return true;
}

static bool wanted_keys(struct call *call, struct vec *keys)
{
	const struct vec *lines;
	struct str text;

	if (!key_text(call, &text))
		return false;
	lines = key_list_parse(call->arena, text);
	VEC_EACH (struct key_line, line, lines) {
		if (str_trim(line->text).len == 0 || str_has_prefix(str_trim(line->text), "#"))
			continue;
		if (str_contains(line->text, "PRIVATE KEY-----"))
			return call_fail_arg(call, "key",
			                     "'key' is a private key: give its .pub file");
		if (line->blob.len == 0)
			return call_fail_arg(call, "key", "invalid key specified: %.*s",
			                     STR_FMT(line->text));
		if (!adjust_key(call, line))
			return false;
		vec_push(keys, line);
	}
	return true;
}

static const char *file_name(const struct call *call)
{
	return arg(call, "path") ? path_basename(arg_c(call, "path")) : "authorized_keys";
}

/* NULL for the user's own. */
static const char *given_directory(const struct call *call)
{
	return arg(call, "path") ? path_directory(call->arena, arg_c(call, "path")) : NULL;
}

static struct question stat_question(const struct call *call, struct key_file *keys)
{
	keys->file = (struct host_file){ arg_c(call, "path") };
	return keys->file.path ? question_inspect(&keys->file) : (struct question){ 0 };
}

static bool inspect(struct call *call, struct key_file *keys)
{
	struct question questions[] = {
		SCRIPT_QUESTION(call, authorized_key_read, arg_c(call, "user"),
		                given_directory(call), file_name(call),
		                script_flag(arg_bool(call, "follow")),
		                arena_printf(call->arena, "%zu", KEY_FILE_MAX_BYTES + 1)),
		stat_question(call, keys),
	};
	const struct reply *reply = &questions[0].reply;
	struct str entry;

	if (!tool_ask(call, questions, COUNT_OF(questions)))
		return false;
	if (reply->status != 0)
		return call_fail(call, "cannot read the keys of %s: %.*s", arg_c(call, "user"),
		                 STR_FMT(str_trim(reply->err)));
	str_split(reply->out, '\n', &entry, &keys->content);
	keys->user = record_parse(call->arena, entry);
	return keys->content.len <= KEY_FILE_MAX_BYTES ||
	       call_fail(call, "the key file of %s is larger than %zu MiB", arg_c(call, "user"),
	                 KEY_FILE_MAX_BYTES >> 20);
}

static struct script write_script(struct call *call, const struct key_file *keys, size_t size)
{
	struct arena *arena = call->arena;
	const char *const *user = keys->user.field;
	const char *directory = given_directory(call);

	return SCRIPT(arena, authorized_key_write, user[PW_UID], user[PW_GID],
	              temporary_name(arena),
	              directory ? directory : arena_printf(arena, "%s/.ssh", user[PW_HOME]),
	              file_name(call), script_flag(arg_bool(call, "follow")),
	              script_flag(arg_bool(call, "manage_dir")), lock_digest(arena, keys->content),
	              arena_printf(arena, "%zu", size));
}

/* Brings `keys->file` up to date. */
static bool write_keys(struct call *call, struct key_file *keys, struct str text, bool *outdated)
{
	struct change *change = change_new(call->target, call->error);
	struct payload payload = { .data = text.len > 0 ? text.ptr : "", .size = text.len };
	struct question after = stat_question(call, keys);
	const char *loss;

	if (!change)
		return false;
	change_add(
		change, NULL,
		OP(OP_SCRIPT, .script = write_script(call, keys, text.len), .payload = &payload));
	if (!change_send(change, &after, 1, call->error))
		return false;
	*outdated = change->reply.status == STATUS_OUTDATED;
	if (change->reply.status != 0)
		return call_fail(call, "cannot write the keys of %s: %.*s", arg_c(call, "user"),
		                 STR_FMT(str_trim(change->reply.err)));
	if ((loss = change_loss_warning(change, "the key file")))
		result_warn(call, "%s", loss);
	return true;
}

static bool check_user(struct call *call, const struct record *user)
{
	if (user->exists || (call->check && arg(call, "path")))
		return true;
	if (call->check)
		return call_fail_arg(call, "user",
		                     "Either user must exist or you must provide full path to key "
		                     "file in check mode");
	return call_fail_arg(call, "user", "Failed to lookup user %s: the host has no such user",
	                     arg_c(call, "user"));
}

static void describe(struct call *call, const char *path, const struct file_stat *stat)
{
	for (const struct param *param = call->module->params; param->name; param++)
		result_echo(call, param->name);
	result_text(call, "keyfile", path);
	describe_file(call, stat, NULL);
}

static bool settle(struct call *call, struct edit_attempt *attempt)
{
	struct vec *keys = attempt->state, *lines;
	const char *path = arg_c(call, "path");
	struct key_file found = { 0 };

	if (!inspect(call, &found))
		return false;
	attempt->size = found.content.len;
	/* The script cannot see a user that a plan has made. */
	if (call->target->simulation && !found.user.exists &&
	    !lookup_now(call, lookup_question(call, ACCOUNTS_PASSWD, arg_c(call, "user")),
	                &found.user))
		return false;
	if (!check_user(call, &found.user))
		return false;
	if (!path)
		path = path_join(call->arena, found.user.field[PW_HOME], ".ssh/authorized_keys");
	lines = key_list_parse(call->arena, found.content);
	if (arg_is(call, "state", "absent")
	            ? key_list_remove(lines, keys)
	            : key_list_add(call->arena, lines, keys, arg_bool(call, "exclusive"))) {
		struct str text = key_list_text(call->arena, lines);

		if (!call->check && !write_keys(call, &found, text, &attempt->outdated))
			return false;
		diff_content(call, path, found.content, text);
		result_changed(call);
	}
	describe(call, path, &found.file.own);
	return true;
}

static bool run(struct call *call)
{
	const char *file = arg(call, "path")
	                           ? arg_c(call, "path")
	                           : arena_printf(call->arena, "keys of %s", arg_c(call, "user"));
	struct vec *keys = arena_vec(call->arena);

	return check_record_args(call, "user") && wanted_keys(call, keys) &&
	       edit_exclusively(call, file, settle, keys);
}

static const struct param params[] = {
	{ "user", P_STR, .required = true, .help = "Whose keys these are." },
	{ "key", P_STR, .required = true, .keeps_null = true,
	  .help = "Public keys, one a line, or a URL from which the host can get them." },
	{ "state", P_STR, .choices = "absent,present", .fallback = "present",
	  .help = "Whether they are to be in the file." },
	{ "exclusive", P_BOOL, .fallback = "false",
	  .help = "Remove every other line. In a loop, each item removes the one before." },
	{ "key_options", P_STR, .fits = FITS_LINE,
	  .help = "sshd's options for these keys, such as no-pty." },
	{ "comment", P_STR, .fits = FITS_LINE,
	  .help = "Takes the place of the keys' own comments." },
	{ "path", P_PATH, .help = "The file, if it is not the user's ~/.ssh/authorized_keys." },
	{ "manage_dir", P_BOOL, .fallback = "true",
	  .help = "When writing, give the file's directory to the user, with mode 0700. Turn it "
	          "off "
	          "for a `path` in a shared directory." },
	{ "follow", P_BOOL, .fallback = "false",
	  .help = "If the file is a link, write through it instead of replacing it." },
	{ "validate_certs", P_BOOL, .fallback = "true",
	  .help = "Check an https URL's certificate." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "keyfile", "The file's path. Each parameter is returned too." },
	{ 0 },
};

const struct module module_authorized_key = {
	.name = "authorized_key",
	.collection = "ansible.posix",
	.summary = "Keep SSH keys in a user's authorized_keys file, or out of it.",
	.notes =
		"Unlike Ansible, prov refuses a link in a user's directory that leads to a file or "
		"directory which is not theirs, since they could have root read or write anything "
		"that way. Repeated lines that the task does not concern are kept. The file may "
		"have up to 16 MiB.",
	.example = "- authorized_key:\n"
		   "    user: deploy\n"
		   "    key: \"{{ lookup('file', 'deploy.pub') }}\"\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD,
	.run = run,
};

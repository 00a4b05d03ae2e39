#include "module_utils/files/put.h"

#include "base/convert.h"
#include "base/digest.h"
#include "base/guess.h"
#include "base/path.h"
#include "base/words.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/mode.h"
#include "target/replace.h"
#include "target/simulation.h"

#include <errno.h>
#include <string.h>
#include <time.h>

bool put_from_args(struct call *call, const char *path, struct put *out)
{
	*out = (struct put){ .path = path,
		             .backup = arg_bool(call, "backup"),
		             .validate = arg_filled(call, "validate") };
	return attributes_from_args(call, &out->attributes);
}

void put_ask(const struct call *call, struct put *put, const struct source *source)
{
	struct host_file *file = &put->file;

	*file = (struct host_file){ .path = put->path,
		                    .inside = put->inside,
		                    .want = INSPECT_NEW_POLICY | (put->follow ? INSPECT_FOLLOW : 0),
		                    .content_limit = DIFF_MAX_BYTES };
	attributes_ask(&put->attributes, file);
	if (put->keep_existing)
		return;
	file->want |= INSPECT_CHECKSUM | (call->diff ? INSPECT_CONTENT : 0);
	if (source) {
		file->want |= INSPECT_IF_SIZE;
		file->expected_size = source->size;
	}
}

static void start_outcome(struct put *put)
{
	put->stat = put->file.stat;
	put->context = put->file.context;
}

/* Named as Ansible names it, with a random number for the process id. */
static const char *backup_name(struct arena *arena, const char *path)
{
	time_t now = time(NULL);
	char stamp[32];
	uint32_t number;
	struct tm wall;

	random_fill(&number, sizeof(number));
	strftime(stamp, sizeof(stamp), "%Y-%m-%d@%H:%M:%S", localtime_r(&now, &wall));
	return arena_printf(arena, "%s.%u.%s~", path, number % 1000000 + 1, stamp);
}

bool put_settle_attributes(struct call *call, struct put *put)
{
	const struct host_file *file = &put->file;
	struct host_file after = { .path = file->real_path };
	struct change *change = change_new(call->target, call->error);

	start_outcome(put);
	if (!file->stat.mode)
		return call_fail(call, "%s: %s", file->path, strerror(file_absence(file)));
	if (!change || !attributes_apply(call, change, &put->attributes, file, file->real_path,
	                                 file_traits_of(file)))
		return false;
	put->attributes_changed = !change_is_empty(change);
	if (!commit_change(call, change, &after))
		return false;
	if (after.exists) {
		put->stat = after.stat;
		put->context = after.context;
	}
	return true;
}

bool put_settle_absent(struct call *call, struct put *put)
{
	const struct host_file *file = &put->file;
	struct change *change = change_new(call->target, call->error);

	if (!change)
		return false;
	if (!file->exists)
		return file_absence(file) != EACCES ||
		       call_fail(call, "%s: %s", file->path, strerror(EACCES));
	if (put->is_edit)
		change_lock(change, file, temporary_name(call->arena));
	if (put->backup && file->is_regular && !call->check) {
		put->backup_file = backup_name(call->arena, file->path);
		change_add(change, file->path, OP(OP_BACK_UP, put->backup_file));
	}
	change_add(change, file->path, OP(OP_REMOVE_FILE));
	if (put->is_edit)
		change_add(change, NULL, OP(OP_UNLOCK));
	if (!commit_change(call, change, NULL)) {
		put->outdated = change_ended_with(change, STATUS_OUTDATED, call->error);
		put->backup_file = NULL;
		return false;
	}
	diff_content(call, file->path, diff_preview(file), STR(""));
	put->content_changed = true;
	return true;
}

static bool compare(struct call *call, const struct host_file *file, struct source *source,
                    bool *same)
{
	*same = false;
	if (!S_ISREG(file->stat.mode) || !file->readable)
		return true;
	if (file->content.ptr && source->data) {
		*same = str_eq(file->content, (struct str){ source->data, source->size });
		return true;
	}
	if (file->stat.size != source->size && !source->on_host)
		return true;
	if (!file->checksum)
		return call_fail(call, "cannot read %s on the host with sha1sum", file->path);
	if (!source_checksum(call, source))
		return false;
	*same = strcmp(file->checksum, source->checksum) == 0;
	return true;
}

static bool check_destination(struct call *call, const struct host_file *file)
{
	mode_t mode = file->stat.mode;

	if (file->is_directory)
		return call_fail(call, "Destination %s is a directory", file->path);
	if (mode && !S_ISREG(mode) && !S_ISLNK(mode))
		return call_fail(call, "Destination %s is not a regular file", file->path);
	if (!file->exists && file_absence(file) != ENOENT)
		return call_fail(call, "Destination %s is not accessible: %s", file->path,
		                 strerror(file_absence(file)));
	return true;
}

static bool add_parents(struct call *call, struct change *change, const struct put *put)
{
	const struct host_file *file = &put->file;
	const char *directory = path_dirname(call->arena, file->path);
	size_t length = str_trim_right(str_c(directory), "/").len;

	if (file->exists || length <= file->ancestor.length)
		return true;
	if (put->make_parents)
		return attributes_make_directories(call, change, &put->parents, file, length);
	return call_may_assume_earlier_task(call) ||
	       call_fail(call, "Destination directory %s does not exist", directory);
}

static bool choose_traits(struct call *call, const struct change *change, struct put *put,
                          struct replacement *new)
{
	const struct host_file *file = &put->file;
	const struct attributes *attributes = &put->attributes;
	struct file_traits start;

	if (new->old) {
		start = *new->old;
	} else {
		start = change_new_traits(change, file, S_IFREG);
		start.context = file->policy_context;
		if (put->new_mode)
			mode_apply(put->new_mode, change->identity->umask, &start.mode);
	}
	new->traits = start;
	if (!attributes_resolve(call, change, attributes, file, &new->traits))
		return false;
	put->attributes_changed = !file_traits_equal(&start, &new->traits);
	new->needs_uid = attributes->owner;
	new->needs_gid = attributes->group;
	new->needs_context = !str_eq(str_c(start.context), str_c(new->traits.context));
	if (!new->old && !attributes->owner)
		new->traits.uid = NO_ID;
	if (!new->old && !attributes->group)
		new->traits.gid = NO_ID;
	return true;
}

/* The name goes in after the line is split, so that it stays one word. %% is a percent sign. */
static struct value *validator_word(struct call *call, struct str word, const char *path)
{
	struct buf *out = arena_buf(call->arena);
	const char *expanded =
		target_expand(call->target, arena_dup(call->arena, word), call->error);

	if (!expanded)
		return NULL;
	for (word = str_c(expanded); word.len > 0;) {
		if (str_take_prefix(&word, "%s")) {
			buf_add_c(out, path);
		} else {
			buf_add_char(out, word.ptr[0]);
			word = str_from(word, str_has_prefix(word, "%%") ? 2 : 1);
		}
	}
	return value_string(buf_str(out));
}

static bool run_validator(struct call *call, const char *line, const char *path)
{
	struct value *words = value_in(call->arena, words_split(str_c(line), false, call->error));
	struct value *argv = value_in(call->arena, value_list());
	struct reply reply;

	if (!words)
		return error_place(call->error, arg_loc(call, "validate"));
	LIST_EACH (word, words) {
		struct value *filled = validator_word(call, value_str(word), path);

		if (!filled)
			return false;
		list_push(argv, filled);
	}
	if (!target_run(call->target, &(struct command){ .argv = argv }, &reply, call->error))
		return false;
	if (reply.status == 0)
		return true;
	result_int(call, "exit_status", reply.status);
	result_str(call, "stdout", reply.out);
	result_str(call, "stderr", reply.err);
	return call_fail(call, "failed to validate");
}

static bool replace_validated(struct call *call, struct change *change, const char *validate,
                              struct replacement *new)
{
	struct error ignored;

	if (!strstr(validate, "%s"))
		return call_fail_arg(call, "validate", "validate must contain %%s: %s", validate);
	if (!replace_prepare(change, new, call->error))
		return false;
	if (run_validator(call, validate, new->temporary))
		return replace_commit(change, new, call->error);
	/* After any other failure the shell is gone, and took the file with it. */
	if (call->error->kind == ERROR_GENERAL || call->error->kind == ERROR_SYNTAX)
		replace_abandon(change, new, &ignored);
	return false;
}

static bool install(struct call *call, struct change *change, struct put *put,
                    const struct source *source, struct replacement new)
{
	struct payload payload;

	if (source->on_host)
		new.copy_of = source->path;
	else if (source_payload(call, source, &payload))
		new.payload = &payload;
	else
		return false;
	if (put->backup && put->file.is_regular)
		new.backup = backup_name(call->arena, put->file.path);
	if (put->validate ? !replace_validated(call, change, put->validate, &new)
	                  : !replace_file(change, &new, call->error)) {
		put->outdated = change_ended_with(change, STATUS_OUTDATED, call->error);
		return false;
	}
	if (new.loss)
		result_warn(call, "%s", new.loss);
	put->backup_file = new.backup;
	put->stat = new.stat;
	put->context = new.traits.context;
	return true;
}

bool put_simulate(struct call *call, const char *path, struct file_traits traits,
                  struct source *source)
{
	struct planned_file file = { traits, .size = source->size };

	if (source->size <= SIMULATION_MAX_CONTENT)
		file.content = source->data ? (struct str){ source->data, source->size }
		                            : source_preview(call, source);
	if (!file.content.ptr && !source->on_host && !source_checksum(call, source))
		return false;
	file.checksum = source->checksum;
	file.origin = source->data || source->on_host ? NULL : source->path;
	simulation_add_file(call->target, path, &file);
	return true;
}

static bool simulate(struct call *call, struct change *change, const struct put *put,
                     const struct replacement *new, struct source *source)
{
	call->target->simulation->has_written |=
		!put->is_edit && !put->keep_existing && !source->on_host;
	return simulation_add_change(change, call->error) &&
	       put_simulate(call, new->path, new->traits, source);
}

static bool write_content(struct call *call, struct put *put, struct source *source)
{
	const struct host_file *file = &put->file;
	struct change *change = change_new(call->target, call->error);
	struct file_traits old = file_traits_of(file);
	struct replacement new = { .path = file->real_path,
		                   .old = S_ISREG(old.mode) ? &old : NULL,
		                   .may_overwrite = put->attributes.unsafe_writes,
		                   .edited = put->is_edit ? file : NULL };

	if (!change || !check_destination(call, file) || !add_parents(call, change, put))
		return false;
	if (!choose_traits(call, change, put, &new))
		return false;
	if (!call->check && !install(call, change, put, source, new))
		return false;
	if (call->check && call->target->simulation && !simulate(call, change, put, &new, source))
		return false;
	if (call->diff)
		diff_content(call, file->path, diff_preview(file), source_preview(call, source));
	if (new.old && put->attributes_changed)
		diff_traits(call, new.path, &old, &new.traits);
	put->content_changed = true;
	result_changed(call);
	return true;
}

bool put_settle(struct call *call, struct put *put, struct source *source)
{
	bool same;

	start_outcome(put);
	if (put->keep_existing && put->file.stat.mode)
		return true;
	if (str_is(str_c(put->attributes.mode), "preserve"))
		put->attributes.mode = source->mode ? arena_printf(call->arena, "%o",
		                                                   source->mode & PERMISSION_BITS)
		                                    : NULL;
	if (!compare(call, &put->file, source, &same))
		return false;
	return same ? put_settle_attributes(call, put) : write_content(call, put, source);
}

static bool inspect(struct call *call, struct put *put)
{
	return file_inspect(call->target, FILES(&put->file), call->error);
}

bool put_source(struct call *call, struct put *put, struct source *source)
{
	put_ask(call, put, source->on_host ? NULL : source);
	/* A guess does not know the content. */
	if (!inspect(call, put) || !guess_permits(call->error))
		return false;
	if (!put->file.resolves) /* a link that leads nowhere is replaced */
		put->file.real_path = put->file.path;
	return put_settle(call, put, source);
}

bool put_content(struct call *call, struct put *put, struct str content)
{
	struct source source = source_of_text(content);

	return put_source(call, put, &source);
}

bool put_attributes(struct call *call, struct put *put)
{
	put_ask(call, put, NULL);
	put->file.want &= ~(unsigned)(INSPECT_CHECKSUM | INSPECT_CONTENT);
	return inspect(call, put) && put_settle_attributes(call, put);
}

bool put_absent(struct call *call, struct put *put)
{
	put_ask(call, put, NULL);
	put->file.want &= ~(unsigned)INSPECT_CHECKSUM;
	return inspect(call, put) && put_settle_absent(call, put);
}

void put_describe(struct call *call, const struct put *put)
{
	describe_file(call, &put->stat, put->context);
	if (put->backup_file)
		result_text(call, "backup_file", put->backup_file);
}

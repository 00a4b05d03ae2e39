/* Has the host unpack the archive and list both sides: one round trip. */
#include "base/convert.h"
#include "base/path.h"
#include "http/url.h"
#include "module_utils/tool.h"
#include "modules/sources/unpack.h"
#include "modules/sources/unpack.sh.h"

#define TOP "new"

/* How unpack.sh ends if it had no need to unpack. */
#define STATUS_NOT_UNPACKED 91

/* The sections that it prints. */
enum { TAG_KIND = 'K', TAG_MISSING = 'M', TAG_GNU = 'G', TAG_MEMBERS = 'L' };

bool unpack_choose_staging(struct unpack *unpack)
{
	struct call *call = unpack->call;
	const struct identity *identity = target_identity(call->target, call->error);
	const char *directory = unpack->dest.path;

	if (!identity)
		return false;
	if (call->check)
		directory = identity_temporary_directory(identity);
	unpack->staging =
		path_join(call->arena, path_join(call->arena, identity->directory, directory),
	                  temporary_name(call->arena));
	return true;
}

static struct change *staging_change(const struct unpack *unpack, struct error *error)
{
	struct change *change = change_new(unpack->call->target, error);

	/* In dest, even a temporary directory changes its time. */
	if (change && unpack->call->check)
		change->effect = EFFECT_TEMPORARY;
	return change;
}

void unpack_discard_staging(struct unpack *unpack)
{
	struct call *call = unpack->call;
	struct file_time old = unpack->dest.stat.modified;
	struct new_time time = { NEW_TIME_EXACT, false, true, old.seconds, old.nanoseconds };
	struct change *change;
	struct error ignored;

	if (!unpack->has_staging || !(change = staging_change(unpack, &ignored)))
		return;
	change_add(change, unpack->staging, OP(OP_REMOVE_TEMPORARY));
	if (!call->check && !result_is_changed(call))
		change_add(change, unpack->dest.path, OP(OP_SET_TIME, .time = time));
	change_run(change, NULL, &ignored);
	unpack->has_staging = false;
}

static const struct value *tar_words(const struct unpack *unpack)
{
	struct call *call = unpack->call;
	struct value *words = value_in(call->arena, value_copy(unpack->options.tar_words));

	list_extend(words, unpack->options.words);
	LIST_EACH (pattern, arg(call, "exclude"))
		list_push(words, value_printf("--exclude=%s", value_c(pattern)));
	ARGV_ADD(words, "--");
	list_extend(words, arg(call, "include"));
	return words;
}

/* Only a listing shows the directories that are stripped away. They stand for the destination. */
static bool needs_listing(const struct unpack *unpack)
{
	return unpack->options.strip > 0 &&
	       (attributes_any(&unpack->attributes) || arg_bool(unpack->call, "list_files"));
}

static bool tar_can_compare(const struct unpack *unpack)
{
	return !attributes_any(&unpack->attributes) && !unpack->options.keep_newer &&
	       !needs_listing(unpack);
}

static void add_zip_patterns(struct value *words, const struct value *patterns)
{
	LIST_EACH (pattern, patterns) {
		struct str text = value_str(pattern);
		bool dashed = str_take_prefix(&text, "-");

		list_push(words, value_printf("%s%.*s", dashed ? "[-]" : "", STR_FMT(text)));
	}
}

static const struct value *zip_names(struct call *call)
{
	struct value *words = ARGV(call, "a.zip");

	add_zip_patterns(words, arg(call, "include"));
	if (list_len(arg(call, "exclude")) > 0)
		add_zip_patterns(ARGV_ADD(words, "-x"), arg(call, "exclude"));
	return words;
}

bool unpack_skips_tar(const struct call *call)
{
	return call->check && !call->is_plan;
}

static const char *script_options(const struct unpack *unpack)
{
	struct call *call = unpack->call;
	struct str name = arg_str(call, "src");
	bool named_zip = str_has_suffix(name, ".zip") || str_has_suffix(name, ".jar") ||
	                 str_has_suffix(name, ".war");
	/* A bare -P would let names leave the staging directory; to unzip, it brings a password. */
	bool is_absolute = list_has_string(unpack->options.words, STR("-P")) ||
	                   list_has_string(unpack->options.tar_words, STR("-P"));
	const struct value *options = ARGV(
		call, "", named_zip ? "named-zip" : NULL, unpack_skips_tar(call) ? "check" : NULL,
		tar_can_compare(unpack) ? "compare" : NULL, needs_listing(unpack) ? "list" : NULL,
		is_absolute ? "absolute" : NULL, unpack->upload ? "open" : NULL, "");

	return list_join(call->arena, options, ",");
}

static void add_unpacking(const struct unpack *unpack, struct change *change)
{
	struct arena *arena = change->arena;
	const struct value *names = zip_names(unpack->call);
	struct script script = SCRIPT(arena, unpack_archive, unpack->archive, unpack->staging,
	                              script_path(arena, unpack->dest.path), script_options(unpack),
	                              arena_printf(arena, "%zu", list_len(unpack->options.words)),
	                              arena_printf(arena, "%zu", list_len(names)));

	list_extend(script.arguments, unpack->options.words);
	list_extend(script.arguments, names);
	list_extend(script.arguments, tar_words(unpack));
	vec_push(change->on_failure, unpack->staging);
	change_add(change, unpack->staging, OP(OP_REMOVE_AT_EXIT));
	if (unpack->upload) {
		change_add(change, unpack->staging, OP(OP_MAKE_DIRECTORY, .is_private = true));
		change_add(change, unpack->archive, OP(OP_WRITE_FILE, .payload = unpack->upload));
	}
	change_add(change, NULL, OP(OP_SCRIPT, .script = script, .is_long = true));
}

/* After the size, the date and the time. */
static struct str zip_member(struct str line)
{
	struct str word;

	for (int i = 0; i < 3; i++)
		str_next_word(&line, &word);
	return str_trim_left(line, " ");
}

/* BusyBox lists the names as they were before --strip-components. */
static struct str stripped(struct str name, int64_t count)
{
	struct str first;

	while (count-- > 0 && name.len > 0)
		str_next_field(&name, '/', &first);
	return name;
}

static bool read_members(struct unpack *unpack, struct str listing, bool is_gnu)
{
	struct str line;

	unpack->members = value_in(unpack->call->arena, value_list());
	while (str_next_field(&listing, '\n', &line)) {
		if (list_len(unpack->members) == TREE_MAX_ENTRIES)
			return call_fail(unpack->call,
			                 "the archive is past the limit of %d members",
			                 TREE_MAX_ENTRIES);
		if (unpack->kind == ARCHIVE_ZIP)
			line = zip_member(line);
		else if (!is_gnu)
			line = stripped(line, unpack->options.strip);
		list_push(unpack->members, value_string(str_trim_left(line, "/")));
	}
	return true;
}

static bool read_sections(struct unpack *unpack, struct sections sections)
{
	bool is_gnu = false;
	struct str body;
	char tag;

	while (sections_next(&sections, &tag, &body)) {
		is_gnu |= tag == TAG_GNU;
		if (tag == TAG_MISSING)
			return tool_missing(unpack->call, arena_dup(unpack->call->arena, body));
		if (tag == TAG_MEMBERS && !read_members(unpack, body, is_gnu))
			return false;
		if (tag == TAG_KIND && str_in_words(body, "zip,gzip"))
			unpack->kind = str_is(body, "zip") ? ARCHIVE_ZIP : ARCHIVE_TGZ;
	}
	return true;
}

bool unpack_to_staging(struct unpack *unpack)
{
	struct call *call = unpack->call;
	unsigned want = INSPECT_FOLLOW | INSPECT_TREE | INSPECT_TREE_SUMS;
	struct question listings[] = { question_inspect(&unpack->unpacked),
		                       question_inspect(&unpack->found) };
	struct change *change = staging_change(unpack, call->error);

	unpack->unpacked = (struct host_file){ path_join(call->arena, unpack->staging, TOP), want };
	unpack->found =
		(struct host_file){ unpack->dest.path, want, .names_from = unpack->unpacked.path };
	if (!change)
		return false;
	add_unpacking(unpack, change);
	if (!change_send(change, listings, COUNT_OF(listings), call->error))
		return false;
	unpack->is_unpacked = change->reply.status == 0;
	unpack->has_staging = unpack->is_unpacked || unpack->upload ||
	                      (change->reply.status != STATUS_NOT_UNPACKED &&
	                       section_of(&change->reply, TAG_MEMBERS).ptr);
	if (!read_sections(unpack, sections_of(&change->reply)))
		return false;
	if (unpack->is_unpacked || change->reply.status == STATUS_NOT_UNPACKED)
		return true;
	script_failure(&change->reply, call->error);
	return error_prefix(call->error, "failed to unpack %s to %s",
	                    url_shown(call->arena, arg_c(call, "src")), unpack->dest.path);
}

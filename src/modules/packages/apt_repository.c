#include "base/path.h"
#include "module_utils/files/edit.h"
#include "module_utils/files/text.h"
#include "modules/packages/apt_get.h"
#include "modules/packages/apt_planned.h"
#include "modules/packages/ppa.h"

#include <ctype.h>

#define MAIN_LIST "/etc/apt/sources.list"
#define LISTS_DIRECTORY "/etc/apt/sources.list.d"

static const struct param params[] = {
	{ "repo", P_STR, .required = true, .help = "A line of sources.list, or `ppa:OWNER/NAME`." },
	{ "state", P_STR, .choices = "absent,present", .fallback = "present",
	  .help = "Whether apt is to use that source." },
	{ "filename", P_STR,
	  .help = "The file in sources.list.d for a new line, without `.list`. By default it is "
	          "named after the URL." },
	{ "mode", P_RAW,
	  .help = "The mode of the file that gets a new line. A new file has 0644." },
	{ "update_cache", P_BOOL, .aliases = "update-cache", .fallback = "true",
	  .help = "Fetch the package lists after a change, and undo it if that fails." },
	{ "codename", P_STR, .help = "For a PPA: the release, if not the host's own." },
	{ "validate_certs", P_BOOL, .fallback = "true",
	  .help = "For a PPA: check the certificates of the next two." },
	{ "launchpad_url", P_STR, .fallback = "https://api.launchpad.net/1.0",
	  .help = "For a PPA: the API that names its key. Not in Ansible." },
	{ "keyserver_url", P_STR, .fallback = "https://keyserver.ubuntu.com",
	  .help = "For a PPA: the server that has that key. Not in Ansible." },
	{ "install_python_apt", P_BOOL, .fallback = "true",
	  .help = "No effect: no Python is needed." },
	{ 0 }
};

static const struct returned returns[] = { { "repo", "As given." },
	                                   { "state", "As given." },
	                                   { "sources_added", "The files that were made." },
	                                   { "sources_removed", "The files that were deleted." },
	                                   { 0 } };

struct entry {
	struct str source; /* its words, a space apart; empty if the line is no source */
	struct str comment;
	bool enabled;
};

struct list_file {
	const char *path;
	struct str content;
	struct put put; /* its edit, if it has had one */
	bool gets_line;
};

struct repository_task {
	struct call *call;
	struct str source;
	bool wanted;
	struct vec *files; /* struct list_file */
};

static struct entry parse_entry(struct arena *arena, struct str line)
{
	struct buf *words = arena_buf(arena);
	struct entry entry = { 0 };
	struct str word;

	line = str_trim(line);
	entry.enabled = !str_take_prefix(&line, "#");
	if (!str_has_prefix(str_trim(line), "deb"))
		return entry;
	if (str_split(line, '#', &line, &word))
		entry.comment = str_trim(word);
	while (str_next_word(&line, &word))
		buf_printf(words, "%s%.*s", words->len > 0 ? " " : "", STR_FMT(word));
	if (str_has_prefix(buf_str(words), "deb ") || str_has_prefix(buf_str(words), "deb-src "))
		entry.source = buf_str(words);
	return entry;
}

static bool has_source(const struct repository_task *task, struct str content, bool enabled)
{
	bool found = false;
	struct str line;

	while (!found && str_next_line(&content, &line)) {
		struct arena scratch = { 0 };
		struct entry entry = parse_entry(&scratch, line);

		found = entry.enabled == enabled && str_eq(entry.source, task->source);
		arena_free(&scratch);
	}
	return found;
}

static void add_line(struct buf *out, struct str source, struct str comment)
{
	buf_printf(out, "%.*s%s%.*s\n", STR_FMT(source), comment.len > 0 ? " # " : "",
	           STR_FMT(comment));
}

/* Drops the source's lines, or makes sure of one: a line that was commented out will do. */
static bool edit_list(struct call *call, struct file_text *text, void *state)
{
	struct repository_task *task = state;
	struct buf *out = arena_buf(call->arena);
	struct str rest = text_terminated(call->arena, text->content), line;
	bool missing = task->wanted && !has_source(task, rest, true);

	while (text_next_line(&rest, &line)) {
		struct entry entry = parse_entry(call->arena, line);
		bool same = str_eq(entry.source, task->source);

		if (same && missing) {
			add_line(out, task->source, entry.comment);
			missing = false;
		} else if (!same || task->wanted || !entry.enabled) {
			buf_add(out, line);
		}
	}
	if (missing)
		add_line(out, task->source, STR(""));
	*text = (struct file_text){ out->len > 0, buf_str(out) };
	return true;
}

static struct list_file *add_file(struct repository_task *task, const char *path,
                                  struct str content)
{
	struct list_file *file = ARENA_NEW(task->call->arena, struct list_file);

	*file = (struct list_file){ path, content };
	vec_push(task->files, file);
	return file;
}

static bool read_lists(struct repository_task *task, struct str *os_release)
{
	struct call *call = task->call;
	unsigned read = INSPECT_NO_STAT | INSPECT_CONTENT;
	struct host_file main = { MAIN_LIST, read, .content_limit = EDIT_MAX_BYTES };
	struct host_file release = { "/etc/os-release", read, .content_limit = EDIT_MAX_BYTES };
	struct host_file directory = { LISTS_DIRECTORY, INSPECT_NO_STAT | INSPECT_FILES_IN };
	struct host_file apt = { "/etc/apt", INSPECT_NO_STAT };

	if (!file_inspect(call->target,
	                  FILES(&main, &directory, &apt, os_release ? &release : NULL),
	                  call->error))
		return false;
	if (!apt.exists)
		return tool_missing(call, "apt-get");
	if (os_release)
		*os_release = release.content;
	add_file(task, MAIN_LIST, main.content);
	if (directory.tree)
		VEC_EACH (struct tree_entry, entry, directory.tree)
			if (str_has_suffix(str_c(entry->name), ".list") && entry->name[0] != '.')
				add_file(task, path_join(call->arena, LISTS_DIRECTORY, entry->name),
				         entry->content);
	return true;
}

/* The URL of a source line, without its scheme and login. */
static struct str location_of(struct str source)
{
	struct str word, login;
	size_t scheme;

	str_next_word(&source, &word);
	if (str_has_prefix(str_trim(source), "["))
		str_split(source, ']', &word, &source);
	str_next_word(&source, &word);
	scheme = str_find(word, STR("://"));
	if (scheme != STR_NOT_FOUND)
		word = str_from(word, scheme + 3);
	return str_split(word, '@', &login, &word) ? word : login;
}

/* Without `filename`, the runs of letters and digits in `label` name the file. */
static const char *new_file_path(struct call *call, struct str label)
{
	struct buf *name = arena_buf(call->arena);

	if (arg(call, "filename")) {
		buf_add(name, arg_str(call, "filename"));
		label = STR("");
	}
	for (size_t i = 0; i < label.len; i++) {
		if (!isalnum((unsigned char)label.ptr[i]))
			continue;
		if (name->len > 0 && !isalnum((unsigned char)label.ptr[i - 1]))
			buf_add_char(name, '_');
		buf_add_char(name, label.ptr[i]);
	}
	buf_add_c(name, ".list");
	return path_join(call->arena, LISTS_DIRECTORY, buf_c(name));
}

static struct list_file *first_with_source(const struct repository_task *task, bool enabled)
{
	VEC_EACH (struct list_file, file, task->files)
		if (has_source(task, file->content, enabled))
			return file;
	return NULL;
}

static bool edit(struct repository_task *task, struct list_file *file)
{
	struct call *call = task->call;
	struct put *put = &file->put;

	*put = (struct put){ file->path, .new_mode = "0644", .make_parents = true };
	if ((file->gets_line && !attributes_mode_arg(call, "mode", &put->attributes.mode)) ||
	    !edit_file(call, put, edit_list, task))
		return false;
	if (!put->file.resolves)
		ARGV_ADD(map_get(call->result, "sources_added"), file->path);
	else if (!task->wanted && !put->stat.mode)
		ARGV_ADD(map_get(call->result, "sources_removed"), file->path);
	return true;
}

static bool add_source(struct repository_task *task, struct str label)
{
	struct list_file *file = first_with_source(task, false);

	if (!file) {
		file = add_file(task, new_file_path(task->call, label), STR(""));
		file->gets_line = true;
	}
	return edit(task, file);
}

static bool remove_source(struct repository_task *task)
{
	VEC_EACH (struct list_file, file, task->files)
		if (has_source(task, file->content, true) && !edit(task, file))
			return false;
	return true;
}

/* A source that cannot be fetched would break every later update, so it does not stay. */
static bool update_or_undo(struct repository_task *task)
{
	struct call *call = task->call, undoing = *call;
	struct error ignored;

	if (call->target->simulation && arg_bool(call, "update_cache"))
		apt_planned_update(call);
	if (call->check || !arg_bool(call, "update_cache") || apt_update(call))
		return true;
	undoing.error = &ignored;
	undoing.result = value_in(call->arena, value_map());
	VEC_EACH (struct list_file, file, task->files)
		if (!edit_undo(&undoing, &file->put))
			return error_hint(call->error, "%s could not be put back as it was",
			                  file->path);
	result_bool(call, "changed", false);
	result_set(call, "sources_added", value_list());
	result_set(call, "sources_removed", value_list());
	map_remove(call->result, STR("diff"));
	return false;
}

static bool run(struct call *call)
{
	struct repository_task task = { call, .wanted = arg_is(call, "state", "present"),
		                        .files = arena_vec(call->arena) };
	struct str repo = str_trim(arg_str(call, "repo")), os_release = STR(""), label;
	bool is_ppa = str_has_prefix(repo, "ppa:");
	struct ppa ppa;

	if (!read_lists(&task, is_ppa ? &os_release : NULL) ||
	    (is_ppa && !ppa_from_args(call, os_release, &ppa)))
		return false;

	struct entry entry = parse_entry(call->arena, is_ppa ? str_c(ppa.line) : repo);

	if (entry.source.len == 0 || !entry.enabled)
		return call_fail_arg(call, "repo", "Invalid repository string: %.*s",
		                     STR_FMT(repo));
	task.source = entry.source;
	label = is_ppa ? str_c(arena_printf(call->arena, "%.*s_%s", STR_FMT(repo), ppa.codename))
	               : location_of(task.source);
	result_echo(call, "repo,state");
	result_set(call, "sources_added", value_list());
	result_set(call, "sources_removed", value_list());
	result_set(call, "diff", value_list());
	if ((first_with_source(&task, true) != NULL) == task.wanted)
		return true;
	if (task.wanted && is_ppa && !call->check && !ppa_trust(call, &ppa))
		return false;
	return (task.wanted ? add_source(&task, label) : remove_source(&task)) &&
	       update_or_undo(&task);
}

const struct module module_apt_repository = {
	.name = "apt_repository",
	.summary = "Add or remove a line of apt's sources, or a PPA.",
	.notes = "Only the source's own line changes, where Ansible respaces every list. A PPA's "
		 "key goes in a file of its own in /etc/apt/trusted.gpg.d, and needs neither "
		 "apt-key nor gpg.",
	.example = "- apt_repository:\n"
		   "    repo: deb https://packages.example.com/debian stable main\n"
		   "    filename: example\n",
	.params = params,
	.shared_params = apt_update_params,
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD | MODULE_LISTS_DIFFS,
	.run = run,
};

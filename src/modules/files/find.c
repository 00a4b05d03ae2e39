#include "base/digest.h"
#include "base/path.h"
#include "base/utf8.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/text.h"
#include "module_utils/tool.h"
#include "modules/files/find_filter.h"
#include "modules/files/find_owners.h"

#include <stdlib.h>
#include <string.h>

/* How much one round trip may bring for `contains` and `get_checksum`. */
#define READ_BATCH_BYTES ((uint64_t)32 << 20)
#define READ_BATCH_FILES 10000
/* Each takes over a kilobyte. */
#define MAX_MATCHES 500000

struct hit {
	const char *path, *root; /* `root` is the one of `paths` that holds it */
	const char *name;        /* below that */
	struct file_stat *stat;
	int64_t examined; /* up to the end of its directory */
};

struct search {
	struct call *call;
	struct find_filter filter;
	struct regex *contains; /* or NULL */
	struct vec *hits;
	struct value *skipped, *files;
	int64_t examined;
};

/* How many levels are searched; 0 is all. */
static unsigned depth_of(const struct call *call)
{
	int64_t depth = arg_bool(call, "recurse") ? arg_int(call, "depth") : 1;

	return depth > 0 && depth < INT32_MAX ? (unsigned)depth : 0;
}

static struct vec *ask_directories(struct call *call)
{
	struct vec *directories = arena_vec(call->arena);
	/* Ansible's `examined` counts the level below `depth` too. */
	unsigned depth = depth_of(call) + (depth_of(call) && arg_bool(call, "recurse"));

	LIST_EACH (path, arg(call, "paths")) {
		struct host_file *directory = ARENA_NEW(call->arena, struct host_file);

		*directory = (struct host_file){
			.path = value_c(path),
			.want = INSPECT_NO_STAT | INSPECT_FOLLOW | INSPECT_TREE |
			        INSPECT_TREE_FULL |
			        (arg_bool(call, "follow") ? INSPECT_NAMES_LINKS : 0) |
			        (arg(call, "age") ? INSPECT_CLOCK : 0),
			.depth = depth,
		};
		vec_push(directories, directory);
	}
	return directories;
}

static struct str directory_of(const struct tree_entry *entry)
{
	return (struct str){ entry->name, (size_t)(path_basename(entry->name) - entry->name) };
}

/* All that a directory holds comes before what its subdirectories hold. */
static int compare_entries(const void *left, const void *right)
{
	const struct tree_entry *a = *(void *const *)left, *b = *(void *const *)right;
	int order = str_compare(directory_of(a), directory_of(b));

	return order ? order : strcmp(a->name, b->name);
}

static void skip(struct search *search, const char *path, const char *reason)
{
	result_warn(search->call, "Skipped '%s' path due to this access issue: %s", path, reason);
	map_set(search->skipped, path, value_cstring(reason));
}

/* The host's find names each directory that it could not read: "find: './a': Permission denied". */
static void skip_unreadable(struct search *search, const struct host_file *root)
{
	struct arena *arena = search->call->arena;
	struct str rest = str_c(root->tree_problem), line;

	while (str_next_line(&rest, &line)) {
		struct str name = line;
		const char *colon = memrchr(line.ptr, ':', line.len), *path = root->path;

		if (colon && str_take_prefix(&name, "find: ") && colon > name.ptr) {
			name.len = (size_t)(colon - name.ptr);
			if (str_take_prefix(&name, "'"))
				name = str_trim_right(name, "'");
			path = path_normalize(arena,
			                      path_join(arena, path, arena_dup(arena, name)));
			line = str_trim(str_slice(line, (size_t)(colon + 1 - line.ptr), line.len));
		}
		skip(search, path, arena_dup(arena, line));
	}
}

static bool is_too_deep(const struct call *call, const struct tree_entry *entry)
{
	unsigned level = 1, depth = depth_of(call);

	for (const char *c = entry->name; *c; c++)
		level += *c == '/';
	return depth && level > depth;
}

/* The number of entries up to the last one in the directory of the entry at `index`. */
static size_t directory_end(const struct vec *tree, size_t index)
{
	struct str directory = directory_of(tree->items[index]);

	while (index < tree->len && str_eq(directory_of(tree->items[index]), directory))
		index++;
	return index;
}

static bool search_directory(struct search *search, const struct host_file *directory)
{
	struct arena *arena = search->call->arena;
	size_t end = 0;
	bool accepted;

	if (!tool_check_size(search->call, "find", str_c(directory->tree_problem)))
		return false;
	if (!directory->is_directory)
		skip(search, directory->path,
		     arena_printf(arena, "'%s' is not a directory", directory->path));
	else if (directory->tree_problem)
		skip_unreadable(search, directory);
	if (directory->tree->len > 0)
		qsort(directory->tree->items, directory->tree->len, sizeof(void *),
		      compare_entries);
	for (size_t i = 0; i < directory->tree->len; i++) {
		struct tree_entry *entry = directory->tree->items[i];
		struct hit *hit;

		if (i == end)
			end = directory_end(directory->tree, i);
		if (is_too_deep(search->call, entry))
			continue;
		if (!find_filter_test(&search->filter, entry, directory->clock, &accepted))
			return false;
		if (!accepted)
			continue;
		hit = ARENA_NEW(arena, struct hit);
		hit->path = path_normalize(arena, path_join(arena, directory->path, entry->name));
		hit->root = directory->path;
		hit->name = entry->name;
		hit->stat = &entry->stat;
		hit->examined = search->examined + (int64_t)end;
		vec_push(search->hits, hit);
	}
	search->examined += (int64_t)directory->tree->len;
	return true;
}

/* Ansible gives up the rest of the root at such a file. prov leaves out only the file. */
static bool decode(struct search *search, const struct hit *hit, struct str *content)
{
	struct call *call = search->call;
	const char *encoding = arg_c(call, "encoding");
	struct str nothing = STR("");

	if (!text_decode(call, encoding, &nothing))
		skip(search, hit->root, call->error->message);
	else if (text_decode(call, encoding, content) &&
	         utf8_valid_length(*content) == content->len)
		return true;
	else
		skip(search, hit->root,
		     arena_printf(call->arena,
		                  "Failed to read the file %s due to an encoding error. current "
		                  "encoding: %s",
		                  hit->path, encoding ? encoding : "None"));
	return false;
}

static bool holds_text(struct search *search, struct str content, bool *found)
{
	struct call *call = search->call;
	enum regex_outcome outcome = REGEX_NO_MATCH;
	struct str line;

	content = text_with_plain_newlines(call->arena, content);
	if (arg_bool(call, "read_whole_file"))
		return text_search(call, search->contains, content, found);
	while (outcome == REGEX_NO_MATCH && text_next_line(&content, &line))
		outcome = regex_run(search->contains, line, REGEX_MATCH, call->error);
	*found = outcome == REGEX_MATCHED;
	return outcome != REGEX_FAILED;
}

static bool is_full(const struct search *search)
{
	return arg(search->call, "limit") &&
	       (int64_t)list_len(search->files) >= arg_int(search->call, "limit");
}

/* Files have the same keys and mostly the same values, which need be in memory only once. */
static void add_match(struct value *matches, struct value *match)
{
	const struct value *previous = list_at(matches, list_len(matches) - 1);
	struct value *lean = value_map();

	MAP_EACH (entry, match) {
		const struct map_entry *old = map_find(previous, entry->key->string);
		bool is_same = old && value_equal(old->value, entry->value);

		map_set_key(lean, value_retain(old ? old->key : entry->key),
		            value_retain(is_same ? old->value : entry->value));
	}
	value_release(match);
	list_push(matches, lean);
}

/* `content` and `checksum` are there if they were wanted and could be had. */
static bool report_hit(struct search *search, const struct hit *hit, struct str content,
                       const char *checksum)
{
	bool found = !search->contains;
	struct value *match;

	if (is_full(search))
		return true;
	if (search->contains && !content.ptr)
		skip(search, hit->path, "it cannot be read");
	else if (search->contains && decode(search, hit, &content) &&
	         !holds_text(search, content, &found))
		return error_prefix(search->call->error, "%s", hit->path);
	if (!found)
		return true;
	match = describe_stat(hit->path, hit->stat);
	map_set(match, "pw_name", value_string(str_c(hit->stat->owner)));
	map_set(match, "gr_name", value_string(str_c(hit->stat->group)));
	if (checksum)
		map_set(match, "checksum", value_cstring(checksum));
	add_match(search->files, match);
	if (is_full(search))
		search->examined = hit->examined;
	return true;
}

static bool report_by_content(struct search *search, const struct vec *hits)
{
	struct call *call = search->call;
	struct vec *files = arena_vec(call->arena);

	VEC_EACH (const struct hit, hit, hits) {
		struct host_file *file = ARENA_NEW(call->arena, struct host_file);

		*file = (struct host_file){ hit->path, INSPECT_CONTENT | INSPECT_NO_STAT };
		vec_push(files, file);
	}
	if (!file_inspect_all(call->target, files, call->error))
		return false;
	VEC_EACH (const struct host_file, file, files) {
		char hex[DIGEST_HEX_SIZE];
		bool hashed = arg_bool(call, "get_checksum") && file->content.ptr &&
		              digest_hex(arg_c(call, "checksum_algorithm"), file->content, hex);

		if (!report_hit(search, hits->items[file_index], file->content,
		                hashed ? hex : NULL))
			return false;
	}
	return true;
}

/* Fills `sums`, by name. As parts of a tree, all the files share a few processes. */
static bool ask_checksums(struct call *call, const struct vec *hits, struct table *sums)
{
	struct vec *names = arena_vec(call->arena);
	struct host_file root = { ((const struct hit *)hits->items[0])->root,
		                  INSPECT_NO_STAT | INSPECT_FOLLOW | INSPECT_TREE |
		                          INSPECT_TREE_SUMS,
		                  .algorithm = arg_c(call, "checksum_algorithm"), .names = names };

	VEC_EACH (const struct hit, hit, hits)
		if (S_ISREG(hit->stat->mode))
			vec_push(names, hit->name);
	if (names->len == 0)
		return true;
	if (!file_inspect(call->target, FILES(&root), call->error))
		return false;
	VEC_EACH (const struct tree_entry, entry, root.tree)
		table_put(sums, str_c(entry->name), entry->checksum);
	return true;
}

static bool report_by_listing(struct search *search, const struct vec *hits)
{
	struct table *sums = arena_table(search->call->arena);

	if (arg_bool(search->call, "get_checksum") && !ask_checksums(search->call, hits, sums))
		return false;
	VEC_EACH (const struct hit, hit, hits)
		if (!report_hit(search, hit, (struct str){ 0 }, table_get(sums, str_c(hit->name))))
			return false;
	return true;
}

/* Reports the hits from *next on, as many as one round trip may bring. */
static bool report_batch(struct search *search, size_t *next)
{
	const struct hit *first = search->hits->items[*next];
	struct vec *hits = arena_vec(search->call->arena);
	uint64_t bytes = 0;

	for (;
	     *next < search->hits->len && bytes < READ_BATCH_BYTES && hits->len < READ_BATCH_FILES;
	     ++*next) {
		const struct hit *hit = search->hits->items[*next];

		if (!search->contains && hit->root != first->root)
			break;
		vec_push(hits, hit);
		bytes += search->contains ? hit->stat->size : 0;
	}
	return (search->contains ? report_by_content : report_by_listing)(search, hits);
}

static bool check_hit_count(const struct search *search)
{
	struct call *call = search->call;

	if (search->hits->len <= MAX_MATCHES ||
	    (arg(call, "limit") && arg_int(call, "limit") <= MAX_MATCHES))
		return true;
	call_fail(call, "%zu matches are past the limit of %d", search->hits->len, MAX_MATCHES);
	return error_hint(call->error, "narrow the search, or set `limit`");
}

static bool name_owners(const struct search *search)
{
	struct vec *stats = arena_vec(search->call->arena);

	VEC_EACH (const struct hit, hit, search->hits)
		vec_push(stats, hit->stat);
	return find_name_owners(search->call, stats);
}

/* Each batch is freed before the next: together the files may be larger than memory. */
static bool report_hits(struct search *search)
{
	struct call *call = search->call;
	struct arena scratch = { 0 }, *calls = call->arena, *targets = call->target->arena;
	bool ok = true;

	call->arena = call->target->arena = &scratch;
	for (size_t next = 0; ok && next < search->hits->len && !is_full(search);) {
		ok = report_batch(search, &next);
		arena_free(&scratch);
	}
	call->arena = calls;
	call->target->arena = targets;
	return ok;
}

static void report(const struct search *search)
{
	struct call *call = search->call;
	const char *message = is_full(search) ? "Limit of matches reached" : "All paths examined";

	if (map_len(search->skipped) > 0)
		message = "Not all paths examined, check warnings for details";
	result_set(call, "files", value_retain(search->files));
	result_text(call, "msg", message);
	result_int(call, "matched", (int64_t)list_len(search->files));
	result_int(call, "examined", search->examined);
	result_set(call, "skipped_paths", value_retain(search->skipped));
}

static bool run(struct call *call)
{
	struct search search = { .call = call,
		                 .hits = arena_vec(call->arena),
		                 .skipped = value_in(call->arena, value_map()),
		                 .files = value_in(call->arena, value_list()) };
	struct vec *directories = ask_directories(call);

	if (arg(call, "contains") && find_file_type(call) == FIND_FILE &&
	    !(search.contains = text_regex_arg(call, "contains", 0)))
		return false;
	if (!find_filter_from_args(call, &search.filter) ||
	    !file_inspect_all(call->target, directories, call->error))
		return false;
	VEC_EACH (const struct host_file, directory, directories)
		if (!search_directory(&search, directory))
			return false;
	if (!check_hit_count(&search) || !name_owners(&search) || !report_hits(&search))
		return false;
	report(&search);
	return true;
}

static const struct param params[] = {
	{ "paths", P_LIST, P_PATH, .aliases = "name,path", .required = true,
	  .help = "The directories to search." },
	{ "patterns", P_LIST, P_STR, .aliases = "pattern",
	  .help = "Names to find, as shell patterns." },
	{ "excludes", P_LIST, P_STR, .aliases = "exclude", .help = "Names to leave out." },
	{ "use_regex", P_BOOL, .fallback = "false",
	  .help = "Both are regular expressions, matched from the start of the name." },
	{ "file_type", P_STR, .choices = FILE_TYPE_CHOICES, .fallback = "file",
	  .help = "What to find." },
	{ "recurse", P_BOOL, .fallback = "false", .help = "Search subdirectories too." },
	{ "depth", P_INT, .help = "How many levels recurse searches." },
	{ "follow", P_BOOL, .fallback = "false", .help = "Go into links to directories." },
	{ "hidden", P_BOOL, .fallback = "false", .help = "Find names that start with a dot." },
	{ "age", P_STR, .help = "At least this old, or with a minus at most: 30m, 4w, -2d." },
	{ "age_stamp", P_STR, .choices = AGE_STAMP_CHOICES, .fallback = "mtime",
	  .help = "The time that age is counted from." },
	{ "size", P_STR, .help = "At least this large, or with a minus at most: 10m, -4k." },
	{ "mode", P_RAW, .help = "These permissions, in quoted octal or symbolic form." },
	{ "exact_mode", P_BOOL, .fallback = "true", .help = "If false, any bit of mode will do." },
	{ "contains", P_STR,
	  .help = "A regular expression that a line of the file must start with." },
	{ "read_whole_file", P_BOOL, .fallback = "false",
	  .help = "Look for contains anywhere, even across lines." },
	{ "encoding", P_STR, .help = "The files' encoding, for contains. The default is UTF-8." },
	{ "get_checksum", P_BOOL, .fallback = "false", .help = "Hash each file that is found." },
	{ "checksum_algorithm", P_STR, .aliases = "checksum,checksum_algo", .fallback = "sha1",
	  .choices = "md5,sha1,sha224,sha256,sha384,sha512", .help = "The hash to use." },
	{ "limit", P_INT, .help = "Return at most this many." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "files", "What was found: each with its path and the fields of stat." },
	{ "matched", "How many were found." },
	{ "examined", "How many were looked at." },
	{ "skipped_paths", "What could not be searched, and why." },
	{ 0 },
};

const struct module module_find_files = {
	.name = "find",
	.summary = "List the files on the host that meet some conditions.",
	.notes = "Results are sorted by directory and name. Past 500,000 matches it needs `limit`. "
		 "`contains` brings each candidate, of at most 256 MiB, to the controller. "
		 "One that is not in `encoding` is left out, with a warning; Ansible also leaves "
		 "out the files after it.",
	.example = "- find:\n"
		   "    paths: /var/log/app\n"
		   "    patterns: '*.gz'\n"
		   "    age: 4w\n"
		   "  register: old_logs\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS | MODULE_ASKS_AHEAD,
	.run = run,
};

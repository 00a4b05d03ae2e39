/* The question: a script for each path. file_answer.c reads the sections that it prints. */
#include "target/file_inspect.h"

#include "base/words.h"
#include "target/file_lookahead.h"
#include "target/file_script.h"

#include <errno.h>
#include <inttypes.h>

static const char *algorithm_of(const struct host_file *file)
{
	return file->algorithm ? file->algorithm : "sha1";
}

static void add_stat(struct buf *script, const struct host_file *file)
{
	buf_add_c(script, "_s=$(QUOTING_STYLE=literal stat -c '" STAT_FULL "\n%N.' \"$_f\" 2>&1)\n"
	                  "printf %s \"${_m}t$_r${_m}s$_s\"\n");
	if (file->want & INSPECT_FOLLOW)
		buf_add_c(script, "if [ -L \"$_f\" ]; then\n"
		                  "printf %s \"${_m}p\"; readlink -m \"$_f\" ||\n"
		                  "{ [ -e \"$_f\" ] && readlink -f \"$_f\"; }\n"
		                  "[ -e \"$_f\" ] && _s=$(stat -L -c '" STAT_FULL "' \"$_f\") &&\n"
		                  "printf %s \"${_m}S$_s\"\n"
		                  "fi 2>/dev/null\n");
	buf_printf(script,
	           "! " SELINUX_IS_ON " || { printf %%s \"${_m}x\"; stat %s-c %%C \"$_f\"; }\n",
	           file->want & INSPECT_FOLLOW ? "-L " : "");
}

static void add_content(struct buf *script, const struct host_file *file)
{
	if (!(file->want & (INSPECT_CHECKSUM | INSPECT_CONTENT)))
		return;
	buf_add_c(script, "if [ -f \"$_f\" ] && [ -r \"$_f\" ]; then\n");
	if (file->want & INSPECT_CHECKSUM) {
		if (file->want & INSPECT_UNLESS_LINK)
			buf_add_c(script, "[ ! -L \"$_f\" ] && ");
		if (file->want & INSPECT_IF_SIZE)
			buf_printf(script, "[ \"${_s%%%% *}\" = %" PRIu64 " ] && ",
			           file->expected_size);
		buf_printf(script, "{ printf %%s \"${_m}h\"; %ssum <\"$_f\"; }\n",
		           algorithm_of(file));
	}
	if (file->want & INSPECT_CONTENT) {
		if (!(file->want & INSPECT_NO_STAT))
			buf_printf(script, "[ \"${_s%%%% *}\" -le %" PRIu64 " ] && ",
			           file->content_limit);
		buf_add_c(script,
		          "{ printf %s \"${_m}c\"; cat \"$_f\" || printf %s \"${_m}C\"; }\n");
	}
	buf_add_c(script, "fi\n");
}

/* Prints a record for each name in "$@", then the checksums of the regular files among them. */
static const char *lister(struct arena *arena, const struct host_file *file)
{
	const char *follow = file->want & INSPECT_TREE_LINKS ? "-L " : "";
	struct buf *script = arena_buf(arena);

	buf_printf(script,
	           "_m=$0; QUOTING_STYLE=literal stat %s-c \"${_m}e%s\n%%n${_m}n%%N\" \"$@\"",
	           follow, file->want & INSPECT_TREE_FULL ? STAT_FULL : STAT_BRIEF);
	/* The backslash hides the braces from a find that runs this. */
	if (file->want & INSPECT_TREE_SUMS)
		buf_printf(script,
		           "; printf %%s \"${_m}H\"; "
		           "find %s\"$@\" -maxdepth 0 -type f -exec %ssum {\\} + 2>/dev/null",
		           follow, algorithm_of(file));
	return arena_printf(arena, "sh -c %s \"$_m\"", words_quoted(arena, buf_c(script)));
}

static void add_tree(struct arena *arena, struct buf *script, const struct host_file *file)
{
	const char *test = file->want & INSPECT_FOLLOW ? "" : "[ ! -L \"$_f\" ] && ";
	const char *find =
		arena_printf(arena, "find %s. -mindepth 1",
	                     file->want & (INSPECT_TREE_LINKS | INSPECT_NAMES_LINKS) ? "-L " : "");

	if (file->depth)
		find = arena_printf(arena, "%s -maxdepth %u", find, file->depth);
	if (!file->names && !file->names_from) {
		/* The tools' complaints are held back, so that they cannot split a record. */
		buf_printf(
			script,
			"%s[ -d \"$_f\" ] && { _r=$({ cd \"$_f\" && %s -exec %s {} +; } 2>&1 >&8)\n"
			"printf %%s \"${_m}T$_r\"; } 8>&1\n",
			test, find, lister(arena, file));
		return;
	}
	if (file->names)
		buf_add_c(script, "prov_payload");
	else
		buf_printf(script, "(cd %s && %s -print0) 2>/dev/null",
		           script_word(arena, file->names_from), find);
	buf_printf(script,
	           " | if %scd \"$_f\"; then xargs -0r %s; else cat >/dev/null; fi 2>/dev/null\n",
	           test, lister(arena, file));
}

/* The name that stat printed settles the usual case without another program. */
static void add_lookups(struct arena *arena, struct buf *script, const struct host_file *file)
{
	if (file->owner_name)
		buf_printf(script,
		           "_r=%s; case $_s in *\"|u:$_r:g:\"*) ;; *)\n"
		           "printf %%s \"${_m}u\"; id -u -- \"$_r\" 2>/dev/null; esac\n",
		           words_quoted(arena, file->owner_name));
	if (file->group_name)
		buf_printf(script,
		           "_r=%s; case $_s in *\":g:$_r:\"*) ;; *) printf %%s \"${_m}g\"\n"
		           "getent group -- \"$_r\" || while read -r _d; do\n"
		           "case $_d in \"$_r\":*) printf %%s \"$_d\"; break; esac\n"
		           "done </etc/group; esac 2>/dev/null\n",
		           words_quoted(arena, file->group_name));
}

static void add_existing(struct buf *script, const struct host_file *file)
{
	/* file(1) is the slowest tool here, so it runs beside the others, and answers on stderr. */
	if (file->want & INSPECT_MIME)
		buf_add_c(script, "_j=; command -v file >/dev/null && {\n"
		                  "file -b --mime-type --mime-encoding \"$_f\" >&2 2>/dev/null & "
		                  "_j=$!; }\n");
	if (file->want & INSPECT_NO_STAT)
		buf_add_c(script, "printf %s \"${_m}t$_r\"\n");
	else
		add_stat(script, file);
	add_content(script, file);
	if (file->want & INSPECT_FLAGS)
		buf_add_c(script, "command -v lsattr >/dev/null && { printf %s \"${_m}l\"\n"
		                  "lsattr -vd \"$_f\" || lsattr -d \"$_f\"; } 2>/dev/null\n");
	if (file->want & INSPECT_MIME)
		buf_add_c(script, "[ -z \"$_j\" ] || wait \"$_j\"\n");
}

static void add_policy(struct buf *script, const struct host_file *file)
{
	if (!(file->want & (INSPECT_POLICY | INSPECT_NEW_POLICY)))
		return;
	if (!(file->want & INSPECT_POLICY))
		buf_add_c(script, "[ -n \"$_s\" ] || ");
	buf_add_c(script, "! " SELINUX_IS_ON " || { printf %s \"${_m}X\"\n"
	                  "PATH=$PATH:/usr/sbin:/sbin matchpathcon -n \"$_f\"; }\n");
}

void file_inspect_script(struct arena *arena, struct buf *script, const struct host_file *file)
{
	buf_printf(script, "_f=%s _s= _r=; printf %%s \"${_m}f\"\n",
	           script_word(arena, file->path));
	if (file->want & INSPECT_MIME)
		buf_add_c(script, "printf %s \"${_m}f\" >&2\n");
	if (file->inside)
		buf_printf(script, "[ -d \"$_f\" ] && _f=${_f%%/}/%s && printf %%s \"${_m}i\"\n",
		           words_quoted(arena, file->inside));
	buf_add_c(script, "for _t in e L d f r w x; do [ -$_t \"$_f\" ] && _r=$_r$_t; done\n"
	                  "if [ -n \"$_r\" ]; then\n");
	add_existing(script, file);
	buf_add_c(script,
	          "else _d=$_f\n"
	          "while _d=${_d%/*}; [ \"${_d#*/}\" != \"$_d\" ] && [ ! -e \"$_d\" ]; do :; done\n"
	          "for _t in d x g; do [ -$_t \"${_d:-/}\" ] && _r=$_r$_t; done\n"
	          "printf %s \"${_m}a$_r $_d\"; ! " SELINUX_IS_ON " || printf %s \"${_m}x\"\n"
	          "fi\n");
	add_policy(script, file);
	add_lookups(arena, script, file);
	if (file->want & INSPECT_TREE)
		add_tree(arena, script, file);
	if (file->want & INSPECT_FILES_IN)
		buf_add_c(
			script,
			"for _d in \"$_f\"/* \"$_f\"/.*; do [ -f \"$_d\" ] || continue\n"
			"printf %s \"${_m}F${_d##*/}${_m}B\"; cat \"$_d\" || printf %s \"${_m}b\"\n"
			"done\n");
	if (file->want & INSPECT_CLOCK)
		buf_add_c(script, "printf %s \"${_m}k\"; date +%s\n");
	buf_add_c(script, ":\n");
}

static struct payload names_payload(struct arena *arena, const struct vec *names)
{
	struct buf *list = arena_buf(arena);

	VEC_EACH (const char, name, names) {
		buf_printf(list, "./%s", name);
		buf_add_char(list, '\0');
	}
	return (struct payload){ .data = buf_c(list), .size = list->len };
}

bool file_inspect(struct target *target, struct host_file *const *files, struct error *error)
{
	if (target->is_rehearsal) {
		lookahead_note(target, files);
		return error_set(error, "a rehearsal gets no answer");
	}
	if (target->lookahead && lookahead_answer(target, files))
		return true;

	struct buf *script = arena_buf(target->arena);
	struct str marker = script_begin(target->arena, script);
	struct payload names = { 0 };
	struct reply reply;

	for (struct host_file *const *file = files; *file; file++) {
		file_inspect_script(target->arena, script, *file);
		if ((*file)->names)
			names = names_payload(target->arena, (*file)->names);
	}
	if (names.data ? !target_script_with(target, buf_str(script), &names, &reply, error)
	               : !target_script(target, buf_str(script), &reply, error))
		return false;
	return file_inspect_parse(target->arena, marker, &reply, files, error);
}

bool file_inspect_all(struct target *target, const struct vec *files, struct error *error)
{
	struct host_file **list = arena_alloc(target->arena, (files->len + 1) * sizeof(*list));

	VEC_EACH (struct host_file, file, files)
		list[file_index] = file;
	return files->len == 0 || file_inspect(target, list, error);
}

int file_absence(const struct host_file *file)
{
	if (file->exists)
		return ENOENT; /* a link that leads nowhere */
	if (!file->ancestor.is_folder)
		return ENOTDIR;
	return file->ancestor.searchable ? ENOENT : EACCES;
}

bool file_download(struct target *target, const char *path,
                   bool (*sink)(void *state, struct str data, struct error *error), void *state,
                   struct error *error)
{
	const char *script =
		arena_printf(target->arena, "cat %s", script_word(target->arena, path));
	struct reply reply;

	if (!target_script_into(target, str_c(script), sink, state, &reply, error))
		return false;
	return reply.status == 0 || script_failure(&reply, error);
}

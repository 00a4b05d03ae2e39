/* Has the host unpack the archive into the stage, and list both sides: one round trip. */
#include "base/path.h"
#include "base/words.h"
#include "http/url.h"
#include "modules/sources/unpack.h"
#include "modules/tool.h"
#include "target/file_script.h"

#include <inttypes.h>

#define TOP "new"
#define REMOVE_STAGE                                                                               \
	"rm -rf \"$_stage\" 2>/dev/null || { chmod -R u+rwX \"$_stage\"; rm -rf \"$_stage\"; }"

/* The sections that the script prints. */
enum {
	TAG_KIND = 'K',
	TAG_MISSING = 'M',
	TAG_GNU = 'G',
	TAG_MEMBERS = 'L',
	TAG_OPENED = 'O',
	TAG_STAGED = 'S',
};

bool unpack_choose_stage(struct unpack *unpack)
{
	struct call *call = unpack->call;
	const struct identity *identity = target_identity(call->target, call->error);
	const char *folder = unpack->dest.path;

	if (!identity)
		return false;
	if (call->check) {
		folder = value_c(map_get(identity->environment, "TMPDIR"));
		folder = folder && *folder ? folder : "/tmp";
	}
	unpack->stage = path_join(call->arena, path_join(call->arena, identity->directory, folder),
	                          script_temporary_name(call->arena));
	return true;
}

/* The trap serves a run that is interrupted between two requests. */
static void add_opening(const struct unpack *unpack, struct buf *script)
{
	buf_printf(script,
	           "_stage=%s; (umask 077; exec mkdir \"$_stage\") || return\n"
	           "trap '" REMOVE_STAGE "; prov_sweep' EXIT; printf %%s \"${_m}%c\"\n",
	           script_word(unpack->call->arena, unpack->stage), TAG_OPENED);
}

const char *unpack_removal(const struct unpack *unpack)
{
	return arena_printf(unpack->call->arena,
	                    "{ _stage=%s; trap prov_sweep EXIT; " REMOVE_STAGE "; }",
	                    script_word(unpack->call->arena, unpack->stage));
}

void unpack_discard_stage(struct unpack *unpack)
{
	struct call *call = unpack->call;
	struct file_time time = unpack->dest.stat.modified;
	struct buf *script = arena_buf(call->arena);
	struct error ignored;
	struct reply reply;

	if (!unpack->stage_is_open)
		return;
	buf_add_c(script, unpack_removal(unpack));
	/* BusyBox takes no fraction. */
	if (!call->check && !result_is_changed(call))
		buf_printf(script,
		           "; _f=%s _s=%" PRId64
		           "; touch -md \"@$_s.%09d\" \"$_f\" || touch -d \"@$_s\" \"$_f\"",
		           script_word(call->arena, unpack->dest.path), time.seconds,
		           (int)time.nanoseconds);
	target_script(call->target, buf_str(script), &reply, &ignored);
	unpack->stage_is_open = false;
}

/* Sets $_k to zip, or to the program that decompresses a tar archive. */
static void add_recognition(const struct unpack *unpack, struct buf *script)
{
	struct str name = arg_str(unpack->call, "src");
	bool named_zip = str_has_suffix(name, ".zip") || str_has_suffix(name, ".jar") ||
	                 str_has_suffix(name, ".war");

	buf_printf(script,
	           "case $(od -An -tx1 -N4 \"$_a\") in\n"
	           "' 50 4b 0'*) _k=zip;; ' 1f 8b'*) _k=gzip;; ' 42 5a 68'*) _k=bzip2;;\n"
	           "' fd 37 7a 58') _k=xz;; ' 28 b5 2f fd') _k=zstd;; *) _k=%s;; esac\n"
	           "printf %%s \"${_m}%c$_k\"\n"
	           "_setting() { prov_environment; export TAR_OPTIONS= UNZIP= UNZIPOPT=; }\n"
	           "_need() { (_setting; prov_find \"$1\") || ! printf %%s \"${_m}%c$1\"; }\n",
	           named_zip ? "zip" : "", TAG_KIND, TAG_MISSING);
}

static const char *tar_words(const struct unpack *unpack)
{
	struct call *call = unpack->call;
	struct value *words = value_in(call->arena, value_copy(unpack->options.tar_words));

	list_extend(words, unpack->options.words);
	LIST_EACH (pattern, arg(call, "exclude"))
		list_push(words, value_printf("--exclude=%s", value_c(pattern)));
	ARGV_ADD(words, "--");
	list_extend(words, arg(call, "include"));
	return argv_line(call->arena, words);
}

/* Only a listing shows the folders that are stripped away. They stand for the destination. */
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

/* Sets $_g to the options that only GNU tar has. It can also say that nothing differs. */
static void add_tar_checks(const struct unpack *unpack, struct buf *script)
{
	if (unpack->call->check) {
		buf_add_c(script, "return 0\n");
		return;
	}
	buf_printf(
		script,
		"_need tar || return\n"
		"_g=; case $(_setting; exec tar --version 2>&1) in *GNU*) printf %%s \"${_m}%c\"\n"
		"_g='--show-transformed-names --quoting-style=literal'; esac\n"
		"case $_k:$_g in :*|gzip:|bzip2:|xz:) ;; *) _need $_k || return; esac\n",
		TAG_GNU);
	if (tar_can_compare(unpack))
		buf_printf(script,
		           "printf %%s \"${_m}%c\"; [ -n \"$_g\" ] &&\n"
		           "(_setting; prov_long tar -dvf \"$_a\" -C %s $_g %s) 2>/dev/null && "
		           "return\n",
		           TAG_MEMBERS, script_word(unpack->call->arena, unpack->dest.path),
		           tar_words(unpack));
}

static void add_tar(const struct unpack *unpack, struct buf *script)
{
	/* A bare -P would let names leave the stage; to unzip, it brings a password. */
	if (list_has_string(unpack->options.words, STR("-P")) ||
	    list_has_string(unpack->options.tar_words, STR("-P"))) {
		buf_add_c(script, "echo 'extra_opts: prov does not support -P' >&2; exit 1\n");
		return;
	}
	buf_printf(script,
	           "case $_k:$_g in gzip:) _g=-z;; bzip2:) _g=-j;; xz:) _g=-J;;\n"
	           "zstd:) prov_long zstd -qdcf \"$_a\" >plain && _a=plain || exit; esac\n"
	           "_tar() { prov_long tar \"$1\" \"$_a\" -C " TOP " $_g %s; }\n%s\n",
	           tar_words(unpack), needs_listing(unpack) ? "_tar -xf && _tar -tf" : "_tar -xvf");
}

static void add_zip_patterns(struct value *words, const struct value *patterns)
{
	LIST_EACH (pattern, patterns) {
		struct str text = value_str(pattern);
		bool dashed = str_take_prefix(&text, "-");

		list_push(words, value_printf("%s%.*s", dashed ? "[-]" : "", STR_FMT(text)));
	}
}

/* unzip takes the archive's own name for a pattern, and spoils names in the C locale. */
static void add_zip(const struct unpack *unpack, struct buf *script)
{
	struct call *call = unpack->call;
	struct value *words = ARGV(call, "a.zip");
	const char *selection;

	add_zip_patterns(words, arg(call, "include"));
	if (list_len(arg(call, "exclude")) > 0)
		add_zip_patterns(ARGV_ADD(words, "-x"), arg(call, "exclude"));
	selection = argv_line(call->arena, words);
	buf_printf(script,
	           "export LC_ALL=C.UTF-8; ln -s \"$_a\" a.zip &&\n"
	           "prov_long unzip -qo %s -d " TOP " %s >&2 && unzip -qql %s 2>/dev/null\n",
	           argv_line(call->arena, unpack->options.words), selection, selection);
}

static void add_unpacking(const struct unpack *unpack, struct buf *script)
{
	buf_add_c(script, "if [ \"$_k\" = zip ]; then _need unzip || return; else\n");
	add_tar_checks(unpack, script);
	buf_add_c(script, "fi\n");
	if (!unpack->upload)
		add_opening(unpack, script);
	buf_printf(script,
	           "printf %%s \"${_m}%c\"; (cd \"$_stage\" && mkdir " TOP " || exit\n"
	           "_setting; if [ \"$_k\" = zip ]; then\n",
	           TAG_MEMBERS);
	add_zip(unpack, script);
	buf_add_c(script, "else\n");
	add_tar(unpack, script);
	buf_printf(script, "fi) || return\nprintf %%s \"${_m}%c\"\n", TAG_STAGED);
}

static struct str build_script(struct unpack *unpack, struct buf *script)
{
	struct arena *arena = unpack->call->arena;
	struct str marker = script_begin(arena, script);

	buf_printf(script, "_a=%s\n", script_word(arena, unpack->archive));
	if (unpack->upload) {
		buf_add_c(script, "_open() {\n");
		add_opening(unpack, script);
		buf_printf(script,
		           "}\n_open || { prov_payload >/dev/null; return 1; }\n"
		           "prov_payload >\"$_a\" && [ $(stat -c %%s \"$_a\") = %" PRIu64 " ] ||\n"
		           "! echo 'only a part of the archive arrived' >&2 || return\n",
		           unpack->upload->size);
	}
	add_recognition(unpack, script);
	add_unpacking(unpack, script);
	file_inspect_script(arena, script, &unpack->staged);
	file_inspect_script(arena, script, &unpack->found);
	return marker;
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

	while (!unpack->is_staged && sections_next(&sections, &tag, &body)) {
		unpack->stage_is_open |= tag == TAG_OPENED;
		unpack->is_staged = tag == TAG_STAGED;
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

bool unpack_to_stage(struct unpack *unpack)
{
	struct call *call = unpack->call;
	unsigned want = INSPECT_FOLLOW | INSPECT_TREE | INSPECT_TREE_SUMS;
	struct buf *script = arena_buf(call->arena);
	struct reply reply;
	struct str marker;

	unpack->staged = (struct host_file){ path_join(call->arena, unpack->stage, TOP), want };
	unpack->found =
		(struct host_file){ unpack->dest.path, want, .names_from = unpack->staged.path };
	marker = build_script(unpack, script);
	if (!target_script_long(call->target, buf_str(script), unpack->upload, &reply, call->error))
		return false;
	if (!read_sections(unpack, (struct sections){ marker, reply.out }))
		return false;
	target_keep_shell(call->target);
	if (reply.status != 0) {
		script_failure(&reply, call->error);
		return error_prefix(call->error, "failed to unpack %s to %s",
		                    url_shown(call->arena, arg_c(call, "src")), unpack->dest.path);
	}
	return !unpack->is_staged ||
	       file_inspect_parse(call->arena, marker, &reply,
	                          FILES(&unpack->staged, &unpack->found), call->error);
}

#include "module_utils/files/attributes.h"

#include "base/convert.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/mode.h"
#include "target/simulation.h"

#include <string.h>

#define CHATTR_LETTERS "aAcCdDeFijmPsStTux"

/* clang-format off */
#define FILE_PARAMS \
	{ "mode", P_RAW, .help = "Permissions: quoted octal such as '0644', or symbolic such as u=rw,g=r." }, \
	{ "owner", P_STR, .help = "The user that owns it, by name or number." }, \
	{ "group", P_STR, .help = "Its group, by name or number." }, \
	{ "attributes", P_STR, .aliases = "attr", .help = "Flags for chattr: +i adds, -i removes, i sets." }, \
	{ "seuser", P_STR, .help = "The user in its SELinux context; _default asks the policy." }, \
	{ "serole", P_STR, .help = "The role in its SELinux context; _default asks the policy." }, \
	{ "setype", P_STR, .help = "The type in its SELinux context; _default asks the policy." }, \
	{ "selevel", P_STR, .help = "The level in its SELinux context; _default asks the policy." }, \
	{ "unsafe_writes", P_BOOL, \
	  .help = "Write in place where a file cannot be replaced, as when it is a mount point. " \
	          "The default is $ANSIBLE_UNSAFE_WRITES in the task's environment, or no." }
/* clang-format on */

const struct param file_params[] = { FILE_PARAMS, { 0 } };

const struct param file_write_params[] = {
	{ "backup", P_BOOL, .fallback = "false",
	  .help = "Keep the old file beside the new one, with the time in its name." },
	{ "validate", P_STR,
	  .help = "A command that must accept the new file, named by %s, before it is installed." },
	FILE_PARAMS,
	{ 0 },
};

static const char *const context_params[CONTEXT_PARTS] = { "seuser", "serole", "setype",
	                                                   "selevel" };

static const char *flag_letters(const char *flags)
{
	return flags + (strchr("+-=", flags[0]) ? 1 : 0);
}

bool attributes_mode_arg(struct call *call, const char *name, const char **out)
{
	const char *text = arg(call, name) ? mode_text(call->arena, arg(call, name)) : "";
	mode_t scratch = 0;

	*out = *text ? text : NULL;
	if (strcmp(text, "preserve") == 0 || mode_apply(text, 0, &scratch))
		return true;
	result_set(call, "details", value_printf("bad symbolic permission for mode: %s", text));
	call_fail_arg(call, name, "%s must be in octal or symbolic form, not '%s'", name, text);
	return error_hint(call->error, "write it like '0644' or u=rw,g=r,o=r");
}

static bool allows_unsafe_writes(const struct call *call)
{
	const struct value *variable = map_get(call->target->environment, "ANSIBLE_UNSAFE_WRITES");
	bool allowed;

	if (arg(call, "unsafe_writes"))
		return arg_bool(call, "unsafe_writes");
	return variable && value_to_bool(variable, &allowed) && allowed;
}

bool attributes_from_args(struct call *call, struct attributes *out)
{
	*out = (struct attributes){ .owner = arg_filled(call, "owner"),
		                    .group = arg_filled(call, "group"),
		                    .flags = arg_filled(call, "attributes"),
		                    .unsafe_writes = allows_unsafe_writes(call) };
	for (size_t i = 0; i < CONTEXT_PARTS; i++)
		out->context[i] = arg_filled(call, context_params[i]);
	if (out->flags) {
		const char *letters = flag_letters(out->flags);

		if (letters[strspn(letters, CHATTR_LETTERS)])
			return call_fail_arg(call, "attributes",
			                     "attributes must be letters of chattr (" CHATTR_LETTERS
			                     ") after +, - or =, not '%s'",
			                     out->flags);
	}
	return attributes_mode_arg(call, "mode", &out->mode);
}

static bool has_context(const struct attributes *attributes)
{
	for (size_t i = 0; i < CONTEXT_PARTS; i++)
		if (attributes->context[i])
			return true;
	return false;
}

bool attributes_any(const struct attributes *attributes)
{
	return attributes->mode || attributes->owner || attributes->group || attributes->flags ||
	       has_context(attributes);
}

bool attributes_need_detail(const struct attributes *attributes, const struct host_file *directory)
{
	return attributes->flags || (directory->selinux && has_context(attributes));
}

/* The id that a name has on any host, or NO_ID. */
static int64_t known_id(const char *name)
{
	int64_t id;

	if (strcmp(name, "root") == 0)
		return 0;
	return str_to_int(str_c(name), 10, &id) && id >= 0 && id < UINT32_MAX ? id : NO_ID;
}

void attributes_ask(const struct attributes *attributes, struct host_file *file)
{
	if (attributes->owner && known_id(attributes->owner) == NO_ID)
		file->owner_name = attributes->owner;
	if (attributes->group && known_id(attributes->group) == NO_ID)
		file->group_name = attributes->group;
	if (attributes->flags)
		file->want |= INSPECT_FLAGS;
	if (has_context(attributes))
		file->want |= INSPECT_POLICY;
}

/* In check mode, an earlier task might have made the user: that counts as a change. */
static bool resolve_id(struct call *call, const char *kind, const char *name, int64_t looked_up,
                       int64_t *id)
{
	const char *warning;

	if (!name)
		return true;
	*id = known_id(name) == NO_ID ? looked_up : known_id(name);
	if (*id != NO_ID)
		return true;
	if (!call_may_assume_earlier_task(call))
		return call_fail(call, "%s failed: failed to look up %s %s",
		                 strcmp(kind, "user") == 0 ? "chown" : "chgrp", kind, name);
	warning = arena_printf(
		call->arena, "failed to look up %s %s; a real run must create it before this task",
		kind, name);
	if (!call->target->simulation &&
	    !list_has_string(map_get(call->result, "warnings"), str_c(warning)))
		result_warn(call, "%s", warning);
	*id = UINT32_MAX;
	return true;
}

static const char *resolve_flags(struct arena *arena, const char *wanted, const char *have)
{
	const char *letters = flag_letters(wanted);
	struct buf *out = arena_buf(arena);

	for (const char *flag = have ? have : ""; *flag; flag++) {
		bool named = strchr(letters, *flag);
		bool settable = !strchr(FLAGS_OF_THE_FILE_SYSTEM, *flag);

		if (!settable || (wanted[0] == '-' ? !named : wanted[0] == '+' || named))
			buf_add_char(out, *flag);
	}
	for (; wanted[0] != '-' && *letters; letters++)
		if (!strchr(buf_c(out), *letters) && !strchr(FLAGS_OF_THE_FILE_SYSTEM, *letters))
			buf_add_char(out, *letters);
	return buf_c(out);
}

/* The level, which comes last, has colons of its own. */
static struct str context_part(const char *context, size_t index)
{
	struct str rest = str_c(context), part = { 0 };

	for (size_t i = 0; i < index; i++)
		if (!str_split(rest, ':', &part, &rest))
			return STR("");
	if (index < CONTEXT_PARTS - 1)
		str_split(rest, ':', &rest, &part);
	return rest;
}

static const char *resolve_context(struct arena *arena, const struct attributes *attributes,
                                   const char *policy, const char *have)
{
	static const char *const unlabelled = "system_u:object_r:default_t:s0";
	const char *base = have ? have : policy ? policy : unlabelled;
	struct buf *out = arena_buf(arena);

	for (size_t i = 0; i < CONTEXT_PARTS; i++) {
		struct str part = str_c(attributes->context[i]);

		if (str_is(part, "_default"))
			part = context_part(policy, i);
		if (part.len == 0)
			part = context_part(base, i);
		if (part.len > 0)
			buf_printf(out, "%s%.*s", i > 0 ? ":" : "", STR_FMT(part));
	}
	return buf_c(out);
}

bool attributes_resolve(struct call *call, const struct change *change,
                        const struct attributes *attributes, const struct host_file *asked,
                        struct file_traits *traits)
{
	struct file_traits have = *traits;

	if (!resolve_id(call, "user", attributes->owner, asked->owner_id, &traits->uid) ||
	    !resolve_id(call, "group", attributes->group, asked->group_id, &traits->gid))
		return false;
	if (asked->selinux && has_context(attributes))
		traits->context = resolve_context(call->arena, attributes, asked->policy_context,
		                                  have.context);
	if (S_ISLNK(have.mode))
		return true;
	/* A program that changes hands loses its privileges, unless `mode` grants them anew. */
	if (!S_ISDIR(have.mode) && (traits->uid != have.uid || traits->gid != have.gid))
		traits->mode &= ~(mode_t)(have.mode & S_IXGRP ? S_ISUID | S_ISGID : S_ISUID);
	if (attributes->flags)
		traits->flags = resolve_flags(call->arena, attributes->flags, have.flags);
	if (attributes->mode &&
	    !mode_apply(attributes->mode, change->identity->umask, &traits->mode))
		return call_fail_arg(call, "mode",
		                     "mode must be in octal or symbolic form, not '%s'",
		                     attributes->mode);
	return true;
}

bool attributes_apply(struct call *call, struct change *change, const struct attributes *attributes,
                      const struct host_file *asked, const char *path, struct file_traits have)
{
	struct file_traits want = have;

	if (!attributes_resolve(call, change, attributes, asked, &want))
		return false;
	if (file_traits_equal(&have, &want))
		return true;
	diff_traits(call, path, &have, &want);
	change_traits(change, path, &have, &want);
	return true;
}

static struct vec *missing_directories(struct arena *arena, const struct host_file *missing,
                                       size_t length)
{
	struct str rest = str_slice(str_c(missing->path), missing->ancestor.length, length), name;
	struct vec *directories = arena_vec(arena);

	while (str_next_field(&rest, '/', &name)) {
		struct str directory = { missing->path,
			                 (size_t)(name.ptr + name.len - missing->path) };

		if (name.len > 0 && !str_in_words(name, ".,.."))
			vec_push(directories, arena_dup(arena, directory));
	}
	return directories;
}

bool attributes_make_directories(struct call *call, struct change *change,
                                 const struct attributes *attributes,
                                 const struct host_file *missing, size_t length)
{
	struct vec *directories = missing_directories(call->arena, missing, length);
	struct file_traits have = change_new_traits(change, missing, S_IFDIR), want = have;
	struct operation make = { OP_MAKE_DIRECTORY, .with_parents = true };

	if (directories->len == 0)
		return true;
	if (!attributes_resolve(call, change, attributes, missing, &want))
		return false;
	if (attributes->mode) {
		make.has_mode = true;
		make.mode = want.mode & 0777;
		have.mode = (have.mode & ~0777U) | (want.mode & 0777);
	}
	VEC_EACH (const char, directory, directories) {
		change_add_grouped(change, directory, make);
		change_traits(change, directory, &have, &want);
	}
	change_end_group(change);
	return true;
}

bool commit_change(struct call *call, struct change *change, struct host_file *after)
{
	if (change_is_empty(change))
		return true;
	if (!call->check && !change_run(change, after, call->error))
		return false;
	if (call->check && call->target->simulation && !simulation_add_change(change, call->error))
		return false;
	result_changed(call);
	return true;
}

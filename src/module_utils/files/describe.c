#include "module_utils/files/describe.h"
#include "target/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum file_state file_state_of(const struct file_stat *stat)
{
	if (!stat->mode)
		return FILE_ABSENT;
	if (S_ISLNK(stat->mode))
		return FILE_LINK;
	if (S_ISDIR(stat->mode))
		return FILE_DIRECTORY;
	return stat->links > 1 ? FILE_HARD : FILE_REGULAR;
}

const char *state_of(const struct file_stat *stat)
{
	static const char *const words[] = { [FILE_ABSENT] = "absent",
		                             [FILE_DIRECTORY] = "directory",
		                             [FILE_REGULAR] = "file",
		                             [FILE_HARD] = "hard",
		                             [FILE_LINK] = "link" };

	return words[file_state_of(stat)];
}

static struct value *mode_value(mode_t mode)
{
	return value_printf("0%03o", mode & PERMISSION_BITS);
}

static struct value *name_or_id(const char *name, uint32_t id)
{
	return name ? value_cstring(name) : value_printf("%u", id);
}

void describe_file(struct call *call, const struct file_stat *stat, const char *context)
{
	if (!stat->mode)
		return;
	result_int(call, "uid", stat->uid);
	result_int(call, "gid", stat->gid);
	result_set(call, "owner", name_or_id(stat->owner, stat->uid));
	result_set(call, "group", name_or_id(stat->group, stat->gid));
	result_set(call, "mode", mode_value(stat->mode));
	result_text(call, "state", state_of(stat));
	if (context)
		result_text(call, "secontext", context);
	result_int(call, "size", (int64_t)stat->size);
}

struct mode_test {
	const char *name;
	mode_t bits;
};

static const struct mode_test types[] = {
	{ "isdir", S_IFDIR },  { "ischr", S_IFCHR }, { "isblk", S_IFBLK },   { "isreg", S_IFREG },
	{ "isfifo", S_IFIFO }, { "islnk", S_IFLNK }, { "issock", S_IFSOCK },
};

static const struct mode_test permissions[] = {
	{ "wusr", S_IWUSR }, { "rusr", S_IRUSR },  { "xusr", S_IXUSR },  { "wgrp", S_IWGRP },
	{ "rgrp", S_IRGRP }, { "xgrp", S_IXGRP },  { "woth", S_IWOTH },  { "roth", S_IROTH },
	{ "xoth", S_IXOTH }, { "isuid", S_ISUID }, { "isgid", S_ISGID },
};

static struct value *unsigned_value(uint64_t number)
{
	char digits[24];

	if (number <= INT64_MAX)
		return value_int((int64_t)number);
	snprintf(digits, sizeof(digits), "%" PRIu64, number);
	return value_int_from_digits(str_c(digits), 10);
}

struct value *describe_stat(const char *path, const struct file_stat *stat)
{
	struct value *out = value_map();

	map_set(out, "path", value_cstring(path));
	map_set(out, "mode", mode_value(stat->mode));
	for (size_t i = 0; i < COUNT_OF(types); i++)
		map_set(out, types[i].name, value_bool((stat->mode & S_IFMT) == types[i].bits));
	map_set(out, "uid", value_int(stat->uid));
	map_set(out, "gid", value_int(stat->gid));
	map_set(out, "size", unsigned_value(stat->size));
	map_set(out, "inode", unsigned_value(stat->inode));
	map_set(out, "dev", unsigned_value(stat->device));
	map_set(out, "nlink", unsigned_value(stat->links));
	map_set(out, "atime", value_float(file_time_seconds(stat->accessed)));
	map_set(out, "mtime", value_float(file_time_seconds(stat->modified)));
	map_set(out, "ctime", value_float(file_time_seconds(stat->changed)));
	for (size_t i = 0; i < COUNT_OF(permissions); i++)
		map_set(out, permissions[i].name, value_bool(stat->mode & permissions[i].bits));

	return out;
}

struct str diff_preview(const struct host_file *file)
{
	return file->content.ptr ? file->content : (struct str){ NULL, file->stat.size };
}

static bool can_show(struct str content)
{
	return content.len == 0 || (content.ptr && content.len <= DIFF_MAX_BYTES &&
	                            !memchr(content.ptr, 0, content.len));
}

void diff_content(struct call *call, const char *path, struct str before, struct str after)
{
	if (!call->diff)
		return;
	if (can_show(before) && can_show(after))
		result_diff(call, path, value_string(before), path, value_string(after));
	else
		result_diff(call, path,
		            value_printf("(%zu old bytes: binary or long)\n", before.len), path,
		            value_printf("(%zu new bytes: binary or long)\n", after.len));
}

static struct value *map_with_path(const char *path)
{
	struct value *map = value_map();

	map_set(map, "path", value_cstring(path));
	return map;
}

/* A planned account has no number yet. */
static struct value *id_value(const struct call *call, enum account_database database, int64_t id)
{
	const struct simulation *simulation = call->target->simulation;
	const char *name;

	if (!simulation || !simulation_id_is_new(id))
		return value_int(id);
	name = simulation_account_name(simulation, database, id);
	return value_cstring(name ? name : "(known after apply)");
}

static struct value *traits_unlike(const struct call *call, const char *path,
                                   const struct file_traits *traits,
                                   const struct file_traits *other)
{
	struct value *map = map_with_path(path);

	if (traits->uid != other->uid)
		map_set(map, "owner", id_value(call, ACCOUNTS_PASSWD, traits->uid));
	if (traits->gid != other->gid)
		map_set(map, "group", id_value(call, ACCOUNTS_GROUP, traits->gid));
	if (traits->mode != other->mode)
		map_set(map, "mode", mode_value(traits->mode));
	if (!str_eq(str_c(traits->context), str_c(other->context)))
		map_set(map, "secontext", value_cstring(traits->context));
	if (!str_eq(str_c(traits->flags), str_c(other->flags)))
		map_set(map, "attributes", value_cstring(traits->flags));
	return map;
}

void diff_traits(struct call *call, const char *path, const struct file_traits *before,
                 const struct file_traits *after)
{
	if (call->diff)
		result_diff(call, NULL, traits_unlike(call, path, before, after), NULL,
		            traits_unlike(call, path, after, before));
}

void diff_field(struct call *call, const char *path, const char *key, const char *before,
                const char *after)
{
	struct value *old, *new;

	if (!call->diff)
		return;
	old = map_with_path(path);
	new = map_with_path(path);
	map_set(old, key, value_cstring(before));
	map_set(new, key, value_cstring(after));
	result_diff(call, NULL, old, NULL, new);
}

void diff_prepared(struct call *call, struct str text)
{
	struct value *diff;

	if (!call->diff)
		return;
	diff = value_map();
	map_set(diff, "prepared", value_string(text));
	result_set(call, "diff", diff);
}

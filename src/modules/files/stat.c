#include "module_utils/files/describe.h"

#include <errno.h>
#include <string.h>

static const struct {
	char letter;
	const char *name;
} flag_names[] = {
	{ 'A', "noatime" },       { 'a', "append" },
	{ 'c', "compressed" },    { 'C', "nocow" },
	{ 'd', "nodump" },        { 'D', "dirsync" },
	{ 'e', "extents" },       { 'E', "encrypted" },
	{ 'h', "blocksize" },     { 'i', "immutable" },
	{ 'I', "indexed" },       { 'j', "journalled" },
	{ 'N', "inline" },        { 's', "zero" },
	{ 'S', "synchronous" },   { 't', "notail" },
	{ 'T', "blockroot" },     { 'u', "undelete" },
	{ 'X', "compressedraw" }, { 'Z', "compresseddirty" },
};

static void add_flags(struct value *out, const struct host_file *file)
{
	const char *flags = file->flags ? file->flags : "";
	struct value *names = value_list();

	for (const char *flag = flags; *flag; flag++)
		for (size_t i = 0; i < COUNT_OF(flag_names); i++)
			if (flag_names[i].letter == *flag)
				list_push(names, value_cstring(flag_names[i].name));
	map_set(out, "version", value_cstring(file->version));
	map_set(out, "attributes", names);
	map_set(out, "attr_flags", value_cstring(flags));
}

/* "text/plain; charset=us-ascii". */
static void add_mime(struct value *out, const struct host_file *file)
{
	struct str type, charset;

	str_split(str_c(file->mime ? file->mime : "unknown; charset=unknown"), ';', &type,
	          &charset);
	str_take_prefix(&charset, " charset=");
	map_set(out, "mimetype", value_string(type));
	map_set(out, "charset", value_string(charset));
}

static struct value *context_parts(const char *context)
{
	struct str rest = str_c(context), part;
	struct value *parts = value_list();

	while (list_len(parts) < 3)
		list_push(parts,
		          str_next_field(&rest, ':', &part) ? value_string(part) : value_null());
	if (rest.len > 0)
		list_push(parts, value_string(rest));
	return parts;
}

static void add_details(struct call *call, struct value *out, const struct host_file *file,
                        const struct file_stat *stat)
{
	map_set(out, "blocks", value_int((int64_t)stat->blocks));
	map_set(out, "block_size", value_int((int64_t)stat->block_size));
	map_set(out, "device_type", value_int((int64_t)stat->device_type));
	map_set(out, "readable", value_bool(file->readable));
	map_set(out, "writeable", value_bool(file->writable));
	map_set(out, "executable", value_bool(file->executable));
	if (S_ISLNK(stat->mode)) {
		map_set(out, "lnk_source", value_cstring(file->real_path));
		map_set(out, "lnk_target", value_cstring(file->link_target));
	}
	if (stat->owner)
		map_set(out, "pw_name", value_cstring(stat->owner));
	if (stat->group)
		map_set(out, "gr_name", value_cstring(stat->group));
	if (S_ISREG(stat->mode) && file->checksum)
		map_set(out, "checksum", value_cstring(file->checksum));
	if (arg_bool(call, "get_mime"))
		add_mime(out, file);
	if (arg_bool(call, "get_attributes"))
		add_flags(out, file);
	if (arg_bool(call, "get_selinux_context"))
		map_set(out, "selinux_context", context_parts(file->context));
}

static unsigned wants(const struct call *call)
{
	unsigned want = INSPECT_FOLLOW;

	if (arg_bool(call, "get_checksum"))
		want |= INSPECT_CHECKSUM | (arg_bool(call, "follow") ? 0 : INSPECT_UNLESS_LINK);
	if (arg_bool(call, "get_mime"))
		want |= INSPECT_MIME;
	if (arg_bool(call, "get_attributes"))
		want |= INSPECT_FLAGS;
	return want;
}

static bool run(struct call *call)
{
	struct host_file file = { .path = arg_c(call, "path"),
		                  .want = wants(call),
		                  .algorithm = arg_c(call, "checksum_algorithm") };
	const struct file_stat *stat = arg_bool(call, "follow") ? &file.stat : &file.own;
	struct value *out;

	if (!file_inspect(call->target, FILES(&file), call->error))
		return false;
	if (!stat->mode && file_absence(&file) != ENOENT)
		return call_fail(call, "%s", strerror(file_absence(&file)));
	if (file.want & INSPECT_CHECKSUM && S_ISREG(stat->mode) && file.readable && !file.checksum)
		return call_fail(call, "cannot read %s on the host with %ssum", file.path,
		                 file.algorithm);
	out = value_map();
	map_set(out, "exists", value_bool(stat->mode));
	if (stat->mode) {
		map_update(out, value_in(call->arena, describe_stat(file.path, stat)));
		add_details(call, out, &file, stat);
	}
	result_set(call, "stat", out);
	return true;
}

static const struct param params[] = {
	{ "path", P_PATH, .aliases = "dest,name", .required = true,
	  .help = "The path on the host." },
	{ "follow", P_BOOL, .fallback = "false", .help = "Describe what a link points to." },
	{ "get_checksum", P_BOOL, .fallback = "true", .help = "Hash a regular file's content." },
	{ "checksum_algorithm", P_STR, .aliases = "checksum,checksum_algo", .fallback = "sha1",
	  .choices = "md5,sha1,sha224,sha256,sha384,sha512", .help = "The hash to use." },
	{ "get_mime", P_BOOL, .aliases = "mime,mime_type,mime-type", .fallback = "true",
	  .help = "Ask file(1) for mimetype and charset, which is slow." },
	{ "get_attributes", P_BOOL, .aliases = "attr,attributes", .fallback = "true",
	  .help = "Ask lsattr for attributes, attr_flags and version." },
	{ "get_selinux_context", P_BOOL, .fallback = "false", .help = "Add selinux_context." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "stat",
	  "exists; and if so mode, size, uid, pw_name, gr_name, mtime, isdir, isreg, islnk, "
	  "lnk_source, lnk_target, checksum and more." },
	{ 0 },
};

const struct module module_stat = {
	.name = "stat",
	.summary = "Describe a path on the host.",
	.example = "- stat:\n"
		   "    path: /etc/app.conf\n"
		   "  register: conf\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS | MODULE_ASKS_AHEAD,
	.run = run,
};

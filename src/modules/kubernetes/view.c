#include "modules/kubernetes/view.h"

#include "base/convert.h"
#include "base/yaml.h"
#include "modules/kubernetes/secrets.h"

/* Takes "key" off "key.rest" or "[key].rest". */
static struct str next_key(struct str *path)
{
	struct str key;
	size_t end = 0;

	if (str_take_prefix(path, "[")) {
		str_split(*path, ']', &key, path);
	} else {
		while (end < path->len && path->ptr[end] != '.' && path->ptr[end] != '[')
			end++;
		key = str_slice(*path, 0, end);
		*path = str_from(*path, end);
	}
	str_take_prefix(path, ".");
	return key;
}

static const struct value *without(struct arena *arena, const struct value *data, struct str path)
{
	struct str key = next_key(&path);
	struct value *copy;
	int64_t index;

	if (map_get_str(data, key)) {
		copy = value_in(arena, value_copy(data));
		if (path.len)
			map_set_str(copy, key,
			            value_retain(without(arena, map_get_str(data, key), path)));
		else
			map_remove(copy, key);
		return copy;
	}
	if (!list_len(data) || !str_to_int(key, 10, &index))
		return data;
	copy = value_in(arena, value_list());
	LIST_EACH (item, data) {
		if (item_index != (size_t)index)
			list_push(copy, value_retain(item));
		else if (path.len)
			list_push(copy, value_retain(without(arena, item, path)));
	}
	return copy;
}

const struct value *kube_without_hidden(struct call *call, const struct value *object)
{
	LIST_EACH (path, arg(call, "hidden_fields"))
		object = without(call->arena, object, value_str(path));
	return object;
}

static const struct value *without_all(struct arena *arena, const struct value *object,
                                       const char *paths)
{
	struct str rest = str_c(paths), path;

	while (str_next_field(&rest, ',', &path))
		object = without(arena, object, path);
	return object;
}

static const struct value *essence(struct arena *arena, const struct value *object)
{
	return without_all(arena, object,
	                   "status,metadata.managedFields,metadata.resourceVersion,"
	                   "metadata.generation");
}

static struct value *diff_side(struct call *call, const struct value *object,
                               const struct value *other, const char *mark)
{
	struct buf *text = arena_buf(call->arena);

	if (!object)
		return NULL;
	object = without_all(call->arena, kube_mask_secret(call->arena, object, other, mark),
	                     "metadata.uid,metadata.creationTimestamp");
	yaml_write_styled(text, kube_without_hidden(call, object),
	                  &(struct yaml_style){ .width = -1 });
	return value_string(buf_str(text));
}

bool kube_compare(struct call *call, const char *title, const struct value *before,
                  const struct value *after)
{
	before = essence(call->arena, before);
	after = essence(call->arena, after);
	if (before && after && value_equal(before, after))
		return false;
	if (call->diff)
		result_diff(call, title, diff_side(call, before, after, " (before)"), title,
		            diff_side(call, after, before, " (after)"));
	return true;
}

static const char *lost_below(struct arena *arena, const struct value *before,
                              const struct value *after)
{
	MAP_EACH (entry, before) {
		const struct value *kept = map_get_key(after, entry->key);
		const char *below = lost_below(arena, entry->value, kept);

		if (below)
			return arena_printf(arena, "%s.%s", value_text(arena, entry->key), below);
		if (!kept)
			return value_text(arena, entry->key);
	}
	return NULL;
}

const char *kube_lost_field(struct arena *arena, const struct value *before,
                            const struct value *after)
{
	return lost_below(arena, essence(arena, before), after);
}

/*
 * `inventory_hostname in groups.web` searches one long list once for each host. The lists that
 * were searched last are kept, each with an index, so that this does not take quadratic time.
 */
#include "base/table.h"
#include "template/bridge.h"

#include <string.h>

#define KEPT_LISTS 8

struct searched {
	struct value *list;
	bool is_plain;          /* every item is a string that reads as it stands */
	struct table positions; /* from a string to the list's first slot that has it */
};

/* The latest comes first. */
static struct searched recent[KEPT_LISTS];

static void forget(struct searched *searched)
{
	value_release(searched->list);
	table_free(&searched->positions, NULL);
	*searched = (struct searched){ 0 };
}

static struct searched indexed(const struct value *list)
{
	struct searched searched = { value_retain(list), .is_plain = true };

	for (size_t i = list_len(list); i-- > 0 && searched.is_plain;) {
		const struct value *item = list_at(list, i);

		searched.is_plain =
			item->type == V_STRING && !item->spells && !template_is_template(item);
		if (searched.is_plain)
			table_put(&searched.positions, item->string, &list->list.items[i]);
	}
	return searched;
}

static const struct searched *bring_forward(const struct value *list)
{
	size_t at = 0;

	while (at < KEPT_LISTS - 1 && recent[at].list != list)
		at++;
	if (recent[at].list != list) {
		forget(&recent[at]);
		recent[at] = indexed(list);
	}

	struct searched found = recent[at];

	memmove(recent + 1, recent, at * sizeof(*recent));
	recent[0] = found;
	return recent;
}

bool search_list(const struct value *list, struct str text, size_t *position)
{
	const struct searched *searched = bring_forward(list);
	struct value *const *slot = table_get(&searched->positions, text);

	*position = slot ? (size_t)(slot - list->list.items) + 1 : 0;
	return searched->is_plain;
}

void search_shutdown(void)
{
	for (size_t i = 0; i < KEPT_LISTS; i++)
		forget(&recent[i]);
}

#include "base/table.h"

#include <stdlib.h>

/* Open addressing. A slot without a key is free. */
struct table_slot {
	struct str key;
	void *item;
};

static struct table_slot *slot_for(const struct table *table, struct str key)
{
	size_t at = str_hash(key) & (table->cap - 1);

	while (table->slots[at].key.ptr && !str_eq(table->slots[at].key, key))
		at = (at + 1) & (table->cap - 1);
	return &table->slots[at];
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->cap = old.cap ? old.cap * 2 : 16;
	table->slots = xcalloc(table->cap, sizeof(*table->slots));
	for (size_t i = 0; i < old.cap; i++) {
		if (old.slots[i].key.ptr)
			*slot_for(table, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void *table_get(const struct table *table, struct str key)
{
	return table->cap ? slot_for(table, key)->item : NULL;
}

void table_put(struct table *table, struct str key, const void *item)
{
	if (table->len * 2 >= table->cap)
		grow(table);

	struct table_slot *slot = slot_for(table, key);

	if (!slot->key.ptr) {
		slot->key = (struct str){ str_dup(key), key.len };
		table->len++;
	}
	slot->item = (void *)item;
}

void table_free(struct table *table, void (*release)(void *))
{
	for (size_t i = 0; i < table->cap; i++) {
		if (release && table->slots[i].item)
			release(table->slots[i].item);
		free((char *)table->slots[i].key.ptr);
	}
	free(table->slots);
	*table = (struct table){ 0 };
}

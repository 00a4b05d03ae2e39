/* A plan in a few lines, for Terraform's warnings. */
#include "report/plan/outline.h"

enum { MAX_ENTRIES = 20 };

static void add_entry(struct buf *out, const struct outline_entry *entry, bool with_message)
{
	buf_add_c(out, entry->task ? entry->task : entry->place ? entry->place : "prov");
	if (entry->item)
		buf_printf(out, " (item=%s)", entry->item);
	VEC_EACH (const char, host, entry->hosts)
		buf_printf(out, "%s%s", host_index ? ", " : " on ", host);
	buf_add(out, str_c(entry->more_hosts));
	if (with_message && entry->lines->len)
		buf_printf(out, ": %s", (const char *)entry->lines->items[0]);
}

/* Terraform wraps no line that is indented. */
static void add_section(struct buf *out, const struct outline_section *section, bool with_messages)
{
	const struct vec *entries = section->entries;
	for (size_t i = 0; i < entries->len && i < MAX_ENTRIES; i++) {
		buf_add_c(out, "  ");
		add_entry(out, entries->items[i], with_messages);
		buf_add_char(out, '\n');
	}
	if (entries->len > MAX_ENTRIES)
		buf_printf(out, "  ... and %zu more\n", entries->len - MAX_ENTRIES);
}

const char *outline_brief_changes(struct arena *arena, const struct outline *outline)
{
	struct buf *out = arena_buf(arena);
	add_section(out, &outline->sections[PLAN_CHANGES], false);
	add_section(out, &outline->sections[PLAN_HANDLERS], false);
	return buf_c(out);
}

const char *outline_brief_failures(struct arena *arena, const struct outline *outline)
{
	struct buf *out = arena_buf(arena);
	add_section(out, &outline->errors, true);
	add_section(out, &outline->sections[PLAN_FAILURES], true);
	return buf_c(out);
}

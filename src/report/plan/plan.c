#include "report/plan/plan.h"

#include "base/json.h"
#include "report/console.h"
#include "report/plan/outline.h"

static void show_json(const struct value *document)
{
	struct page page = { CHANNEL_OUT };
	json_write(&page.text, document, NULL);
	page_end_line(&page);
	page_send(&page);
}

/* Terraform keeps this in its state, so it has no diffs, which hold the hosts' files. */
static void show_drift(struct arena *arena, const struct value *document)
{
	const struct outline *outline = outline_make(arena, document, false);
	struct value *answer = value_in(arena, value_map());
	map_set(answer, "drifted", value_cstring(outline->has_changes ? "true" : "false"));
	map_set(answer, "complete", value_cstring(outline->is_complete ? "true" : "false"));
	map_set(answer, "changes", value_cstring(outline_brief_changes(arena, outline)));
	map_set(answer, "failures", value_cstring(outline_brief_failures(arena, outline)));
	show_json(answer);
}

void plan_show(const struct value *document, const struct plan_layout *layout)
{
	struct arena arena = { 0 };
	if (layout->format == PLAN_JSON)
		show_json(document);
	else if (layout->format == PLAN_DRIFT)
		show_drift(&arena, document);
	else if (layout->format == PLAN_MARKDOWN)
		outline_show_markdown(outline_make(&arena, document, layout->is_full));
	else
		outline_show_text(outline_make(&arena, document, layout->is_full));
	arena_free(&arena);
}

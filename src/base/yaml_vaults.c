#include "base/yaml_vaults.h"

#include "base/utf8.h"

#include <yaml.h>

/* Turns libyaml's places, which count characters, into bytes. It only moves forward. */
struct cursor {
	struct str rest;
	size_t line, column;
};

static const char *move_to(struct cursor *cursor, yaml_mark_t mark)
{
	while (cursor->rest.len && (cursor->line < mark.line ||
	                            (cursor->line == mark.line && cursor->column < mark.column))) {
		uint32_t character =
			str_take_prefix(&cursor->rest, "\r\n") ? '\n' : utf8_next(&cursor->rest);
		bool is_break = character == '\n' || character == '\r' || character == 0x85 ||
		                character == 0x2028 || character == 0x2029;

		cursor->line += is_break;
		cursor->column = is_break ? 0 : cursor->column + 1;
	}
	return cursor->rest.ptr;
}

static struct loc loc_of(const char *file, yaml_mark_t mark)
{
	return (struct loc){ file, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1 };
}

static struct str text_of(const yaml_event_t *scalar)
{
	return (struct str){ (const char *)scalar->data.scalar.value, scalar->data.scalar.length };
}

static struct inline_vault *describe(struct arena *arena, struct cursor *cursor,
                                     const yaml_event_t *scalar, const char *file)
{
	struct inline_vault *found = ARENA_NEW(arena, struct inline_vault);
	const char *anchor = (const char *)scalar->data.scalar.anchor;
	const char *start = move_to(cursor, scalar->start_mark);
	const char *end = move_to(cursor, scalar->end_mark);

	found->source = str_trim_right((struct str){ start, (size_t)(end - start) }, " \t\r\n");
	found->vault = str_c(arena_dup(arena, text_of(scalar)));
	found->anchor = anchor ? arena_dup(arena, str_c(anchor)) : NULL;
	found->loc = loc_of(file, scalar->start_mark);
	return found;
}

const struct vec *yaml_find_vaults(struct arena *arena, struct str text, const char *file,
                                   struct error *error)
{
	struct cursor cursor = { str_skip_bom(text) };
	struct vec *found = arena_vec(arena);
	bool follows_key = false, has_ended = false;
	yaml_parser_t parser;
	yaml_event_t event;

	if (!yaml_parser_initialize(&parser))
		out_of_memory();
	yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
	yaml_parser_set_input_string(&parser, (const unsigned char *)cursor.rest.ptr,
	                             cursor.rest.len);
	while (!has_ended && yaml_parser_parse(&parser, &event)) {
		bool is_scalar = event.type == YAML_SCALAR_EVENT;

		if (is_scalar &&
		    (follows_key || str_in_words(str_c((const char *)event.data.scalar.tag),
		                                 "!vault,!vault-encrypted")))
			vec_push(found, describe(arena, &cursor, &event, file));
		follows_key = is_scalar && str_is(text_of(&event), "__ansible_vault");
		has_ended = event.type == YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
	}
	if (!has_ended)
		error_format(error, ERROR_SYNTAX, loc_of(file, parser.problem_mark),
		             "invalid YAML: %s",
		             parser.problem ? parser.problem : "it cannot be read");
	yaml_parser_delete(&parser);
	return has_ended ? found : NULL;
}

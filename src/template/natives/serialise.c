/* Values to and from the text of data formats. */
#include "base/json.h"
#include "template/native.h"

/* to_json(value, style): `style` has the fields of struct json_style. */
static struct value *native_to_json(struct native_call *call)
{
	const struct value *options = call->args[1];
	struct json_style style = {
		.sort_keys = value_truthy(map_get(options, "sort_keys")),
		.keep_unicode = value_truthy(map_get(options, "keep_unicode")),
		.indent = value_c(map_get(options, "indent")),
		.item_break = value_c(map_get(options, "item_break")),
		.key_break = value_c(map_get(options, "key_break")),
	};
	struct buf text = { 0 };

	json_write(&text, call->args[0], &style);
	return native_take_text(&text);
}

const struct native natives_serialise[] = {
	{ "to_json", native_to_json },
	{ 0 },
};

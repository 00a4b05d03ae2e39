/* YAML out, through libyaml's emitter. */
#include "base/convert.h"
#include "base/digest.h"
#include "base/utf8.h"
#include "base/yaml.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* With well-formed events, libyaml fails only for want of memory. */
static void emit(yaml_emitter_t *emitter, yaml_event_t *event, int was_made)
{
	if (!was_made || !yaml_emitter_emit(emitter, event))
		out_of_memory();
}

static void add_float(struct buf *text, double number)
{
	struct buf repr = { 0 };

	if (isnan(number)) {
		buf_add_c(text, ".nan");
	} else if (isinf(number)) {
		buf_add_c(text, number < 0 ? "-.inf" : ".inf");
	} else {
		/* Without a point, 1e+20 would read back as text. */
		float_add_repr(&repr, number);
		buf_add_replaced(text, buf_str(&repr), STR("e"),
		                 strchr(buf_c(&repr), '.') ? STR("e") : STR(".0e"));
	}
	buf_free(&repr);
}

static void add_scalar(struct buf *text, const struct value *value)
{
	if (value->type == V_NULL)
		buf_add_c(text, "null");
	else if (value->type == V_BOOL)
		buf_add_c(text, value->boolean ? "true" : "false");
	else if (value->type == V_FLOAT)
		add_float(text, value->number);
	else if (value->type == V_VAULT)
		buf_add(text, value->string);
	else if (value->type == V_STRING && utf8_valid_length(value->string) < value->string.len)
		base64_encode(text, value->string);
	else
		value_add_text(text, value);
}

static bool reads_as_another_type(struct str text)
{
	struct value *other = yaml_resolve_scalar(text);

	value_release(other);
	return other || str_in_words(text, "<<,=");
}

static void emit_scalar(yaml_emitter_t *emitter, const struct value *value)
{
	yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
	const char *tag = NULL;
	struct buf text = { 0 };
	yaml_event_t event;

	add_scalar(&text, value);
	if (value->type == V_VAULT)
		tag = "!vault";
	else if (value->type == V_STRING && !str_eq(buf_str(&text), value->string))
		tag = "tag:yaml.org,2002:binary";
	if (tag)
		style = YAML_LITERAL_SCALAR_STYLE;
	else if (value->type == V_STRING && reads_as_another_type(value->string))
		style = YAML_SINGLE_QUOTED_SCALAR_STYLE;
	emit(emitter, &event,
	     yaml_scalar_event_initialize(&event, NULL, (yaml_char_t *)tag,
	                                  (yaml_char_t *)buf_c(&text), (int)text.len, !tag, !tag,
	                                  style));
	buf_free(&text);
}

static void emit_value(yaml_emitter_t *emitter, const struct value *value);

static int compare_keys(const void *a, const void *b)
{
	const struct map_entry *left = a;
	const struct map_entry *right = b;

	if (left->key->type == V_INT && right->key->type == V_INT)
		return (left->key->integer > right->key->integer) -
		       (left->key->integer < right->key->integer);
	if (left->key->type != right->key->type)
		return (int)left->key->type - (int)right->key->type;
	return str_compare(value_str(left->key), value_str(right->key));
}

static void emit_map(yaml_emitter_t *emitter, const struct value *map)
{
	struct map_entry *entries = xcalloc(map_len(map) + 1, sizeof(*entries));
	size_t count = 0;
	yaml_event_t event;

	MAP_EACH (entry, map)
		entries[count++] = *entry;
	qsort(entries, count, sizeof(*entries), compare_keys);
	emit(emitter, &event,
	     yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));
	for (size_t i = 0; i < count; i++) {
		emit_value(emitter, entries[i].key);
		emit_value(emitter, entries[i].value);
	}
	emit(emitter, &event, yaml_mapping_end_event_initialize(&event));
	free(entries);
}

static void emit_value(yaml_emitter_t *emitter, const struct value *value)
{
	yaml_event_t event;

	if (value->type == V_MAP) {
		emit_map(emitter, value);
	} else if (value_is_sequence(value)) {
		emit(emitter, &event,
		     yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
		                                          YAML_BLOCK_SEQUENCE_STYLE));
		LIST_EACH (item, value)
			emit_value(emitter, item);
		emit(emitter, &event, yaml_sequence_end_event_initialize(&event));
	} else {
		emit_scalar(emitter, value);
	}
}

static int append(void *buf, unsigned char *data, size_t size)
{
	buf_add(buf, (struct str){ (const char *)data, size });
	return 1;
}

void yaml_write(struct buf *buf, const struct value *value)
{
	yaml_emitter_t emitter;
	yaml_event_t event;

	if (!yaml_emitter_initialize(&emitter))
		out_of_memory();
	yaml_emitter_set_output(&emitter, append, buf);
	yaml_emitter_set_unicode(&emitter, 1);
	emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
	emit(&emitter, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1));
	emit_value(&emitter, value);
	emit(&emitter, &event, yaml_document_end_event_initialize(&event, 1));
	emit(&emitter, &event, yaml_stream_end_event_initialize(&event));
	yaml_emitter_delete(&emitter);
}

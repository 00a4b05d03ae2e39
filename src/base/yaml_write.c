/* YAML out, through libyaml's emitter. */
#include "base/convert.h"
#include "base/digest.h"
#include "base/utf8.h"
#include "base/yaml.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define BINARY_TAG "tag:yaml.org,2002:binary"

/* With well-formed events, libyaml fails only when out of memory. */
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

/* PyYAML takes 2024-13-45 for a date, and then fails on it. */
static bool looks_like_a_date(struct str text)
{
	static const char form[] = "0000-00-00";
	size_t i = 0;

	while (i < text.len && form[i] &&
	       (isdigit((unsigned char)text.ptr[i]) ? '0' : text.ptr[i]) == form[i])
		i++;
	return i == text.len && !form[i];
}

static bool reads_as_another_type(struct str text)
{
	struct value *other = yaml_resolve_scalar(text);

	value_release(other);
	return other || looks_like_a_date(text) || str_in_words(text, "<<,=");
}

static const char *tag_of(const struct value *value, struct str text)
{
	switch (value->type) {
	case V_NULL:
		return YAML_NULL_TAG;
	case V_BOOL:
		return YAML_BOOL_TAG;
	case V_INT:
	case V_BIGINT:
		return YAML_INT_TAG;
	case V_FLOAT:
		return YAML_FLOAT_TAG;
	case V_DATE:
	case V_DATETIME:
		return YAML_TIMESTAMP_TAG;
	case V_VAULT:
		return "!vault";
	default:
		return value->type == V_STRING && !str_eq(text, value->string) ? BINARY_TAG
		                                                               : YAML_STR_TAG;
	}
}

static yaml_scalar_style_t quoted_style(char quote)
{
	switch (quote) {
	case '\'':
		return YAML_SINGLE_QUOTED_SCALAR_STYLE;
	case '"':
		return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	case '|':
		return YAML_LITERAL_SCALAR_STYLE;
	case '>':
		return YAML_FOLDED_SCALAR_STYLE;
	default:
		return YAML_PLAIN_SCALAR_STYLE;
	}
}

static void emit_scalar(yaml_emitter_t *emitter, const struct yaml_style *style,
                        const struct value *value)
{
	struct buf text = { 0 };
	yaml_event_t event;

	add_scalar(&text, value);

	const char *tag = tag_of(value, buf_str(&text));
	bool is_text = strcmp(tag, YAML_STR_TAG) == 0;
	bool is_encoded = value->type == V_VAULT || strcmp(tag, BINARY_TAG) == 0;
	bool may_be_plain = is_text ? !reads_as_another_type(buf_str(&text)) : !is_encoded;
	bool is_block = is_encoded || (style->has_blocks && str_contains(buf_str(&text), "\n"));

	emit(emitter, &event,
	     yaml_scalar_event_initialize(
		     &event, NULL, (yaml_char_t *)tag, (yaml_char_t *)buf_c(&text), (int)text.len,
		     may_be_plain, is_text,
		     is_block ? YAML_LITERAL_SCALAR_STYLE : quoted_style(style->quote)));
	buf_free(&text);
}

static void emit_value(yaml_emitter_t *emitter, const struct yaml_style *style,
                       const struct value *value);

static bool is_collection(const struct value *value)
{
	return value->type == V_MAP || value_is_sequence(value);
}

static bool flows(const struct yaml_style *style, const struct value *collection)
{
	if (style->layout != YAML_LAYOUT_FLOW_LEAVES)
		return style->layout == YAML_LAYOUT_FLOW;
	LIST_EACH (item, collection)
		if (is_collection(item) || item->type == V_VAULT)
			return false;
	MAP_EACH (entry, collection)
		if (is_collection(entry->key) || is_collection(entry->value) ||
		    entry->value->type == V_VAULT)
			return false;
	return !style->quote;
}

static bool is_numeric(const struct value *key)
{
	return key->type >= V_BOOL && key->type <= V_FLOAT;
}

static int compare_keys(const void *left, const void *right)
{
	const struct value *a = ((const struct map_entry *)left)->key;
	const struct value *b = ((const struct map_entry *)right)->key;
	double x = 0, y = 0;

	if (a->type == V_STRING)
		return str_compare(a->string, b->string);
	value_to_double(a, &x);
	value_to_double(b, &y);
	return (x > y) - (x < y);
}

/* As in PyYAML, keys that cannot be compared keep their order. */
static bool can_sort(const struct value *map)
{
	size_t strings = 0, numbers = 0;

	MAP_EACH (entry, map) {
		strings += entry->key->type == V_STRING;
		numbers += is_numeric(entry->key);
	}
	return strings == map_len(map) || numbers == map_len(map);
}

static void emit_map(yaml_emitter_t *emitter, const struct yaml_style *style,
                     const struct value *map)
{
	struct map_entry *entries = xcalloc(map_len(map) + 1, sizeof(*entries));
	size_t count = 0;
	yaml_event_t event;

	MAP_EACH (entry, map)
		entries[count++] = *entry;
	if (!style->keep_order && can_sort(map))
		qsort(entries, count, sizeof(*entries), compare_keys);
	emit(emitter, &event,
	     yaml_mapping_start_event_initialize(&event, NULL, (yaml_char_t *)YAML_MAP_TAG, 1,
	                                         flows(style, map) ? YAML_FLOW_MAPPING_STYLE
	                                                           : YAML_BLOCK_MAPPING_STYLE));
	for (size_t i = 0; i < count; i++) {
		emit_value(emitter, style, entries[i].key);
		emit_value(emitter, style, entries[i].value);
	}
	emit(emitter, &event, yaml_mapping_end_event_initialize(&event));
	free(entries);
}

static void emit_sequence(yaml_emitter_t *emitter, const struct yaml_style *style,
                          const struct value *sequence)
{
	yaml_event_t event;

	emit(emitter, &event,
	     yaml_sequence_start_event_initialize(&event, NULL, (yaml_char_t *)YAML_SEQ_TAG, 1,
	                                          flows(style, sequence)
	                                                  ? YAML_FLOW_SEQUENCE_STYLE
	                                                  : YAML_BLOCK_SEQUENCE_STYLE));
	LIST_EACH (item, sequence)
		emit_value(emitter, style, item);
	emit(emitter, &event, yaml_sequence_end_event_initialize(&event));
}

static void emit_value(yaml_emitter_t *emitter, const struct yaml_style *style,
                       const struct value *value)
{
	if (value->type == V_MAP)
		emit_map(emitter, style, value);
	else if (value_is_sequence(value))
		emit_sequence(emitter, style, value);
	else
		emit_scalar(emitter, style, value);
}

static int append(void *buf, unsigned char *data, size_t size)
{
	buf_add(buf, (struct str){ (const char *)data, size });
	return 1;
}

static void configure(yaml_emitter_t *emitter, const struct yaml_style *style)
{
	struct str line_break = str_c(style->line_break);

	yaml_emitter_set_unicode(emitter, !style->escape_unicode);
	yaml_emitter_set_canonical(emitter, style->canonical);
	yaml_emitter_set_indent(emitter, style->indent);
	yaml_emitter_set_width(emitter, style->width);
	yaml_emitter_set_break(emitter, str_is(line_break, "\r\n") ? YAML_CRLN_BREAK
	                                : str_is(line_break, "\r") ? YAML_CR_BREAK
	                                                           : YAML_LN_BREAK);
}

void yaml_write_styled(struct buf *buf, const struct value *value, const struct yaml_style *style)
{
	yaml_emitter_t emitter;
	yaml_event_t event;

	if (!yaml_emitter_initialize(&emitter))
		out_of_memory();
	yaml_emitter_set_output(&emitter, append, buf);
	configure(&emitter, style);
	emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
	emit(&emitter, &event,
	     yaml_document_start_event_initialize(&event, NULL, NULL, NULL,
	                                          !style->explicit_start));
	emit_value(&emitter, style, value);
	emit(&emitter, &event, yaml_document_end_event_initialize(&event, !style->explicit_end));
	emit(&emitter, &event, yaml_stream_end_event_initialize(&event));
	yaml_emitter_delete(&emitter);
}

void yaml_write(struct buf *buf, const struct value *value)
{
	yaml_write_styled(buf, value, &(struct yaml_style){ 0 });
}

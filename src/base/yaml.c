#include "base/yaml.h"

#include "base/convert.h"
#include "base/digest.h"
#include "base/parsing.h"
#include "base/table.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define STANDARD_TAG "tag:yaml.org,2002:"
#define QUOTE_HINT "a value that starts with {{ must be in quotes: \"{{ name }}\""

/* A value, with the size and depth that it would have if its aliases were expanded. */
struct node {
	struct value *value;
	size_t size;
	int height;
};

struct loader {
	yaml_parser_t parser;
	yaml_event_t event;
	struct str text;
	const char *file;
	struct table anchors; /* of struct node */
	size_t expansion, count;
	bool is_trusted; /* the text as a whole, whatever !unsafe says of a part */
	struct error *error;
};

static bool load_node(struct loader *loader, bool trusted, int depth, struct node *node);

static struct loc loc_of(const struct loader *loader, yaml_mark_t mark)
{
	if (!loader->file)
		return NO_LOC;
	return (struct loc){ loader->file, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1 };
}

static struct loc here(const struct loader *loader)
{
	return loc_of(loader, loader->event.start_mark);
}

static struct str source_line(const struct loader *loader, size_t number)
{
	struct str rest = loader->text, line = STR("");

	for (size_t i = 0; i <= number; i++) {
		if (!str_next_line(&rest, &line))
			return STR("");
	}
	return line;
}

static yaml_mark_t mark_at_offset(struct str text, size_t offset)
{
	yaml_mark_t mark = { 0 };

	for (size_t i = 0; i < offset && i < text.len; i++) {
		mark.line += text.ptr[i] == '\n';
		mark.column = text.ptr[i] == '\n' ? 0 : mark.column + 1;
	}
	return mark;
}

static const char *syntax_hint(const struct loader *loader, yaml_mark_t mark)
{
	struct str line = source_line(loader, mark.line);
	struct str problem = str_c(loader->parser.problem);
	size_t indent = line.len - str_trim_left(line, " \t").len;

	if (loader->parser.error == YAML_READER_ERROR)
		return "save the file as UTF-8 text, without control characters";
	if (str_contains(str_slice(line, 0, indent), "\t") || str_contains(problem, "tab") ||
	    str_has_prefix(str_from(line, mark.column), "\t"))
		return "YAML allows no tab here: use spaces";
	if (str_contains(line, "\xC2\xA0") ||
	    (mark.line > 0 && str_contains(source_line(loader, mark.line - 1), ":\xC2\xA0")))
		return "there is a no-break space here or just above: use a plain one";
	if (str_contains(line, ": {{") || str_contains(line, "- {{"))
		return QUOTE_HINT;
	if (str_contains(problem, "mapping values"))
		return "check the indentation, and put a value that holds \": \" in quotes";
	if (str_contains(problem, "escape"))
		return "inside double quotes a backslash starts an escape: use single quotes";
	return "";
}

static bool refuse_syntax(struct loader *loader)
{
	const yaml_parser_t *parser = &loader->parser;
	yaml_mark_t mark = parser->error == YAML_READER_ERROR
	                           ? mark_at_offset(loader->text, parser->problem_offset)
	                           : parser->problem_mark;
	struct buf message = { 0 };

	if (parser->error == YAML_MEMORY_ERROR)
		out_of_memory();
	buf_add_c(&message, "invalid YAML");
	if (!loader->file)
		buf_printf(&message, " at line %zu, column %zu", mark.line + 1, mark.column + 1);
	buf_printf(&message, ": %s", parser->problem);
	if (parser->context)
		buf_printf(&message, " (%s, from line %zu)", parser->context,
		           parser->context_mark.line + 1);
	error_format(loader->error, ERROR_SYNTAX, loc_of(loader, mark), "%s", buf_c(&message));
	buf_free(&message);
	return error_hint(loader->error, "%s", syntax_hint(loader, mark));
}

static bool advance(struct loader *loader)
{
	yaml_event_delete(&loader->event);
	return yaml_parser_parse(&loader->parser, &loader->event) || refuse_syntax(loader);
}

static bool refuse_tag(struct loader *loader, struct str tag)
{
	const char *prefix = str_take_prefix(&tag, STANDARD_TAG) ? "!!" : "";

	error_format(loader->error, ERROR_SYNTAX, here(loader),
	             "the YAML tag %s%.*s is unknown, or is not valid for this value", prefix,
	             STR_FMT(tag));
	error_hint(loader->error, "text that starts with ! must be in quotes");
	return false;
}

static struct value *binary_of(struct str text)
{
	struct buf bytes = { 0 };
	struct value *value = base64_decode(&bytes, text) ? value_string(buf_str(&bytes)) : NULL;

	buf_free(&bytes);
	return value;
}

/* Converts a scalar with a standard tag such as !!int. NULL if it is not of that type. */
static struct value *standard_scalar(struct str type, struct str text)
{
	if (str_is(type, "binary"))
		return binary_of(text);

	struct value *value = str_is(type, "null") ? value_null() : yaml_resolve_scalar(text);
	double number;

	if (str_is(type, "float") &&
	    (value ? value_to_double(value, &number) : str_to_double(text, &number))) {
		value_release(value);
		return value_float(number);
	}
	if (value && (str_is(type, "null") || str_is(type, value_type_name(value)) ||
	              (str_is(type, "timestamp") && value->type >= V_DATE)))
		return value;
	value_release(value);
	return NULL;
}

static bool load_scalar(struct loader *loader, bool trusted, struct node *node)
{
	const yaml_event_t *event = &loader->event;
	struct str text = { (const char *)event->data.scalar.value, event->data.scalar.length };
	struct str tag = str_c((const char *)event->data.scalar.tag), type = tag;
	bool is_unsafe = str_is(tag, "!unsafe");

	if (tag.len == 0 || str_is(tag, "!") || is_unsafe) {
		if (event->data.scalar.plain_implicit) /* unquoted, or under a bare ! */
			node->value = yaml_resolve_scalar(text);
	} else if (str_in_words(tag, "!vault,!vault-encrypted")) {
		/* Otherwise a host could send back a vault text and get it decrypted. */
		if (!loader->is_trusted)
			return error_syntax(
				loader->error, here(loader),
				"!vault is read only in the project's playbooks and variables");
		node->value = value_with_text(V_VAULT, text);
	} else if (!str_is(tag, STANDARD_TAG "str") &&
	           !str_is(tag, STANDARD_TAG "python/unicode")) {
		if (str_take_prefix(&type, STANDARD_TAG))
			node->value = standard_scalar(type, text);
		if (!node->value)
			return refuse_tag(loader, tag);
	}
	if (!node->value) {
		node->value = value_string(text);
		node->value->trusted = trusted && !is_unsafe;
	}
	return true;
}

static bool load_child(struct loader *loader, bool trusted, int depth, struct node *parent,
                       struct value **out)
{
	struct node child;

	if (!load_node(loader, trusted, depth + 1, &child))
		return false;
	parent->size += child.size;
	if (child.height >= parent->height)
		parent->height = child.height + 1;
	*out = child.value;
	return true;
}

static bool load_sequence(struct loader *loader, bool trusted, int depth, struct node *node)
{
	struct value *item;

	node->value = value_list();
	while (advance(loader)) {
		if (loader->event.type == YAML_SEQUENCE_END_EVENT)
			return true;
		if (!load_child(loader, trusted, depth, node, &item))
			break;
		list_push(node->value, item);
	}
	return false;
}

/* In a list after <<, earlier mappings override later ones, so they are applied last. */
static bool merge(struct loader *loader, struct value **merged, const struct value *source,
                  struct loc loc)
{
	size_t count = source->type == V_LIST ? list_len(source) : 1;

	if (!*merged)
		*merged = value_map();
	while (count--) {
		const struct value *map = source->type == V_LIST ? list_at(source, count) : source;

		if (!value_is(map, V_MAP))
			return error_syntax(loader->error, loc,
			                    "<< needs a mapping, or a list of mappings");
		map_update(*merged, map);
	}
	return true;
}

static bool load_entry(struct loader *loader, bool trusted, int depth, struct node *node,
                       struct value **merged)
{
	bool is_plain = loader->event.type == YAML_SCALAR_EVENT &&
	                loader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	struct loc loc = here(loader);
	struct value *key = NULL, *value = NULL;
	bool ok = load_child(loader, trusted, depth, node, &key);

	if (ok && (key->type == V_MAP || key->type == V_LIST)) {
		error_format(loader->error, ERROR_SYNTAX, loc,
		             "invalid YAML: a mapping or a list cannot be a key");
		ok = error_hint(loader->error, "%s", QUOTE_HINT);
	}
	ok = ok && (!loader->is_trusted || map_accepts_key(node->value, key, loader->error)) &&
	     advance(loader) && load_child(loader, trusted, depth, node, &value);
	if (ok && !(is_plain && str_is(value_str(key), "<<"))) {
		map_set_warning_of_repeat(node->value, key, value);
		return true;
	}
	ok = ok && merge(loader, merged, value, loc);
	value_release(key);
	value_release(value);
	return ok;
}

static bool load_mapping(struct loader *loader, bool trusted, int depth, struct node *node)
{
	struct value *merged = NULL;
	bool ok;

	node->value = value_map();
	while ((ok = advance(loader)) && loader->event.type != YAML_MAPPING_END_EVENT &&
	       (ok = load_entry(loader, trusted, depth, node, &merged)))
		;
	if (merged) {
		map_update(merged, node->value);
		value_release(node->value);
		node->value = merged;
	}
	return ok;
}

static bool load_alias(struct loader *loader, int depth, struct node *node)
{
	const char *name = (const char *)loader->event.data.alias.anchor;
	const struct node *anchored = table_get(&loader->anchors, str_c(name));

	if (!anchored) {
		error_format(loader->error, ERROR_SYNTAX, here(loader),
		             "the alias *%s has no finished anchor &%s before it", name, name);
		error_hint(loader->error, "text that starts with * must be in quotes");
		return false;
	}
	if (depth + anchored->height > VALUE_MAX_DEPTH)
		return refuse_nesting(loader->error, here(loader));
	loader->expansion += anchored->size;
	if (loader->expansion > YAML_MAX_ALIAS_EXPANSION)
		return error_syntax(loader->error, here(loader),
		                    "aliases expand past the limit of %d values",
		                    YAML_MAX_ALIAS_EXPANSION);
	*node = *anchored;
	value_retain(node->value);
	return true;
}

static void free_anchor(void *node)
{
	if (node)
		value_release(((struct node *)node)->value);
	free(node);
}

static void set_anchor(struct loader *loader, const char *name, const struct node *node)
{
	struct node *kept = memcpy(xmalloc(sizeof(*kept)), node, sizeof(*kept));

	value_retain(kept->value);
	free_anchor(table_get(&loader->anchors, str_c(name)));
	table_put(&loader->anchors, str_c(name), kept);
}

static bool load_collection(struct loader *loader, bool trusted, int depth, struct node *node)
{
	bool is_map = loader->event.type == YAML_MAPPING_START_EVENT;
	struct str tag = str_c((const char *)(is_map ? loader->event.data.mapping_start.tag
	                                             : loader->event.data.sequence_start.tag));

	if (tag.len && !str_in_words(tag, "!,!unsafe") &&
	    !str_is(tag, is_map ? STANDARD_TAG "map" : STANDARD_TAG "seq"))
		return refuse_tag(loader, tag);
	trusted = trusted && !str_is(tag, "!unsafe");
	return (is_map ? load_mapping : load_sequence)(loader, trusted, depth, node);
}

static const char *anchor_of(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return (const char *)event->data.scalar.anchor;
	return (const char *)(event->type == YAML_MAPPING_START_EVENT
	                              ? event->data.mapping_start.anchor
	                              : event->data.sequence_start.anchor);
}

/* Reads the node that begins with the current event. */
static bool load_node(struct loader *loader, bool trusted, int depth, struct node *node)
{
	*node = (struct node){ .size = 1 };
	if (depth > VALUE_MAX_DEPTH)
		return refuse_nesting(loader->error, here(loader));
	if (!loader->is_trusted && ++loader->count > VALUE_MAX_COUNT)
		return refuse_count(loader->error, here(loader));
	if (loader->event.type == YAML_ALIAS_EVENT)
		return load_alias(loader, depth, node);

	struct loc loc = here(loader);
	char *anchor = anchor_of(&loader->event) ? xstrdup(anchor_of(&loader->event)) : NULL;
	bool ok = loader->event.type == YAML_SCALAR_EVENT
	                  ? load_scalar(loader, trusted, node)
	                  : load_collection(loader, trusted, depth, node);

	if (ok && node->value) {
		node->value->loc = loc;
		if (anchor)
			set_anchor(loader, anchor, node);
	} else {
		value_release(node->value);
	}
	free(anchor);
	return ok;
}

static bool load_documents(struct loader *loader, bool trusted, bool several,
                           struct value *documents)
{
	struct node root;

	while (advance(loader)) {
		if (loader->event.type == YAML_STREAM_END_EVENT)
			return true;
		if (loader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (list_len(documents) && !several)
			return error_syntax(
				loader->error, here(loader),
				"a second YAML document starts here; only one is allowed");
		if (!advance(loader) || !load_node(loader, trusted, 0, &root))
			break;
		list_push(documents, root.value);
	}
	return false;
}

static struct value *parse(struct str text, const char *file, bool trusted, bool several,
                           struct error *error)
{
	struct loader loader = { .text = str_skip_bom(str_from(text, 0)),
		                 .file = file ? loc_file(file) : NULL,
		                 .is_trusted = trusted,
		                 .error = error };
	struct value *documents = value_list();

	if (!yaml_parser_initialize(&loader.parser))
		out_of_memory();
	yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.text.ptr,
	                             loader.text.len);
	if (!load_documents(&loader, trusted, several, documents)) {
		value_release(documents);
		documents = NULL;
	}
	yaml_event_delete(&loader.event);
	yaml_parser_delete(&loader.parser);
	table_free(&loader.anchors, free_anchor);
	return documents;
}

struct value *yaml_parse_all(struct str text, const char *file, bool trusted, struct error *error)
{
	return parse(text, file, trusted, true, error);
}

struct value *yaml_parse(struct str text, const char *file, bool trusted, struct error *error)
{
	struct value *documents = parse(text, file, trusted, false, error);

	if (!documents)
		return NULL;

	struct value *value =
		list_len(documents) ? value_retain(list_at(documents, 0)) : value_null();

	value_release(documents);
	return value;
}

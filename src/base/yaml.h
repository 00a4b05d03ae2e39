/* YAML in, with YAML 1.1 scalars as Ansible reads them. Every value keeps its place. */
#ifndef PROV_BASE_YAML_H
#define PROV_BASE_YAML_H

#include "base/value.h"

/* How many values a document may gain through aliases. */
#ifndef YAML_MAX_ALIAS_EXPANSION
#define YAML_MAX_ALIAS_EXPANSION 10000000
#endif

/*
 * Returns a new value, or NULL. An empty text gives null, and a second document is an error.
 * `file` may be NULL. `trusted` lets the strings be templates, except under !unsafe.
 */
struct value *yaml_parse(struct str text, const char *file, bool trusted, struct error *error);
/* The same for any number of documents: a list. */
struct value *yaml_parse_all(struct str text, const char *file, bool trusted, struct error *error);

/* What this text means unquoted: a new null, bool, number or date, or NULL if it is a string. */
struct value *yaml_resolve_scalar(struct str text);

enum yaml_layout {
	YAML_LAYOUT_BLOCK,
	YAML_LAYOUT_FLOW,
	YAML_LAYOUT_FLOW_LEAVES, /* brackets around collections that hold only scalars */
};

/* The options of PyYAML's dump(). All zero gives block style with sorted keys. */
struct yaml_style {
	enum yaml_layout layout;
	int indent;             /* from 2 to 9; otherwise 2 */
	int width;              /* 0 means 80, and a negative one no limit */
	char quote;             /* ', ", | or >, for every scalar */
	const char *line_break; /* NULL means LF */
	bool has_blocks;        /* a text of several lines is a literal block, if it can be */
	bool keep_order, escape_unicode, canonical, explicit_start, explicit_end;
};

/* Both append a document as PyYAML writes it. Vault text stays encrypted. */
void yaml_write(struct buf *buf, const struct value *value);
void yaml_write_styled(struct buf *buf, const struct value *value, const struct yaml_style *style);

#endif

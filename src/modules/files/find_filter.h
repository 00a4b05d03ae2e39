/* The find module's tests of a name and of what stat says. */
#ifndef PROV_MODULES_FILES_FIND_FILTER_H
#define PROV_MODULES_FILES_FIND_FILTER_H

#include "modules/call.h"
#include "target/file_inspect.h"

/* "At least this much", or if negative "at most". */
struct bound {
	bool given;
	int64_t amount;
};

struct find_filter {
	struct call *call;
	struct vec *patterns, *excludes; /* struct regex with use_regex, otherwise text */
	struct bound age, size;
	bool has_mode;
	mode_t mode;
};

bool find_filter_from_args(struct call *call, struct find_filter *out);
/* Sets *accepted. `now` is the host's time. */
bool find_filter_test(const struct find_filter *filter, const struct tree_entry *entry, int64_t now,
                      bool *accepted);

#endif

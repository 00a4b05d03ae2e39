/* Prints what remote mode would upload, but for the program: a name and a path on each line. */
#include "remote/bundle.h"

#include "base/vec.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
	struct arena arena = { 0 };
	struct bundle bundle;
	struct error error;

	if (!bundle_list(&arena, BUNDLE_LIBARCHIVE | BUNDLE_SQLITE, &bundle, &error)) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	VEC_EACH (const struct bundle_file, file, bundle.files) {
		if (strcmp(file->name, BUNDLE_PROGRAM) != 0)
			printf("%s %s\n", file->name, file->path);
	}
	arena_free(&arena);
	return 0;
}

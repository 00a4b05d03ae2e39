/* The controller's environment. */
#include "template/native.h"

#include <stdlib.h>

/* getenv(name) -> text, or None */
static struct value *native_getenv(struct native_call *call)
{
	const char *name = value_c(call->args[0]);

	return value_cstring(name ? getenv(name) : NULL);
}

const struct native natives_environment[] = {
	{ "getenv", native_getenv },
	{ 0 },
};

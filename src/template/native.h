/*
 * C functions for lua/ to call, as require("runtime.native").NAME(...).
 *
 * A native takes values and returns one, and never meets Lua's API. It is known because a file
 * under src/template defines a table of them, ending in { 0 }:
 *
 *     const struct native natives_SUBJECT[] = {
 */
#ifndef PROV_TEMPLATE_NATIVE_H
#define PROV_TEMPLATE_NATIVE_H

#include "base/secret.h"
#include "template/template.h"

#define NATIVE_MAX_ARGS 8

struct native_call {
	/* Fully rendered. One that is nil in Lua, or was not given, is NULL. */
	const struct value *args[NATIVE_MAX_ARGS];
	struct arena *arena; /* freed after the call */
	struct error *error;
	const struct render_context *context;
	struct secret_flow *flow; /* the render's, which is this thread's */
};

struct native {
	const char *name;
	/* Returns a new reference, or NULL with the error set. */
	struct value *(*run)(struct native_call *call);
	bool blocks;  /* it runs without the run lock, and must leave the context alone */
	bool is_pure; /* it has no effect, and its arguments alone decide its result */
	bool draws;   /* see template_draws() */
};

/* Frees the buffer, and returns its bytes as a string. */
NEVER_NULL struct value *native_take_text(struct buf *buf);

#endif

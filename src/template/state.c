/* The one Lua state, its limits, and the way into it. */
#include "template/bridge.h"

#include <lualib.h>
#include <stdlib.h>

#define MAX_USER_STEPS 100000000
#define STEPS_PER_HOOK 10000

static lua_State *state;
static size_t following_renders;
/* Lua threads that no render is using. The registry keeps them alive. */
static struct vec idle_threads;

static const char *const error_kinds[] = {
	[ERROR_GENERAL] = "general",
	[ERROR_SYNTAX] = "syntax",
	[ERROR_NOT_FOUND] = "not_found",
	[ERROR_UNDEFINED] = "undefined",
	[ERROR_UNSUPPORTED] = "unsupported",
	[ERROR_UNREACHABLE] = "unreachable",
	[ERROR_TIMEOUT] = "timeout",
	[ERROR_CANCELLED] = "cancelled",
	[ERROR_USAGE] = "usage",
	[ERROR_UNSLICEABLE] = "unsliceable",
	[ERROR_UNKNOWN] = "unknown",
};

struct render *bridge_render(lua_State *lua)
{
	return *(struct render **)lua_getextraspace(lua);
}

static void set_text(lua_State *lua, const char *field, const char *text)
{
	if (!text || !text[0])
		return;
	lua_pushstring(lua, text);
	lua_setfield(lua, -2, field);
}

static void set_integer(lua_State *lua, const char *field, lua_Integer integer)
{
	lua_pushinteger(lua, integer);
	lua_setfield(lua, -2, field);
}

/* The field exists, so this allocates nothing and raises no error. */
static void set_follows(lua_State *lua)
{
	if (!lua_checkstack(lua, 4))
		out_of_memory();
	lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
	lua_getfield(lua, -1, "bridge");
	lua_pushboolean(lua, following_renders > 0);
	lua_setfield(lua, -2, "follows");
	lua_pop(lua, 2);
}

void bridge_follow(lua_State *lua)
{
	struct render *render = bridge_render(lua);

	derived_refuse_effect(lua);
	if (render->follows)
		return;
	render->follows = true;
	following_renders++;
	set_follows(lua);
}

int bridge_raise(lua_State *lua)
{
	const struct error *error = bridge_render(lua)->error;

	lua_newtable(lua);
	set_text(lua, "kind", error_kinds[error->kind]);
	set_text(lua, "message", error->message);
	set_text(lua, "hint", error->hint);
	set_text(lua, "file", error->loc.file);
	set_integer(lua, "line", error->loc.line);
	set_integer(lua, "column", error->loc.column);
	return lua_error(lua);
}

bool bridge_read_error(const struct value *problem, struct error *error)
{
	const char *file = value_c(map_get(problem, "file"));
	const char *hint = value_c(map_get(problem, "hint"));

	error_quote(error, value_str(map_get(problem, "message")));
	for (size_t i = 0; i < COUNT_OF(error_kinds); i++)
		if (str_is(value_str(map_get(problem, "kind")), error_kinds[i]))
			error->kind = (enum error_kind)i;
	if (file)
		error_place(error, (struct loc){ loc_file(file),
		                                 (uint32_t)map_get(problem, "line")->integer,
		                                 (uint32_t)map_get(problem, "column")->integer });
	return hint && error_hint(error, "%s", hint);
}

static void count_user_steps(lua_State *lua, lua_Debug *unused)
{
	struct render *render = bridge_render(lua);

	(void)unused;
	render->user_steps += STEPS_PER_HOOK;
	if (render->user_steps <= MAX_USER_STEPS)
		return;
	/* Fail at every step from here on, so that pcall() cannot keep a loop going. */
	lua_sethook(lua, count_user_steps, LUA_MASKCOUNT, 1);
	lua_Debug running;
	if (lua_getstack(lua, 0, &running) && lua_getinfo(lua, "S", &running) &&
	    !str_has_prefix(str_c(running.source), "@lua/"))
		luaL_error(lua, "the Lua code ran past the limit of %d steps", MAX_USER_STEPS);
}

/* count_steps(on) -> whether it was on. Counting halves Lua's speed, so only users' code pays. */
static int count_steps(lua_State *lua)
{
	bool on = lua_toboolean(lua, 1);

	if (on)
		derived_refuse_effect(lua);
	lua_pushboolean(lua, lua_gethook(lua) != NULL);
	lua_sethook(lua, on ? count_user_steps : NULL, LUA_MASKCOUNT, STEPS_PER_HOOK);
	return 1;
}

/*
 * write(pieces, position) adds strings and integers to a template file's result, which is held to
 * what Lua could have joined. Returns the position of the first piece of another kind.
 */
static int write_pieces(lua_State *lua)
{
	struct buf *out = bridge_render(lua)->out;
	lua_Integer position = luaL_checkinteger(lua, 2);

	for (struct str text;
	     lua_rawgeti(lua, 1, position) == LUA_TSTRING || lua_isinteger(lua, -1); position++) {
		text.ptr = lua_tolstring(lua, -1, &text.len);
		if (out->len + text.len > ((size_t)MAX_MEMORY_MIB << 20) / 2) {
			lua_pushliteral(lua, "not enough memory");
			return lua_error(lua);
		}
		buf_add(out, text);
		lua_pop(lua, 1);
	}
	lua_pushinteger(lua, position);
	return 1;
}

static int open_bridge(lua_State *lua)
{
	lua_newtable(lua);
	bridge_open_checked(lua);
	bridge_open_derived(lua);
	bridge_open_handles(lua);
	bridge_open_modules(lua);
	bridge_open_natives(lua);
	lua_pushcfunction(lua, count_steps);
	lua_setfield(lua, -2, "count_steps");
	lua_pushcfunction(lua, write_pieces);
	lua_setfield(lua, -2, "write");
	set_integer(lua, "max_memory_mib", MAX_MEMORY_MIB);
	lua_pushboolean(lua, false);
	lua_setfield(lua, -2, "follows");
	set_text(lua, "dict_methods", DICT_METHODS);
	set_integer(lua, "shortcut_tags", SHORTCUT_TAGS);
	set_integer(lua, "max_depth", VALUE_MAX_DEPTH);
	return 1;
}

/* There is no os or io at all. Users' code gets still less: see lua/user/sandbox.lua. */
static int open_libraries(lua_State *lua)
{
	static const luaL_Reg libraries[] = {
		{ LUA_GNAME, luaopen_base },       { LUA_STRLIBNAME, luaopen_string },
		{ LUA_TABLIBNAME, luaopen_table }, { LUA_MATHLIBNAME, luaopen_math },
		{ LUA_UTF8LIBNAME, luaopen_utf8 }, { LUA_DBLIBNAME, luaopen_debug },
	};

	for (size_t i = 0; i < COUNT_OF(libraries); i++)
		luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
	luaL_requiref(lua, "bridge", open_bridge, false);
	return 0;
}

static int add_thread(lua_State *lua)
{
	lua_State *thread = lua_newthread(lua);

	luaL_ref(lua, LUA_REGISTRYINDEX);
	vec_push(&idle_threads, thread);
	return 0;
}

static bool run_on_main_thread(lua_CFunction function, struct error *error)
{
	lua_pushcfunction(state, function);
	if (lua_pcall(state, 0, 0, 0) == LUA_OK)
		return true;
	error_format(error, ERROR_GENERAL, NO_LOC, "cannot start Lua: %s", lua_tostring(state, -1));
	lua_pop(state, 1);
	return false;
}

static lua_State *take_thread(struct error *error)
{
	if (!state) {
		state = lua_newstate(memory_allocate, NULL);
		if (!state)
			out_of_memory();
		lua_gc(state, LUA_GCGEN, 0, 0); /* nearly all that a render makes dies with it */
		if (!run_on_main_thread(open_libraries, error)) {
			template_shutdown();
			return NULL;
		}
	}
	if (idle_threads.len == 0 && !run_on_main_thread(add_thread, error))
		return NULL;
	return idle_threads.items[--idle_threads.len];
}

/* Takes the entry's name and its arguments, all as pointers. */
static int enter_main(lua_State *lua)
{
	lua_getglobal(lua, "require");
	lua_pushliteral(lua, "main");
	lua_call(lua, 1, 1);
	lua_insert(lua, 1);
	lua_pushstring(lua, lua_touserdata(lua, 2));
	lua_replace(lua, 2);
	lua_call(lua, lua_gettop(lua) - 1, 2);
	return 2;
}

static struct value *run_entry(lua_State *lua, const void *const *arguments, int count,
                               struct error *error)
{
	lua_pushcfunction(lua, enter_main);
	for (int i = 0; i < count; i++) {
		if (arguments[i])
			lua_pushlightuserdata(lua, (void *)arguments[i]);
		else
			lua_pushnil(lua);
	}
	if (lua_pcall(lua, count, 2, 0) != LUA_OK) {
		error_format(error, ERROR_GENERAL, NO_LOC, "the template engine failed: %s",
		             lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1)
		                                              : "no reason");
		return NULL;
	}
	struct value *result = bridge_pull(lua, 2);
	if (lua_toboolean(lua, 1))
		return result;
	bridge_read_error(result, error);
	value_release(result);
	return NULL;
}

/* Hands the caller's flow the short secrets that leave a render. Takes over `result`. */
static struct value *with_secrets(struct value *result, const struct value *shorts,
                                  const struct error *error)
{
	struct value *outcome =
		result ? result : value_printf("%s\n%s", error->message, error->hint);
	struct value *marked = secret_marked(outcome, shorts, true);

	value_release(outcome);
	if (result)
		return marked;
	value_release(marked);
	return NULL;
}

struct value *bridge_run(const struct render *begun, const char *entry, const struct value *first,
                         const struct value *second, struct error *error)
{
	struct error scratch; /* the caller's stays as it is unless the call fails */
	struct render render = { .context = begun->context,
		                 .error = &scratch,
		                 .out = begun->out,
		                 .trial = begun->trial };
	const void *arguments[] = { entry, render.context->variables, first, second };
	lua_State *lua = take_thread(error);

	if (!lua)
		return NULL;
	*(struct render **)lua_getextraspace(lua) = &render;
	struct secret_flow *outer = secret_flow_swap(&render.flow);
	struct value *result = run_entry(lua, arguments, COUNT_OF(arguments), error);
	secret_flow_swap(outer);
	if (render.flow.shorts)
		result = with_secrets(result, render.flow.shorts, error);
	secret_flow_free(&render.flow);
	lua_settop(lua, 0);
	if (render.follows && --following_renders == 0)
		set_follows(lua);
	lua_sethook(lua, NULL, 0, 0);
	vec_push(&idle_threads, lua);
	VEC_EACH (struct value, kept, &render.kept)
		value_release(kept);
	vec_free(&render.kept);
	value_release(render.latest);
	return result;
}

struct value *bridge_call(const struct render_context *context, const char *entry,
                          const struct value *first, const struct value *second,
                          struct error *error)
{
	static const struct render_context no_context;

	return bridge_run(&(struct render){ context ? context : &no_context }, entry, first, second,
	                  error);
}

void template_shutdown(void)
{
	if (state)
		lua_close(state);
	state = NULL;
	checked_shutdown();
	derived_forget();
	search_shutdown();
	bridge_set_managed_text(NULL);
	bridge_set_settings(NULL);
	vec_free(&idle_threads);
}

/* Calls natives for Lua. No Lua error can be raised while one has anything in hand. */
#include "template/native.h"

#include "base/effects.h"
#include "base/guess.h"
#include "base/runlock.h"
#include "template/bridge.h"

#define NATIVES(subject) extern const struct native natives_##subject[];
#include "native_list.h"
#undef NATIVES

static const struct native *const tables[] = {
#define NATIVES(subject) natives_##subject,
#include "native_list.h"
#undef NATIVES
};

struct value *native_take_text(struct buf *buf)
{
	struct value *text = value_string(buf_str(buf));

	buf_free(buf);
	return text;
}

static struct value *run_unlocked(const struct native *native, struct native_call *call)
{
	struct value *result;

	if (!guess_permits(call->error))
		return NULL;
	if (!native->is_pure)
		effects_begin();
	runlock_release();
	result = native->run(call);
	if (!native->is_pure)
		effects_end(true);
	runlock_acquire();
	return result;
}

static uint64_t draws;

uint64_t template_draws(void)
{
	return draws;
}

static int call_native(lua_State *lua)
{
	const struct native *native = lua_touserdata(lua, lua_upvalueindex(1));
	struct render *render = bridge_render(lua);
	struct arena arena = { 0 };
	struct native_call call = {
		.arena = &arena,
		.error = render->error,
		.context = render->context,
		.flow = &render->flow,
	};
	struct value *args[NATIVE_MAX_ARGS] = { 0 };
	int count = lua_gettop(lua);

	luaL_argcheck(lua, count <= NATIVE_MAX_ARGS, count, "too many arguments");
	if (!native->is_pure)
		derived_refuse_effect(lua);
	draws += native->draws;
	for (int i = 0; i < count; i++)
		call.args[i] = args[i] = lua_isnil(lua, i + 1) ? NULL : bridge_pull(lua, i + 1);

	struct value *result = native->blocks ? run_unlocked(native, &call) : native->run(&call);

	for (int i = 0; i < count; i++)
		value_release(args[i]);
	arena_free(&arena);
	return result ? bridge_push_latest(lua, result) : bridge_raise(lua);
}

void bridge_open_natives(lua_State *lua)
{
	lua_newtable(lua);
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		for (const struct native *native = tables[i]; native->name; native++) {
			if (lua_getfield(lua, -1, native->name) != LUA_TNIL)
				luaL_error(lua, "two natives are named %s", native->name);
			lua_pop(lua, 1);
			lua_pushlightuserdata(lua, (void *)native);
			lua_pushcclosure(lua, call_native, 1);
			lua_setfield(lua, -2, native->name);
		}
	}
	lua_setfield(lua, -2, "natives");
}

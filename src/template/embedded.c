/* The modules of lua/, as bytecode, and the require() that loads them. */
#include "template/bridge.h"

#include <string.h>

static const struct {
	const char *name, *code;
	size_t size;
} modules[] = {
#include "lua_modules.h"
};

static int require(lua_State *lua)
{
	const char *name = luaL_checkstring(lua, 1);

	luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
	if (lua_getfield(lua, -1, name) != LUA_TNIL)
		return 1;
	lua_pop(lua, 1);
	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		if (strcmp(modules[i].name, name) != 0)
			continue;
		if (luaL_loadbufferx(lua, modules[i].code, modules[i].size, name, "b") != LUA_OK)
			return lua_error(lua);
		lua_call(lua, 0, 1);
		lua_pushvalue(lua, -1);
		lua_setfield(lua, -3, name);
		return 1;
	}
	return luaL_error(lua, "there is no module %s", name);
}

void bridge_open_modules(lua_State *lua)
{
	lua_register(lua, "require", require);
	lua_createtable(lua, COUNT_OF(modules), 0);
	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		lua_pushstring(lua, modules[i].name);
		lua_rawseti(lua, -2, (lua_Integer)i + 1);
	}
	lua_setfield(lua, -2, "modules");
}

/* Build tool: compiles lua/NAME.lua files, and prints the rows of src/template/embedded.c. */
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

static int print_bytes(lua_State *lua, const void *bytes, size_t size, void *total)
{
	(void)lua;
	for (size_t i = 0; i < size; i++) {
		if ((*(size_t *)total)++ % 64 == 0)
			printf("\"\n\"");
		printf("\\%o", ((const unsigned char *)bytes)[i]);
	}
	return 0;
}

/* lua/runtime/py.lua is the module runtime.py. */
static void print_module_name(const char *path)
{
	const char *end = path + strlen(path) - strlen(".lua");

	for (const char *at = path + strlen("lua/"); at < end; at++)
		putchar(*at == '/' ? '.' : *at);
}

int main(int argc, char **argv)
{
	lua_State *lua = luaL_newstate();
	int status = LUA_OK;

	for (int i = 1; i < argc; i++) {
		size_t size = 0;

		status = luaL_loadfile(lua, argv[i]);
		if (status != LUA_OK) {
			(void)fprintf(stderr, "%s\n", lua_tostring(lua, -1));
			break;
		}
		printf("{ \"");
		print_module_name(argv[i]);
		printf("\", \"");
		lua_dump(lua, print_bytes, &size, 0);
		printf("\", %zu },\n", size);
		lua_pop(lua, 1);
	}
	lua_close(lua);
	return status != LUA_OK || fflush(stdout) != 0;
}

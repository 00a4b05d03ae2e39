std = "lua54"
max_line_length = 120

-- Users' plugins run in the sandbox of lua/user/sandbox.lua.
files["**/*_plugins/*.lua"] = { read_globals = { "prov" } }

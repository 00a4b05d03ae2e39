-- The lookups that nearly every project uses. This file is searched first.
local native = require("runtime.native")
local py = require("runtime.py")

local function env(names, default)
  local values = py.list()
  for i, name in ipairs(names) do
    local value = native.getenv(py.str(name))
    values[i] = value == py.None and default or value
  end
  return values
end

return {
  { "env(*names, default='')", "The controller's environment variables.", env },
}

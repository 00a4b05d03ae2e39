-- Finds the Python plugin that a project expects to supply a name, so that the error can say so.
local native = require("runtime.native")
local registry = require("runtime.registry")

local python = {}

---@param family Family
---@param name string
---@return string? path
function python.file_defining(family, name)
  for _, path in ipairs(registry.python_files[family] or {}) do
    if family == "lookup" then
      if path:match("([^/]*)%.py$") == name then
        return path
      end
    elseif native.read_file(path, true):find("%f[%w_]" .. name:gsub("%p", "%%%0") .. "['\"]?%s*[:=(]") then
      return path
    end
  end
end

return python

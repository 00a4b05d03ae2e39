-- Reads filter_plugins, test_plugins and lookup_plugins.
local native = require("runtime.native")
local registry = require("runtime.registry")

---@param folder string beside a playbook, or a role
return function(folder)
  for family, python_files in pairs(registry.python_files) do
    local plugins = ("%s/%s_plugins/"):format(folder, family)
    for _, name in ipairs(native.folder_names(plugins)) do
      if name:find("%.py$") then
        python_files[#python_files + 1] = plugins .. name
      end
    end
  end
end

local py = require("runtime.py")

---Warns of named arguments that Ansible accepts and does nothing with.
---@param name string of the filter
---@param options Dict
return function(name, options)
  for _, option in ipairs(options:keys()) do
    py.warn("the %s filter has no argument '%s', which is ignored", name, option)
  end
end

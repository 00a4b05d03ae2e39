-- Operations on text that several filters need.
local py = require("runtime.py")

local strings = {}

---Calls a method of Python's str.
---@param name string
---@param text string
---@return any
function strings.method(name, text, ...)
  return py.call(py.attribute_only(text, name), { ... })
end

---table.concat() within the limit on text.
---@param parts string[]
---@param separator string
---@return string
function strings.join(parts, separator)
  local size = #separator * (#parts - 1.0)
  for i = 1, #parts do
    size = size + #parts[i]
  end
  py.check_text(size)
  return table.concat(parts, separator)
end

return strings

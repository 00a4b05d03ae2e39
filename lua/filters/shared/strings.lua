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

---@param text string
---@param separator string not empty
---@param limit integer? at most this many cuts, unless it is negative
---@return string[]
function strings.split(text, separator, limit)
  local parts, at = py.list(), 1
  while #parts ~= limit do
    local first, last = text:find(separator, at, true)
    if not first then
      break
    end
    parts[#parts + 1], at = text:sub(at, first - 1), last + 1
  end
  parts[#parts + 1] = text:sub(at)
  return parts
end

---@param text string
---@param old string
---@param new string
---@param limit integer?
---@return string
function strings.replace(text, old, new, limit)
  return old == "" and strings.method("replace", text, old, new, limit or -1)
    or strings.join(strings.split(text, old, limit), new)
end

return strings

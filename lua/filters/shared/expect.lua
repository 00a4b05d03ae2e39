-- Checks on the arguments of filters and tests. Each returns what it was given, or fails.
local py = require("runtime.py")

local expect = {}

---@param value any
---@param wanted string
---@param what string?
local function refuse(value, wanted, what)
  py.fail("%s must be %s, not %s", what or "the value", wanted, py.kind(py.defined(value)))
end

---@param value any
---@param what string? how the error names it
---@return string
function expect.text(value, what)
  return type(value) == "string" and value or refuse(value, "a string", what)
end

---@param value any
---@return string
function expect.path(value)
  if expect.text(value, "a path"):find("\0", 1, true) then
    py.fail("a path cannot hold a NUL")
  end
  return value
end

---@param value any
---@param what string?
---@return number
function expect.number(value, what)
  return py.to_number(value) or refuse(value, "a number", what)
end

---@param value any
---@param what string?
---@return Dict
function expect.dict(value, what)
  return py.is_dict(value) and value or refuse(value, "a dict", what)
end

---@param value any
---@param what string?
---@return any[]
function expect.sequence(value, what)
  return py.is_sequence(value) and value or refuse(value, "a list", what)
end

---@generic T
---@param choices table<string, T>
---@param name any
---@param what string
---@return T
function expect.choice(choices, name, what)
  local chosen = choices[name]
  if chosen == nil then
    local names = {}
    for known in pairs(choices) do
      names[#names + 1] = known
    end
    table.sort(names)
    py.fail("%s must be one of %s, not %s", what, table.concat(names, ", "), py.repr(name))
  end
  return chosen
end

return expect

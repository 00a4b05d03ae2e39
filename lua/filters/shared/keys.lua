-- The `attribute` and `case_sensitive` arguments: what an item is picked, sorted or grouped by.
local py = require("runtime.py")

local keys = {}
local None, item_of, type = py.None, py.item, type

---@alias Getter fun(item: any): any

---@param attribute any such as "net.addresses.0"
---@return any[]
local function steps_of(attribute)
  if type(attribute) ~= "string" then
    return attribute == None and {} or { attribute }
  end
  local steps = {}
  for step in (attribute .. "."):gmatch("(.-)%.") do
    steps[#steps + 1] = step:find("^%d+$") and tonumber(step) or step
  end
  return steps
end

---@param attribute any None gives the item itself
---@param default any? stands in for what is missing, unless it is None
---@return Getter
function keys.getter(attribute, default)
  local steps = steps_of(attribute)
  local has_default = default ~= nil and default ~= None
  return function(item)
    for i = 1, #steps do
      item = item_of(item, steps[i])
      if has_default and py.is_undefined(item) then
        item = default
      end
    end
    return item
  end
end

---A getter whose strings are in lower case, unless `case_sensitive`.
---@param attribute any
---@param case_sensitive any
---@param default any?
---@return Getter
function keys.comparable(attribute, case_sensitive, default)
  local get = keys.getter(attribute, default)
  if py.truthy(case_sensitive) then
    return get
  end
  return function(item)
    local key = get(item)
    return type(key) == "string" and py.lower(key) or key
  end
end

return keys

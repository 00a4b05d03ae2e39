-- Truth, length and iteration.
local problem = require("runtime.problem")
local text = require("runtime.text")
local types = require("runtime.types")

local collection = {}
local kind_of, type = types.kind, type

---Python's bool().
---@param value any
---@return boolean
function collection.truthy(value)
  if type(value) ~= "table" then
    return value and value ~= "" and value ~= 0 or false
  end
  local kind = kind_of(value)
  if kind == "list" or kind == "tuple" then
    return #value > 0
  elseif kind == "dict" then
    return value:len() > 0
  elseif kind == "undefined" then
    return types.defined(value) ~= ""
  end
  return kind ~= "NoneType" and not (kind == "timedelta" and value.microseconds == 0)
end

---@param value any
---@return boolean
function collection.is_iterable(value)
  return type(value) == "string" or types.is_sequence(value) or types.is_dict(value)
end

-- Only the latest text is kept, so that text[i] in a loop does not split it anew each time.
local latest = setmetatable({}, { __mode = "v" })

---@param s string
---@return string[]
local function characters(s)
  local split = latest.source == s and latest.split or text.characters(s)
  latest.source, latest.split = s, split
  return split
end

---What a for loop visits: items, keys or characters. The array may be the value itself: read it only.
---@param value any
---@return any[]
function collection.items(value)
  local kind = kind_of(value)
  if kind == "list" or kind == "tuple" then
    return value
  elseif kind == "dict" then
    return value:keys()
  elseif kind == "str" or kind == "undefined" then
    return characters(types.defined(value))
  end
  problem.fail("'%s' object is not iterable", kind)
end

---Python's list(): always a new one.
---@param value any
---@return any[]
function collection.to_list(value)
  local items = collection.items(value)
  return types.list(table.move(items, 1, #items, 1, {}))
end

---Python's len().
---@param value any
---@return integer
function collection.len(value)
  if type(value) == "string" then
    return text.length(value)
  elseif kind_of(value) == "bytes" then
    return #value.data
  elseif kind_of(value) == "dict" then
    return value:len()
  elseif not collection.is_iterable(types.defined(value)) then
    problem.fail("object of type '%s' has no len()", kind_of(value))
  end
  return #collection.items(value)
end

---The items for `a, b = value`.
---@param value any
---@param count integer
---@return any[]
function collection.unpacked(value, count)
  local items = collection.items(value)
  if #items ~= count then
    local trouble = #items > count and "too many" or "not enough"
    problem.fail("%s values to unpack (expected %d, got %d)", trouble, count, #items)
  end
  return items
end

---Python's dict.update(): `source` is a dict or a sequence of pairs.
---@param dict Dict
---@param source any
---@return Dict dict
function collection.update(dict, source)
  if types.is_dict(source) then
    for key, value in source:each() do
      dict:set(key, value)
    end
    return dict
  end
  for _, pair in ipairs(collection.items(source)) do
    pair = collection.unpacked(pair, 2)
    dict:set(pair[1], pair[2])
  end
  return dict
end

return collection

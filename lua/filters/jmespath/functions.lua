-- The functions of JMESPath. An &expression reaches them as a Lua function.
local native = require("runtime.native")
local nodes = require("filters.jmespath.nodes")
local py = require("runtime.py")

local None = py.None
local TYPES = {
  str = "string", bool = "boolean", int = "number", float = "number", list = "array", tuple = "array",
  dict = "object", NoneType = "null",
}

local function type_of(value)
  return type(value) == "function" and "expression" or TYPES[py.kind(py.defined(value))] or py.kind(value)
end

local function all_are(items, wanted)
  for _, item in ipairs(items) do
    if type_of(item) ~= wanted then
      return false
    end
  end
  return true
end

---@param value any
---@param allowed string types between bars; "numbers" and "strings" are arrays of those
---@return boolean
local function fits(value, allowed)
  local found = type_of(value)
  for wanted in allowed:gmatch("[^|]+") do
    if wanted == found or (wanted == "any" and found ~= "expression")
      or (found == "array" and wanted:find("s$") and all_are(value, wanted:sub(1, -2))) then
      return true
    end
  end
  return false
end

local function map(expression, items)
  local results = py.list()
  for i, item in ipairs(items) do
    results[i] = expression(py.defined(item))
  end
  return results
end

local function keys_of(items, expression)
  local keys = map(expression or nodes.current, items)
  return fits(keys, "numbers|strings") and keys or py.fail("the keys to compare must be all numbers or all strings")
end

local function sort(items, expression)
  keys_of(items, expression)
  return py.sorted(items, expression)
end

local function extreme(is_beyond)
  return function(items, expression)
    local keys, best = keys_of(items, expression), 1
    for i = 2, #keys do
      best = is_beyond(keys[i], keys[best]) and i or best
    end
    return items[best]
  end
end

local function sum(numbers)
  local total = 0
  for _, number in ipairs(numbers) do
    total = py.binary("+", total, number)
  end
  return total
end

local function rounding(round)
  return function(number)
    return math.type(number) == "float" and native.parse_int(("%.0f"):format(round(number)), 10) or number
  end
end

local function merge(...)
  local merged = py.dict()
  for _, object in ipairs({ ... }) do
    py.update(merged, object)
  end
  return merged
end

local function not_null(...)
  for _, value in ipairs({ ... }) do
    if value ~= None then
      return value
    end
  end
end

local function to_number(value)
  if type(value) ~= "string" then
    return type_of(value) == "number" and value or None
  end
  local integer = py.call_filter("int", { value, None })
  return value:find("[.eE]") and py.call_filter("float", { value, None }) or integer
end

local function to_string(value)
  local separators = py.dict({ "separators", py.tuple({ ",", ":" }) })
  return type(value) == "string" and value or py.call_filter("to_json", { value }, separators)
end

local function method(name)
  return function(owner, argument) return py.call(py.attribute(owner, name), { argument }) end
end

-- The types of the arguments, then the function. With `repeats`, it takes any more of the same.
local FUNCTIONS = {
  abs = { "number", function(number) return py.less(number, 0) and py.unary("-", number) or number end },
  avg = { "numbers", function(numbers) return #numbers > 0 and py.binary("/", sum(numbers), #numbers) or None end },
  ceil = { "number", rounding(math.ceil) },
  contains = { "array|string", "any", function(subject, wanted) return py.is_in(wanted, subject) end },
  ends_with = { "string", "string", method("endswith") },
  floor = { "number", rounding(math.floor) },
  join = { "string", "strings", method("join") },
  keys = { "object", py.to_list },
  length = { "string|array|object", py.len },
  map = { "expression", "array", map },
  max = { "numbers|strings", extreme(py.greater) },
  max_by = { "array", "expression", extreme(py.greater) },
  merge = { "object", merge, repeats = true },
  min = { "numbers|strings", extreme(py.less) },
  min_by = { "array", "expression", extreme(py.less) },
  not_null = { "any", not_null, repeats = true },
  reverse = { "array|string", function(subject) return py.slice(subject, nil, nil, -1) end },
  sort = { "numbers|strings", sort },
  sort_by = { "array", "expression", sort },
  starts_with = { "string", "string", method("startswith") },
  sum = { "numbers", sum },
  to_array = { "any", function(value) return py.is_sequence(value) and value or py.list({ value }) end },
  to_number = { "any", to_number },
  to_string = { "any", to_string },
  type = { "any", type_of },
  values = { "object", nodes.values },
}

---@param name string
---@param arguments QueryNode[]
---@return QueryNode
return function(name, arguments)
  local definition = FUNCTIONS[name] or py.fail("JMESPath has no function %s()", name)
  local arity = #definition - 1
  if #arguments < arity or (#arguments > arity and not definition.repeats) then
    py.fail("%s() takes %d arguments, but got %d", name, arity, #arguments)
  end
  return function(value)
    local values = {}
    for i, argument in ipairs(arguments) do
      local allowed = definition[math.min(i, arity)]
      values[i] = argument(value)
      if not fits(values[i], allowed) then
        py.fail("argument %d of %s() must be %s, not %s", i, name, allowed:gsub("|", " or "), type_of(values[i]))
      end
    end
    local result = definition[#definition](table.unpack(values))
    return result == nil and None or result
  end
end

-- The parts of a JMESPath query. Each is a function from the current value to a result.
local py = require("runtime.py")

---@alias QueryNode fun(value: any): any

local nodes = {}
local None = py.None

---Unlike in Python, zero is true.
---@param value any
---@return boolean
local function is_true(value)
  return type(value) == "number" or py.truthy(value)
end

---@type QueryNode
function nodes.current(value)
  return value
end

---@param literal any
---@return QueryNode
function nodes.literal(literal)
  return function() return literal end
end

---@param name string
---@return QueryNode
function nodes.field(name)
  return function(value)
    if py.is_dict(value) and value:has(name) then
      return py.defined(value:get(name))
    end
    return None
  end
end

---@param index integer
---@return QueryNode
function nodes.index(index)
  return function(value)
    if py.is_sequence(value) and index >= -#value and index < #value then
      return py.defined(value[index % #value + 1])
    end
    return None
  end
end

---@param bounds integer[] start, stop and step, each of which may be nil
---@return QueryNode
function nodes.slice(bounds)
  return function(value)
    return py.is_sequence(value) and py.slice(value, bounds[1], bounds[2], bounds[3]) or None
  end
end

---@type QueryNode
function nodes.values(value)
  return py.is_dict(value) and py.call(py.attribute(value, "values"), {}) or None
end

---@type QueryNode
function nodes.flatten(value)
  if not py.is_sequence(value) then
    return None
  end
  local flat = py.list()
  for _, item in ipairs(value) do
    local inner = py.is_sequence(item) and item or { item }
    py.check_items(#flat + #inner)
    table.move(inner, 1, #inner, #flat + 1, flat)
  end
  return flat
end

---@param first QueryNode
---@param second QueryNode
---@return QueryNode
function nodes.chain(first, second)
  return function(value) return second(first(value)) end
end

---Applies `each` to the items that `source` gives, and drops the nulls.
---@param source QueryNode
---@param each QueryNode
---@param condition QueryNode?
---@return QueryNode
function nodes.projection(source, each, condition)
  return function(value)
    local items, results = source(value), py.list()
    if not py.is_sequence(items) then
      return None
    end
    for _, item in ipairs(items) do
      item = py.defined(item)
      if not condition or is_true(condition(item)) then
        local result = each(item)
        if result ~= None then
          results[#results + 1] = result
        end
      end
    end
    return results
  end
end

---@param items QueryNode[]
---@param keys string[]? makes the result a dict
---@return QueryNode
function nodes.selection(items, keys)
  return function(value)
    if value == None then
      return None
    end
    local results = keys and py.dict() or py.list()
    for i, item in ipairs(items) do
      if keys then
        results:set(keys[i], item(value))
      else
        results[i] = item(value)
      end
    end
    return results
  end
end

---@param operand QueryNode
---@return QueryNode
function nodes.negation(operand)
  return function(value) return not is_true(operand(value)) end
end

---@param symbol "||"|"&&"
---@param left QueryNode
---@param right QueryNode
---@return QueryNode
function nodes.logic(symbol, left, right)
  return function(value)
    local first = left(value)
    if is_true(first) == (symbol == "||") then
      return first
    end
    return right(value)
  end
end

local function equal(a, b)
  return (type(a) == "boolean") == (type(b) == "boolean") and py.equal(a, b)
end

local function ordering(compare)
  local function has_order(value)
    return type(value) == "string" or (py.is_number(value) and type(value) ~= "boolean")
  end
  return function(a, b)
    if has_order(a) and has_order(b) then
      return compare(a, b)
    end
    return None
  end
end

local COMPARISONS = {
  ["=="] = equal,
  ["!="] = function(a, b) return not equal(a, b) end,
  ["<"] = ordering(py.less),
  ["<="] = ordering(py.less_or_equal),
  [">"] = ordering(py.greater),
  [">="] = ordering(py.greater_or_equal),
}

---@param symbol string
---@param left QueryNode
---@param right QueryNode
---@return QueryNode
function nodes.comparison(symbol, left, right)
  local compare = COMPARISONS[symbol]
  return function(value) return compare(left(value), right(value)) end
end

return nodes

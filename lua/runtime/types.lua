-- How Python's values look in Lua. Strings, booleans, integers and floats are Lua's own; anything
-- else is a table whose metatable has a `kind`. nil is never a value.
local problem = require("runtime.problem")

local types = {}
-- In microseconds. No sum of two moments within these wraps around.
local YEAR_1, YEAR_10000, LONGEST = -62135596800000000, 253402300800000000, 1 << 62
local getmetatable, setmetatable, type, math_type = getmetatable, setmetatable, type, math.type

types.None = setmetatable({}, { kind = "NoneType" })
types.Omit = setmetatable({}, { kind = "omit" })
types.List = { kind = "list" }
types.Tuple = { kind = "tuple" }
types.Undefined = { kind = "undefined" }
types.BigInt = { kind = "int" }

local Undefined = types.Undefined
local MOMENTS = {
  date = { kind = "date" },
  datetime = { kind = "datetime" },
  timedelta = { kind = "timedelta" },
}
local SCALAR_KINDS = { string = "str", boolean = "bool", ["nil"] = "NoneType" }

---Python's name for the type of a value.
---@param value any
---@return string
function types.kind(value)
  local lua_type = type(value)
  if lua_type == "table" then
    return getmetatable(value).kind
  elseif lua_type == "number" then
    return math_type(value) == "integer" and "int" or "float"
  end
  return SCALAR_KINDS[lua_type]
end

---@param items any[]? becomes the list
---@return any[]
function types.list(items)
  return setmetatable(items or {}, types.List)
end

---@param items any[]? becomes the tuple
---@return any[]
function types.tuple(items)
  return setmetatable(items or {}, types.Tuple)
end

---@class Moment
---@field microseconds integer since 1970 on the wall clock; for a timedelta, its length
---@field offset integer? seconds east of UTC

---@param kind "date"|"datetime"|"timedelta"
---@param microseconds integer
---@param offset integer?
---@return Moment
function types.moment(kind, microseconds, offset)
  if kind == "timedelta" and (microseconds >= LONGEST or microseconds <= -LONGEST) then
    problem.fail("the duration is too long")
  elseif kind ~= "timedelta" and (microseconds < YEAR_1 or microseconds >= YEAR_10000) then
    problem.fail("the date is out of range")
  end
  return setmetatable({ microseconds = microseconds, offset = offset }, MOMENTS[kind])
end

---An undefined value is the problem that using it raises.
---@param format string
---@return Problem
function types.undefined(format, ...)
  return setmetatable(problem.new("undefined", format, ...), Undefined)
end

---What `a if b` gives without an else: undefined, yet false and empty where it is used.
types.Absent = types.undefined("the inline if has no else, and its condition is false")

---@param value any
---@return boolean
function types.is_undefined(value)
  return getmetatable(value) == Undefined
end

---Raises an undefined value, and returns any other.
---@generic T
---@param value T
---@return T
function types.defined(value)
  if getmetatable(value) ~= Undefined then
    return value
  elseif value == types.Absent then
    return ""
  end
  error(value)
end

---@param value any
---@return boolean
function types.is_sequence(value)
  local kind = type(value) == "table" and getmetatable(value).kind
  return kind == "list" or kind == "tuple"
end

---@param value any
---@return boolean
function types.is_dict(value)
  return type(value) == "table" and getmetatable(value).kind == "dict"
end

---An integer of any size, a float or, as in Python, a boolean.
---@param value any
---@return boolean
function types.is_number(value)
  local lua_type = type(value)
  return lua_type == "number" or lua_type == "boolean" or getmetatable(value) == types.BigInt
end

---The Lua number for what is_number() accepts; past 64 bits, the nearest float.
---@param value any
---@return number?
function types.to_number(value)
  if type(value) == "number" then
    return value
  elseif type(value) == "boolean" then
    return value and 1 or 0
  end
  return getmetatable(value) == types.BigInt and tonumber(value.digits .. ".0") or nil
end

---The argument where Python wants an integer and converts nothing.
---@param value any
---@return integer
function types.to_index(value)
  local number = types.to_number(types.defined(value))
  if math_type(number) ~= "integer" then
    problem.fail("'%s' object cannot be interpreted as an integer", types.kind(value))
  end
  return number
end

return types

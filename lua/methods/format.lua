-- str.format(): finds the value of each {field}.
local CONVERSIONS = require("runtime.text").CONVERSIONS
local format_value = require("methods.shared.format_spec")
local py = require("runtime.py")

---@class FormatArguments
---@field positional any[]
---@field named Dict
---@field automatic integer? how many {} were met
---@field numbered boolean? whether a {0} was met

---@param arguments FormatArguments
---@param name string
---@return any
local function argument(arguments, name)
  if name:find("%D") then
    if not arguments.named:has(name) then
      py.fail("the format needs the argument '%s'", name)
    end
    return arguments.named:get(name)
  end
  if name == "" then
    arguments.automatic = (arguments.automatic or 0) + 1
  else
    arguments.numbered = true
  end
  local position = arguments.automatic or tonumber(name) + 1.0
  if arguments.automatic and arguments.numbered then
    py.fail("the format mixes {} with numbered fields")
  elseif position > #arguments.positional then
    py.fail("the format needs more than the %d arguments given", #arguments.positional)
  end
  return arguments.positional[position]
end

---Follows "name.attribute[key]".
---@return any value
---@return string rest of the field
local function resolve(arguments, field)
  local name, at = field:match("^([^.[!:]*)()")
  local value = argument(arguments, name)
  while field:find("^[.[]", at) do
    local attribute, after = field:match("^%.([^.[!:]+)()", at)
    if attribute then
      value, at = py.attribute_only(value, attribute), after
    else
      local key
      key, at = field:match("^%[([^]]+)%]()", at)
      if not key then
        py.fail("'{%s}' is not a valid field", field)
      end
      value = py.item(value, key:find("%D") and key or tonumber(key))
    end
  end
  return py.defined(value), field:sub(at)
end

local expand

local function expand_field(field, arguments, depth)
  local value, rest = resolve(arguments, field)
  local convert = CONVERSIONS[rest:match("^!(.)")]
  if convert then
    value, rest = convert(value), rest:sub(3)
  end
  if rest:find("^[^:]") or depth > 1 then
    py.fail("'{%s}' is not a valid field", field)
  end
  return format_value(value, expand(rest:sub(2), arguments, depth + 1))
end

---@param format string
---@param arguments FormatArguments
---@param depth integer a field's format may hold fields, but theirs may not
---@return string
function expand(format, arguments, depth)
  local pieces, at = {}, 1
  while true do
    local start, _, brace = format:find("([{}])", at)
    pieces[#pieces + 1] = format:sub(at, (start or 0) - 1)
    if not start then
      return table.concat(pieces)
    elseif format:sub(start + 1, start + 1) == brace then
      pieces[#pieces + 1], at = brace, start + 2
    else
      local field = format:match("^%b{}", start) or py.fail("the format has a single '%s'", brace)
      pieces[#pieces + 1], at = expand_field(field:sub(2, -2), arguments, depth), start + #field
    end
  end
end

local function format(text, positional, named)
  return expand(text, { positional = positional, named = named }, 0)
end

local function format_map(text, mapping)
  return format(text, {}, py.is_dict(mapping) and mapping or py.fail("needs a dict, not %s", py.kind(mapping)))
end

return {
  { "str.format(_text, *values, **named)", "With each {field} replaced by a value, as its format says.", format },
  { "str.format_map(text, mapping)", "As format, with the named values in a dict.", format_map },
}

-- Python's `format % values`.
local arithmetic = require("runtime.arithmetic")
local limits = require("runtime.limits")
local problem = require("runtime.problem")
local text = require("runtime.text")
local types = require("runtime.types")

---@class PercentSpec
---@field flags string
---@field width integer
---@field precision integer?
---@field letter string

local MAX_PRECISION = 99
local PREFIXES = { o = "0o", x = "0x", X = "0X" }

local function has_flag(spec, flag)
  return spec.flags:find(flag, 1, true) ~= nil
end

local function padded(spec, body)
  local padding = (" "):rep(spec.width - text.length(body))
  return has_flag(spec, "-") and body .. padding or padding .. body
end

local function signed(spec, negative, prefix, digits)
  local sign = negative and "-" or has_flag(spec, "+") and "+" or has_flag(spec, " ") and " " or ""
  if has_flag(spec, "0") and not has_flag(spec, "-") then
    digits = ("0"):rep(spec.width - #sign - #prefix - #digits) .. digits
  end
  return padded(spec, sign .. prefix .. digits)
end

local function number_for(spec, value)
  return types.to_number(types.defined(value))
    or problem.fail("%%%s format: a real number is required, not %s", spec.letter, types.kind(value))
end

local function format_integer(spec, value)
  local number, prefix = number_for(spec, value), PREFIXES[spec.letter]
  local digits
  if types.kind(value) == "float" then
    if prefix or number - number ~= 0 then
      problem.fail("%%%s format: %s is not an integer", spec.letter, text.str(value))
    end
    digits = ("%.0f"):format(math.abs(number) // 1)
  elseif prefix then
    digits = arithmetic.digits(value, spec.letter == "o" and 8 or 16)
    digits = spec.letter == "X" and digits:upper() or digits
  else
    digits = (type(value) == "table" and value.digits or tostring(number)):match("%d+")
  end
  digits = ("0"):rep((spec.precision or 0) - #digits) .. digits
  return signed(spec, number <= -1, has_flag(spec, "#") and prefix or "", digits)
end

local function format_float(spec, value)
  local number = number_for(spec, value) * 1.0
  if (spec.precision or 0) > MAX_PRECISION then
    problem.fail("a precision of %d is past the limit of %d", spec.precision, MAX_PRECISION)
  end
  local letter = spec.letter == "F" and "f" or spec.letter
  local format = "%" .. (has_flag(spec, "#") and "#" or "") .. "." .. (spec.precision or 6) .. letter
  return signed(spec, number < 0 or 1 / number < 0, "", format:format(math.abs(number)))
end

local function format_text(spec, value)
  local body = text.CONVERSIONS[spec.letter](value)
  if spec.precision and spec.precision < text.length(body) then
    body = table.concat(text.characters(body), "", 1, spec.precision)
  end
  return padded(spec, body)
end

local function format_character(spec, value)
  if type(value) == "string" and text.length(value) == 1 then
    return padded(spec, value)
  elseif math.type(value) ~= "integer" or value < 0 or value > 0x10FFFF then
    problem.fail("%c needs one character, or its number")
  end
  return padded(spec, utf8.char(value))
end

local FORMATTERS = { c = format_character }
for letters, formatter in pairs({ diuoxX = format_integer, eEfFgG = format_float, sra = format_text }) do
  for letter in letters:gmatch(".") do
    FORMATTERS[letter] = formatter
  end
end

---Reads a width or a precision.
---@return integer? size
---@return integer after
local function read_size(format, at, take)
  local digits = format:match("^%*", at) or format:match("^%d*", at)
  local size = digits == "*" and types.to_index(take()) or tonumber(digits)
  limits.check_text(math.abs((size or 0) + 0.0))
  return size, at + #digits
end

---@return PercentSpec spec
---@return integer after
local function read_spec(format, at, take)
  local spec = { flags = format:match("^[-+ #0]*", at) }
  spec.width, at = read_size(format, at + #spec.flags, take)
  if spec.width and spec.width < 0 then
    spec.flags = spec.flags .. "-"
  end
  spec.width = math.abs(spec.width or 0)
  if format:sub(at, at) == "." then
    spec.precision, at = read_size(format, at + 1, take)
    spec.precision = math.max(spec.precision or 0, 0)
  end
  spec.letter, at = format:match("^[hlL]?(.?)()", at)
  return spec, at
end

local function named(values, key)
  if not types.is_dict(values) then
    problem.fail("format requires a mapping")
  elseif not values:has(key) then
    problem.fail("the format needs the key '%s'", key)
  end
  return values:get(key)
end

---@param format string
---@param values any a tuple, a dict, or one value
---@return string
return function(format, values)
  local arguments = types.kind(values) == "tuple" and values or { values }
  local pieces, at, used = {}, 1, 0
  local function take()
    used = used + 1
    if used > #arguments then
      problem.fail("not enough arguments for format string")
    end
    return arguments[used]
  end
  while true do
    local percent = format:find("%", at, true)
    pieces[#pieces + 1] = format:sub(at, (percent or 0) - 1)
    if not percent then
      break
    end
    local key = format:match("^%b()", percent + 1)
    local spec
    spec, at = read_spec(format, percent + 1 + #(key or ""), take)
    if spec.letter == "%" then
      pieces[#pieces + 1] = "%"
    elseif not FORMATTERS[spec.letter] then
      problem.fail(spec.letter == "" and "incomplete format" or "unsupported format character '%s'", spec.letter)
    elseif key then
      pieces[#pieces + 1] = FORMATTERS[spec.letter](spec, named(values, key:sub(2, -2)))
    else
      pieces[#pieces + 1] = FORMATTERS[spec.letter](spec, take())
    end
  end
  if used < #arguments and not types.is_dict(values) and types.kind(values) ~= "list" then
    problem.fail("not all arguments converted during string formatting")
  end
  return table.concat(pieces)
end

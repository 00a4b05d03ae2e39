-- Python's format(value, spec): what follows the colon in "{:>8.2f}".
local arithmetic = require("runtime.arithmetic")
local py = require("runtime.py")
local strings = require("methods.shared.strings")

---@class FormatSpec
---@field source string
---@field fill string
---@field align string?
---@field sign string
---@field no_negative_zero boolean
---@field alternate boolean
---@field zero boolean
---@field width integer
---@field grouping string
---@field precision integer?
---@field letter string

local BASES = { b = 2, o = 8, x = 16, X = 16 }

---@param source string
---@return FormatSpec
local function parse(source)
  local fill, align, at = source:match("^(" .. utf8.charpattern .. ")([<>=^])()")
  if not fill then
    align, at = source:match("^([<>=^])()")
  end
  local sign, z, alternate, zero, width, grouping, precision, letter =
    source:match("^([-+ ]?)(z?)(#?)(0?)(%d*)([,_]?)(%.?%d*)([%a%%]?)$", at)
  if not sign or precision == "." then
    py.fail("'%s' is not a valid format", source)
  end
  py.check_text(math.max(tonumber(width) or 0, tonumber(precision:sub(2)) or 0))
  return {
    fill = fill or (zero ~= "" and "0" or " "), align = align, sign = sign, no_negative_zero = z ~= "",
    alternate = alternate ~= "", zero = zero ~= "", width = tonumber(width) or 0, grouping = grouping,
    precision = tonumber(precision:sub(2)), letter = letter, source = source,
  }
end

local function refuse(spec, value)
  py.fail("the format '%s' does not suit a value of type %s", spec.source, py.kind(value))
end

local function aligned(spec, align, head, body)
  local missing = math.max(spec.width - #head - py.len(body), 0)
  if align == "=" then
    return head .. strings.padding(spec.fill, missing) .. body
  end
  local left = align == ">" and missing or align == "^" and missing // 2 or 0
  return strings.padding(spec.fill, left) .. head .. body .. strings.padding(spec.fill, missing - left)
end

---Separates groups of digits, after adding the zeros that make them `width` wide.
local function grouped(spec, digits, width)
  local size = BASES[spec.letter] and 4 or 3
  digits = strings.padding("0", width - (width - 1) // (size + 1) - #digits) .. digits
  return (digits:reverse():gsub(("."):rep(size), "%0" .. spec.grouping):reverse():gsub("^[,_]", ""))
end

local function laid_out(spec, negative, prefix, digits, rest)
  local head = (negative and "-" or spec.sign == "-" and "" or spec.sign) .. prefix
  local align = spec.align or (spec.zero and "=" or ">")
  if spec.grouping ~= "" and digits ~= "" then
    digits = grouped(spec, digits, align == "=" and spec.fill == "0" and spec.width - #head - #rest or 0)
  end
  return aligned(spec, align, head, digits .. rest)
end

---With a precision but no letter, Python writes as %g does but keeps a fraction.
local function general_float(number, precision)
  precision = math.max(precision, 1)
  local mantissa, exponent = py.percent("%.*e", py.tuple({ precision - 1, number })):match("^(.*)e(.*)$")
  if tonumber(exponent) < -4 or tonumber(exponent) >= precision - 1 then
    return mantissa:gsub("(%..-)0*$", "%1"):gsub("%.$", "") .. "e" .. exponent
  end
  local text = py.percent("%.*g", py.tuple({ precision, number }))
  return text:find(".", 1, true) and text or text .. ".0"
end

local function float_text(spec, number)
  if spec.letter == "" then
    return spec.precision and number < math.huge and general_float(number, spec.precision) or py.str(number)
  end
  local letter = ({ ["%"] = "f", n = "g" })[spec.letter] or spec.letter
  local format = (spec.alternate and "%#.*" or "%.*") .. letter
  local text = py.percent(format, py.tuple({ spec.precision or 6, spec.letter == "%" and number * 100 or number }))
  return spec.letter == "%" and text .. "%" or spec.letter == "F" and text:upper() or text
end

local function format_float(spec, value)
  if not spec.letter:find("^[eEfFgGn%%]?$") then
    refuse(spec, value)
  end
  local number = py.to_number(value) * 1.0
  local text = float_text(spec, math.abs(number))
  local negative = (number < 0 or 1 / number < 0) and not (spec.no_negative_zero and text:find("^[0.]+%f[^%d.]"))
  return laid_out(spec, negative, "", text:match("^(%d*)(.*)$"))
end

local function format_integer(spec, value)
  if not spec.letter:find("^[bcdnoxX]?$") then
    return format_float(spec, value)
  elseif spec.precision or (spec.grouping == "," and BASES[spec.letter]) then
    refuse(spec, value)
  elseif spec.letter == "c" then
    return aligned(spec, spec.align or ">", "", py.percent("%c", value))
  end
  local negative, base = py.less(value, 0), BASES[spec.letter]
  local magnitude = py.binary("*", value, negative and -1 or 1)
  local digits = base and arithmetic.digits(value, base) or py.str(magnitude)
  local prefix = base and spec.alternate and "0" .. spec.letter or ""
  return laid_out(spec, negative, prefix, spec.letter == "X" and digits:upper() or digits, "")
end

local function format_text(spec, value)
  if not spec.letter:find("^s?$") or spec.sign .. spec.grouping ~= "" or spec.alternate or spec.align == "=" then
    refuse(spec, value)
  end
  return aligned(spec, spec.align or "<", "", py.slice(value, 0, spec.precision))
end

local FORMATTERS = { str = format_text, int = format_integer, bool = format_integer, float = format_float }

---@param value any
---@param source string
---@return string
return function(value, source)
  local kind = py.kind(py.defined(value))
  if source == "" then
    return py.str(value)
  elseif kind == "date" or kind == "datetime" then
    return py.call(py.attribute(value, "strftime"), { source })
  end
  return (FORMATTERS[kind] or refuse)(parse(source), value)
end

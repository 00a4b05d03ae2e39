-- The methods of integers and floats.
local format_value = require("methods.shared.format_spec")
local py = require("runtime.py")

local function itself(number)
  return py.binary("*", number, 1)
end

local function bits_of(integer)
  return format_value(integer, "b"):match("1.*") or ""
end

local function is_integer(number)
  return py.kind(number) ~= "float" or number % 1 == 0
end

local function as_integer_ratio(number)
  if py.kind(number) ~= "float" then
    return py.tuple({ itself(number), 1 })
  elseif number ~= number or math.abs(number) == math.huge then
    py.fail("%s has no ratio", py.str(number))
  end
  local doublings = 0
  while number % 1 ~= 0 do
    number, doublings = number * 2, doublings + 1
  end
  local numerator = require("runtime.native").parse_int(("%.0f"):format(number), 10)
  return py.tuple({ numerator, py.binary("**", 2, doublings) })
end

return {
  { "int.bit_length(number)", "How many binary digits it needs.", function(number) return #bits_of(number) end },
  {
    "int.bit_count(number)", "How many of its binary digits are 1.",
    function(number) return #bits_of(number):gsub("0", "") end,
  },
  { "float.is_integer(number)", "Whether it has no fraction.", is_integer, aliases = { "int.is_integer" } },
  {
    "float.as_integer_ratio(number)", "The numerator and denominator that give exactly this number.", as_integer_ratio,
    aliases = { "int.as_integer_ratio" },
  },
  { "int.conjugate(number)", "The number itself.", itself, aliases = { "float.conjugate" } },
  { "int.real(number)", "The number itself.", itself, aliases = { "float.real", "int.numerator" }, property = true },
  {
    "int.imag(number)", "Zero.", function(number) return py.kind(number) == "float" and 0.0 or 0 end,
    aliases = { "float.imag" }, property = true,
  },
  { "int.denominator(number)", "One.", function() return 1 end, property = true },
}

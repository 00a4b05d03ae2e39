-- The filters that nearly every project uses. This file is searched first.
local py = require("runtime.py")

local function default(value, default_value, boolean)
  if py.is_undefined(value) or (py.truthy(boolean) and not py.truthy(value)) then
    return default_value
  end
  return value
end

return {
  {
    "default(value, default_value='', boolean=False)",
    "The value, or the default if it is undefined or, with boolean, false.",
    default, aliases = { "d" }, takes_undefined = true,
  },
  { "length(value)", "The number of items or characters.", py.len, aliases = { "count" } },
  { "list(value)", "The items, keys or characters as a list.", py.to_list },
  { "string(value)", "The value as text.", py.str },
  { "upper(text)", "The text in upper case.", function(text) return py.upper(py.str(text)) end },
  { "lower(text)", "The text in lower case.", function(text) return py.lower(py.str(text)) end },
}

-- The tests that nearly every project uses. This file is searched first.
local py = require("runtime.py")

return {
  {
    "defined(value)", "Whether the value is defined.",
    function(value) return not py.is_undefined(value) end, takes_undefined = true,
  },
  { "undefined(value)", "Whether the value is undefined.", py.is_undefined, takes_undefined = true },
  { "eq(value, other)", "Whether the two are equal.", py.equal, aliases = { "==", "equalto" } },
}

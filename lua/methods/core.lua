-- The methods that nearly every project uses. This file is searched first.
local py = require("runtime.py")

local function items(dict)
  local pairs = py.list()
  for key, value in dict:each() do
    pairs[#pairs + 1] = py.tuple({ key, value })
  end
  return pairs
end

return {
  { "dict.items(dict)", "The pairs of key and value.", items },
  { "dict.keys(dict)", "The keys.", py.to_list },
  {
    "list.append(list, item)", "Adds an item at the end.",
    function(list, item) table.insert(py.writable(list), item) end,
  },
}

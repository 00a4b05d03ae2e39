-- The json_query filter. lua/filters/jmespath is loaded only when it runs.
local expect = require("filters.shared.expect")

local function json_query(data, query)
  return require("filters.jmespath.parser")(expect.text(query, "the query"))(data)
end

return {
  { "json_query(data, expr)", "What a JMESPath query selects.", json_query, collection = "community.general" },
}

-- Tests of URLs and other URIs.
local py = require("runtime.py")
local split_url = require("filters.shared.url")

---@return table<string, any>? parts nil for what is not a URI with one of the schemes
local function uri_parts(value, schemes)
  local ok, parts = false, nil
  if type(value) == "string" then
    ok, parts = pcall(split_url, value)
  end
  return ok and (not py.truthy(schemes) or py.is_in(parts.scheme, schemes)) and parts or nil
end

local function url(value, schemes)
  local parts = uri_parts(value, schemes)
  return parts ~= nil and (parts.netloc ~= "" or parts.scheme == "file")
end

return {
  {
    "uri(value, schemes=None)", "Whether the text can be split as a URI, with one of the schemes if given.",
    function(value, schemes) return uri_parts(value, schemes) ~= nil end,
  },
  { "url(value, schemes=None)", "Whether the text is a URL, with one of the schemes if given.", url },
  { "urn(value)", "Whether the text is a URN.", function(text) return uri_parts(text, py.list({ "urn" })) ~= nil end },
}

-- Python's urllib.parse.urlsplit().
local py = require("runtime.py")

local None = py.None

---@return string before all of the text if it lacks the mark
---@return string? after
local function cut(text, mark)
  local at = text:find(mark, 1, true)
  return text:sub(1, at and at - 1 or #text), at and text:sub(at + 1)
end

---@param netloc string
---@return table<string, any> parts with the port as text
local function split_authority(netloc)
  local credentials, address = netloc:match("^(.*)@(.*)")
  local parts, host, port = {}, cut(address or netloc, ":")
  if netloc:find("[][]") then
    host, port = (address or netloc):match("^%[([^]]*)%]:?(.*)")
    if not host or not (host:find("^[%x.]*:") or host:find("^v%x+%.")) then
      py.fail("the brackets in a URL must hold an IPv6 address")
    end
  end
  if credentials then
    parts.username, parts.password = cut(credentials, ":")
  end
  local name, zone = cut(host, "%")
  parts.hostname = host ~= "" and py.lower(name) .. (zone and "%" .. zone or "") or None
  parts.port = port ~= "" and port or None
  return parts
end

---@param url string
---@return table<string, any> parts
return function(url)
  local rest = url:gsub("^[\0- ]+", ""):gsub("[\t\r\n]", "")
  local scheme, after_scheme = rest:match("^(%a[%w+.-]*):(.*)")
  local netloc, after_netloc = (after_scheme or rest):match("^//([^/?#]*)(.*)")
  local parts = split_authority(netloc or "")
  local reference, fragment = cut(after_netloc or after_scheme or rest, "#")
  local path, query = cut(reference, "?")
  parts.scheme, parts.netloc, parts.path = (scheme or ""):lower(), netloc or "", path
  parts.query, parts.fragment = query or "", fragment or ""
  parts.username, parts.password = parts.username or None, parts.password or None
  return parts
end

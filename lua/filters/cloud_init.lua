-- User data for cloud-init, from several parts.
local expect = require("filters.shared.expect")
local native = require("runtime.native")
local py = require("runtime.py")

-- By how a part starts. Where one mark begins another, the longer comes first.
local TYPES = {
  { "#!", "text/x-shellscript" },
  { "#cloud-config-archive", "text/cloud-config-archive" },
  { "#cloud-config-jsonp", "text/cloud-config-jsonp" },
  { "#cloud-config", "text/cloud-config" },
  { "#cloud-boothook", "text/cloud-boothook" },
  { "#include-once", "text/x-include-once-url" },
  { "#include", "text/x-include-url" },
  { "#part-handler", "text/part-handler" },
  { "## template: jinja", "text/jinja2" },
}
local KEYS = { content = true, content_type = true, filename = true, merge_type = true }

---@param given any text, or a dict of KEYS
---@return table<string, string>
local function fields_of(given)
  if not py.is_dict(given) then
    return { content = expect.text(given, "a part") }
  end
  local part = {}
  for _, pair in ipairs(py.call_filter("items", { given })) do
    local key, value = pair[1], expect.text(pair[2], "a part's " .. py.str(pair[1]))
    if not KEYS[key] then
      py.fail("a part has no key %s: use content, content_type, filename or merge_type", py.repr(key))
    elseif key ~= "content" and value:find('[^ -~]') or key == "filename" and value:find('["\\]') then
      py.fail("the %s %s cannot go in a header", key, py.repr(value))
    end
    part[key] = value
  end
  return part
end

---@param content string
---@return string?
local function type_of(content)
  for _, known in ipairs(TYPES) do
    if content:sub(1, #known[1]) == known[1] then
      return known[2]
    end
  end
end

---@param given any
---@param number integer
---@return string
local function encoded(given, number)
  local part = fields_of(given)
  local content = (part.content or py.fail("part %d has no content", number)):gsub("^\u{FEFF}", "")
  local content_type = part.content_type or type_of(content) or
    py.fail("part %d needs a content_type, or a first line such as #cloud-config or #!/bin/sh", number)
  local is_plain = not content:find("[^\t\n -~]")
  local lines = {
    ('Content-Type: %s; charset="utf-8"'):format(content_type),
    "Content-Transfer-Encoding: " .. (is_plain and "7bit" or "base64"),
    ('Content-Disposition: attachment; filename="%s"'):format(part.filename or ("part-%03d"):format(number)),
    part.merge_type and "X-Merge-Type: " .. part.merge_type,
  }
  local body = is_plain and content or native.base64_encode(content):gsub(("."):rep(76), "%0\n")
  return table.concat(lines, "\n") .. "\n\n" .. body
end

local function cloud_init_multipart(parts)
  local bodies = {}
  for number, part in ipairs(expect.sequence(parts, "the parts")) do
    bodies[number] = encoded(part, number)
  end
  if #bodies == 0 then
    py.fail("user data needs at least one part")
  end
  -- The same for the same parts, so that a second run changes nothing; and no part can hold it.
  local boundary = native.hex_digest("sha1", table.concat(bodies))
  return ('Content-Type: multipart/mixed; boundary="%s"\nMIME-Version: 1.0\n\n--%s\n%s\n--%s--\n'):format(
    boundary, boundary, table.concat(bodies, "\n--" .. boundary .. "\n"), boundary)
end

return {
  {
    "cloud_init_multipart(parts)",
    "MIME user data from a list of texts, or of dicts with content and any of content_type, filename and merge_type.",
    cloud_init_multipart,
  },
}

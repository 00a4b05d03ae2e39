-- Filters for HTML and XML. The compiler keeps `escape` from acting on what is already markup.
local expect = require("filters.shared.expect")
local native = require("runtime.native")
local py = require("runtime.py")
local strings = require("methods.shared.strings")

local None, str = py.None, py.str
local ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&#34;", ["'"] = "&#39;" }

local function escape(value)
  return (str(value):gsub("[&<>\"']", ESCAPES))
end

---@return string text without each part from `opening` to `closing`
local function without(text, opening, closing)
  local kept, at = {}, 1
  while true do
    local first = text:find(opening, at, true)
    local last = first and select(2, text:find(closing, first, true))
    if not last then
      return table.concat(kept) .. text:sub(at)
    end
    kept[#kept + 1], at = text:sub(at, first - 1), last + 1
  end
end

local function striptags(value)
  local words = strings.words(without(without(str(value), "<!--", "-->"), "<", ">"), -1, 1)
  return require("filters.shared.entities")(table.concat(words, " "))
end

local function xmlattr(dict, autospace)
  local attributes = {}
  for name, value in expect.dict(dict):each() do
    if value ~= None and not py.is_undefined(value) then
      if expect.text(name, "a name"):find("[%s/>=]") then
        py.fail("%s cannot be the name of an attribute", py.repr(name))
      end
      attributes[#attributes + 1] = ('%s="%s"'):format(escape(name), escape(value))
    end
  end
  return (#attributes > 0 and py.truthy(autospace) and " " or "") .. table.concat(attributes, " ")
end

local WEB_ADDRESS = [[(?x) ^(?:
    (?:https?://|www\.) (?:[\w%-]+\.)* (?:[a-z]{2,63}|xn--[\w%]{2,59})
  | (?:[\w%-]{2,63}\.)+ (?:com|net|int|edu|gov|org|info|mil)
  | https?:// (?:\d{1,3}(?:\.\d{1,3}){3} | \[ (?:[\da-f]{0,4}:){2} (?:[\da-f]{0,4}:?){1,6} \])
  ) (?::\d{1,5})? (?:[/?\#]\S*)? $]]
local MAIL_ADDRESS = [[^\S+@\w[\w.-]*\.\w+$]]

local function matches(text, pattern)
  return native.regex_matches(text, pattern, true, false, "match")
end

---@return integer length of the run of `marks` at the start of `text`
local function run_length(text, marks)
  local length, before = 0, nil
  while length ~= before do
    before = length
    for _, mark in ipairs(marks) do
      length = length + (text:sub(length + 1, length + #mark) == mark and #mark or 0)
    end
  end
  return length
end

---Punctuation around an address is no part of it, except for brackets that it opens itself.
---@param word string already escaped
---@return string before
---@return string address
---@return string after
local function peel(word)
  local first = run_length(word, { "(", "&lt;" }) + 1
  local last = #word - run_length(word:sub(first):reverse(), { ")", ".", ",", ("&gt;"):reverse() })
  for _, pair in ipairs({ { "(", ")" }, { "&lt;", "&gt;" } }) do
    local inside = word:sub(first, last)
    local opened = #strings.split(inside, pair[1]) - 1
    for _ = 1, opened > #strings.split(inside, pair[2]) - 1 and opened or 0 do
      last = select(2, word:find(pair[2], last + 1, true)) or last
    end
  end
  return word:sub(1, first - 1), word:sub(first, last), word:sub(last + 1)
end

local function link_attributes(nofollow, target, rel)
  local given = (py.truthy(rel) and expect.text(rel, "rel") or "") .. (py.truthy(nofollow) and " nofollow" or "")
  local relations = py.sorted(py.call_filter("unique", { strings.words(given .. " noopener", -1, 1), true }))
  return xmlattr(py.dict({ "rel", table.concat(relations, " "), "target", py.truthy(target) and target or None }), true)
end

local function urlize(text, limit, nofollow, target, rel, extra_schemes)
  local attributes = link_attributes(nofollow, target, rel)

  local function link(address)
    local mailbox = address:match("^mailto:(.*)") or not (address:find(":") or address:find("^www%.")) and address
    if matches(address, WEB_ADDRESS) then
      local is_cut = limit ~= None and py.len(address) > py.to_index(limit)
      return ('<a href="%s%s"%s>%s</a>'):format(address:find("^https?://") and "" or "https://", address, attributes,
        is_cut and py.slice(address, 0, limit) .. "..." or address)
    elseif mailbox and not mailbox:find("^@") and matches(mailbox, MAIL_ADDRESS) then
      return ('<a href="mailto:%s">%s</a>'):format(mailbox, mailbox)
    end
    for _, scheme in ipairs(extra_schemes == None and {} or py.items(extra_schemes)) do
      if #address > #expect.text(scheme, "a scheme") and address:sub(1, #scheme) == scheme then
        return ('<a href="%s"%s>%s</a>'):format(address, attributes, address)
      end
    end
    return address
  end

  return (escape(text):gsub("%S+", function(word)
    local before, address, after = peel(word)
    return address:find("[.:]") and before .. link(address) .. after
  end))
end

return {
  { "escape(text)", "The text with &, <, > and quotes as HTML entities.", escape, aliases = { "e" } },
  { "forceescape(text)", "The same as escape, even for what is already escaped.", escape },
  { "safe(text)", "The text, marked so that an escape straight after it does nothing.", str },
  { "striptags(text)", "The text without tags and comments, in one line.", striptags },
  { "xmlattr(dict, autospace=True)", "The entries that are not None as attributes of an element.", xmlattr },
  {
    "urlize(text, trim_url_limit=None, nofollow=False, target=None, rel=None, extra_schemes=None)",
    "The text as HTML, with its web and mail addresses as links.", urlize,
  },
}

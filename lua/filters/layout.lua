-- Filters that lay text out.
local expect = require("filters.shared.expect")
local ignored = require("filters.shared.ignored")
local py = require("runtime.py")
local strings = require("filters.shared.strings")

local None, method, str = py.None, strings.method, py.str

local function indent(text, width, first, blank)
  local margin = type(width) == "string" and width or py.binary("*", " ", py.to_index(width))
  local lines, indents_blank = method("splitlines", expect.text(text) .. "\n"), py.truthy(blank)
  py.check_text(#text + #lines * (#margin + 0.0))
  for i, line in ipairs(lines) do
    if i == 1 and py.truthy(first) or i > 1 and (indents_blank or line ~= "") then
      lines[i] = margin .. line
    end
  end
  return table.concat(lines, "\n")
end

local COMMENT_STYLES = {
  plain = { decoration = "# " },
  erlang = { decoration = "% " },
  c = { decoration = "// " },
  cblock = { beginning = "/*", decoration = " * ", ending = " */" },
  xml = { beginning = "<!--", decoration = " - ", ending = "-->" },
}

local function comment(text, style_name, options)
  local style = expect.choice(COMMENT_STYLES, style_name, "the style")

  local function option(name, default)
    local value = options:get(name)
    options:remove(name)
    return value == nil and default or (value == None or value == false) and "" or str(value)
  end

  local function repeated(line, count_name)
    return py.binary("*", line, math.tointeger(option(count_name, 1)) or py.fail("%s must be an integer", count_name))
  end

  local newline, decoration = option("newline", "\n"), option("decoration", style.decoration)
  local bare = method("rstrip", decoration)
  local beginning, ending = option("beginning", style.beginning or ""), option("end", style.ending or "")
  local prefix = option("prefix", bare)
  local body = decoration .. method("replace", expect.text(text), newline, newline .. decoration)
  local whole = table.concat({
    beginning ~= "" and beginning .. newline or "",
    repeated((prefix == "" or prefix == newline) and prefix or prefix .. newline, "prefix_count"),
    method("replace", body, decoration .. newline, bare .. newline),
    repeated(newline .. option("postfix", bare), "postfix_count"),
    ending ~= "" and newline .. ending or "",
  })
  ignored("comment", options)
  return whole
end

local function title(text)
  return (str(text):gsub("[^-%s({[<]+", function(word)
    local first = word:match(utf8.charpattern) or ""
    return py.upper(first) .. py.lower(word:sub(#first + 1))
  end))
end

local function truncate(text, length, killwords, ending, leeway)
  local size, slack = py.to_index(length), leeway == None and 5 or py.to_index(leeway)
  if size < py.len(ending) or slack < 0 then
    py.fail("the length must be at least that of the end, and the leeway at least 0")
  elseif py.len(text) - slack <= size then
    return text
  end
  local kept = py.slice(expect.text(text), 0, size - py.len(ending))
  return (not py.truthy(killwords) and kept:match("^(.*) ") or kept) .. expect.text(ending, "the end")
end

local function format(text, args, named)
  if #args > 0 and named:len() > 0 then
    py.fail("takes positional or named arguments, not both")
  end
  return py.percent(str(text), named:len() > 0 and named or py.tuple(args))
end

local function wordwrap(text, width, break_long_words, wrapstring, break_on_hyphens)
  local wrap, newline = require("filters.shared.wrap"), wrapstring == None and "\n" or expect.text(wrapstring)
  local paragraphs = method("splitlines", expect.text(text))
  for i, paragraph in ipairs(paragraphs) do
    local lines = wrap(paragraph, py.to_index(width), py.truthy(break_long_words), py.truthy(break_on_hyphens))
    paragraphs[i] = strings.join(lines, newline)
  end
  return strings.join(paragraphs, newline)
end

return {
  {
    "indent(text, width=4, first=False, blank=False)",
    "The text with each line but the first indented, by spaces or by a string.", indent,
  },
  {
    "comment(text, style='plain', **options)",
    "A plain, c, cblock, erlang or xml comment; options: decoration, prefix[_count], postfix[_count], beginning, end.",
    comment,
  },
  {
    "capitalize(text)", "The text with only its first character in upper case.",
    function(text) return method("capitalize", str(text)) end,
  },
  { "title(text)", "The text with each word capitalised.", title },
  {
    "center(text, width=80)", "The text in the middle of so many columns.",
    function(text, width) return method("center", str(text), width) end,
  },
  {
    "truncate(text, length=255, killwords=False, end='...', leeway=None)",
    "The text cut to a length, between words unless killwords.", truncate,
  },
  { "format(text, *values, **named)", "The text with its % fields filled in.", format },
  {
    "wordwrap(text, width=79, break_long_words=True, wrapstring=None, break_on_hyphens=True)",
    "The text in lines of at most this width.", wordwrap,
  },
  {
    "wordcount(text)", "The number of words.",
    function(text) return #py.call_filter("regex_findall", { text, "\\w+" }) end,
  },
  {
    "pprint(value)", "The value as Python writes it, with long text in several lines.",
    function(value) return require("filters.shared.pprint")(value) end,
  },
}

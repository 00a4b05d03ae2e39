-- The string methods that search, cut, join and pad. Positions count characters.
local py = require("runtime.py")
local strings = require("methods.shared.strings")

local required, padding = strings.required, strings.padding

---text[start:end], and the number of characters before it. Nothing if `start` lies past `stop`.
---@return string? part
---@return integer offset
local function window(text, start, stop)
  if start == py.None and stop == py.None then
    return text, 0
  end
  local length = py.len(text)
  local function bound(index, default)
    index = index == py.None and default or py.to_index(index)
    return index < 0 and math.max(index + length, 0) or index
  end
  start, stop = bound(start, 0), math.min(bound(stop, length), length)
  return start <= stop and py.slice(text, start, stop) or nil, start
end

local function first_byte(text, part)
  return (text:find(part, 1, true))
end

local function last_byte(text, part)
  local _, last = text:reverse():find(part:reverse(), 1, true)
  return last and #text - last + 1
end

local function finder(locate, must_exist)
  return function(text, part, start, stop)
    local searched, offset = window(text, start, stop)
    local at = searched and locate(searched, required(part))
    if not at and must_exist then
      py.fail("substring not found")
    end
    return at and offset + py.len(searched:sub(1, at - 1)) or -1
  end
end

local function count(text, part, start, stop)
  local searched = window(text, start, stop)
  if not searched then
    return 0
  end
  return part == "" and py.len(searched) + 1 or #strings.split(searched, part) - 1
end

local function has_prefix(text, prefix)
  return text:sub(1, #prefix) == prefix
end

local function has_suffix(text, suffix)
  return suffix == "" or text:sub(-#suffix) == suffix
end

local function affix_test(has_affix)
  return function(text, affixes, start, stop)
    local searched = window(text, start, stop)
    -- A tuple that was stored in a variable has become a list.
    for _, affix in ipairs(py.is_sequence(affixes) and affixes or { affixes }) do
      if searched and has_affix(searched, required(affix)) then
        return true
      end
    end
    return false
  end
end

local function split(text, separator, limit)
  limit = py.to_index(limit)
  return separator == py.None and strings.words(text, limit, 1) or strings.split(text, separator, limit)
end

local function rsplit(text, separator, limit)
  limit = py.to_index(limit)
  if separator == py.None then
    return py.slice(strings.words(text, limit, -1), nil, nil, -1)
  end
  local parts = strings.split(text:reverse(), required(separator):reverse(), limit)
  for i, part in ipairs(parts) do
    parts[i] = part:reverse()
  end
  return py.slice(parts, nil, nil, -1)
end

local function partition(text, separator)
  local parts = strings.split(text, separator, 1)
  return py.tuple(parts[2] and { parts[1], separator, parts[2] } or { text, "", "" })
end

local function rpartition(text, separator)
  local parts = rsplit(text, required(separator), 1)
  return py.tuple(parts[2] and { parts[1], separator, parts[2] } or { "", "", text })
end

local function join(separator, items)
  local parts, size = {}, 0
  for i, item in ipairs(py.items(items)) do
    parts[i] = py.defined(item)
    if type(parts[i]) ~= "string" then
      py.fail("item %d is %s, not a string", i - 1, py.kind(item))
    end
    size = size + #parts[i] + #separator
  end
  py.check_text(size)
  return table.concat(parts, separator)
end

local function replace(text, old, new, limit)
  limit = py.to_index(limit)
  if old ~= "" then
    return join(required(new), strings.split(text, old, limit))
  end
  local parts = py.list(py.characters(text))
  table.insert(parts, 1, "")
  parts[#parts + 1] = ""
  if limit < 0 or limit >= #parts then
    return join(required(new), parts)
  end
  return join(required(new), py.slice(parts, 0, limit + 1)) .. table.concat(parts, "", limit + 2)
end

---@param left_share fun(missing: integer, width: integer): integer
local function justifier(left_share)
  return function(text, width, fill)
    if py.len(required(fill)) ~= 1 then
      py.fail("the fill must be one character")
    end
    width = math.max(py.to_index(width), 0)
    local missing = math.max(width - py.len(text), 0)
    local left = left_share(missing, width)
    return padding(fill, left) .. text .. padding(fill, missing - left)
  end
end

local function zfill(text, width)
  local sign = text:match("^[+-]?")
  return sign .. padding("0", math.max(py.to_index(width), 0) - py.len(text)) .. text:sub(#sign + 1)
end

local function expandtabs(text, size)
  size = py.to_index(size)
  return (text:gsub("[^\r\n]+", function(line)
    local cells = strings.split(line, "\t")
    for i = 1, size > 0 and #cells - 1 or 0 do
      cells[i] = cells[i] .. padding(" ", size - py.len(cells[i]) % size)
    end
    return table.concat(cells)
  end))
end

local function code_of(character)
  return utf8.len(character) == 1 and utf8.codepoint(character) or py.fail("'%s' is not one character", character)
end

local function maketrans(_, from, to, dropped)
  local mapping = py.dict()
  if to == nil then
    for key, value in py.update(py.dict(), from):each() do
      mapping:set(type(key) == "string" and code_of(key) or key, value)
    end
    return mapping
  end
  from, to = py.characters(required(from)), py.characters(required(to))
  if #from ~= #to then
    py.fail("the first two arguments must be of one length")
  end
  for i, character in ipairs(from) do
    mapping:set(code_of(character), code_of(to[i]))
  end
  for _, character in ipairs(py.characters(required(dropped))) do
    mapping:set(code_of(character), py.None)
  end
  return mapping
end

local function translate(text, mapping)
  local characters = py.characters(text)
  for i, character in ipairs(characters) do
    local new = utf8.len(character) and py.item(mapping, utf8.codepoint(character))
    if new == py.None then
      characters[i] = ""
    elseif new and not py.is_undefined(new) then
      characters[i] = type(new) == "string" and new or py.percent("%c", py.to_index(new))
    end
  end
  return table.concat(characters)
end

return {
  { "str.find(text, sub, start=None, end=None)", "The index of the first occurrence, or -1.", finder(first_byte) },
  { "str.rfind(text, sub, start=None, end=None)", "The index of the last occurrence, or -1.", finder(last_byte) },
  { "str.index(text, sub, start=None, end=None)", "As find, but no occurrence is an error.", finder(first_byte, true) },
  { "str.rindex(text, sub, start=None, end=None)", "As rfind, but none is an error.", finder(last_byte, true) },
  { "str.count(text, sub, start=None, end=None)", "How often a text occurs, without overlaps.", count },
  {
    "str.startswith(text, prefix, start=None, end=None)", "Whether it starts with a text, or one of a tuple.",
    affix_test(has_prefix),
  },
  {
    "str.endswith(text, suffix, start=None, end=None)", "Whether it ends with a text, or one of a tuple.",
    affix_test(has_suffix),
  },
  {
    "str.removeprefix(text, prefix)", "Without the prefix, if it has it.",
    function(text, prefix) return has_prefix(text, required(prefix)) and text:sub(#prefix + 1) or text end,
  },
  {
    "str.removesuffix(text, suffix)", "Without the suffix, if it has it.",
    function(text, suffix) return has_suffix(text, required(suffix)) and text:sub(1, #text - #suffix) or text end,
  },
  { "str.strip(text, chars=None)", "Without white space, or those characters, at either end.", strings.strip },
  {
    "str.lstrip(text, chars=None)", "As strip, at the start only.",
    function(text, characters) return strings.strip(text, characters, "left") end,
  },
  {
    "str.rstrip(text, chars=None)", "As strip, at the end only.",
    function(text, characters) return strings.strip(text, characters, "right") end,
  },
  { "str.split(text, sep=None, maxsplit=-1)", "The parts between separators, or between runs of white space.", split },
  { "str.rsplit(text, sep=None, maxsplit=-1)", "As split, with the splits counted from the end.", rsplit },
  {
    "str.splitlines(text, keepends=False)", "The lines.",
    function(text, keep_ends) return strings.lines(text, py.truthy(keep_ends)) end,
  },
  { "str.partition(text, sep)", "What is before the first separator, the separator, and the rest.", partition },
  { "str.rpartition(text, sep)", "As partition, at the last separator.", rpartition },
  { "str.join(separator, items)", "The strings of a list, with this text between them.", join },
  { "str.replace(text, old, new, count=-1)", "With each occurrence, or the first few, replaced.", replace },
  { "str.ljust(text, width, fillchar=' ')", "Padded on the right.", justifier(function() return 0 end) },
  { "str.rjust(text, width, fillchar=' ')", "Padded on the left.", justifier(function(missing) return missing end) },
  {
    "str.center(text, width, fillchar=' ')", "Padded on both sides.",
    justifier(function(missing, width) return missing // 2 + (missing & width & 1) end),
  },
  { "str.zfill(text, width)", "Padded with zeros after any sign.", zfill },
  { "str.expandtabs(text, tabsize=8)", "With spaces up to the next tab stop in place of each tab.", expandtabs },
  { "str.maketrans(text, from, to?, dropped='')", "A table for translate.", maketrans },
  { "str.translate(text, table)", "With characters replaced or dropped as a table from maketrans says.", translate },
}

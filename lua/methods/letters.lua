-- The string methods about case and kinds of characters.
local native = require("runtime.native")
local py = require("runtime.py")
local strings = require("methods.shared.strings")

---One letter for each character; src/template/natives/characters.c has their meanings.
---@param text string
---@return string
local function classes_of(text)
  if not py.is_ascii(text) then
    return native.character_classes(text)
  end
  return (text:gsub("%l", "l"):gsub("%u", "u"):gsub("%d", "d"):gsub("[ %p]", "p"):gsub("%c", "c"))
end

local function all_of(classes)
  return function(text)
    return text ~= "" and not classes_of(text):find("[^" .. classes .. "]")
  end
end

local function cased_as(class, other)
  return function(text)
    local classes = classes_of(text)
    return classes:find(class) ~= nil and not classes:find(other)
  end
end

---@param is_upper fun(class: string, previous: string): boolean
local function recase(text, is_upper)
  local classes, characters = " " .. classes_of(text), py.characters(text)
  for i, character in ipairs(characters) do
    characters[i] = (is_upper(classes:sub(i + 1, i + 1), classes:sub(i, i)) and py.upper or py.lower)(character)
  end
  return table.concat(characters)
end

local function title(text)
  return recase(text, function(_, previous) return previous ~= "u" and previous ~= "l" end)
end

local function capitalize(text)
  return py.upper(py.slice(text, 0, 1)) .. py.lower(py.slice(text, 1))
end

local function istitle(text)
  local classes = " " .. classes_of(text)
  return classes:find("u") ~= nil and not classes:find("[ul]u") and not classes:find("[^ul]l")
end

local function isidentifier(text)
  return classes_of((text:gsub("_", "a"))):find("^[ula][ulad]*$") ~= nil
end

return {
  { "str.upper(text)", "In upper case.", py.upper },
  { "str.lower(text)", "In lower case.", py.lower },
  { "str.casefold(text)", "In a form for comparing without case.", function(text) return py.lower(py.upper(text)) end },
  { "str.capitalize(text)", "With the first character in upper case and the rest in lower.", capitalize },
  { "str.title(text)", "With each run of letters capitalised.", title },
  {
    "str.swapcase(text)", "With upper and lower case exchanged.",
    function(text) return recase(text, function(class) return class == "l" end) end,
  },
  { "str.isalpha(text)", "Whether it is all letters.", all_of("ula") },
  { "str.isalnum(text)", "Whether it is all letters and numerals.", all_of("uladsn") },
  { "str.isdecimal(text)", "Whether it is all decimal digits.", all_of("d") },
  { "str.isdigit(text)", "Whether it is all digits, raised and lowered ones included.", all_of("ds") },
  { "str.isnumeric(text)", "Whether it is all numerals, fractions included.", all_of("dsn") },
  {
    "str.isspace(text)", "Whether it is all white space.",
    function(text) return text ~= "" and strings.strip(text) == "" end,
  },
  { "str.islower(text)", "Whether it has letters with a case, all in lower case.", cased_as("l", "u") },
  { "str.isupper(text)", "Whether it has letters with a case, all in upper case.", cased_as("u", "l") },
  { "str.istitle(text)", "Whether it has letters, and each run of them is capitalised.", istitle },
  { "str.isascii(text)", "Whether it is all ASCII.", py.is_ascii },
  { "str.isidentifier(text)", "Whether it could name a Python variable.", isidentifier },
  {
    "str.isprintable(text)", "Whether it has no control character, and no white space but the space.",
    function(text) return not classes_of(text):find("c") end,
  },
}

-- Python's textwrap.wrap() for one paragraph, with tabs kept.
local native = require("runtime.native")
local py = require("runtime.py")

local BY_SPACE = "[ \t]+|[^ \t]+"
-- Also breaks around a dash of two hyphens, and after a hyphen with two letters on each side.
local BY_HYPHENS = ([[(?x) [ \t]+ | (?<=END) --+ (?=\w)
  | [^ \t]+? (?: - (?:(?<=LL-)|(?<=L-L-)) (?=L-?L) | (?![^ \t]) | (?<=END) (?=--+\w) )]])
  :gsub("%u+", { END = [=[[\w!"'&.,?]]=], L = [=[[^\d\W]]=], LL = [=[[^\d\W]{2}]=] })

---@class Chunk a word or a run of white space, less what earlier lines took
---@field text string
---@field length integer in characters
---@field characters string[]? once it was broken

---@param chunk Chunk
---@param count integer
---@return string
local function take(chunk, count)
  local characters, length = chunk.characters, chunk.length
  chunk.length = length - count
  return characters and table.concat(characters, "", #characters - length + 1, #characters - chunk.length) or chunk.text
end

---@param chunk Chunk too long for any line
---@param room integer
---@param at_hyphens boolean
---@return string
local function take_part(chunk, room, at_hyphens)
  chunk.characters = chunk.characters or py.characters(chunk.text)
  local taken, count, has_word = #chunk.characters - chunk.length, room, false
  for i = 1, at_hyphens and room or 0 do
    if chunk.characters[taken + i] ~= "-" then
      has_word = true
    elseif has_word then
      count = i
    end
  end
  return take(chunk, count)
end

---@param paragraph string
---@param width integer
---@param breaks_words boolean
---@param at_hyphens boolean
---@return string[] lines
return function(paragraph, width, breaks_words, at_hyphens)
  if width <= 0 then
    py.fail("the width must be more than 0")
  end
  local chunks, lines, at = {}, {}, 1
  for i, text in ipairs(native.regex_findall(paragraph, at_hyphens and BY_HYPHENS or BY_SPACE)) do
    chunks[i] = { text = text, length = py.len(text) }
  end
  while chunks[at] do
    local line, room = {}, width
    if #lines > 0 and chunks[at].text:find("^%s") then
      at = at + 1
    end
    while chunks[at] and chunks[at].length <= room do
      room = room - chunks[at].length
      line[#line + 1], at = take(chunks[at], chunks[at].length), at + 1
    end
    if chunks[at] and chunks[at].length > width and breaks_words and room > 0 then
      line[#line + 1] = take_part(chunks[at], room, at_hyphens)
    elseif chunks[at] and #line == 0 then
      line[1], at = chunks[at].text, at + 1
    end
    if #line > 0 and line[#line]:find("^%s") then
      line[#line] = nil
    end
    lines[#lines + 1] = #line > 0 and table.concat(line) or nil
  end
  return lines
end

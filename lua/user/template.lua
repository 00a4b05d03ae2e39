-- .lua.tpl files: text with <% statements %> and <%= expressions %> in Lua.
local context = require("runtime.context")
local problem = require("runtime.problem")
local py = require("runtime.py")
local sandbox = require("user.sandbox")
local state = require("runtime.state")
local Unit = require("compiler.unit")
local values = require("user.values")

local template = {}
local cache = {}

---Code that puts out text, on as many lines as the text has, so that line numbers stay true.
local function text_code(text)
  return " _put(" .. Unit.quote(text) .. ");" .. text:gsub("[^\n]+", "")
end

local function tag_code(tag)
  local expression = tag:match("^=(.*)")
  if expression then
    return " _put((" .. expression .. "));"
  end
  return tag:find("^%s*%-%-") and tag:gsub("[^\n]+", "") or tag .. " "
end

local function never_closed(source, path, at)
  local failure = problem.new("syntax", "the tag is never closed: expected '%>'")
  require("runtime.place").in_file(failure, path, source, at)
  error(failure)
end

---Widens a statement to its whole line if nothing else is on it.
---@return integer first
---@return integer after
local function whole_line(source, first, after)
  local line_start, next_line = first, source:match("^[ \t]*\n()", after)
  while line_start > 1 and source:find("^[ \t]", line_start - 1) do
    line_start = line_start - 1
  end
  if next_line and (line_start == 1 or source:byte(line_start - 1) == 10) then
    return line_start, next_line
  end
  return first, after
end

local function translate(source, path)
  local parts, at = { "local _put=_put;" }, 1
  while true do
    local opening = source:find("<%", at, true)
    if not opening then
      return table.concat(parts) .. text_code(source:sub(at))
    elseif source:sub(opening + 2, opening + 2) == "%" then
      parts[#parts + 1], at = text_code(source:sub(at, opening + 1)), opening + 3
    else
      local closing = source:find("%>", opening + 2, true) or never_closed(source, path, opening)
      local tag, first, after = source:sub(opening + 2, closing - 1), opening, closing + 2
      if not tag:find("^=") then
        first, after = whole_line(source, first, after)
      end
      parts[#parts + 1] = text_code(source:sub(at, first - 1)) .. tag_code(tag) .. (after > closing + 2 and "\n" or "")
      at = after
    end
  end
end

---@param source string
---@param path string
---@return function
function template.compile(source, path)
  if not cache[path] or cache[path].source ~= source then
    local code = translate(sandbox.without_bom(source):gsub("\r\n", "\n"), path)
    cache[path] = { source = source, chunk = sandbox.compile(code, path) }
  end
  return cache[path].chunk
end

---@param source string
---@param path string
---@return string
function template.render(source, path)
  local pieces, environment, running = {}, sandbox.environment(), context.new(state.render.scope)
  function environment._put(value)
    if value == nil then
      py.fail("the value to print is nil")
    end
    pieces[#pieces + 1] = py.printed(values.from_user(value))
  end
  setmetatable(environment, {
    __index = function(_, name)
      environment[name] = values.to_user(context.resolve(running, name))
      return rawget(environment, name)
    end,
  })
  sandbox.call(template.compile(source, path), environment)
  return table.concat(pieces)
end

return template

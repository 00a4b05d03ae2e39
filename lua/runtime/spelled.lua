-- Text that spells a list, a dict or a boolean. ansible-core 2.14 read it as what it spells, and 2.20 does not.
-- It stays text unless that makes a render fail, which is then tried again the old way.
local native = require("runtime.native")
local place = require("runtime.place")
local state = require("runtime.state")
local types = require("runtime.types")

local spelled = {}

local BOOLEANS = { ["true"] = true, yes = true, ["false"] = false, no = false }
-- What these filters gave always stayed text.
local TEXT_FILTERS = { string = true, to_json = true, to_nice_json = true, to_yaml = true, to_nice_yaml = true }

---Notes that the render has read such text.
---@param text string
---@return any value the text, or on the second try what it spells
function spelled.read(text)
  local render = state.render
  render.spelled = render.spelled or {}
  render.spelled[text] = true
  if not render.reads_spelled then
    return text
  end
  local value = BOOLEANS[text:lower()]
  if value == nil then
    value = native.read_literal(text)
  end
  if value == types.None then
    return text
  end
  place.deprecated("text that looks like a %s is used as one: have the template give a real one", types.kind(value))
  return value
end

---Statements that print nothing give none, where 2.14 gave empty text.
---@return any
function spelled.read_nothing()
  state.render.spelled = state.render.spelled or {}
  state.render.spelled[types.None] = true
  if not state.render.reads_spelled then
    return types.None
  end
  place.deprecated("a template that prints nothing gives none, but is used as text: have it give ''")
  return ""
end

---@param result any what a template gave
---@param source string the template
---@return any
function spelled.from_template(result, source)
  if type(result) ~= "string" then
    return result == types.None and source:find("{%", 1, true) and spelled.read_nothing() or result
  end
  local is_spelled = result:find("^[[{]") or result == "True" or result == "False"
  if is_spelled and not TEXT_FILTERS[source:match("^.*|%s*([%w_]+)")] then
    return spelled.read(result)
  end
  return result
end

return spelled

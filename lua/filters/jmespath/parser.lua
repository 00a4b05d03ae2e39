-- Compiles a JMESPath query to a function, by operator precedence.
local call = require("filters.jmespath.functions")
local lexer = require("filters.jmespath.lexer")
local limits = require("runtime.limits")
local nodes = require("filters.jmespath.nodes")

-- How tightly a token binds to what is on its left.
local POWERS = {
  ["|"] = 1, ["||"] = 2, ["&&"] = 3, ["=="] = 5, ["!="] = 5, ["<"] = 5, ["<="] = 5, [">"] = 5, [">="] = 5,
  ["[]"] = 9, ["*"] = 20, ["[?"] = 21, ["."] = 40, ["!"] = 45, ["{"] = 50, ["["] = 55, ["("] = 60,
}
-- A weaker token ends a projection.
local PROJECTION_POWER = 10

---@class QueryParser
---@field query string
---@field tokens QueryToken[]
---@field position integer
---@field depth integer
local Parser = {}
Parser.__index = Parser

---@param ahead integer?
---@return string? type
function Parser:peek(ahead)
  local token = self.tokens[self.position + (ahead or 0)]
  return token and token.type
end

---@param fault string?
function Parser:refuse(fault)
  local token = self.tokens[self.position]
  local found = token.type == "end" and "end" or token.type:find("%a") and "value" or "'" .. token.type .. "'"
  lexer.refuse(self.query, token.at, fault or "an unexpected " .. found)
end

---@param type string
---@return QueryToken? token the next one, if it is of this type
function Parser:take(type)
  if self:peek() == type then
    self.position = self.position + 1
    return self.tokens[self.position - 1]
  end
end

---@param type string
---@return QueryToken
function Parser:expect(type)
  return self:take(type) or self:refuse()
end

---Calls `read` for each item of a list with commas, and takes the bracket that ends it.
---@param closing string
---@param read (fun(): QueryNode)? by default, reads an expression
---@return QueryNode[]
function Parser:items(closing, read)
  local items = {}
  repeat
    items[#items + 1] = read and read() or self:expression(0)
  until not self:take(",")
  self:expect(closing)
  return items
end

---@return QueryNode
function Parser:dict_selection()
  local keys = {}
  local items = self:items("}", function()
    keys[#keys + 1] = (self:take("name") or self:expect("quoted")).value
    self:expect(":")
    return self:expression(0)
  end)
  return nodes.selection(items, keys)
end

---@param power integer
---@return QueryNode
function Parser:after_dot(power)
  if self:take("[") then
    return nodes.selection(self:items("]"))
  elseif self:take("{") then
    return self:dict_selection()
  elseif self:peek() ~= "name" and self:peek() ~= "quoted" and self:peek() ~= "*" then
    self:refuse()
  end
  return self:expression(power)
end

---Reads what is applied to each item of `source`.
---@param source QueryNode
---@param power integer
---@param condition QueryNode?
---@return QueryNode
function Parser:projection(source, power, condition)
  local each
  if (POWERS[self:peek()] or 0) < PROJECTION_POWER then
    each = nodes.current
  elseif self:peek() == "[" or self:peek() == "[?" then
    each = self:expression(power)
  else
    self:expect(".")
    each = self:after_dot(power)
  end
  return nodes.projection(source, each, condition)
end

---Reads the rest of [*], [1] or [1:2:3].
---@param left QueryNode
---@return QueryNode
function Parser:subscript(left)
  if self:take("*") then
    self:expect("]")
    return self:projection(left, POWERS["*"])
  end
  local bounds, count = {}, 0
  repeat
    count = count + 1
    bounds[count] = (self:take("number") or {}).value
  until count == 3 or not self:take(":")
  if count == 1 and not bounds[1] then
    self:refuse()
  end
  self:expect("]")
  if count == 1 then
    return nodes.chain(left, nodes.index(bounds[1]))
  end
  return self:projection(nodes.chain(left, nodes.slice(bounds)), POWERS["*"])
end

---What follows an expression, by its first token.
---@type table<string, fun(parser: QueryParser, left: QueryNode): QueryNode>
local CONTINUATIONS = {
  ["["] = Parser.subscript,
  ["[]"] = function(parser, left) return parser:projection(nodes.chain(left, nodes.flatten), POWERS["[]"]) end,
  ["|"] = function(parser, left) return nodes.chain(left, parser:expression(POWERS["|"])) end,
}

CONTINUATIONS["."] = function(parser, left)
  if parser:take("*") then
    return parser:projection(nodes.chain(left, nodes.values), POWERS["."])
  end
  return nodes.chain(left, parser:after_dot(POWERS["."]))
end

CONTINUATIONS["[?"] = function(parser, left)
  local condition = parser:expression(0)
  parser:expect("]")
  return parser:projection(left, POWERS["[?"], condition)
end

for symbols, combine in pairs({ ["|| &&"] = nodes.logic, ["== != < <= > >="] = nodes.comparison }) do
  for symbol in symbols:gmatch("%S+") do
    CONTINUATIONS[symbol] = function(parser, left) return combine(symbol, left, parser:expression(POWERS[symbol])) end
  end
end

local function continuing_current(parser, token)
  return CONTINUATIONS[token.type](parser, nodes.current)
end

---What starts an expression, by its first token.
---@type table<string, fun(parser: QueryParser, token: QueryToken): QueryNode>
local BEGINNINGS = {
  literal = function(_, token) return nodes.literal(token.value) end,
  quoted = function(_, token) return nodes.field(token.value) end,
  ["@"] = function() return nodes.current end,
  ["*"] = function(parser) return parser:projection(nodes.values, POWERS["*"]) end,
  ["!"] = function(parser) return nodes.negation(parser:expression(POWERS["!"])) end,
  ["{"] = Parser.dict_selection,
  ["[]"] = continuing_current,
  ["[?"] = continuing_current,
}

function BEGINNINGS.name(parser, token)
  if not parser:take("(") then
    return nodes.field(token.value)
  end
  return call(token.value, parser:take(")") and {} or parser:items(")", function()
    return parser:take("&") and nodes.literal(parser:expression(0)) or parser:expression(0)
  end))
end

BEGINNINGS["("] = function(parser)
  local inner = parser:expression(0)
  parser:expect(")")
  return inner
end

BEGINNINGS["["] = function(parser, token)
  if parser:peek() == "number" or parser:peek() == ":" or (parser:peek() == "*" and parser:peek(1) == "]") then
    return continuing_current(parser, token)
  end
  return nodes.selection(parser:items("]"))
end

---@param power integer of what is on the left
---@return QueryNode
function Parser:expression(power)
  self.depth = self.depth + 1
  if self.depth > limits.SYNTAX_DEPTH then
    self:refuse(("nesting past the limit of %d levels"):format(limits.SYNTAX_DEPTH))
  end
  local begin = BEGINNINGS[self:peek()] or self:refuse()
  local node = begin(self, self:take(self:peek()))
  while power < (POWERS[self:peek()] or 0) do
    local continue = CONTINUATIONS[self:peek()] or self:refuse()
    self:take(self:peek())
    node = continue(self, node)
  end
  self.depth = self.depth - 1
  return node
end

---@param query string
---@return QueryNode
return function(query)
  local parser = setmetatable({ query = query, tokens = lexer.tokens(query), position = 1, depth = 0 }, Parser)
  local node = parser:expression(0)
  parser:expect("end")
  return node
end

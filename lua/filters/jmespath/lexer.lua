-- Cuts a JMESPath query into tokens.
local native = require("runtime.native")
local py = require("runtime.py")

---@class QueryToken
---@field type string "name", "quoted", "number", "literal", "end", or the symbol itself
---@field value any
---@field at integer

local lexer = {}
local PAIRS = { ["[]"] = true, ["[?"] = true, ["||"] = true, ["&&"] = true }

---@param query string
---@param at integer
---@param fault string
function lexer.refuse(query, at, fault)
  py.fail("%s at character %d of the query %s", fault, py.len(query:sub(1, at - 1)) + 1, py.repr(query))
end

---@return string content with a backslash before the quote removed
---@return integer after
local function read_delimited(query, start)
  local quote, at = query:sub(start, start), start + 1
  while query:sub(at, at) ~= quote do
    if at > #query then
      lexer.refuse(query, start, ("the %s is never closed"):format(quote))
    end
    at = at + (query:sub(at, at) == "\\" and 2 or 1)
  end
  local content = query:sub(start + 1, at - 1)
  return quote == '"' and content or content:gsub("\\" .. quote, quote), at + 1
end

local function read_json(query, at, ...)
  for _, text in ipairs({ ... }) do
    local is_json, value = pcall(native.from_json, text)
    if is_json then
      return value
    end
  end
  lexer.refuse(query, at, "this is not valid JSON")
end

---@return string type
---@return any value
---@return integer after
local function read_quoted(query, at)
  local quote, content, after = query:sub(at, at), read_delimited(query, at)
  if quote == "'" then
    return "literal", content, after
  elseif quote == '"' then
    return "quoted", read_json(query, at, '"' .. content .. '"'), after
  end
  -- An older form, still common in playbooks, leaves the quotes off a string: `web`.
  return "literal", read_json(query, at, content, '"' .. content:gsub("^%s+", "") .. '"'), after
end

---@return string type
---@return any value
---@return integer after
local function read_token(query, at)
  local name, number = query:match("^[%a_][%w_]*", at), query:match("^%-?%d+", at)
  if name then
    return "name", name, at + #name
  elseif number then
    return "number", math.tointeger(tonumber(number)) or lexer.refuse(query, at, "too large a number"), at + #number
  elseif query:find("^['\"`]", at) then
    return read_quoted(query, at)
  end
  local symbol = PAIRS[query:sub(at, at + 1)] and query:sub(at, at + 1)
    or query:match("^[<>!=]=", at) or query:match("^[][.*,:@(){}|&<>!]", at)
    or lexer.refuse(query, at, "an unexpected character")
  return symbol, nil, at + #symbol
end

---@param query string
---@return QueryToken[]
function lexer.tokens(query)
  local tokens, at = {}, query:find("%S")
  while at do
    local type, value, after = read_token(query, at)
    tokens[#tokens + 1] = { type = type, value = value, at = at }
    at = query:find("%S", after)
  end
  tokens[#tokens + 1] = { type = "end", at = #query + 1 }
  return tokens
end

return lexer

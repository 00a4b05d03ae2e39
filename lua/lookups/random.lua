-- The lookups that draw at random: passwords above all.
local arguments = require("lookups.shared.arguments")
local expect = require("filters.shared.expect")
local native = require("runtime.native")
local paths = require("lookups.shared.paths")
local py = require("runtime.py")
local strings = require("methods.shared.strings")

local LOWER, DIGITS = "abcdefghijklmnopqrstuvwxyz", "0123456789"
local UPPER, PUNCTUATION, WHITESPACE = LOWER:upper(), [[!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~]], " \t\n\r\v\f"

-- In Python's order, on which a seeded password depends.
local ALPHABETS = {
  ascii_letters = LOWER .. UPPER, ascii_lowercase = LOWER, ascii_uppercase = UPPER, digits = DIGITS,
  hexdigits = DIGITS .. "abcdefABCDEF", octdigits = "01234567", punctuation = PUNCTUATION, whitespace = WHITESPACE,
  printable = DIGITS .. LOWER .. UPPER .. PUNCTUATION .. WHITESPACE,
}
local PASSWORD_ALPHABET = LOWER .. UPPER .. DIGITS .. ".,:-_"
local SALT_ALPHABET = LOWER .. UPPER .. DIGITS .. "./"
local SALT_SIZES = {
  md5_crypt = 8, sha256_crypt = 16, sha512_crypt = 16, bcrypt = 22, apr_md5_crypt = 8, des_crypt = 2, ldap_sha1 = 0,
}

local function generator(seed)
  return require("filters.shared.random").new(seed ~= nil and py.truthy(seed) and py.str(seed) or nil)
end

---@param alphabet string
---@param length integer
---@param seed any?
---@return string
local function draw(alphabet, length, seed)
  local random, characters, drawn = generator(seed), py.characters(alphabet), {}
  if #characters == 0 and length > 0 then
    py.fail("there are no characters to choose from")
  end
  py.check_items(length)
  for i = 1, length do
    drawn[i] = random:choice(characters)
  end
  return table.concat(drawn)
end

---@param chars any names of alphabets or the characters themselves; in a text, ",," is a comma
---@return string
local function alphabet_of(chars)
  if chars == py.None then
    return PASSWORD_ALPHABET
  end
  local alphabet = type(chars) == "string" and chars:find(",,", 1, true) and "," or ""
  for _, part in ipairs(type(chars) == "string" and strings.split(chars, ",") or arguments.list(chars)) do
    alphabet = alphabet .. (ALPHABETS[part] or py.str(part))
  end
  return (alphabet:gsub("['\"]", ""))
end

---A password file holds "PASSWORD", "PASSWORD salt=SALT" or "PASSWORD salt=SALT ident=IDENT".
---@class Credential
---@field password string
---@field salt string?
---@field ident string?

---@param content string
---@return Credential
local function parse(content)
  content = strings.strip(content, nil, "right")
  local password, rest = content:match("^(.*) salt=(.*)$")
  local salt, ident = (rest or ""):match("^(.*) ident=(.*)$")
  return { password = password or content, salt = salt or rest, ident = ident }
end

---@param credential Credential
---@return string
local function format(credential)
  return credential.password .. (credential.salt and " salt=" .. credential.salt or "")
    .. (credential.salt and credential.ident and " ident=" .. credential.ident or "") .. "\n"
end

---Adds what the stored credential lacks for these options.
---@param content string? of its file
---@return Credential
local function completed(content, options)
  local credential = content and parse(content)
    or { password = draw(alphabet_of(options.chars), arguments.integer("length", options.length), options.seed) }
  local ident = py.truthy(options.ident) and py.str(options.ident) or nil
  if ident and credential.ident and ident ~= credential.ident then
    py.fail("the ident %s is not the one in the password's file, %s", ident, credential.ident)
  elseif py.truthy(options.encrypt) then
    local salt_size = expect.choice(SALT_SIZES, options.encrypt, "encrypt")
    credential.salt = credential.salt or salt_size > 0 and draw(SALT_ALPHABET, salt_size) or nil
    credential.ident = credential.ident or ident or options.encrypt == "bcrypt" and "2b" or nil
  end
  return credential
end

---What check mode would have written, by path: the whole run sees one password, and a task that may write stores it.
---@type table<string, { over: string?, content: string }>
local unwritten = {}

---Of the hosts and runs that ask at once, one writes the file and the others read it again.
---@param path string
---@return Credential
local function stored(path, options)
  local is_check_mode = native.is_check_mode()
  while true do
    local content = paths.existing("", path) and native.read_file(path, true) or nil
    local planned = unwritten[path]
    local credential = completed(planned and planned.over == content and planned.content or content, options)
    if content and format(parse(content)) == format(credential) then
      return credential
    elseif is_check_mode then
      unwritten[path] = { over = content, content = format(credential) }
      return credential
    elseif native.swap_private_file(path, content or py.None, format(credential)) then
      unwritten[path] = nil
      return credential
    end
  end
end

local function password(terms, length, chars, encrypt, ident, seed)
  return arguments.map(terms, function(term)
    local options = { length = length, chars = chars, encrypt = encrypt, ident = ident, seed = seed }
    local name, rest = term:match("^([^ ]*) ?(.*)$")
    local more = arguments.inline(rest, options)
    name = more and name .. " " .. more or name
    if name == "" or term:sub(1, #name) ~= name then
      py.fail("expected the name of a file, and then options such as length=20")
    end
    local path = native.path_from(paths.base(), expect.path(name))
    local credential = path == "/dev/null" and completed(nil, options) or stored(path, options)
    native.add_unmasked_secret(credential.password)
    if not py.truthy(options.encrypt) then
      return credential.password
    end
    local hashing = py.dict({ "salt", credential.salt or py.None, "ident", credential.ident or py.None })
    return py.call_filter("password_hash", { credential.password, options.encrypt }, hashing)
  end)
end

local function random_string(_, length, override_all, override_special, base64, ignore_similar, similar, ...)
  local banned = py.characters(arguments.boolean("ignore_similar_chars", ignore_similar) and py.str(similar) or "")
  local classes = {
    { "upper", UPPER }, { "lower", LOWER }, { "numbers", DIGITS },
    { "special", py.truthy(override_special) and py.str(override_special) or PUNCTUATION },
  }
  local alphabet, required = py.truthy(override_all) and py.str(override_all) or "", ""
  for i, class in ipairs(alphabet == "" and classes or {}) do
    local is_used, least = select(2 * i - 1, ...)
    local characters = table.concat(py.call_filter("reject", { py.to_list(class[2]), "in", py.list(banned) }))
    alphabet = alphabet .. (arguments.boolean(class[1], is_used) and characters or "")
    required = required .. draw(characters, arguments.integer("a minimum", least))
  end
  local drawn = required .. draw(alphabet, arguments.integer("length", length) - py.len(required))
  drawn = table.concat(py.call_filter("shuffle", { py.to_list(drawn) }))
  return py.list({ arguments.boolean("base64", base64) and py.call_filter("b64encode", { drawn }) or drawn })
end

return {
  {
    "password(*files, length=20, chars=None, encrypt=None, ident=None, seed=None)",
    "The password in a file on the controller, which is first made up if there is no such file.", password,
  },
  {
    "random_choice(*items)", "One of the terms, at random.",
    function(terms) return #terms > 0 and py.list({ generator():choice(terms) }) or terms end,
  },
  {
    "random_string(*unused, length=8, override_all=None, override_special=None, base64=False, "
      .. "ignore_similar_chars=False, similar_chars='il1LoO0', upper=True, min_upper=0, lower=True, min_lower=0, "
      .. "numbers=True, min_numeric=0, special=True, min_special=0)",
    "Random characters of the chosen kinds.", random_string, collection = "community.general",
  },
}

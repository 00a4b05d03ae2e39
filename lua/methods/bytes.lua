-- str.encode() and what it gives. Wherever text is wanted, bytes stand for themselves.
local native = require("runtime.native")
local strings = require("methods.shared.strings")

local Bytes = { kind = "bytes", is_storable = true }

function Bytes.text(bytes)
  return bytes.data
end

local function encode(text, encoding, errors)
  local data = native.convert_encoding(text, "utf-8", strings.required(encoding), strings.required(errors))
  return setmetatable({ data = data }, Bytes)
end

local function decode(bytes, encoding, errors)
  return native.convert_encoding(bytes.data, strings.required(encoding), "utf-8", strings.required(errors))
end

local function hex(bytes, separator)
  local digits = {}
  for i = 1, #bytes.data do
    digits[i] = ("%02x"):format(bytes.data:byte(i))
  end
  return table.concat(digits, strings.required(separator))
end

return {
  { "str.encode(text, encoding='utf-8', errors='strict')", "The bytes of the text in an encoding.", encode },
  { "bytes.decode(bytes, encoding='utf-8', errors='strict')", "The text that bytes spell in an encoding.", decode },
  { "bytes.hex(bytes, sep='')", "Two hexadecimal digits for each byte.", hex },
}

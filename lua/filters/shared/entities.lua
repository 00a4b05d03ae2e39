-- HTML's character references: numbers, and the common names.

-- Each run of names stands for consecutive characters; "-" skips one.
local RUNS = {
  [34] = "quot - - - amp apos",
  [60] = "lt - gt",
  [160] = [[nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute
    micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig
    Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash
    Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc
    euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml
    yacute thorn yuml]],
  [338] = "OElig oelig",
  [352] = "Scaron scaron",
  [913] = [[Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho - Sigma Tau Upsilon
    Phi Chi Psi Omega - - - - - - - alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi
    rho sigmaf sigma tau upsilon phi chi psi omega]],
  [8194] = [[ensp emsp - - - - - thinsp - - zwnj zwj lrm rlm - - - ndash mdash - - - lsquo rsquo sbquo - ldquo rdquo
    bdquo - dagger Dagger bull - - - hellip - - - - - - - - - permil - prime Prime - - - - - lsaquo rsaquo]],
  [8364] = "euro",
  [8482] = "trade",
  [8592] = "larr uarr rarr darr harr",
  [8722] = "minus",
  [8734] = "infin",
  [8800] = "ne equiv - - le ge",
}

local CODES = {}
for code, names in pairs(RUNS) do
  for name in names:gmatch("%S+") do
    CODES[name], code = code, code + 1
  end
end

---@param reference string without & and ;
---@param semicolon string
---@return string? character
local function resolve(reference, semicolon)
  local digits = reference:match("^#(%d+)$") or reference:match("^#([xX]%x+)$")
  if digits then
    local code = #digits < 10 and tonumber("0" .. digits) or 0
    return utf8.char((code == 0 or code > 0x10FFFF or code >> 11 == 0x1B) and 0xFFFD or code)
  end
  local code = CODES[reference]
  return code and (semicolon == ";" or code < 256) and utf8.char(code) or nil
end

---@param text string
---@return string
return function(text)
  return (text:gsub("&(#?%w+)(;?)", resolve))
end

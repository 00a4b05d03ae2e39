-- Each scheme turns a version into a list that is ordered as the versions are.
local native = require("runtime.native")
local numerals = require("filters.shared.numerals")
local py = require("runtime.py")

local list = py.list

---@param digits string none count as 0
---@return any
local function number(digits)
  return digits == "" and 0 or numerals.parse_integer(digits, 10) or py.fail("a number in the version is too long")
end

---@param version string
---@param pattern string
---@param scheme string
---@return any ... each group; empty if it took no part
local function groups(version, pattern, scheme)
  local found = native.regex_findall(version, pattern, false, false)[1]
  if not found then
    py.fail("%s is not a %s version", py.repr(version), scheme)
  end
  return table.unpack(found)
end

---Runs of digits, of small letters, and of anything else but dots.
local function loose(version)
  local parts, at = list(), version:find("[^.]")
  while at do
    local digits = version:match("^%d+", at)
    local part = digits or version:match("^%l+", at) or version:match("^[^%d%l.]+", at)
    parts[#parts + 1], at = digits and number(digits) or part, version:find("[^.]", at + #part)
  end
  return parts
end

local function strict(version)
  local major, minor, patch, stage, serial = groups(version, [[^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$]], "strict")
  return list({ number(major), number(minor), number(patch), stage == "" and "final" or stage, number(serial) })
end

---@param labels string
---@param pattern string of one label
---@param numbers_first boolean
---@return any[]
local function ranked_labels(labels, pattern, numbers_first)
  local ranked = list()
  for label in labels:gmatch(pattern) do
    local is_number = label:find("^%d+$") ~= nil
    ranked[#ranked + 1] = list({ is_number ~= numbers_first, is_number and number(label) or label })
  end
  return ranked
end

local SEMVER = ([[^(N)\.(N)\.(N)(?:-(LABEL(?:\.LABEL)*))?(?:\+[0-9a-zA-Z-]+(?:\.[0-9a-zA-Z-]+)*)?$]])
  :gsub("LABEL", [[(?:N|\d*[a-zA-Z-][0-9a-zA-Z-]*)]]):gsub("N", [[0|[1-9]\d*]])

local function semver(version)
  local major, minor, patch, prerelease = groups(version, SEMVER, "semantic")
  local labels = ranked_labels(prerelease, "[^.]+", true)
  return list({ number(major), number(minor), number(patch), prerelease == "", labels })
end

local PEP440 = [[(?x) ^\s* v? (?:(\d+)!)? (\d+(?:\.\d+)*)
  (?:[-_.]? (alpha|a|beta|b|preview|pre|c|rc) [-_.]? (\d+)?)?
  (-\d+ | [-_.]? (?:post|rev|r) [-_.]? \d*)?
  ([-_.]? dev [-_.]? \d*)?
  (?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))? \s*$]]
local STAGES = { alpha = 1, a = 1, beta = 2, b = 2, preview = 3, pre = 3, c = 3, rc = 3, [""] = 4 }

local function pep440(version)
  local epoch, release, stage, serial, post, dev, build = groups(version:lower(), PEP440, "PEP 440")
  local numbers = loose(release)
  while numbers[#numbers] == 0 do
    numbers[#numbers] = nil
  end
  return list({
    number(epoch), numbers,
    stage == "" and post == "" and dev ~= "" and 0 or STAGES[stage], number(serial),
    post == "" and -1 or number(post:match("%d+") or ""),
    dev == "" and math.huge or number(dev:match("%d+") or ""),
    ranked_labels(build, "%w+", false),
  })
end

return { loose = loose, strict = strict, semver = semver, semantic = semver, pep440 = pep440 }

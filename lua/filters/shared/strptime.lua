-- Python's datetime.strptime(), with English names.
local native = require("runtime.native")
local py = require("runtime.py")

local DAY = 86400
local MONTHS = "january february march april may june july august september october november december"
local WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
local COMPOUNDS = {
  c = "%a %b %d %H:%M:%S %Y", x = "%m/%d/%y", X = "%H:%M:%S", r = "%I:%M:%S %p", R = "%H:%M", T = "%H:%M:%S",
}

---@class Directive
---@field [1] string what it matches
---@field [2] string the field that it sets
---@field [3] (fun(text: string): any)? how the text is read, if not as a number

---@return Directive
local function named(names, field, is_short)
  local words, numbers = {}, {}
  for name in names:gmatch("%a+") do
    words[#words + 1] = is_short and name:sub(1, 3) or name
    numbers[words[#words]] = #words
  end
  return { table.concat(words, "|"), field, function(text) return numbers[text:lower()] end }
end

local function utc_offset(text)
  local hours, minutes, seconds = text:match("(%d%d):?(%d%d):?(%d*)")
  local offset = hours and tonumber(hours) * 3600 + tonumber(minutes) * 60 + (tonumber(seconds) or 0) or 0
  return text:find("^%-") and -offset or offset
end

---@type table<string, Directive>
local DIRECTIVES = {
  Y = { [[\d{4}]], "year" },
  y = { [[\d\d]], "year", function(text) return (tonumber(text) + 31) % 100 + 1969 end },
  m = { "1[0-2]|0?[1-9]", "month" },
  B = named(MONTHS, "month"),
  b = named(MONTHS, "month", true),
  d = { [[3[01]|[12]\d|[0 ]?[1-9]{1}]], "day" },
  j = { [[36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]{1}]], "day_of_year" },
  A = named(WEEKDAYS, "weekday"),
  a = named(WEEKDAYS, "weekday", true),
  u = { "[1-7]", "weekday" },
  w = { "[0-6]", "weekday" },
  U = { [[5[0-3]|[0-4]?\d]], "week_from_sunday" },
  W = { [[5[0-3]|[0-4]?\d]], "week_from_monday" },
  G = { [[\d{4}]], "iso_year" },
  V = { [[5[0-3]|[0-4]?\d]], "iso_week" },
  H = { [[2[0-3]|[01 ]?\d]], "hour" },
  I = { "1[0-2]|[0 ]?[1-9]", "clock_hour" },
  p = named("am pm", "half_day"),
  M = { [[[0-5]?\d]], "minute" },
  S = { [[[0-5]?\d]], "second" },
  f = { [[\d{1,6}]], "microsecond", function(text) return tonumber((text .. "00000"):sub(1, 6)) end },
  z = { [[[+-](?:[01]\d|2[0-3]):?[0-5]\d(?::?[0-5]\d)?|(?-i:Z)]], "offset", utc_offset },
}
DIRECTIVES.e, DIRECTIVES.h, DIRECTIVES.k, DIRECTIVES.l = DIRECTIVES.d, DIRECTIVES.b, DIRECTIVES.H, DIRECTIVES.I

---The name of UTC, or of the controller's zone in winter or summer. It does not shift the time.
---@return Directive
local function zone_name()
  local names = { "utc", "gmt" }
  for _, instant in ipairs({ 20454 * DAY, 20635 * DAY }) do
    names[#names + 1] = native.regex_escape(native.format_wall_clock(instant, "%Z", true))
  end
  return { table.concat(names, "|"), "zone_name", tostring }
end

---@param format string
---@return string pattern with a group for each directive
---@return Directive[]
local function compile(format)
  local used = {}
  local pattern = format:gsub("%%(.)", COMPOUNDS):gsub("%s+", " "):gsub("(%%?)(.?)", function(percent, letter)
    if percent == "" or letter == "%" then
      return letter == " " and [[\s+]] or letter:gsub("%p", "\\%0")
    end
    used[#used + 1] = letter == "Z" and zone_name() or DIRECTIVES[letter] or py.fail("%%%s is not a directive", letter)
    return "(" .. used[#used][1] .. ")"
  end)
  return pattern, used
end

---@return integer days since 1970
local function day_number(year, month, day)
  return native.wall_clock_of({ year, month, day, 0, 0, 0 }) // DAY
end

---@param fields table<string, integer>
---@return integer days since 1970
local function day_of(fields)
  local year, week = fields.year or 1900, fields.week_from_monday or fields.week_from_sunday
  if fields.iso_year or fields.iso_week then
    if not (fields.iso_year and fields.iso_week and fields.weekday) then
      py.fail("%G and %V need each other and a weekday")
    end
    local fourth = day_number(fields.iso_year, 1, 4)
    return fourth - (fourth + 3) % 7 + (fields.iso_week - 1) * 7 + (fields.weekday - 1) % 7
  elseif fields.day_of_year then
    return day_number(year, 1, 1) + fields.day_of_year - 1
  elseif week and fields.weekday then
    local first, week_start = day_number(year, 1, 1), fields.week_from_monday and 1 or 0
    local into_week = (first + 4 - week_start) % 7
    local first_week = week == 0 and first - into_week or first + -into_week % 7 + (week - 1) * 7
    return first_week + (fields.weekday - week_start) % 7
  end
  return day_number(year, fields.month or 1, fields.day or 1)
end

---@param text string
---@param format string
---@return Moment
return function(text, format)
  local pattern, directives = compile(format)
  local groups, fields = native.regex_findall(text, "(?s)^" .. pattern .. "(.*)()", true)[1], {}
  if not groups or groups[#directives + 1] ~= "" then
    py.fail("%s does not match the format %s", py.repr(text), py.repr(format))
  end
  for i, directive in ipairs(directives) do
    fields[directive[2]] = (directive[3] or tonumber)(groups[i])
  end
  local hour = fields.clock_hour and fields.clock_hour % 12 + (fields.half_day == 2 and 12 or 0) or fields.hour or 0
  local seconds = day_of(fields) * DAY + hour * 3600 + (fields.minute or 0) * 60 + (fields.second or 0)
  return py.moment("datetime", seconds * 1000000 + (fields.microsecond or 0), fields.offset)
end

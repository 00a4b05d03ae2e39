-- The methods of dates, datetimes and timedeltas.
local native = require("runtime.native")
local py = require("runtime.py")
local strings = require("methods.shared.strings")

local SECOND = 1000000
local DAY = 86400 * SECOND
local ORDINAL_OF_1970 = 719163
local FIELDS = { "year", "month", "day", "hour", "minute", "second", "microsecond" }
local DIRECTIVES = { year = "%Y", month = "%m", day = "%d", hour = "%H", minute = "%M", second = "%S" }
local CLOCK_LENGTHS = { hours = 2, minutes = 5, seconds = 8, milliseconds = 12, microseconds = 15 }

---@param moment Moment
---@param separator string between hours and minutes
---@return string
local function offset_text(moment, separator)
  if not moment.offset then
    return ""
  end
  local minutes = math.abs(moment.offset) // 60
  return ("%s%02d%s%02d"):format(moment.offset < 0 and "-" or "+", minutes // 60, separator, minutes % 60)
end

local function zone_name(moment)
  return moment.offset and "UTC" .. (moment.offset == 0 and "" or offset_text(moment, ":"))
end

local function epoch_seconds(moment)
  local seconds = moment.microseconds // SECOND
  return moment.offset and seconds - moment.offset or native.local_to_epoch(seconds)
end

local function strftime(moment, format)
  local own = {
    f = ("%06d"):format(moment.microseconds % SECOND), z = offset_text(moment, ""), [":z"] = offset_text(moment, ":"),
    Z = zone_name(moment) or "",
  }
  format = strings.required(format):gsub("%%(:?.)", function(directive)
    return directive == "s" and py.str(native.local_to_epoch(moment.microseconds // SECOND)) or own[directive]
  end)
  return native.format_wall_clock(moment.microseconds // SECOND, format)
end

local function number_of(moment, directive)
  return tonumber(native.format_wall_clock(moment.microseconds // SECOND, directive))
end

local function field_of(moment, name)
  return name == "microsecond" and moment.microseconds % SECOND or number_of(moment, DIRECTIVES[name])
end

local function clock_text(moment, precision)
  if precision == "auto" then
    precision = moment.microseconds % SECOND == 0 and "seconds" or "microseconds"
  end
  local length = CLOCK_LENGTHS[precision] or py.fail("%s is not a timespec", py.repr(precision))
  return strftime(moment, "%H:%M:%S.%f"):sub(1, length)
end

local function day_text(moment)
  return ("%04d"):format(field_of(moment, "year")) .. strftime(moment, "-%m-%d")
end

local function isoformat(moment, separator, precision)
  return day_text(moment) .. strings.required(separator) .. clock_text(moment, precision) .. offset_text(moment, ":")
end

local function replace(moment, ...)
  local values, zone = {}, select(#FIELDS + 1, ...)
  for i, name in ipairs(FIELDS) do
    values[i] = py.to_index(select(i, ...) or field_of(moment, name))
  end
  local microseconds = native.wall_clock_of(values) * SECOND + values[#FIELDS]
  if values[#FIELDS] < 0 or values[#FIELDS] >= SECOND then
    py.fail("microsecond must be in 0..999999")
  elseif zone ~= nil and zone ~= py.None then
    py.fail("tzinfo can only be set to None")
  end
  return py.moment(py.kind(moment), microseconds, zone == nil and moment.offset or nil)
end

local function from_timestamp(seconds, offset_of)
  local microseconds = math.floor((py.to_number(seconds) or py.fail("needs a number")) * 1.0 * SECOND + 0.5)
  microseconds = math.tointeger(microseconds) or py.fail("the timestamp is out of range")
  return py.moment("datetime", microseconds + offset_of(microseconds // SECOND) * SECOND)
end

local function astimezone(moment)
  local seconds = epoch_seconds(moment)
  local offset = native.local_offset(seconds)
  return py.moment("datetime", (seconds + offset) * SECOND + moment.microseconds % SECOND, offset)
end

local function isocalendar(moment)
  local calendar = py.tuple({ number_of(moment, "%G"), number_of(moment, "%V"), number_of(moment, "%u") })
  calendar.fields = { year = 1, week = 2, weekday = 3 }
  return calendar
end

local function timetuple(moment)
  local fields = py.tuple()
  for i = 1, 6 do
    fields[i] = field_of(moment, FIELDS[i])
  end
  fields[7], fields[8], fields[9] = number_of(moment, "%u") - 1, number_of(moment, "%j"), -1
  fields.fields = {
    tm_year = 1, tm_mon = 2, tm_mday = 3, tm_hour = 4, tm_min = 5, tm_sec = 6, tm_wday = 7, tm_yday = 8, tm_isdst = 9,
  }
  return fields
end

---An entry that a date has too.
local function with_date(entry)
  entry.aliases = { (entry[1]:match("^[^(]+"):gsub("^datetime", "date")) }
  return entry
end

local entries = {
  with_date({ "datetime.strftime(moment, format)", "As text, in a format of C's strftime.", strftime }),
  with_date({ "datetime.ctime(moment)", "As C's ctime has it.", function(moment) return strftime(moment, "%c") end }),
  with_date({
    "datetime.weekday(moment)", "The day of the week; Monday is 0.",
    function(moment) return number_of(moment, "%u") - 1 end,
  }),
  with_date({
    "datetime.isoweekday(moment)", "The day of the week; Monday is 1.",
    function(moment) return number_of(moment, "%u") end,
  }),
  with_date({ "datetime.isocalendar(moment)", "The year, week and weekday of ISO 8601.", isocalendar }),
  with_date({ "datetime.timetuple(moment)", "The nine fields of C's struct tm.", timetuple }),
  with_date({
    "datetime.toordinal(moment)", "The number of the day, counted from the start of year 1.",
    function(moment) return moment.microseconds // DAY + ORDINAL_OF_1970 end,
  }),
  { "date.isoformat(date)", "As YYYY-MM-DD.", day_text },
  { "datetime.isoformat(moment, sep='T', timespec='auto')", "As text in ISO 8601.", isoformat },
  { "date.replace(date, year?, month?, day?)", "With some fields changed.", function(date, year, month, day)
    return replace(date, year, month, day, 0, 0, 0, 0, nil)
  end },
  {
    "datetime.replace(moment, year?, month?, day?, hour?, minute?, second?, microsecond?, tzinfo?)",
    "With some fields changed.", replace,
  },
  {
    "datetime.date(moment)", "The date alone.",
    function(moment) return py.moment("date", moment.microseconds // DAY * DAY) end,
  },
  { "datetime.time(moment)", "The time of day, as text.", function(moment) return clock_text(moment, "auto") end },
  {
    "datetime.timestamp(moment)", "The seconds since 1970. Without a zone, the time counts as local.",
    function(moment) return epoch_seconds(moment) + moment.microseconds % SECOND / SECOND end,
  },
  {
    "datetime.fromtimestamp(moment, timestamp)", "The local time that many seconds after 1970.",
    function(_, seconds) return from_timestamp(seconds, native.local_offset) end,
  },
  {
    "datetime.utcfromtimestamp(moment, timestamp)", "The time in UTC that many seconds after 1970.",
    function(_, seconds) return from_timestamp(seconds, function() return 0 end) end,
  },
  { "datetime.now(moment)", "The local time now.", function() return native.now(false) end },
  { "datetime.utcnow(moment)", "The time in UTC now.", function() return native.now(true) end },
  { "datetime.astimezone(moment)", "The same instant in the controller's zone.", astimezone },
  {
    "datetime.utcoffset(moment)", "How far its zone is ahead of UTC, or None.",
    function(moment) return moment.offset and py.moment("timedelta", moment.offset * SECOND) end,
  },
  { "datetime.tzname(moment)", "The name of its zone, or None.", zone_name },
  { "datetime.tzinfo(moment)", "The name of its zone, or None.", zone_name, property = true },
  { "timedelta.total_seconds(span)", "Its length in seconds.", function(span) return span.microseconds / SECOND end },
  { "timedelta.days(span)", "Its whole days.", function(span) return span.microseconds // DAY end, property = true },
  {
    "timedelta.seconds(span)", "The whole seconds left after its days.",
    function(span) return span.microseconds % DAY // SECOND end, property = true,
  },
  {
    "timedelta.microseconds(span)", "The microseconds left after its seconds.",
    function(span) return span.microseconds % SECOND end, property = true,
  },
}

for i, name in ipairs(FIELDS) do
  local entry = {
    ("datetime.%s(moment)"):format(name), ("Its %s."):format(name),
    function(moment) return field_of(moment, name) end, property = true,
  }
  entries[#entries + 1] = i <= 3 and with_date(entry) or entry
end

return entries

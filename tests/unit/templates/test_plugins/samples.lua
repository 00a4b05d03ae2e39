return {
  shouting = function(text) return text:find("!$") end,
}

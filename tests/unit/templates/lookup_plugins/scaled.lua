return function(terms, options)
  for i, term in ipairs(terms) do
    terms[i] = term * (options.by or prov.vars.n)
  end
  return terms
end

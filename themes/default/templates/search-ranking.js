{# A theme whose search.html was made for format 1 loads this file in place of these. #}
{{ static([
  "facts.js", "search-positions.js", "search-filters.js", "search-all.js", "search-question.js", "search-spelling.js",
  "search-best.js", "search-matching.js", "search-snippets.js", "search-server.js", "search-finder.js",
]) }}

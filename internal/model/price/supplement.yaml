# What the catalogue lacks, at the makers' own list prices in US dollars per million tokens.
date: 2026-12-25

# A model here is used only while the catalogue does not list it.
models:
  claude-fable-5-2:  {input: 8, cache_write: 10, cache_write_1h: 16, cache_read: 0.2, output: 40, fees: {web_search: 10}}
  claude-opus-5-6:   {input: 4, cache_write: 5, cache_write_1h: 8, cache_read: 0.2, output: 20, fees: {web_search: 10}}
  claude-sonnet-5-6: {input: 2, cache_write: 2.5, cache_write_1h: 4, cache_read: 0.1, output: 10, fees: {web_search: 10}}

# The factor by which Anthropic's fast mode multiplies every rate.
fast:
  claude-opus-5-5: 2
  claude-opus-5: 2
  claude-opus-4-8: 2

# Claude Code's short names. They serve for estimates, since a reply is priced under the name that it comes with.
aliases:
  fable: claude-fable-5-2
  opus: claude-opus-5-6
  sonnet: claude-sonnet-5-6
  haiku: claude-haiku-5-5

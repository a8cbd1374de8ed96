-- Makes pandoc's man output read well in a terminal of 80 columns.

local text_width = 70 -- the characters that pandoc takes a whole table's width to be
local column_gap = 3

-- Characters that roff would swap for typographic ones, which cannot be pasted or searched for.
local literal = {
  ["\\"] = "\\e", ["-"] = "\\-", ["'"] = "\\(aq", ["`"] = "\\(ga", ["^"] = "\\(ha", ["~"] = "\\(ti",
}

local function roff(text)
  return (text:gsub("[\\%-'`^~]", literal))
end

local function bold_code(code)
  return pandoc.RawInline("man", "\\fB" .. roff(code.text) .. "\\fP")
end

-- Keeps a page's name in one piece.
local function bold_word(strong)
  local word = strong.content[1]
  if #strong.content == 1 and word.t == "Str" then return bold_code(word) end
end

-- .EE switches hyphenation back on, which would break names apart.
local function indented_code(block)
  local lines = roff(block.text):gsub("\n", "\n\\&")
  local caption = block.classes:includes("output") and ".PP\nIt prints:\n" or ""
  return pandoc.RawBlock("man", caption .. ".PP\n.in +2n\n.EX\n\\&" .. lines .. "\n.EE\n.in\n.nh")
end

local function measure_columns(grid)
  local columns = {}
  for _, row in ipairs({ grid.headers, table.unpack(grid.rows) }) do
    for index, cell in ipairs(row) do
      local text = pandoc.utils.stringify(cell)
      local column = columns[index] or { width = 1, longest_word = 1, characters = 1 }
      column.width = math.max(column.width, #text)
      column.characters = column.characters + #text
      for word in text:gmatch("%S+") do column.longest_word = math.max(column.longest_word, #word) end
      columns[index] = column
    end
  end
  return columns
end

-- How well a column can spare a character. One with much text should stay wider than one with little.
local function slack(column)
  return column.width > column.longest_word and column.width / math.sqrt(column.characters) or 0
end

-- Gives each column the width of its longest cell, then narrows them until the table fits.
local function fitted_table(element)
  local grid = pandoc.utils.to_simple_table(element)
  local columns = measure_columns(grid)
  local excess = column_gap * (#columns - 1) - text_width
  for _, column in ipairs(columns) do excess = excess + column.width end
  for _ = 1, excess do
    local loosest = columns[1]
    for _, column in ipairs(columns) do
      if slack(column) > slack(loosest) then loosest = column end
    end
    if slack(loosest) > 0 then loosest.width = loosest.width - 1 end
  end
  local widths = {}
  for index, column in ipairs(columns) do widths[index] = column.width / text_width end
  grid.widths = widths
  return pandoc.utils.from_simple_table(grid)
end

-- Tables are measured first, while their code is still text.
return { { Table = fitted_table }, { Code = bold_code, Strong = bold_word, CodeBlock = indented_code } }

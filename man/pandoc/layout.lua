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

local function indented_code(block)
  local lines = roff(block.text):gsub("\n", "\n\\&")
  local caption = block.classes:includes("output") and ".PP\nIt prints:\n" or ""
  return pandoc.RawBlock("man", caption .. ".PP\n.in +2n\n.EX\n\\&" .. lines .. "\n.EE\n.in")
end

local function longest_cells(grid)
  local widths = {}
  for _, row in ipairs({ grid.headers, table.unpack(grid.rows) }) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 1, #pandoc.utils.stringify(cell))
    end
  end
  return widths
end

-- Gives each column the width of its longest cell, then narrows the widest until the table fits.
local function fitted_table(element)
  local grid = pandoc.utils.to_simple_table(element)
  local widths = longest_cells(grid)
  local excess = column_gap * (#widths - 1) - text_width
  for _, width in ipairs(widths) do excess = excess + width end
  for _ = 1, excess do
    local widest = 1
    for column, width in ipairs(widths) do
      if width > widths[widest] then widest = column end
    end
    widths[widest] = widths[widest] - 1
  end
  for column, width in ipairs(widths) do widths[column] = width / text_width end
  grid.widths = widths
  return pandoc.utils.from_simple_table(grid)
end

-- Tables are measured first, while their code is still text.
return { { Table = fitted_table }, { Code = bold_code, CodeBlock = indented_code } }

--- :NirSlice: the lines that feed one line.
local highlight = require('nir.highlight')
local server = require('nir.server')
local view = require('nir.view')

local M = {}

vim.api.nvim_set_hl(0, 'NirSlice', { link = 'DiffChange', default = true })

---@param at nir.At
function M.show(at)
  ---@param slice { version: integer?, line: integer, lines: integer[], instructions: integer }
  server.execute('nir.slice', at, nil, function(slice)
    if highlight.set('slice', at.uri, slice.version, slice.lines, { line_hl_group = 'NirSlice' }) then
      local plural = slice.instructions == 1 and '' or 's'
      view.tell(('Slice of line %d: %d instruction%s. :NirSlice! clears it'):format(slice.line + 1, slice.instructions, plural))
    end
  end)
end

---@param clears boolean
function M.run(_, clears)
  highlight.run('NirSlice', 'slice', clears, M.show)
end

return M

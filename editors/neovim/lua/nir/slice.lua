--- :NirSlice: the lines that feed one line.
local highlight = require('nir.highlight')
local server = require('nir.server')
local source = require('nir.source')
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
  local at = source.at_cursor()
  if clears then
    highlight.clear('slice', source.buffer(at.uri) or 0)
  elseif at.line then
    M.show(at)
  else
    view.tell('Use :NirSlice on a line of the file itself', vim.log.levels.ERROR)
  end
end

return M

--- :NirLive: the values that are live after one line.
local highlight = require('nir.highlight')
local server = require('nir.server')
local view = require('nir.view')

local M = {}

vim.api.nvim_set_hl(0, 'NirLive', { link = 'CursorLine', default = true })

---@alias nir.LiveValue { class: string, words: integer, def: { line: integer }, liveUntil: { line: integer } }

---@param at nir.At
function M.show(at)
  ---@param live { version: integer?, line: integer, summary: string, values: nir.LiveValue[], notes: string[] }
  server.execute('nir.liveValues', at, nil, function(live)
    local lines = vim.tbl_map(function(value)
      return value.def.line
    end, live.values)
    local function look(place)
      local value = live.values[place]
      local remark = (' %d %s, until line %d'):format(value.words, value.class, value.liveUntil.line + 1)
      return { line_hl_group = 'NirLive', virt_text = { { remark, 'Special' } }, hl_mode = 'combine' }
    end
    if highlight.set('live', at.uri, live.version, lines, look) then
      local summary = ('After line %d: %s. :NirLive! clears it'):format(live.line + 1, live.summary)
      view.tell(table.concat({ summary, unpack(live.notes) }, '\n'))
    end
  end)
end

---@param clears boolean
function M.run(_, clears)
  highlight.run('NirLive', 'live', clears, M.show)
end

return M

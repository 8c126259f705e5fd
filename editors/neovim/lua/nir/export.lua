--- :NirExport: a shader as a unit test for Mesa, in a new buffer that is the user's to edit and write.
local server = require('nir.server')
local source = require('nir.source')

local M = {}

---@param at nir.At
function M.show(at)
  ---@param test { text: string }
  server.execute('nir.export', at, nil, function(test)
    local buffer = vim.api.nvim_create_buf(true, false)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(test.text, '\n', { trimempty = true }))
    vim.bo[buffer].filetype = 'cpp'
    vim.cmd.sbuffer({ buffer, mods = { vertical = true, split = 'belowright', silent = true } })
  end)
end

function M.run()
  M.show(source.at_cursor())
end

return M

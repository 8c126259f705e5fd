--- Bringing back the views of a session. `:mksession` keeps only their windows and their names.
local view = require('nir.view')

local M = {}

---@param buffer integer
function M.restore(buffer)
  local window = vim.fn.win_findbuf(buffer)[1]
  if not window then
    return
  end
  local uri, kind = view.identify(buffer)
  local shader = tonumber(kind:match('^graph%-(%d+)$'))
  if not shader and kind ~= 'passes' and not require('nir.preview').find_target(kind) then
    -- A diff is of contents that may be gone.
    return vim.api.nvim_buf_delete(buffer, { force = true })
  end
  vim.api.nvim_win_call(window, function()
    if shader then
      require('nir.graph').show({ uri = uri, shader = shader })
    elseif kind == 'passes' then
      require('nir.list').show(uri)
    else
      require('nir.preview').open({ uri = uri }, kind)
    end
  end)
end

return M

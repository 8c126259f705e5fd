--- Telling that a buffer holds NIR, whatever its name.
local M = {}

local HEADER = 'shader: MESA_SHADER_'
local FIRST_LINES = 10000

--- What only NIR has, in either syntax: a definition with its size, a label, a declaration, or a load or store.
local CODE = [[\C\v]] .. table.concat({
  HEADER,
  [[<%(1|8|16|32|64)%(x\d+)? +\%[[:alnum:]_.]+ \= [@a-z]{1}]],
  [[<vec\d+ +\d+ +%(%(con|div) )?ssa_\d+ \= ]],
  [[<block %(b|block_)\d+:]],
  [[<decl_%(var|function) ]],
  [[\@%(load|store)_\w+ \(\%]],
}, '|')

--- The type of a file that may be a dump, which starts with a header, or a log, which has other output first.
---@param buffer integer?
---@return string?
function M.filetype(buffer)
  for _, line in ipairs(buffer and vim.api.nvim_buf_get_lines(buffer, 0, FIRST_LINES, false) or {}) do
    if line:find(HEADER, 1, true) then
      return 'nir'
    end
  end
end

--- Gives the current buffer, which has no name and no type, ours if there is NIR anywhere in it.
---@param event string
function M.pasted(event)
  -- A long text is searched when the user leaves Insert mode, and not at each key.
  local is_costly = event == 'TextChangedI' and vim.fn.line('$') > 1000
  if not is_costly and vim.fn.search(CODE, 'cnw') > 0 then
    vim.bo.filetype = 'nir'
  end
end

--- Names a buffer that has no name. All of those have the same URI, so the server could not tell them apart.
---@param buffer integer
function M.ensure_name(buffer)
  if vim.api.nvim_buf_get_name(buffer) ~= '' or vim.bo[buffer].buftype ~= '' then
    return
  end
  local name = ('untitled:///Untitled-%d'):format(buffer)
  vim.api.nvim_buf_set_name(buffer, name)
  -- As with no name, the first file that it is written to becomes its own.
  vim.api.nvim_create_autocmd('BufWritePost', {
    buffer = buffer,
    once = true,
    -- Later, since Neovim restores 'modified' after this event.
    callback = vim.schedule_wrap(function(event)
      if vim.api.nvim_get_current_buf() == buffer and vim.api.nvim_buf_get_name(buffer) == name then
        vim.cmd(('silent keepalt saveas! %s'):format(vim.fn.fnameescape(event.match)))
      end
    end),
  })
end

return M

--- Drives the plugin in a real Neovim, as a user would: `nvim --clean -l editors/neovim/tests/run.lua [LOG]`
--- from the repository's root, after `cargo build --release`. LOG is an every-pass log.

-- A second Neovim with a screen, so that keys, cursor events and floating windows all happen.
local editor = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n', '--cmd', 'set runtimepath+=.' }, { rpc = true })

---@param code string
local function lua(code, ...)
  return vim.rpcrequest(editor, 'nvim_exec_lua', code, { ... })
end

---@param keys string
local function press(keys)
  vim.rpcrequest(editor, 'nvim_input', keys)
end

--- Waits until an expression, as text, holds `expected`; with `absent`, until it doesn't.
---@param expression string
---@param expected string
---@param absent boolean?
local function expect(expression, expected, absent)
  local seen
  local function holds()
    if vim.rpcrequest(editor, 'nvim_get_mode').blocking then
      press('<CR>')
      return false
    end
    seen = lua('local value = ' .. expression .. '; return type(value) == "string" and value or vim.inspect(value)')
    return (seen:find(expected, 1, true) == nil) == (absent == true)
  end
  assert(vim.wait(60000, holds, 30), ('%s\nshould%s hold %q, but is:\n%s'):format(expression, absent and ' not' or '', expected, seen))
end

lua([[
  function Text(buffer) return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n') end
  function View(name)
    local buffer = vim.fn.bufnr('^nir://*/' .. name .. '$')
    return buffer > 0 and Text(buffer) or ''
  end
  function Floating()
    local window = vim.b.lsp_floating_preview
    return window and vim.api.nvim_win_is_valid(window) and Text(vim.api.nvim_win_get_buf(window)) or ''
  end
  function Linked(buffer)
    local marks = vim.api.nvim_buf_get_extmarks(buffer, vim.api.nvim_create_namespace('nir.links.gfx1030'), 0, -1, {})
    return vim.tbl_map(function(mark) return vim.fn.getbufoneline(buffer, mark[2] + 1) end, marks)
  end
  function Errors() return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }) end
  Told = {}
  vim.notify = function(message) table.insert(Told, message) end
  -- Picks the first choice that starts with `Wanted`.
  vim.ui.select = function(items, options, choose)
    choose(vim.iter(items):find(function(item) return vim.startswith(options.format_item(item), Wanted) end))
  end
]])

---@param path string
local function open(path)
  press('<Esc>:silent! tabonly | silent! only | silent! %bwipeout! | edit ' .. vim.fn.fnameescape(path) .. '<CR>')
  expect('#vim.lsp.get_clients({ name = "nir", bufnr = 0 }) .. vim.fn.bufname()', '1' .. path)
end

local passed = 0
---@param name string
---@param steps fun()
local function test(name, steps)
  steps()
  passed = passed + 1
  io.stdout:write('ok ', name, '\n')
end

test('a dump is highlighted, and checked as it is typed', function()
  open('examples/sum.nir')
  expect('vim.treesitter.highlighter.active[vim.api.nvim_get_current_buf()] ~= nil', 'true')
  press('/imul<CR>')
  expect('vim.treesitter.get_captures_at_cursor()', 'function.call')
  press('f%a99<Esc>')
  expect('Errors()', 'is not defined in this function')
  press('u')
  expect('#Errors()', '0')
end)

test('hover explains a use and a def', function()
  press('gg/imul<CR>f%K')
  expect('Floating()', '@load_ssbo')
  expect('Floating()', 'loop depth 1')
  press('0f%K')
  expect('Floating()', '1 use')
end)

test('a pass applies as a code action', function()
  expect('Text(0)', '= mov')
  lua('Wanted = "copy_prop"')
  press('0gra')
  expect('Text(0)', '= mov', true)
  expect('#Errors()', '0')
end)

test(':NirPass completes, shows a diff and applies it', function()
  open('examples/sum.nir')
  expect('vim.fn.getcompletion("NirPass opt_c", "cmdline")', 'opt_cse')
  press(':NirPass copy_prop<CR>')
  expect('View("before")', '= mov')
  expect('vim.wo.diff and View("after"):find("= mov") == nil', 'true')
  press('<CR>')
  expect('vim.fn.bufname() .. tostring(Text(0):find("= mov"))', 'sum.nirnil')
end)

test('both previews follow an edit, and link the cursor both ways', function()
  open('examples/sum.nir')
  press(':NirPreview agx<CR>:NirPreview amd<CR>')
  expect('View("gfx1030")', 'buffer_store_dword')
  expect('View("g13")', 'store')
  expect('View("gfx1030") .. View("g13")', 'xor', true)
  press('/imul<CR>')
  expect('Linked(vim.fn.bufnr("gfx1030"))', 'mul')
  press('/= \\zsiadd<CR>cwixor<Esc>')
  expect('View("gfx1030")', 'xor')
  expect('View("g13")', 'xor')
  press('<C-w>l/buffer_store<CR>')
  expect('Linked(vim.fn.bufnr("sum.nir"))', '@store_ssbo')
end)

test(':NirGraph goes to a block', function()
  open('examples/sum.nir')
  press(':NirGraph<CR>')
  expect('View("graph")', 'back b1')
  press('/^ *b1<CR><CR>')
  expect('vim.fn.getline(".")', 'block b1:')
end)

test(':NirLog finds the pass that removed most, shows what it did, and searches', function()
  open(arg[1] or 'examples/passes.log')
  press(':NirLog<CR>')
  expect('View("passes")', 'copy_prop')
  press('s')
  expect('tonumber(vim.fn.getline("."):match("%S+")) or 0', '-')
  press('<CR>')
  expect('vim.wo.diff and #View("before") > #View("after")', 'true')
  press('qq:NirLog invalid<CR>')
  expect('Told', 'No error in')
  press('G:NirPreview amd<CR>')
  expect('View("gfx1030")', 's_endpgm')
end)

test(':checkhealth and :help', function()
  press(':checkhealth nir<CR>')
  expect('Text(0)', 'parser and its queries load')
  expect('Text(0)', 'ERROR', true)
  press(':help :NirPreview<CR>')
  expect('vim.fn.getline(".")', ':NirPreview [amd|agx]')
end)

vim.fn.jobstop(editor)
io.stdout:write(('%d passed, 0 failed\n'):format(passed))

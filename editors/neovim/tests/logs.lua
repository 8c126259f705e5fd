--- The views of a log are about that log, as it is now.
local editor = ...
local expect, open, press, test, write = editor.expect, editor.open, editor.press, editor.test, editor.write

--- What `NIR_DEBUG=print` writes after a pass.
local function copy(pass, steps, opcode)
  return ('%s\n%s\n'):format(pass, editor.shader(steps, opcode or 'iadd'))
end

local FIRST_RUN = copy('nir_start', 60) .. copy('nir_shrink', 50) .. copy('nir_grow', 80)
local SECOND_RUN = copy('nir_start', 60) .. copy('nir_other', 40) .. copy('nir_last', 45)

--- The passes of a list, from the top.
local PASSES = 'vim.iter(View("passes"):gmatch("%d  (nir_%S+)")):join(" ")'

test('a search is about the log that it was asked in, and names it', function()
  open('examples/passes.log')
  press(':NirLog invalid<CR>')
  expect('Told', 'passes.log: No error in 5 shaders')
  open(write('failure.log', copy('nir_start', 60) .. copy('nir_breaks', 60):gsub('iadd %%60', 'iadd %%600')))
  press(':NirLog invalid<CR>')
  expect('Told', 'failure.log: First invalid after nir_breaks')
  expect('vim.fn.getline(".")', 'iadd %600')
end)

for _, state in ipairs({ 'open', 'closed', 'reopened' }) do
  test('the list follows a log that is overwritten while ' .. state .. ', and a diff is marked old', function()
    local path = write('run.log', FIRST_RUN)
    open(path)
    press(':NirLog<CR>')
    expect(PASSES, 'nir_start nir_shrink nir_grow')
    if state ~= 'open' then
      press('<C-w>l:enew | bwipeout #<CR>')
      expect('vim.fn.bufexists(' .. vim.inspect(path) .. ')', '0')
      if state == 'reopened' then
        editor.edit(path)
      end
      press('<C-w>h')
    end
    press('/shrink<CR><CR>')
    expect('Heading("after")', ' After nir_shrink (shader 2) of run.log')
    write('run.log', SECOND_RUN)
    expect('Heading("after")', '[old] After nir_shrink')
    expect('Heading("before")', '[old]')
    press('q')
    expect(PASSES, 'nir_start nir_other nir_last')
    press('<CR>')
    expect('Heading("after")', '# After nir_other (shader 2) of run.log')
    press('qo')
    expect('vim.fn.getline(vim.fn.line(".") - 1)', 'nir_other')
  end)
end

test('a row that is chosen just after the log changed opens no other pass', function()
  local path = write('run.log', FIRST_RUN)
  open(path)
  press(':NirLog<CR>')
  expect(PASSES, 'nir_shrink')
  editor.lua([[
    local path, text = ...
    vim.fn.search('shrink')
    vim.fn.writefile(vim.split(text, '\n'), path)
    vim.cmd.normal(vim.keycode('<CR>'))
  ]], path, SECOND_RUN)
  expect('Told', 'run.log has changed')
  expect('#ViewBuffers("after")', '0')
end)

test('appending to a listed log adds its passes, says which is cut off, and leaves a diff current', function()
  open(write('run.log', FIRST_RUN))
  press(':NirLog<CR>')
  expect(PASSES, 'nir_grow')
  press('/shrink<CR><CR>')
  expect('Heading("after")', 'nir_shrink')
  local last = copy('nir_last', 78)
  write('run.log', last:sub(1, 300), 'a')
  expect('View("passes")', '\n      cut off  nir_last')
  expect('Heading("after")', '[old]', true)
  press('qs')
  expect('Heading("passes")', 'run.log, largest change first')
  expect(PASSES, 'nir_grow nir_shrink nir_start')
  expect('vim.fn.getline(".")', '+30')
  write('run.log', last:sub(301), 'a')
  expect(PASSES, 'nir_grow nir_shrink nir_last nir_start')
  expect('View("passes")', '-2      81  nir_last')
end)

test('a slow log does not take over from a small one', function()
  local small = write('small.log', SECOND_RUN)
  open(write('slow.log', FIRST_RUN:rep(300)))
  press(':NirLog<CR><C-w>l:silent edit ' .. small .. '<CR>:NirLog<CR>')
  expect('View("slow.log/passes")', 'nir_grow')
  expect('View("small.log/passes")', 'nir_other')
  expect('vim.wo.winbar', 'small.log, in order')
end)

test('a log that is emptied or deleted says so', function()
  local path = write('run.log', FIRST_RUN)
  open(path)
  press(':NirLog<CR>')
  expect(PASSES, 'nir_grow')
  write('run.log', '')
  expect('View("passes")', 'run.log is empty')
  write('run.log', SECOND_RUN)
  expect(PASSES, 'nir_other')
  os.remove(path)
  expect('Heading("passes")', '[file deleted] run.log')
  press('<C-w>l:enew | bwipeout! #<CR>')
  expect('View("passes")', 'run.log does not exist any more')
  write('run.log', FIRST_RUN)
  expect(PASSES, 'nir_grow')
end)

test('a search lists and marks what it skipped, with no prompt, until the log changes', function()
  local log = table.concat(vim.fn.readfile('examples/passes.log'), '\n'):gsub('(nir_copy_prop.-= )imul', '%1mov', 1)
  open(write('a-log-with-a-name-that-is-much-too-long-for-the-command-line-to-hold-with-an-outcome.log', log))
  press(':NirLog behaviour<CR>')
  expect('View("passes")', 'Skipped nir_opt_cse (shader 3): shader 2 has errors')
  expect('View("passes")', 'nir_opt_cse  (skipped)')
  expect('View("passes")', 'nir_my_new_pass  (found)')
  expect('vim.fn.getline(".")', '%7 = uge')
  expect('Told', '0x', true)
  press('kdd')
  expect('View("passes")', 'kipped', true)
end)

test('only passes have names', function()
  open(write('run.log', copy('nir_start', 3) .. copy('nir_nested (finished)', 4) .. copy('```', 5) .. copy('radv: compiling a pipeline, please wait', 6)))
  press(':NirLog<CR>')
  expect('View("passes") .. "\\n"', 'nir_nested\n')
  expect('View("passes")', '```', true)
  expect('View("passes")', 'please', true)
end)

--- Keeps a view's answer current: when its source is edited, closed, opened, written or deleted, it asks again.
local folders = require('nir.folders')
local server = require('nir.server')
local source = require('nir.source')

local TYPING_PAUSE_MS = 80
--- Polling also sees a file that is replaced, made anew, or written by another machine.
local POLL_MS = 250
--- A run writes many files, and each answer reads them all.
local FOLDER_PAUSE_MS = 500
--- A larger file waits longer, so that reloading a log that keeps growing leaves the editor usable.
local RELOADED_BYTES_PER_MS = 50 * 1024

---@class nir.Watcher
---@field question fun(): string, nir.At, table? The command, its shader and its other arguments
---@field on_answer fun(result: table?, failure: string?)
---@field on_outdated fun()?
---@field on_close fun()?
---@field reads_from_disk string[]? The URIs of the files or folders that it is about, if edits don't count until saved

---@class nir.Watch
---@field uri string
---@field buffer integer? The source's, while it is open
---@field is_current boolean Whether the latest answer is about the text as it is now
---@field group integer For autocommands that end with the view
---@field private watcher nir.Watcher
---@field private timer uv.uv_timer_t
---@field private poll uv.uv_timer_t
---@field private unwatch_folders fun()?
---@field private cancel fun()? Drops the request that is under way
---@field private had_file boolean
---@field private stamp string Of the files that the latest question was about
local Watch = {}
Watch.__index = Watch

local started = 0

--- A text that differs once a file is written, replaced or deleted, and the size of those that exist.
---@private
---@return string, integer?
function Watch:look_at_disk()
  local stamp, size = '', nil
  for _, uri in ipairs(self.watcher.reads_from_disk or { self.uri }) do
    local status = vim.uv.fs_stat(source.path(uri) or '')
    stamp = stamp .. (status and ('%s %s %s %s,'):format(status.ino, status.size, status.ctime.sec, status.ctime.nsec) or 'none,')
    size = status and (size or 0) + status.size or size
  end
  return stamp, size
end

--- Watches `uri` for as long as the buffer `view` lives, or until it is closed.
---@param view integer
---@param uri string
---@param watcher nir.Watcher
---@return nir.Watch
function Watch.new(view, uri, watcher)
  local path = source.path(uri)
  started = started + 1
  local self = setmetatable({
    uri = uri,
    is_current = false,
    group = vim.api.nvim_create_augroup('nir.watch.' .. started, {}),
    watcher = watcher,
    timer = assert(vim.uv.new_timer()),
    poll = assert(vim.uv.new_timer()),
    had_file = path ~= nil and vim.uv.fs_stat(path) ~= nil,
  }, Watch)
  self.stamp = self:look_at_disk()

  if path then
    -- libuv's own poll takes its first look later, on another thread, and so misses a write that comes at once.
    self.poll:start(POLL_MS, POLL_MS, vim.schedule_wrap(function()
      local stamp, size = self:look_at_disk()
      if stamp ~= self.stamp then
        self.had_file = self.had_file or size ~= nil
        self:outdate(math.floor((size or 0) / RELOADED_BYTES_PER_MS))
      end
    end))
  end
  if not watcher.reads_from_disk then
    self:attach()
    vim.api.nvim_create_autocmd({ 'LspAttach', 'BufFilePost' }, {
      group = self.group,
      callback = function(event)
        if event.buf == self.buffer or vim.uri_from_bufnr(event.buf) == uri then
          self:attach()
          self:outdate()
        end
      end,
    })
  end
  vim.api.nvim_create_autocmd('BufUnload', {
    group = self.group,
    buffer = view,
    callback = function()
      self:close()
    end,
  })
  return self
end

function Watch:close()
  self:drop_request()
  self:watch_folders({})
  self.timer:close()
  self.poll:close()
  vim.api.nvim_del_augroup_by_id(self.group)
  if self.watcher.on_close then
    self.watcher.on_close()
  end
end

--- In place of those that it watched before.
---@private
---@param uris string[]
function Watch:watch_folders(uris)
  if self.unwatch_folders then
    self.unwatch_folders()
  end
  self.unwatch_folders = folders.watch(vim.tbl_map(source.path, uris), vim.schedule_wrap(function()
    self:outdate(FOLDER_PAUSE_MS)
  end))
end

--- Follows the buffer that has the source now. Unlike TextChanged, this also sees an edit from another window.
---@private
function Watch:attach()
  local buffer, earlier = source.buffer(self.uri), self.buffer
  self.buffer = buffer
  if not buffer or buffer == earlier then
    return
  end
  local function on_change()
    self:outdate()
    return self.timer:is_closing() or self.buffer ~= buffer
  end
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = on_change,
    on_reload = on_change,
    on_detach = function()
      self.buffer = self.buffer ~= buffer and self.buffer or nil
      self:outdate()
    end,
  })
end

---@private
function Watch:drop_request()
  if self.cancel then
    self.cancel()
    self.cancel = nil
  end
end

--- Asks again soon.
---@param longer_ms integer?
function Watch:outdate(longer_ms)
  if self.timer:is_closing() then
    return
  end
  self.is_current = false
  self:drop_request()
  if self.timer:is_active() then
    return
  end
  self.timer:start(TYPING_PAUSE_MS + (longer_ms or 0), 0, vim.schedule_wrap(function()
    self:ask()
  end))
  -- No window may be changed during an edit.
  vim.schedule(function()
    if self.watcher.on_outdated and not self.is_current and not self.timer:is_closing() then
      self.watcher.on_outdated()
    end
  end)
end

--- Asks now. An answer to an earlier question is never shown.
function Watch:ask()
  if self.timer:is_closing() then
    return
  end
  self.stamp = self:look_at_disk()
  self:watch_folders(self.watcher.reads_from_disk or {})
  source.reload(self.uri)
  server.await_attachment(self.uri)
  self.timer:stop()
  self:drop_request()
  local command, at, more = self.watcher.question()
  self.cancel = server.request(command, at, more, function(result, failure)
    self.is_current = true
    self.watcher.on_answer(result, failure)
  end)
end

--- For a heading: that the answer is about a buffer whose file is gone, if it is.
---@return string
function Watch:note()
  local is_gone = self.buffer and self.had_file and not vim.uv.fs_stat(source.path(self.uri) or '')
  return is_gone and '[file deleted] ' or ''
end

return Watch

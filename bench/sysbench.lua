-- Orders for sysbench, each one call of the baseline's procedure.
sysbench.cmdline.options = {skus = {'How many SKUs to choose from, or 0 for the hot one', 0}}

local random, format = sysbench.rand.uniform, string.format
local connection, call, id, customer, sku

-- As in load.lua.
local function random_name() return format('%012d', random(1, 1e9)) end

function thread_init()
  connection = sysbench.sql.driver():connect()
  call = connection:prepare('CALL place_order(?, ?, ?)')
  local function text() return call:bind_create(sysbench.sql.type.VARCHAR, 64) end
  id, customer, sku = text(), text(), text()
  call:bind_param(id, customer, sku)
end

function event()
  id:set(random_name() .. random_name())
  customer:set(random_name())
  sku:set(sysbench.opt.skus == 0 and 'HOT' or 'SKU-' .. random(1, sysbench.opt.skus))
  call:execute()
end

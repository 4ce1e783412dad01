-- Requests for wrk. Arguments: key, kind of request, requests in a batch (0 for none), a number.
local random, format = math.random, string.format

-- As long, and as random, as the ids that redis-benchmark makes.
local function random_name() return format('%012d', random(1e9)) end

local function order(lines, more)
  return '/v1/orders', '{"id":"' .. random_name() .. random_name() .. '","customer":"' ..
      random_name() .. '",' .. (more or '') .. '"lines":[' .. lines .. ']}'
end

local function random_lines(count, skus)
  local lines = {}
  for index = 1, count do lines[index] = format('{"sku":"SKU-%d","quantity":1}', random(skus)) end
  return table.concat(lines, ',')
end

-- Scattered, but the same in each run, so that one run can act on the orders of another.
local sent = 0
local function next_id()
  sent = sent + 1
  return format('%012d', sent * 7368787 % 999999937)
end

local hot = '{"sku":"HOT","quantity":1}'
local kinds = {
  plain = function() return order(hot) end,
  limited = function() return order('{"sku":"HOT","quantity":1,"sale":"FLASH"}') end,
  one_line = function(skus) return order(random_lines(1, skus)) end,
  five_lines = function(skus) return order(random_lines(5, skus)) end,
  large = function(skus) return order(random_lines(1114, skus)) end,
  expiring = function(at)
    return order('{"sku":"EXPIRING","quantity":1}', format('"hold_seconds":%d,', at - os.time()))
  end,
  give_back = function(skus)
    return '/v1/returns', '{"id":"' .. random_name() .. random_name() .. '","lines":[' .. random_lines(1, skus) .. ']}'
  end,
  compensate = function(skus)
    return '/api/inventory/compensate', format('{"return_id":"%s%s","items":[{"sku_id":"SKU-%d","qty":1}]}',
                                               random_name(), random_name(), random(skus))
  end,
  numbered = function() return '/v1/orders', '{"id":"' .. next_id() .. '","lines":[' .. hot .. ']}' end,
  confirm = function() return '/v1/orders/' .. next_id() .. '/confirm', '{"payment":"card"}' end,
  ship = function() return '/v1/orders/' .. next_id() .. '/ship', '{"id":"parcel"}' end,
  availability = function() return '/v1/availability?sku=HOT' end,
  stock = function() return '/v1/stock/HOT' end,
}

function init(arguments)
  local seed = io.open('/dev/urandom', 'rb'):read(4)
  math.randomseed(seed:byte(1) + seed:byte(2) * 2 ^ 8 + seed:byte(3) * 2 ^ 16 + seed:byte(4) * 2 ^ 24)
  local headers = ' HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ' .. arguments[1] ..
      '\r\nContent-Type: application/json\r\nContent-Length: '
  local make, batch, number = kinds[arguments[2]], tonumber(arguments[3]), tonumber(arguments[4])

  local function message(path, body)
    if not body then return 'GET ' .. path .. headers .. '0\r\n\r\n' end
    return 'POST ' .. path .. headers .. #body .. '\r\n\r\n' .. body
  end

  function request()
    if batch == 0 then return message(make(number)) end
    local entries = {}
    for index = 1, batch do
      local path, body = make(number)
      entries[index] = '{"path":"' .. path .. '","body":' .. body .. '}'
    end
    return message('/v1/batch', '{"requests":[' .. table.concat(entries, ',') .. ']}')
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(format('{"replies":%d,"refused":%d,"lost":%d,"seconds":%f,"p50_ms":%f,"p99_ms":%f}',
               summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
               summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3))
end

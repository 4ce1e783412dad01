-- What Redis does for one order. KEYS: order, stock, deadlines, movements. ARGV: customer.
if redis.call('EXISTS', KEYS[1]) == 1 then return 0 end
local stock = tonumber(redis.call('GET', KEYS[2]))
if stock < 1 then return -1 end
redis.call('DECRBY', KEYS[2], 1)
local expires_at = redis.call('TIME')[1] + 900
redis.call('HSET', KEYS[1], 'customer', ARGV[1], 'sku', 'HOT', 'quantity', 1, 'state', 'reserved',
           'expires_at', expires_at)
redis.call('ZADD', KEYS[3], expires_at, KEYS[1])
redis.call('XADD', KEYS[4], '*', 'sku', 'HOT', 'order', KEYS[1], 'before', stock, 'after', stock - 1)
return 1

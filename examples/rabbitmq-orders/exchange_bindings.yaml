vhost: shop
source: orders
destination: orders.failed
routing_key: failure.*

- vhost: shop
  name: orders.new
  arguments: {x-dead-letter-exchange: orders.failed}
- vhost: shop
  name: orders.failed
  arguments: {x-queue-type: quorum}

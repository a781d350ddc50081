vhost: shop
name: bounded
pattern: ^orders
apply-to: queues
definition: {max-length: 10000}

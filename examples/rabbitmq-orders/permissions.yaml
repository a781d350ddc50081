vhost: shop
user: orders
configure: ""
write: ^orders
read: ^orders

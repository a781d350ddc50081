format: 2
name: orders
version: 1.0.0
platform: rabbitmq
description: The queues and the user of an order service
vars:
  password: {secret: true}

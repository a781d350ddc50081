name: orders
password: ${var.password}
tags: [monitoring]

name: shop
description: Orders and their failures

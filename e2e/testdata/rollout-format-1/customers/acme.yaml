url: http://acme.test
token: sample-token-0123456789
production: false
settle: 100ms

name: sizes
version: 2.0.0
platform: sample
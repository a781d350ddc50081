format: 2
name: stored
version: 1.0.0
platform: sample

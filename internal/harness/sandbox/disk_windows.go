package sandbox

import "io/fs"

// No trial runs on Windows. These only let the rest of toolfit be built for it.

const noFollow = 0

func isFull(string) bool { return false }

func sizeOnDisk(info fs.FileInfo) int64 { return info.Size() }

//go:build unix

package sandbox

import (
	"io/fs"
	"syscall"
)

const noFollow = syscall.O_NOFOLLOW

func isFull(dir string) bool {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return false
	}

	outOfSpace := disk.Bavail*uint64(disk.Bsize) < megabyte
	outOfFiles := disk.Files > 0 && disk.Ffree == 0
	return outOfSpace || outOfFiles
}

// sizeOnDisk counts blocks, since a sparse file takes less than its size.
func sizeOnDisk(info fs.FileInfo) int64 {
	const blockSize = 512
	return info.Sys().(*syscall.Stat_t).Blocks * blockSize
}

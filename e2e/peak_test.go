package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

// measure benchmarks a command, and reports the peak memory of its largest process.
func (u *user) measure(b *testing.B, line string) {
	for b.Loop() {
		b.ReportMetric(finishWithPeakMB(b, u.command(line)), "peak-MB")
	}
}

// finishWithPeakMB runs a command under GNU time, and returns the peak memory of its largest process.
// The command's own ProcessState would not do, since Linux counts the peak of the process that started it, which is this large one.
func finishWithPeakMB(t testing.TB, cmd *exec.Cmd) float64 {
	file := filepath.Join(t.TempDir(), "peak")
	cmd.Args = append([]string{"time", "--format=%M", "--output=" + file, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = Need(t, "time")

	finish(t, cmd)
	return megabytes(t, strings.TrimSpace(ReadFile(t, file)))
}

// peakMBSoFar returns the peak memory of a running process, without its children's.
func peakMBSoFar(t testing.TB, cmd *exec.Cmd) float64 {
	status := ReadFile(t, fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	return megabytes(t, regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status)[1])
}

func megabytes(t testing.TB, kilobytes string) float64 {
	number, err := strconv.ParseFloat(kilobytes, 64)
	Must(t, err)
	return number / 1e3
}

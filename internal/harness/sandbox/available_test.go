package sandbox

import (
	"testing"
	"testing/fstest"

	. "toolfit/internal/support/testkit"
)

func TestTheRemedyFitsTheMachine(t *testing.T) {
	const restriction = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
	Contains(t, remedy(fstest.MapFS{".dockerenv": {}}), "seccomp=unconfined")
	Contains(t, remedy(fstest.MapFS{restriction: {Data: []byte("1\n")}}), "AppArmor", "sysctl")
	Equal(t, "that of another machine", remedy(fstest.MapFS{restriction: {Data: []byte("0\n")}}), "")
}

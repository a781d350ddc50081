package main

import (
	"bytes"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestTheNamesOfThePackages(t *testing.T) {
	for target, want := range map[string]string{
		"darwin/arm64":  "toolfit-1.2.0-rc.1.tgz toolfit-darwin-arm64-1.2.0-rc.1.tgz toolfit-1.2.0rc1-py3-none-macosx_12_0_arm64.whl ",
		"windows/amd64": "toolfit-1.2.0-rc.1.tgz toolfit-win32-x64-1.2.0-rc.1.tgz toolfit-1.2.0rc1-py3-none-win_amd64.whl ",
	} {
		packages, err := (&release{version: "1.2.0-rc.1", system: systems[target]}).packages()
		Must(t, err)

		names := ""
		for _, p := range packages {
			names += p.path + " "
		}
		Equal(t, target, names, want)
	}

	_, err := readRelease("nightly", "linux/amd64", "")
	Fails(t, err, "write it like 1.2.0")
}

func TestAModulesNotices(t *testing.T) {
	var notices bytes.Buffer
	files := map[string]string{"LICENSE.md": "ours", "s2/NOTICE": "theirs", "license.go": "code", "testdata/LICENSE": "a fixture"}
	Must(t, addModule(&notices, "m v1", Folder(t, files)))
	Contains(t, notices.String(), "m v1, LICENSE.md", "ours", "theirs")
	Lacks(t, notices.String(), "code", "a fixture")

	Must(t, addModule(&notices, "bare v1", Folder(t, map[string]string{"a.go": ""})))
	Contains(t, notices.String(), "bare v1 has no licence")
}

// Package browser opens the user's.
package browser

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Open shows an address in the program that BROWSER names, or else in the system's. The caller prints the address, in case neither starts.
func Open(address string) {
	opener := "xdg-open"
	switch runtime.GOOS {
	case "darwin":
		opener = "open"
	case "windows":
		opener = "rundll32 url.dll,FileProtocolHandler"
	}

	words := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), opener))
	browser := exec.Command(words[0], append(words[1:], address)...)
	if browser.Start() == nil {
		go browser.Wait() //nolint:errcheck // the user has the address
	}
}

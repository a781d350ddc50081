// Package helper is the parts of a trial that are this executable, started again
// inside the sandbox with a first argument that no user types.
package helper

import (
	"context"
	"errors"
	"fmt"
	"os"

	"toolfit/internal/harness/agent/builtin"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/mcpcli"
	"toolfit/internal/harness/mcphost"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/jq"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/process"
)

// Main runs the part that the arguments name, and returns its exit code. It returns false if they name none.
func Main(args []string) (code int, ok bool) {
	var err error
	switch {
	case len(args) == 1 && args[0] == process.KeepCommand:
		return process.Keep(), true
	case len(args) == 3 && args[0] == gateway.GuardCommand:
		return gateway.GuardHook(args[1], args[2], os.Stdin, os.Stderr), true
	case len(args) >= 4 && args[0] == mcpcli.Command:
		return mcpcli.Main(args[1], args[2], args[3], args[4:], os.Stderr), true
	case len(args) == 1 && args[0] == builtin.Command:
		err = builtin.Main(context.Background(), os.Stdin, os.Stdout)
	case len(args) == 1 && args[0] == jq.Command:
		err = jq.Main(os.Stdin, os.Stdout)
	case len(args) == 2 && args[0] == mcphost.ConnectCommand:
		err = mcphost.Connect(args[1], os.Stdin, os.Stdout)
	default:
		return 0, false
	}

	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		if _, ours := errors.AsType[mcpclient.Shortfall](err); ours {
			return builtin.FellShort, true
		}
		return cli.Failed, true
	}
	return 0, true
}

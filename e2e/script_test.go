package e2e

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// TestScripts runs each file of testdata/scripts as a new user, with the built
// commands in $BIN. Beside testscript's own commands, a script has these:
//
//	exits CODE PROGRAM ARG...     runs a program that must end with this code
//	capped CODE PROGRAM ARG...    does the same within 1.5 GB of memory and two minutes
//	says stdout|stderr TEXT...    wants each text in the last output, however that is wrapped
//	json PATH VALUE               wants this JSON at a gjson path of the last stdout
//	needs slow|sandbox|PROGRAM... skips as a test in Go would
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			script := env.T().(testing.TB)
			env.Values[testOfScript{}] = script
			env.Vars = append(newUser(script).env, "WORK="+env.WorkDir, "BIN="+bin)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  scriptCommand(2, scriptExits),
			"capped": scriptCommand(2, scriptCapped),
			"says":   scriptCommand(2, scriptSays),
			"json":   scriptCommand(2, scriptJSON),
			"needs":  scriptCommand(1, scriptNeeds),
		},
	})
}

// testOfScript is the key under which a script keeps its testing.TB.
type testOfScript struct{}

func scriptCommand(fewestArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < fewestArgs {
			ts.Fatalf("this command takes no ! and at least %d arguments", fewestArgs)
		}
		run(ts, args)
	}
}

func scriptExits(ts *testscript.TestScript, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)

	code := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}

	if code != want {
		ts.Fatalf("exit %d, want %d", code, want)
	}
}

func scriptCapped(ts *testscript.TestScript, args []string) {
	scriptNeeds(ts, []string{"timeout"})
	capped := []string{args[0], "timeout", "120"}
	if !detectsRaces() { // the detector needs several times the memory
		capped = append(capped, "bash", "-c", memoryCap+`exec "$@"`, "bash")
	}
	scriptExits(ts, append(capped, args[1:]...))
}

func scriptSays(ts *testscript.TestScript, args []string) {
	said := strings.Join(strings.Fields(ts.ReadFile(args[0])), " ")
	for _, text := range args[1:] {
		if !strings.Contains(said, text) {
			ts.Fatalf("%q is not in %s", text, args[0])
		}
	}
}

func scriptJSON(ts *testscript.TestScript, args []string) {
	path, want := args[0], args[1]
	if got := gjson.Get(ts.ReadFile("stdout"), path).Raw; got != want {
		ts.Fatalf("%s is %s, want %s", path, got, want)
	}
}

func scriptNeeds(ts *testscript.TestScript, args []string) {
	t := ts.Value(testOfScript{}).(testing.TB)
	for _, need := range args {
		switch need {
		case "slow":
			Slow(t)
		case "sandbox":
			needSandbox(t)
		default:
			Need(t, need)
		}
	}
}

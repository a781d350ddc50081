package packages_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/support/packages"
	. "toolfit/internal/support/testkit"
)

func TestParseLaunch(t *testing.T) {
	for line, want := range map[string]string{
		"node server.js":                               "no launcher",
		"npx -y @scope/pkg@latest --port 1":            "[@scope/pkg@latest]  [--port 1]",
		"/usr/bin/npx pkg -y":                          "[pkg]  [-y]",
		"cmd /c npx --yes pkg":                         "[pkg]  []",
		"npx -y -p a --package=b@2 run x":              "[a b@2] run [x]",
		"npm exec --yes -- pkg x":                      "[pkg]  [x]",
		"npm exec pkg -- --x":                          "[pkg]  [--x]",
		"pnpm dlx pkg":                                 "[pkg]  []",
		"npx --registry http://r pkg":                  "[pkg]  [] [--registry=http://r]",
		"uvx a.b-c@latest --x":                         "[a.b-c] a.b-c [--x]",
		"uvx pkg[all]@1.2":                             "[pkg[all]==1.2] pkg []",
		"uvx pkg>=1":                                   "[pkg>=1] pkg []",
		"uvx --python=3.12 --with a>=1,<2,b[x,y] pkg":  "[pkg a>=1,<2 b[x,y]] pkg [] 3.12",
		"uvx --from git+https://h/r@v1 serve x":        "[git+https://h/r@v1] serve [x]",
		"uv run --with pkg --python 3.13 serve":        "[pkg] serve [] 3.13",
		"pipx run --spec pkg==1 serve":                 "[pkg==1] serve []",
		"uv --directory src/a run serve x":             "uv runs a project in src/a",
		"uv run --with mcp --project src/a serve.py x": "uv runs a project in src/a",
		"npx -y":          "npx is given no package",
		"npx -c anything": "the launcher's flag -c is not understood",
	} {
		argv := strings.Fields(line)
		l, err := packages.ParseLaunch(argv)
		switch {
		case err != nil:
			Fails(t, err, want)
		case l == nil:
			Equal(t, line, "no launcher", want)
		default:
			specs, program, python, flags := l.Parts()
			got := fmt.Sprintf("%v %s %v %s%v", specs, program, argv[l.Words:], python, flags)
			Equal(t, line, strings.TrimSpace(strings.TrimSuffix(got, "[]")), want)
		}
	}
}

func TestAnyCommandLineIsParsedOrRefused(t *testing.T) {
	words := strings.Fields("npx uvx uv run tool npm exec cmd /c -y -p --from --with --directory -- pkg a@1")
	Property(t, func(r *rapid.T) {
		argv := rapid.SliceOfN(rapid.SampledFrom(words), 1, 7).Draw(r, "argv")
		if l, _ := packages.ParseLaunch(argv); l != nil && l.Words > len(argv) {
			r.Fatalf("%q gives %+v", argv, l)
		}
	})
}

package packages

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

// A Launch is a command line that has a launcher, such as npx or uvx, fetch a program and run it.
type Launch struct {
	// Words is how many of the command line's words are the launcher's. The program's own arguments follow.
	Words int

	launcher launcher
	specs    []string // of the packages
	program  string   // "" for the package's default
	python   string
	flags    []string // for the installer
}

type launcher uint8

const (
	npx launcher = iota
	uvx
	uvRun
)

// launchers are known by their first words.
var launchers = map[string]launcher{
	"npx": npx, "npm exec": npx, "npm x": npx, "pnpx": npx, "pnpm dlx": npx, "yarn dlx": npx, "bunx": npx, "bun x": npx,
	"uvx": uvx, "uv tool run": uvx, "pipx run": uvx,
	"uv run": uvRun,
}

// A flagKind says what one of a launcher's own flags means to us.
type flagKind uint8

const (
	unknownFlag flagKind = iota
	ignoredFlag
	packageFlag   // names the package, and so the first word is a program
	withFlag      // names further packages
	pythonFlag    // names the Python
	forwardedFlag // has a value, and goes to the installer
	projectFlag   // names a project of the user's
)

var (
	npxFlags = flagKinds(map[flagKind]string{
		ignoredFlag:   "-y --yes -q --quiet -s --silent --no --no-install --prefer-offline --prefer-online --offline --ignore-scripts --bun",
		packageFlag:   "-p --package",
		forwardedFlag: "--registry --before",
	})
	uvFlags = flagKinds(map[flagKind]string{
		ignoredFlag: "-q --quiet --isolated --no-project --refresh -n --no-cache --no-progress --native-tls --offline -U --upgrade " +
			"--frozen --locked --no-sync --no-dev",
		packageFlag: "--from --spec",
		withFlag:    "-w --with",
		pythonFlag:  "-p --python",
		forwardedFlag: "--index --default-index -i --index-url --extra-index-url --index-strategy " +
			"--prerelease -f --find-links --exclude-newer",
		projectFlag: "--directory --project",
	})
)

func flagKinds(byKind map[flagKind]string) map[string]flagKind {
	kinds := map[string]flagKind{}
	for kind, flags := range byKind {
		for flag := range strings.FieldsSeq(flags) {
			kinds[flag] = kind
		}
	}
	return kinds
}

// A Project is the error for "uv run" in a project of the user's, which is no package for us to install.
type Project struct {
	Dir   string // as it is written, or "" for the current one
	Words int    // of the command line, before the program
}

func (p *Project) Error() string { return "uv runs a project in " + p.Dir }

// ParseLaunch returns nil for a command line that has no launcher.
func ParseLaunch(argv []string) (*Launch, error) {
	l, project := findLauncher(argv)
	if l == nil {
		return nil, nil
	}

	kinds := uvFlags
	if l.launcher == npx {
		kinds = npxFlags
	}
	var with []string
	for l.Words < len(argv) && strings.HasPrefix(argv[l.Words], "-") {
		flag, value, hasValue := strings.Cut(argv[l.Words], "=")
		l.Words++
		kind := kinds[flag]
		if kind > ignoredFlag && !hasValue && l.Words < len(argv) {
			value = argv[l.Words]
			l.Words++
		}

		switch {
		case flag == "--":
		case kind == unknownFlag:
			return nil, fmt.Errorf("the launcher's flag %s is not understood here; "+
				"leave it out, or install the server and name its program", flag)
		case kind == packageFlag:
			l.specs = append(l.specs, value)
		case kind == withFlag:
			with = append(with, splitRequirements(value)...)
		case kind == pythonFlag:
			l.python = value
		case kind == forwardedFlag:
			l.flags = append(l.flags, flag+"="+value)
		case kind == projectFlag:
			project = value
		}
	}

	if l.Words == len(argv) {
		return nil, fmt.Errorf("%s is given no package to run", filepath.Base(argv[0]))
	}
	if l.launcher == uvRun && (project != "" || with == nil) {
		return nil, &Project{Dir: project, Words: l.Words}
	}
	l.takeProgram(argv)
	l.specs = append(l.specs, with...)
	return l, nil
}

// findLauncher also returns the project that stands between "uv" and "run", if there is one.
func findLauncher(argv []string) (l *Launch, project string) {
	const maxWords = 3

	skipped := 0
	if len(argv) > 2 && argv[0] == "cmd" && argv[1] == "/c" { // as entries for Windows have it
		skipped = 2
	}
	words := slices.Clone(argv[skipped:])
	words[0] = strings.TrimSuffix(filepath.Base(words[0]), ".cmd")
	if len(words) > 3 && words[0] == "uv" && uvFlags[words[1]] == projectFlag {
		project = words[2]
		words = slices.Delete(words, 1, 3)
		skipped += 2
	}

	for n := 1; n <= min(len(words), maxWords); n++ {
		if kind, ok := launchers[strings.Join(words[:n], " ")]; ok {
			return &Launch{launcher: kind, Words: skipped + n}, project
		}
	}
	return nil, ""
}

// withComma finds the commas that part two requirements, and not those inside one, as in "a[x,y]>=1,<2".
var withComma = lazyregexp.New(`(?:\[[^\]]*\]|,\s*[<>=!~]|[^,])+`)

func splitRequirements(list string) []string { return withComma.FindAllString(list, -1) }

// takeProgram reads the first word after the flags, which names the package too unless a flag has.
func (l *Launch) takeProgram(argv []string) {
	word := argv[l.Words]
	l.Words++
	if l.Words < len(argv) && argv[l.Words] == "--" && filepath.Base(argv[0]) == "npm" {
		l.Words++
	}

	switch {
	case l.specs != nil || l.launcher == uvRun:
		l.program = word
	case l.launcher == npx:
		l.specs = []string{word}
	default:
		l.specs = []string{word}
		l.program = filepath.Base(word)
		if name := requirementName.FindStringSubmatch(word); name != nil {
			l.program = name[1]
		}
	}

	if l.launcher != npx {
		for i, spec := range l.specs {
			l.specs[i] = atVersion.ReplaceAllString(strings.TrimSuffix(spec, "@latest"), "$1==$2")
		}
	}
}

// atVersion is uvx's own way to pin.
var atVersion = lazyregexp.New(`^([\w.\[\],-]+)@(\d[\w.!+-]*)$`)

// Pin gives the packages that are named without a version the one that is listed for them, if any.
func (l *Launch) Pin(versions map[string]string) {
	between := "=="
	if l.launcher == npx {
		between = "@"
	}
	for i, spec := range l.specs {
		name := strings.TrimSuffix(spec, "@latest")
		if version := versions[name]; version != "" {
			l.specs[i] = name + between + version
		}
	}
}

// Installed is the program of a Launch, ready to run with no network.
type Installed struct {
	Program     string
	Dir         string            // holds all that was installed; "" if the program was there already
	Interpreter string            // of a Python program
	Bins        map[string]string // the packages' programs, by name
	Versions    map[string]string // of the packages that were named
	Unbuilt     []Unbuilt
}

// Install resolves the packages to one version each, and installs them on first use. Paths start from dir.
func (l *Launch) Install(ctx context.Context, dir string, o Options) (*Installed, error) {
	if l.launcher == npx {
		return l.installNode(ctx, dir, o)
	}
	return l.installPython(ctx, dir, o)
}

func (i *Installed) add(name, version string, bins map[string]string) {
	i.Versions[name] = version
	maps.Copy(i.Bins, bins)
}

// choose finds the program among the packages' own, and else in a folder that has those of their dependencies too.
func (i *Installed) choose(program, binDir string) error {
	for name, path := range i.Bins {
		if name == program || i.Program == "" && plainName(name) == plainName(program) {
			i.Program = path
		}
	}
	if path := filepath.Join(binDir, program); i.Program == "" && binDir != "" && exists(path) {
		i.Program = path
	}

	if i.Program == "" {
		return fmt.Errorf("the package has no program %s; it has [%s]", program, strings.Join(slices.Sorted(maps.Keys(i.Bins)), " "))
	}
	return nil
}

// Suspects returns those of the unbuilt packages that may be why a program has failed with this output.
// It prefers those that the output names, and then the native ones.
func Suspects(unbuilt []Unbuilt, output string) []string {
	var named, native, all []string
	for _, u := range unbuilt {
		all = append(all, u.Name)
		if strings.Contains(output, "node_modules/"+u.Name+"/") {
			named = append(named, u.Name)
		}
		if u.Native {
			native = append(native, u.Name)
		}
	}

	switch {
	case named != nil:
		return named
	case native != nil:
		return native
	case cannotLoad.MatchString(output):
		return all
	}
	return nil
}

var cannotLoad = lazyregexp.New(`(?i)cannot find module|ENOENT|not installed|postinstall|install script`)

package packages

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/lazyregexp"
)

// A NodePackage is one from npm.
type NodePackage struct {
	Name    string
	Version string
	Dir     string            // the package's own folder
	Modules string            // the folder that holds it and its dependencies
	Bins    map[string]string // its programs' paths, by name
	// Unbuilt are the packages in Modules whose install scripts were not run.
	Unbuilt []Unbuilt
}

// An Unbuilt package has an install script that was not run.
type Unbuilt struct {
	Name string
	// Native is set if the script makes a native module, which is then missing.
	Native bool
}

var npmQuietly = []string{"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"}

// NPM returns a package, after installing it if this is its first use. Each has
// its own folder, so that one's dependencies never change another's.
func NPM(ctx context.Context, name, version string, o Options) (*NodePackage, error) {
	spec := name + "@" + version
	root, err := installNPM(ctx, spec, []string{spec}, nil, o)
	if err != nil {
		return nil, err
	}
	return readNodePackage(root, name, o)
}

// installNPM returns the cache's folder of that name, in which some packages are installed.
func installNPM(ctx context.Context, name string, specs, flags []string, o Options) (string, error) {
	what := strings.Join(specs, " ")
	return cachedir.Folder(o.folder("npm", name), func(dir string) error {
		o.announce(what)
		install := step{what: what, dir: dir, argv: slices.Concat([]string{"npm", "install", "--prefix", dir}, npmQuietly, flags, specs)}
		if _, err := install.run(ctx); err != nil || !o.Scripts {
			return err
		}

		// The scripts run in a step of their own, which needs none of the registry's credentials.
		rebuild := []string{"npm", "rebuild", "--prefix", dir, "--ignore-scripts=false", "--no-update-notifier", "--loglevel=error"}
		_, err := step{what: what, dir: dir, argv: rebuild, runsCode: true}.run(ctx)
		return err
	})
}

func readNodePackage(root, name string, o Options) (*NodePackage, error) {
	modules := filepath.Join(root, "node_modules")
	p, err := nodePackageIn(filepath.Join(modules, name))
	if err != nil {
		return nil, fmt.Errorf("%w; remove %s to install it again", err, root)
	}

	p.Modules = modules
	if !o.Scripts {
		p.Unbuilt = findUnbuilt(root)
	}
	return p, nil
}

func nodePackageIn(dir string) (*NodePackage, error) {
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return nil, err
	}

	about := gjson.ParseBytes(data)
	p := &NodePackage{Name: about.Get("name").Str, Version: about.Get("version").Str, Dir: dir, Bins: map[string]string{}}
	for bin, file := range about.Get("bin").ForEach { // a package with one program may give only its file
		p.Bins[path.Base(cmp.Or(bin.Str, p.Name))] = filepath.Join(dir, file.Str)
	}
	return p, nil
}

func findUnbuilt(root string) (all []Unbuilt) {
	lock, _ := os.ReadFile(filepath.Join(root, "package-lock.json"))
	for place, about := range gjson.GetBytes(lock, "packages").ForEach {
		dir := filepath.Join(root, place.Str)
		if place.Str == "" || !about.Get("hasInstallScript").Bool() || !exists(dir) {
			continue
		}

		name := place.Str[strings.LastIndex(place.Str, "node_modules/")+len("node_modules/"):]
		isNative := exists(filepath.Join(dir, "binding.gyp")) && !about.Get("optional").Bool()
		all = append(all, Unbuilt{Name: name, Native: isNative && !hasNativeModule(dir)})
	}
	return all
}

func hasNativeModule(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		found = found || strings.HasSuffix(path, ".node")
		return nil
	})
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var (
	pinnedNPM = lazyregexp.New(`^((?:@[\w.-]+/)?\w[\w.-]*)@(\d+\.\d+\.\d+[\w.+-]*)$`)
	// inRegistry is a name, perhaps with a tag or a range, and not an address or a repository.
	inRegistry = lazyregexp.New(`^(@[\w.-]+/)?\w[\w.-]*(@[^:/]*)?$`)
	isArchive  = lazyregexp.New(`^(https?|file):.*\.(tgz|tar\.gz)$|^/.*\.tgz$`)
)

// resolveNPM returns the name and version that npx would take for a spec. npm's choice also depends on the Node.js here.
func resolveNPM(ctx context.Context, spec string, flags []string, o Options) (name, version string, err error) {
	if pinned := pinnedNPM.FindStringSubmatch(spec); pinned != nil {
		return pinned[1], pinned[2], nil
	}
	isSource := !inRegistry.MatchString(spec) && !isArchive.MatchString(spec)
	if isSource && !o.Scripts {
		return "", "", NeedsScripts{fmt.Errorf("%s is a repository, and npm builds one as it installs it", spec)}
	}

	answer, err := remembered([]any{"npm", spec, flags}, func() (string, error) {
		argv := slices.Concat([]string{"npm", "pack", "--dry-run", "--json"}, npmQuietly, flags, []string{spec})
		printed, err := step{what: spec, dir: os.TempDir(), argv: argv, runsCode: isSource}.run(ctx)
		return gjson.Get(printed, "@values|0|{name,version}").Raw, err
	})
	return gjson.Get(answer, "name").Str, gjson.Get(answer, "version").Str, err
}

// installNode is Install for npx and its like.
func (l *Launch) installNode(ctx context.Context, dir string, o Options) (*Installed, error) {
	if local := l.localProgram(dir); local != "" {
		return &Installed{Program: local}, nil
	}

	var names, specs []string
	for _, spec := range l.specs {
		name, version, err := resolveNPM(ctx, spec, l.flags, o)
		if err != nil {
			return nil, err
		}
		if inRegistry.MatchString(spec) {
			spec = name + "@" + version
		}
		names = append(names, name)
		specs = append(specs, spec)
	}

	folder := specs[0] // the one that an arm's npm list has for it
	if len(specs) > 1 || l.flags != nil || !pinnedNPM.MatchString(folder) {
		folder = names[0] + "@" + fingerprint.Of([]any{specs, l.flags})
	}
	root, err := installNPM(ctx, folder, specs, l.flags, o)
	if err != nil {
		return nil, err
	}

	installed := &Installed{Dir: filepath.Join(root, "node_modules"), Versions: map[string]string{}, Bins: map[string]string{}}
	for _, name := range names {
		p, err := readNodePackage(root, name, o)
		if err != nil {
			return nil, err
		}
		installed.add(p.Name, p.Version, p.Bins)
		installed.Unbuilt = p.Unbuilt
	}

	if l.program != "" {
		return installed, installed.choose(l.program, filepath.Join(installed.Dir, ".bin"))
	}
	return installed, installed.choose(defaultProgram(names[0], installed.Bins), "")
}

// defaultProgram is npx's choice: a package's only program, or else the one named after it.
func defaultProgram(packageName string, bins map[string]string) string {
	files := map[string]bool{}
	only := ""
	for name, file := range bins {
		files[file] = true
		only = name
	}
	if len(files) == 1 {
		return only
	}
	return path.Base(packageName)
}

// localProgram returns what npx would run without installing: the program of a folder that is named, or one of the project's own.
func (l *Launch) localProgram(dir string) string {
	spec := l.specs[0]
	if len(l.specs) > 1 || l.program != "" {
		return ""
	}

	if strings.HasPrefix(spec, ".") || filepath.IsAbs(spec) {
		if p, err := nodePackageIn(from(dir, spec)); err == nil {
			return p.Bins[defaultProgram(p.Name, p.Bins)]
		}
		return ""
	}

	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if bin := filepath.Join(dir, "node_modules", ".bin", spec); exists(bin) {
			return bin
		}
		if p, err := nodePackageIn(filepath.Join(dir, "node_modules", spec)); err == nil {
			return p.Bins[defaultProgram(p.Name, p.Bins)]
		}
	}
	return ""
}

// from returns where a path leads from a folder.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

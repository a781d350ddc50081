package e2e

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/tail"
	. "toolfit/internal/support/testkit"
)

// A server is a real Directus or Gitea. It has no network: it listens on a Unix
// socket, and a proxy on loopback counts and can spoil the requests to it.
type server struct {
	t                  testing.TB
	url, token, scheme string
	sql                func(statements string) // past Directus, on its database
	handler            http.Handler            // past the counting and meddling
	calls, writes      atomic.Int64
	meddle             atomic.Pointer[func(w http.ResponseWriter, r *http.Request, next http.Handler)]
}

// installed returns a path in what scripts/platforms installs.
func installed(t testing.TB, path ...string) string {
	Slow(t)
	needSandbox(t)
	cache, err := cachedir.Root()
	Must(t, err)
	if _, err := os.Stat(filepath.Join(cache, "platforms-1", "ready")); err != nil {
		Lacking(t, "Directus and Gitea, which scripts/platforms installs")
	}
	return filepath.Join(append([]string{cache, "platforms-1"}, path...)...)
}

// shortDir is a folder whose path leaves room for a socket's name.
func shortDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "srv")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// isolated is a command with no network and only the given variables, run by a user who is not root.
func isolated(dir string, env []string, words ...string) *exec.Cmd {
	cmd := exec.Command("bwrap", append(strings.Fields("--dev-bind / / --unshare-net --unshare-pid --unshare-user --uid 1000 --gid 1000 --die-with-parent --"), words...)...)
	cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir, "USER=tester", "PATH=" + filepath.Dir(words[0]) + ":/usr/bin:/bin"}, env...)
	return cmd
}

func finish(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, said)
	}
	return string(said)
}

// background starts a server and waits until it listens on its socket.
func background(t testing.TB, cmd *exec.Cmd, socket string) {
	said, ended := tail.New(3000), make(chan struct{})
	cmd.Stdout, cmd.Stderr = said, said
	Must(t, cmd.Start())
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { _ = cmd.Process.Kill(); <-ended })
	eventually(t, socket, func() bool {
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", cmd, said)
		default:
		}
		conn, err := net.Dial("unix", socket)
		return err == nil && conn.Close() == nil
	})
}

func proxied(t testing.TB, socket, scheme, token string) *server {
	s := &server{t: t, scheme: scheme, token: token}
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost"
		r.SetXForwarded()
	},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Transport:    &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }}}
	return s.serve(proxy)
}

func (s *server) serve(next http.Handler) *server {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.calls.Add(1); r.Method != http.MethodGet {
			s.writes.Add(1)
		}
		if meddle := s.meddle.Load(); meddle != nil {
			(*meddle)(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(front.Close)
	s.url = front.URL
	s.handler = next
	return s
}

// call makes a request as someone else would, past packctl. It must succeed.
func (s *server) call(line string, body ...string) gjson.Result {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(strings.Join(body, "")))
	Must(s.t, err)
	request.Header = http.Header{"Authorization": {s.scheme + " " + s.token}, "Content-Type": {"application/json"}}
	reply, err := http.DefaultClient.Do(request)
	Must(s.t, err)
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	if reply.StatusCode >= 300 {
		s.t.Fatalf("%s: %s %.500s", line, reply.Status, text)
	}
	return gjson.ParseBytes(text)
}

// target returns a target file for the server.
func (s *server) target(more ...string) string {
	return fmt.Sprintf("url: %s\ntoken: %s\nproduction: false\n%s\n", s.url, s.token, strings.Join(more, "\n"))
}

// bootstrapped is a PostgreSQL folder that holds an empty Directus, made once and then copied.
var bootstrapped struct {
	sync.Mutex
	dir string
}

// directusVersion chooses among those that scripts/platforms installs.
var directusVersion = flag.Int("directus", 11, "the major version of Directus to test on; 12 needs scripts/platforms 12")

func directusFolder() string {
	if *directusVersion == 11 {
		return "directus"
	}
	return fmt.Sprint("directus-", *directusVersion)
}

// directus starts an empty Directus with its own PostgreSQL.
func directus(t testing.TB, env ...string) *server {
	const token = "directus-token-0123456789"
	dir, node, pg := shortDir(t), installed(t, "nodejs/bin/node"), installed(t, "postgresql/bin")
	program := []string{node, installed(t, directusFolder(), "node_modules/@directus/api/dist/cli/run.js")}
	env = append(strings.Fields(`TELEMETRY=false AI_ENABLED=false SERVE_APP=false EMAIL_VERIFY_SETUP=false LOG_STYLE=raw LOG_LEVEL=warn
		PRESSURE_LIMITER_ENABLED=false PUBLIC_URL=http://localhost SECRET=test-secret-0123456789abcdef01234567 ADMIN_EMAIL=admin@example.com ADMIN_PASSWORD=test
		DB_CLIENT=pg DB_PORT=5432 DB_USER=postgres DB_PASSWORD=x DB_DATABASE=postgres ADMIN_TOKEN=`+token), append(env, "DB_HOST="+dir, "UNIX_SOCKET_PATH="+dir+"/http")...)
	Must(t, cmp.Or(os.Mkdir(dir+"/uploads", 0o700), os.Mkdir(dir+"/extensions", 0o700), os.WriteFile(dir+"/package.json", []byte("{}"), 0o600)))
	postgres := func(data string) *exec.Cmd {
		return isolated(dir, nil, pg+"/postgres", "-D", data, "-k", dir, "-c", "listen_addresses=", "-c", "fsync=off")
	}
	ready := func() {
		eventually(t, "PostgreSQL", func() bool { return isolated(dir, nil, pg+"/pg_isready", "-h", dir, "-U", "postgres").Run() == nil })
	}
	func() {
		bootstrapped.Lock()
		defer bootstrapped.Unlock()
		if data := filepath.Join(bin, "postgres"); bootstrapped.dir == "" {
			finish(t, isolated(dir, nil, pg+"/initdb", "--no-sync", "-A", "trust", "-U", "postgres", "-E", "UTF8", "-D", data))
			cmd := postgres(data)
			background(t, cmd, dir+"/.s.PGSQL.5432")
			ready()
			finish(t, isolated(dir, env, append(program, "bootstrap")...))
			finish(t, isolated(dir, nil, pg+"/psql", "-h", dir, "-U", "postgres", "-c", "checkpoint"))
			Must(t, cmd.Process.Kill())
			eventually(t, "PostgreSQL to end", func() bool { return len(processes(t, "-D "+data)) == 0 })
			Must(t, cmp.Or(os.Remove(data+"/postmaster.pid"), os.Remove(dir+"/.s.PGSQL.5432.lock")))
			bootstrapped.dir = data
		}
	}()
	finish(t, exec.Command("cp", "-a", bootstrapped.dir, dir+"/data"))
	background(t, postgres(dir+"/data"), dir+"/.s.PGSQL.5432")
	ready()
	background(t, isolated(dir, env, append(program, "start")...), dir+"/http")
	s := proxied(t, dir+"/http", "Bearer", token)
	s.sql = func(statements string) {
		finish(t, isolated(dir, nil, pg+"/psql", "-h", dir, "-U", "postgres", "-c", statements))
	}
	return s
}

// gitea starts a Gitea whose one user is "admin1".
func gitea(t testing.TB) *server {
	dir := shortDir(t)
	WriteFiles(t, dir, map[string]string{"app.ini": `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
PROTOCOL = http+unix
HTTP_ADDR = ` + dir + `/http
ROOT_URL = http://localhost/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[log]
LEVEL = error
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`})
	command := func(line string) *exec.Cmd {
		return isolated(dir, nil, append([]string{installed(t, "gitea/bin/gitea"), "-w", dir, "-c", dir + "/app.ini"}, strings.Fields(line)...)...)
	}
	finish(t, command("migrate"))
	finish(t, command("admin user create --admin --username admin1 --random-password --email admin@example.com --must-change-password=false"))
	token := strings.Fields(finish(t, command("admin user generate-access-token -u admin1 --scopes all --raw")))
	background(t, command("web"), dir+"/http")
	return proxied(t, dir+"/http", "token", token[len(token)-1])
}

// An install is one pack and one target file in a user's folder.
type install struct {
	*user
	args string
}

func newInstall(t testing.TB, s *server, pack map[string]string, target ...string) install {
	u := newUser(t)
	WriteFiles(t, u.path("pack"), pack)
	u.write(map[string]string{"target.yaml": s.target(target...)})
	return install{u, " pack --target target.yaml"}
}

// example returns the files of one of the example packs.
func example(t testing.TB, name string) map[string]string {
	return filesIn(t, filepath.Join("..", "examples", name))
}

func filesIn(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	Must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, dir+"/")] = ReadFile(t, path)
		}
		return err
	}))
	return files
}

func decided(decisions []string) (flags []string) {
	for _, d := range decisions {
		flags = append(flags, "--decide", d)
	}
	return flags
}

// plan runs discover or uninstall, and returns the JSON.
func (i install) plan(command string, decisions ...string) output {
	i.t.Helper()
	o := i.run("packctl "+command+i.args+" --format json", decided(decisions)...)
	if len(o.stdout) > 2048 {
		i.t.Errorf("the summary has %d bytes", len(o.stdout))
	}
	return o
}

// apply plans and then carries the plan out, with deploy or uninstall.
func (i install) apply(code int, command string, decisions ...string) output {
	i.t.Helper()
	hash := i.plan(strings.Replace(command, "deploy", "discover", 1), decisions...).json("plan").Str
	return i.exits(code, "packctl "+command+i.args+" --format json --plan "+hash, decided(decisions)...)
}

// counts spells a summary as create/update/delete/unchanged/decisions.
func (o output) counts() string {
	return strings.ReplaceAll(strings.Trim(o.json("[create,update,delete,unchanged,decisions]").Raw, "[]"), ",", "/")
}

func (i install) expect(o output, counts string) {
	i.t.Helper()
	if o.counts() != counts {
		i.t.Fatalf("create/update/delete/unchanged/decisions are %s, want %s\n%s%s", o.counts(), counts, o.all(), i.try("packctl show").all())
	}
}

// edit replaces a text in one of the pack's files.
func (i install) edit(file string, oldAndNew ...string) {
	i.t.Helper()
	text := ReadFile(i.t, i.path("pack/"+file))
	for n := 0; n < len(oldAndNew); n += 2 {
		Contains(i.t, text, oldAndNew[n])
	}
	i.write(map[string]string{"pack/" + file: strings.NewReplacer(oldAndNew...).Replace(text)})
}

func (s *server) watch(meddle func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.meddle.Store(&meddle)
}

func (s *server) countStatus(code int) *atomic.Int64 {
	n := &atomic.Int64{}
	s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		status := &world.Status{ResponseWriter: w}
		if next.ServeHTTP(status, r); status.Code == code {
			n.Add(1)
		}
	})
	return n
}

func (s *server) countOutside(path string) *atomic.Int64 {
	n := &atomic.Int64{}
	s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != path {
			n.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	return n
}

// cache returns all reports and journals.
func (i install) cache() string {
	return strings.Join(slices.Collect(maps.Values(filesIn(i.t, filepath.Join(i.home, ".cache", "packctl")))), "\n")
}

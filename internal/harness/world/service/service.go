// Package service is a world of the user's own: a command that is started for
// each trial, or a URL that all trials share.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/world"
	"toolfit/internal/model/protocols"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/process"
	"toolfit/internal/support/tail"
)

const (
	// startTime is how long a command may take to get ready.
	startTime    = time.Minute
	pollInterval = 15 * time.Millisecond
	// maxOutput is how much of a command's output is kept for an error.
	maxOutput = 1 << 20
	// firstUserPort is the lowest on which a sandbox may listen.
	firstUserPort = 1024
)

// Start starts or joins an experiment's service. It adds ${world.port} and
// ${world.dir} to the variables; the second is dir, which it makes for a command.
// The caller closes the world, even after an error.
func Start(ctx context.Context, e *experiment.Experiment, variables *experiment.Variables, dir string) (*world.World, error) {
	w := &world.World{PrivateVars: map[string]string{}}
	port, release, err := loopback.Reserve()
	if err != nil {
		return w, err
	}
	w.OnClose(func(context.Context) error {
		release()
		return nil
	})

	variables.Set("world.", map[string]string{"port": strconv.Itoa(port), "dir": dir})
	settings, err := experiment.Fill(e, variables, e.World, "world")
	w.Secrets = slices.Collect(maps.Values(variables.Secrets))
	if err != nil {
		return w, err
	}

	w.URL = cmp.Or(settings.URL, "http://127.0.0.1:"+strconv.Itoa(port))
	w.Header = http.Header{}
	for name, value := range settings.Headers {
		w.Header.Set(name, value)
	}
	for _, name := range experiment.References(e.World.Headers) {
		w.PrivateVars[name] = variables.Secrets[name]
	}
	if err := expose(w); err != nil || len(settings.Command) == 0 {
		return w, err
	}

	if err := os.Mkdir(dir, 0o700); err != nil {
		return w, err
	}
	ours := protocols.EnvironWithoutKeys(e.KeyVariables()...)
	env := slices.Concat(ours, process.Environ(settings.Env), []string{"PORT=" + strconv.Itoa(port)})
	return w, launch(ctx, w, process.Command{Argv: settings.Command, Dir: e.Dir, Env: env}, settings.Ready)
}

// expose gives arms a way to the service at the world's URL. They reach an HTTP
// service through a proxy, which logs their requests and spares them the open network.
func expose(w *world.World) error {
	w.Vars = map[string]string{"url": w.URL}
	target, err := url.Parse(w.URL)
	if err != nil || target.Host == "" {
		return errors.New("the world's url must be written like http://host:port")
	}

	port := loopback.Port(w.URL)
	if port != 0 {
		w.Vars["port"] = target.Port()
	}
	if port >= firstUserPort { // below that, the proxy is the only way
		w.Ports = []int{port}
	}
	if !strings.HasPrefix(target.Scheme, "http") {
		return nil
	}

	front, err := w.Listen(loggingProxy(w, target, port != 0))
	w.Vars["url"] = front + target.EscapedPath()
	w.Ports = append(w.Ports, loopback.Port(front))
	return err
}

// loggingProxy also sets the world's Health, which fails once the service could not be reached.
func loggingProxy(w *world.World, target *url.URL, onLoopback bool) http.HandlerFunc {
	var down atomic.Pointer[error]
	w.Health = func() error {
		if err := down.Load(); err != nil {
			return fmt.Errorf("the world could not be reached: %w", *err)
		}
		return nil
	}

	rewrite := func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host})
		if onLoopback {
			r.Out.Host = r.In.Host // so that its links lead back through here
		}
	}
	proxy := loopback.Proxy(rewrite, func(err error) { down.Store(&err) })

	return func(out http.ResponseWriter, r *http.Request) {
		status := &world.Status{ResponseWriter: out, Code: http.StatusOK}
		proxy.ServeHTTP(status, r)

		reads := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
		signedIn := r.Header.Get("Authorization") != ""
		w.Log.Add(world.Event{
			Method:  r.Method,
			Path:    r.URL.RequestURI(),
			Status:  status.Code,
			Refused: !reads && signedIn && status.Code == http.StatusForbidden,
		})
	}
}

// launch runs the service until the world closes. It waits for the service to
// listen and, if readyPath is set, to answer there.
func launch(ctx context.Context, w *world.World, command process.Command, readyPath string) error {
	output := tail.New(maxOutput)
	command.Stdout = output
	command.Stderr = output

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended, reportEnd := context.WithCancelCause(context.Background())
	go func() {
		code, err := process.Run(running, command)
		reportEnd(errors.Join(err, fmt.Errorf("the world's command ended with code %d: %s", code, output)))
	}()
	w.Health = func() error { return context.Cause(ended) }
	w.OnClose(func(context.Context) error {
		stop()
		<-ended.Done()
		return nil
	})

	tooSlow := fmt.Errorf("the world's command was not ready after %v; it must listen on 127.0.0.1 at ${world.port}", startTime)
	ctx, cancel := context.WithTimeoutCause(ctx, startTime, tooSlow)
	defer cancel()
	for !isReady(ctx, w, readyPath) {
		select {
		case <-ended.Done():
			return context.Cause(ended)
		case <-ctx.Done():
			return fmt.Errorf("%w: %s", context.Cause(ctx), output)
		case <-time.After(pollInterval):
		}
	}
	return nil
}

func isReady(ctx context.Context, w *world.World, path string) bool {
	if path == "" {
		conn, err := net.Dial("tcp", "127.0.0.1:"+w.Vars["port"])
		if err != nil {
			return false
		}
		conn.Close()
		return true
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.URL+"/"+strings.TrimPrefix(path, "/"), nil)
	if err != nil {
		return false
	}
	response, err := w.Client().Do(request)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode < http.StatusBadRequest
}

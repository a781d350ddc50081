package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"toolfit/internal/harness/cluster/clustertest"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/process"
	. "toolfit/internal/support/testkit"
)

const (
	bucket      = "trials"
	storeSecret = "dummy-store-secret-77d0"
)

// A site is a real Temporal server and a stand-in for S3. Its user has no provider's key.
type site struct {
	*user
	temporal *clustertest.Server
	s3       *httptest.Server
	objects  *s3mem.Backend
}

func newSite(t testing.TB, storage clustertest.Storage) *site {
	needSandbox(t)
	s := &site{temporal: clustertest.Start(t, storage), objects: s3mem.New()}
	Must(t, s.objects.CreateBucket(bucket))
	s.s3 = httptest.NewServer(gofakes3.New(s.objects).Server())
	t.Cleanup(s.s3.Close)

	s.user = newUser(t, siteVariables(s.temporal.Address, s.s3.Listener.Addr().String())...)
	return s
}

func siteVariables(temporal, s3 string) []string {
	return []string{
		"TEMPORAL_ADDRESS=" + temporal,
		"TOOLFIT_STORE=s3://" + bucket + "?region=us-east-1&use_path_style=true&endpoint=" + url.QueryEscape("http://"+s3),
		"AWS_ACCESS_KEY_ID=dummy-store-user", "AWS_SECRET_ACCESS_KEY=" + storeSecret, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// storedObjects returns the content of each, with archives unpacked.
func (s *site) storedObjects() map[string]string {
	listed, err := s.objects.ListBucket(bucket, nil, gofakes3.ListBucketPage{})
	Must(s.t, err)

	all := map[string]string{}
	for _, item := range listed.Contents {
		object, err := s.objects.GetObject(bucket, item.Key, nil)
		Must(s.t, err)
		data, err := io.ReadAll(object.Contents)
		Must(s.t, err)
		all[item.Key] = string(data)

		if archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data))); err == nil {
			for _, file := range archive.File {
				content, _ := fs.ReadFile(archive, file.Name) // a folder has none
				all[item.Key] += string(content)
			}
		}
	}
	return all
}

// A machine is a worker with a network, a host name and a home of its own.
// It reaches the outside only through its cable.
type machine struct {
	log syncedText
	// cable is locked while it is cut. Nothing then gets through, and nothing is refused.
	cable sync.RWMutex
	ports []int
	kill  func()
}

// addMachine returns once its worker is ready. The provider may be nil.
func (s *site) addMachine(name string, jobs int, p *provider, env ...string) *machine {
	m := new(machine)
	env = append(siteVariables(m.wire(s.t, s.temporal.Address), m.wire(s.t, s.s3.Listener.Addr().String())), env...)
	if p != nil {
		env = append([]string{"ANTHROPIC_API_KEY=" + providerKey, "ANTHROPIC_BASE_URL=http://" + m.wire(s.t, p.Listener.Addr().String())}, env...)
	}
	owner := newUser(s.t, env...)

	self, err := process.Self()
	Must(s.t, err)
	launcher := strings.Fields("--dev-bind / / --unshare-net --unshare-uts --hostname " + name)
	worker := process.Command{
		Argv:   []string{"/bin/sh", "-c", fmt.Sprintf("echo $$ > pid; exec toolfit-cluster worker --jobs %d", jobs)},
		Env:    owner.env,
		Dir:    owner.dir,
		Stderr: &m.log,
		Jail:   &process.Jail{Launcher: append(append([]string{Need(s.t, "bwrap")}, launcher...), "--", self), Ports: m.ports},
	}

	ended, end := context.WithCancel(context.Background())
	go func() {
		_, _ = process.Run(context.Background(), worker)
		end()
	}()
	m.kill = func() {
		if ended.Err() == nil {
			pid, err := strconv.Atoi(strings.TrimSpace(ReadFile(s.t, owner.path("pid"))))
			Must(s.t, err)
			Must(s.t, syscall.Kill(pid, syscall.SIGKILL))
		}
		<-ended.Done()
	}
	s.t.Cleanup(func() {
		m.kill()
		if said := m.log.String(); s.t.Failed() {
			s.t.Logf("%s:\n%s", name, said[max(len(said)-3000, 0):])
		}
	})

	eventually(s.t, "the worker", func() bool { return ended.Err() != nil || strings.Contains(m.log.String(), "is ready") })
	Must(s.t, ended.Err())
	return m
}

// wire returns the address under which the machine reaches another.
func (m *machine) wire(t testing.TB, outside string) string {
	listener, err := loopback.Listen()
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	m.ports = append(m.ports, listener.Addr().(*net.TCPAddr).Port)

	carry := func(to, from net.Conn) {
		_, _ = io.Copy(cabled{to, m}, from)
		m.cable.RLock()
		defer m.cable.RUnlock()
		to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", outside)
			if err != nil {
				near.Close()
				continue
			}
			go carry(far, near)
			go carry(near, far)
		}
	}()
	return listener.Addr().String()
}

type cabled struct {
	to io.Writer
	of *machine
}

func (c cabled) Write(data []byte) (int, error) {
	c.of.cable.RLock()
	c.of.cable.RUnlock() //nolint:staticcheck // it only waits
	return c.to.Write(data)
}

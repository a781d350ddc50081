// Package clustertest starts Temporal's development server for tests.
package clustertest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"toolfit/internal/support/loopback"
	"toolfit/internal/support/tail"
	"toolfit/internal/support/testkit"
)

// A Server is a real one, on a loopback port.
type Server struct {
	Address string
	Client  client.Client

	t    testing.TB
	argv []string
	kill func() // ends the process, and waits for it
}

// Storage says where a server keeps its state.
type Storage bool

// Only a server whose state is on disk can be started again.
const (
	InMemory Storage = false
	OnDisk   Storage = true
)

// Start returns a server that answers. It ends with the test.
func Start(t testing.TB, storage Storage) *Server {
	testkit.Slow(t)
	port, release, err := loopback.Reserve()
	testkit.Must(t, err)
	t.Cleanup(release)

	s := &Server{t: t, Address: net.JoinHostPort("127.0.0.1", strconv.Itoa(port))}
	s.argv = []string{testkit.Need(t, "temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(port)}
	if storage == OnDisk {
		s.argv = append(s.argv, "--db-filename", filepath.Join(t.TempDir(), "temporal.db"))
	}
	s.Client, err = client.NewLazyClient(client.Options{
		HostPort: s.Address,
		Identity: "test",
		Logger:   log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	testkit.Must(t, err)

	s.launch()
	t.Cleanup(func() {
		s.Client.Close()
		s.kill()
	})
	return s
}

// launch may try several times. The server picks its inner ports before it listens on them, and another test can take one meanwhile.
func (s *Server) launch() {
	const tries = 3

	var err error
	for range tries {
		if err = s.tryLaunch(); err == nil {
			return
		}
		s.t.Log(err)
	}
	s.t.Fatal(err)
}

func (s *Server) tryLaunch() error {
	const patience = time.Minute

	said := tail.New(2000)
	process := exec.Command(s.argv[0], s.argv[1:]...)
	process.Env = []string{"HOME=" + s.t.TempDir(), "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	process.Stdout = said
	process.Stderr = said
	testkit.Must(s.t, process.Start())

	alive, ended := context.WithCancel(context.Background())
	go func() {
		_ = process.Wait()
		ended()
	}()
	s.kill = func() {
		_ = process.Process.Kill()
		<-alive.Done()
	}

	ctx, cancel := context.WithTimeout(alive, patience)
	defer cancel()
	for {
		_, err := s.Client.DescribeTaskQueue(ctx, "any", enums.TASK_QUEUE_TYPE_WORKFLOW)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			s.kill()
			return fmt.Errorf("the development server did not start: %w\n%s", err, said)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Crash kills the server, and starts it again.
func (s *Server) Crash() {
	s.kill()
	s.launch()
}

// Histories returns that of every run of every workflow.
func (s *Server) Histories() (all []*history.History) {
	ctx := context.Background()
	listed, err := s.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})
	testkit.Must(s.t, err)

	for _, info := range listed.GetExecutions() {
		execution := info.GetExecution()
		const allEvents = enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT
		events := s.Client.GetWorkflowHistory(ctx, execution.GetWorkflowId(), execution.GetRunId(), false, allEvents)
		whole := new(history.History)
		for events.HasNext() {
			event, err := events.Next()
			testkit.Must(s.t, err)
			whole.Events = append(whole.Events, event)
		}
		all = append(all, whole)
	}
	return all
}

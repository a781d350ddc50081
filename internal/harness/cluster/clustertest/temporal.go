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
	"toolfit/internal/support/testkit"
)

// A Server is a real one, on a loopback port.
type Server struct {
	Address string
	Client  client.Client

	t       testing.TB
	argv    []string
	process *exec.Cmd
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

func (s *Server) launch() {
	const patience = 2 * time.Minute

	s.process = exec.Command(s.argv[0], s.argv[1:]...)
	s.process.Env = []string{"HOME=" + s.t.TempDir(), "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	testkit.Must(s.t, s.process.Start())

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		_, err := s.Client.DescribeTaskQueue(ctx, "any", enums.TASK_QUEUE_TYPE_WORKFLOW)
		if err == nil {
			return
		}
		if ctx.Err() != nil {
			s.kill()
			s.t.Fatal(fmt.Errorf("the development server did not start: %w", err))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *Server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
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

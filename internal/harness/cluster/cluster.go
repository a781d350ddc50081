// Package cluster runs an experiment's trials on many machines. Temporal does the
// scheduling and a blob store holds the files, so clients and workers never meet.
//
// This package is the commands' work. Below it, flow has the workflows, worker the activities, and store the files.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/usererror"
)

// DefaultQueue is the task queue of a cluster that names none.
const DefaultQueue = "toolfit"

// callTime bounds one call to Temporal.
const callTime = 10 * time.Second

// An Address says where a cluster is.
type Address struct {
	// Temporal is HOST:PORT, or "" for what the SDK's own configuration says.
	Temporal string
	// Store is a URL, or "" for that in TOOLFIT_STORE.
	Store string
	Queue string
}

// dial connects to Temporal with the namespace, TLS and API key of the SDK's configuration. The SDK's warnings go to sdkLog.
func (a Address) dial(ctx context.Context, sdkLog io.Writer) (client.Client, error) {
	if a.Queue == "" {
		return nil, usererror.Errorf("--queue is empty; name one, or leave it out for %s", DefaultQueue)
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, usererror.Errorf("Temporal's configuration: %v", err)
	}
	options.HostPort = cmp.Or(a.Temporal, options.HostPort, client.DefaultHostPort)
	options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(sdkLog, &slog.HandlerOptions{Level: slog.LevelWarn})))

	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s; check --temporal, and TEMPORAL_API_KEY or the TLS settings if it needs them: %w",
			options.HostPort, err)
	}
	return temporal, nil
}

func (a Address) openStore(ctx context.Context) (*store.Store, error) {
	address := cmp.Or(a.Store, os.Getenv("TOOLFIT_STORE"))
	if address == "" {
		return nil, usererror.Errorf("--store is missing; give it, or set TOOLFIT_STORE, like file:///srv/toolfit or s3://BUCKET?region=REGION")
	}
	return store.Open(ctx, address)
}

// A cluster is a connection to one.
type cluster struct {
	temporal client.Client // nil if only the store is needed
	store    *store.Store
	queue    string
}

func (a Address) connect(ctx context.Context, sdkLog io.Writer) (*cluster, error) {
	files, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	temporal, err := a.dial(ctx, sdkLog)
	if err != nil {
		files.Close()
		return nil, err
	}
	return &cluster{temporal: temporal, store: files, queue: a.Queue}, nil
}

func (c *cluster) close() {
	if c.temporal != nil {
		c.temporal.Close()
	}
	c.store.Close()
}

var runName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// nameOf returns the name of a run that is given by that, or by its folder.
func nameOf(given string) (string, error) {
	name := given
	if info, err := os.Stat(given); err == nil && info.IsDir() {
		link, err := record.ReadLink(given)
		if err != nil {
			return "", err
		}
		if link == nil {
			return "", usererror.At(given, 0, "no run in this folder has been on a cluster; toolfit-cluster status lists those that have")
		}
		name = link.Run
	}

	if !runName.MatchString(name) {
		return "", usererror.Errorf("%q is neither a run's folder nor a run's name; toolfit-cluster status lists the names", given)
	}
	return name, nil
}

// describe returns what Temporal knows of a run's latest workflow, or nil if it knows none.
func describe(ctx context.Context, temporal client.Client, run string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()

	described, err := temporal.DescribeWorkflow(ctx, run, "")
	if _, isUnknown := errors.AsType[*serviceerror.NotFound](err); isUnknown {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return described.RawResponse, nil
}

// isRunning takes what describe has returned.
func isRunning(described *workflowservice.DescribeWorkflowExecutionResponse) bool {
	return stateOf(described.GetWorkflowExecutionInfo().GetStatus()) == Running
}

// askProgress needs a worker to answer it.
func askProgress(ctx context.Context, temporal client.Client, run string, heard flow.Cursor) (p flow.Progress, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()

	answer, err := temporal.QueryWorkflow(ctx, run, "", flow.ProgressQuery, heard)
	if err != nil {
		return p, err
	}
	err = answer.Get(&p)
	return p, err
}

// workersOn names those that have asked a queue for work lately. One that has nothing to do asks once a minute.
func workersOn(ctx context.Context, temporal client.Client, queue string) (names []string, err error) {
	const lately = 2 * time.Minute

	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()

	described, err := temporal.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	for _, poller := range described.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			names = append(names, poller.GetIdentity())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

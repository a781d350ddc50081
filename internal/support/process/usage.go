package process

import (
	"slices"
	"sync"
	"time"
)

// A Group is commands whose processes are measured together. Its zero value is an empty one.
type Group struct {
	mu      sync.Mutex
	keepers []int
}

func (g *Group) join(keeper int) (leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.keepers = append(g.keepers, keeper)

	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.keepers = slices.DeleteFunc(g.keepers, func(pid int) bool { return pid == keeper })
	}
}

// Usage is what some processes hold at one moment.
type Usage struct {
	Processes int
	// Memory is the bytes that are not backed by files. It is 0 on macOS.
	Memory int64
}

// Usage measures the group's running commands, with all that they have started.
func (g *Group) Usage() (usage Usage) {
	g.mu.Lock()
	tree := slices.Clone(g.keepers)
	g.mu.Unlock()

	children := census.children()
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
		usage.Memory += ownMemory(tree[i])
	}
	usage.Processes = len(tree)
	return usage
}

// census is shared by all groups, so that many of them do not each read every process of the machine.
var census processCensus

type processCensus struct {
	mu       sync.Mutex
	taken    time.Time
	byParent map[int][]int
}

func (c *processCensus) children() map[int][]int {
	const freshFor = 200 * time.Millisecond

	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.taken) > freshFor {
		c.byParent = map[int][]int{}
		for _, p := range processes("") {
			c.byParent[p.parent] = append(c.byParent[p.parent], p.pid)
		}
		c.taken = time.Now()
	}
	return c.byParent
}

// A process is a live one. It is marked if it has the tree's mark in its
// environment, which is how an orphan is known where none can be adopted.
type process struct {
	pid, parent int
	marked      bool
}

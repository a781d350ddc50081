package script

import (
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestALoopThatTakesAllMemoryIsStopped(t *testing.T) {
	usual := maxMemoryMB
	maxMemoryMB = 30
	defer func() { maxMemoryMB = usual }()

	for _, turn := range []string{`items.append("x" * 1000)`, `items[0] += items[0]`} {
		_, err := loadBesideOthers(t, "def grow(items):\n    while True:\n        "+turn+"\ngrow([\"x\"])\n")
		Fails(t, err, "main.star:", "over 30 MB of memory")
	}

	_, err := loadBesideOthers(t, "def churn():\n    for i in range(200):\n        text = \"x\" * 1000000\nchurn()\n")
	Must(t, err)
}

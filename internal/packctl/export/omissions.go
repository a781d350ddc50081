package export

import (
	"fmt"
	"strings"
)

// An Omission is all that was left out of a pack for one reason.
type Omission struct {
	Reason string  `json:"reason"`
	Things []Thing `json:"things"`
}

// A Thing is a name for something that was left out, and how many there were of it, if that is known.
type Thing struct {
	Name  string `json:"name"`
	Count int    `json:"count,omitempty"`
}

func (o Omission) String() string {
	var names []string
	for _, thing := range o.Things {
		name := thing.Name
		if thing.Count > 0 {
			name += fmt.Sprintf(" (%d)", thing.Count)
		}
		names = append(names, name)
	}
	return o.Reason + ": " + strings.Join(names, ", ")
}

// omissions collects them in the order in which they are first met.
type omissions struct {
	list    []Omission
	reasons map[string]int    // the indexes in list
	things  map[[2]string]int // the indexes in Things, by reason and name
}

func newOmissions() *omissions {
	return &omissions{reasons: map[string]int{}, things: map[[2]string]int{}}
}

// count notes one more of something.
func (o *omissions) count(reason, name string) { o.add(reason, name, 1) }

// name notes something that has no count.
func (o *omissions) name(reason, name string) { o.add(reason, name, 0) }

func (o *omissions) add(reason, name string, count int) {
	i, known := o.reasons[reason]
	if !known {
		i = len(o.list)
		o.reasons[reason] = i
		o.list = append(o.list, Omission{Reason: reason})
	}
	omission := &o.list[i]

	n, known := o.things[[2]string{reason, name}]
	if !known {
		n = len(omission.Things)
		o.things[[2]string{reason, name}] = n
		omission.Things = append(omission.Things, Thing{Name: name})
	}
	omission.Things[n].Count += count
}

package apply

import (
	"fmt"
	"strings"
	"testing"

	"toolfit/internal/packctl/plan/plantest"
	"toolfit/internal/packctl/platform"
	. "toolfit/internal/support/testkit"
)

// describe writes each round as its verb, its kind and its tasks.
func describe(rounds []round) string {
	var parts []string
	for _, tasks := range rounds {
		text := fmt.Sprintf("%s %s", tasks[0].verb, tasks[0].step.Kind.Name)
		for _, t := range tasks {
			text += " " + t.step.Key
			for _, child := range t.children {
				text += "+" + child.step.Key
			}
			for _, link := range t.without {
				text += fmt.Sprintf("(without %s)", link.Path)
			}
			for _, path := range t.vacate {
				text += fmt.Sprintf("(gives up %s)", path)
			}
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}

func TestOrder(t *testing.T) {
	for _, c := range []struct {
		name   string
		pack   string
		target string
		decide string
		want   string
	}{{
		name: "what is referred to comes first",
		pack: "folders/f name=F; pages/a name=A next=b; pages/b name=B folder=f; pages/c name=C",
		want: "create folders f; create pages c b; create pages a",
	}, {
		name: "even if it is of a later kind",
		pack: "folders/f name=F home=p; pages/p name=P",
		want: "create pages p; create folders f",
	}, {
		name:   "an update waits for the create of what it will refer to",
		pack:   "pages/a name=A next=b; pages/b name=B",
		target: "pages/a ours name=A",
		want:   "create pages b; update pages a",
	}, {
		name: "an unchecked reference, or one to the object itself, needs no order",
		pack: "pages/a name=A see=b; pages/b name=B see=a next=b",
		want: "create pages a b",
	}, {
		name: "children are created in their parent's request, unless they need more",
		pack: "tables/t; tables/u; columns/plain table=t; columns/relation table=t target=u",
		want: "create tables t+plain u; create columns relation",
	}, {
		name: "a cycle is broken at its optional reference, which is added afterwards",
		pack: "folders/f name=F home=p; pages/p name=P folder=f",
		want: "create folders f(without home); create pages p; update folders f",
	}, {
		name:   "swapped unique names are both given up first",
		pack:   "folders/a name=B; folders/b name=A",
		target: "folders/a ours name=A; folders/b ours name=B",
		want:   "update folders b(gives up name) a(gives up name); update folders a b",
	}, {
		name:   "an object that leaves gives up its name first, and is deleted last",
		pack:   "folders/new name=A",
		target: "folders/old ours name=A",
		decide: "*=delete",
		want:   "update folders old(gives up name); create folders new; delete folders old",
	}, {
		name:   "only a replaced object is deleted before the creates, and stamps come off before the other deletes",
		pack:   "folders/f name=F; hooks/h name=H event=push",
		target: "pages/gone ours name=G; pages/x adopted name=X; hooks/7 ours key:h name=H event=pull",
		decide: "*=delete hooks=replace",
		want:   "delete hooks h; create folders f; create hooks h; update pages x; delete pages gone",
	}, {
		name:   "deletes go in reverse",
		target: "tables/t ours; pages/a ours name=A table=t; pages/b ours name=B next=a; hooks/7 ours key:h name=H",
		decide: "*=delete",
		want:   "delete hooks h; delete pages b; delete pages a; delete tables t",
	}, {
		name:   "what goes with its parent gets no request",
		target: "folders/f ours name=F home=p; pages/p ours name=P folder=f",
		decide: "*=delete",
		want:   "delete folders f+p",
	}, {
		name:   "unless it blocks another delete of its parent's kind",
		target: "tables/t ours; tables/u ours; columns/plain table=t; columns/relation table=u target=t",
		decide: "*=delete",
		want:   "delete columns relation; delete tables u t+plain",
	}, {
		name:   "a cycle of deletes has its optional reference cleared",
		target: "pages/a ours name=A twin=b; pages/b ours name=B next=a",
		decide: "*=delete",
		want:   "update pages a(gives up twin); delete pages b; delete pages a",
	}, {
		name:   "without one, the server is left to judge",
		target: "pages/a ours name=A next=b; pages/b ours name=B next=a",
		decide: "*=delete",
		want:   "delete pages b; delete pages a",
	}} {
		t.Run(c.name, func(t *testing.T) {
			rounds, err := order(plantest.Setup{Pack: c.pack, Target: c.target, Decide: c.decide}.Plan(t))
			Must(t, err)
			Equal(t, "the order", describe(rounds), c.want)
		})
	}
}

func TestACycleOfCreatesNeedsAnOptionalReference(t *testing.T) {
	_, err := order(plantest.Setup{Pack: "pages/a name=A next=b; pages/b name=B next=a"}.Plan(t))
	Fails(t, err, "pages/a waits for objects that refer to each other in a circle")
}

func TestBatches(t *testing.T) {
	for _, c := range []struct {
		rule    string
		request platform.Request
		maxBody int
		want    string
	}{
		{"without batch, each goes alone", platform.Request{}, 0, "a b c d e"},
		{"a batch is a list, even of one", platform.Request{Batch: 2}, 0, "[ab] [cd] [e]"},
		{"the last may have to go alone", platform.Request{Batch: 3, LastAlone: true}, 0, "[abc] [d] e"},
		{"a body may be as long as the limit", platform.Request{Batch: 9}, len(`["a","b","c"]`), "[abc] [de]"},
		{"but no longer", platform.Request{Batch: 9}, len(`["a","b","c"]`) - 1, "[ab] [cd] [e]"},
		{"what is too long by itself is still sent", platform.Request{Batch: 9}, 1, "[a] [b] [c] [d] [e]"},
	} {
		var writes []*write
		for name := range strings.FieldsSeq("a b c d e") {
			writes = append(writes, &write{name: name, body: name})
		}

		var got []string
		for _, b := range split(writes, &c.request, c.maxBody) {
			names := ""
			for _, w := range b.writes {
				names += w.name
			}
			if b.list {
				names = "[" + names + "]"
			}
			got = append(got, names)
		}
		Equal(t, c.rule+": the batches", strings.Join(got, " "), c.want)
	}
}
